/* When a low rank is worth looking for. */
#include <math.h>

#include "core/parallel.h"
#include "gp/low_rank/nystrom.h"
#include "kernel/estimate.h"

static constexpr int MOST_RANK = 1200;
/* A search that may well fail takes at most this share of the other way's time, and this long. */
static constexpr double SEARCH_SHARE = 0.03;
static constexpr double SEARCH_NANOSECONDS = 2e8;

static double entry_cost(slong rank, slong prec)
{
    return 30 * flat_product_cost(3 * prec / 2) + (double) (rank * prec) / 50;
}

static double search_cost(slong n, slong rank, slong prec)
{
    return (double) (FLINT_MIN(n, 8 * rank) * rank) * entry_cost(rank, prec);
}

double flat_nystrom_approx_cost(slong n, slong rank, slong prec)
{
    return 1e6 + search_cost(n, rank, prec) +
           (double) (n + rank) * (double) (rank + 2) * 2 * entry_cost(rank, prec);
}

flat_pivot_goal flat_nystrom_goal(slong n, slong bits, double nanoseconds)
{
    flat_pivot_goal goal = {bits};
    while (goal.most < FLINT_MIN(n, MOST_RANK) &&
           flat_nystrom_approx_cost(n, goal.most, bits) < nanoseconds)
        goal.most++;
    while (search_cost(n, goal.sure, bits) < fmin(SEARCH_SHARE * nanoseconds, SEARCH_NANOSECONDS))
        goal.sure++;
    return goal;
}

/* A polynomial process has a Schur complement of the kernel's Wronskian for its covariance. */
bool flat_nystrom_applies(const flat_model *model, slong dim)
{
    const flat_cut *cut = model->cut;
    if (cut && (!cut->monomials || (cut->has_process && cut->e->groups[cut->group].rough)))
        return false;
    return !model->has_process ||
           (fmpq_sgn(model->amplitude) > 0 &&
            flat_kernel_traits(cut ? cut->e->kernel : model->kernel, dim).semidefinite);
}

bool flat_nystrom_approx_pays(const flat_model *model, slong dim)
{
    return model->cut || flat_approx_is_smooth(model->kernel, dim);
}

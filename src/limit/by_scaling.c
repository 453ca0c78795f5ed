/* The spectrum of a polyharmonic kernel, which eps only scales: K = eps^k (A + log(1/eps) P), where
 * P is a multiple of |x_i - x_j|^k for even k and else zero. So the groups are those of P, and of A
 * projected off the range of P. */
#include "core/driver.h"
#include "core/support.h"
#include "kernel/families/family.h"
#include "kernel/matrix.h"
#include "limit/routes.h"
#include "linalg/balls.h"
#include "linalg/eigensolver.h"
#include "spectrum/eigenvalues.h"

typedef struct
{
    flat_limit *res;
    const flat_expansion *e;
    const fmpq *weights;
    const flat_eigen_goal *goal;
    slong power, rank; /* k, and a bound on the rank of P */
    slong zero_digits;
} scaling_job;

/* The leaf, if the kernel is a nonzero multiple of a polyharmonic one. */
static const flat_node *find_leaf(const flat_node *node)
{
    if (node->type != FLAT_MUL || node->left->varies == node->right->varies)
        return node->family == &flat_polyharmonic_family ? node : nullptr;
    bool left = node->left->varies;
    return flat_node_sign(left ? node->right : node->left)
               ? find_leaf(left ? node->left : node->right)
               : nullptr;
}

/* A + halvings log(2) P, with the weights. */
static flat_status scaled_matrix(arb_mat_t res, const scaling_job *job, int halvings, slong prec,
                                 flat_error *err)
{
    const flat_points *sites = job->e->sites;
    flat_problem problem = {job->e->kernel, sites, .p = {{job->power, 1}}};
    flat_status status =
        flat_scaled_matrix(res, &problem, sites, sites, &(fmpq){1, 1 << halvings}, prec, err);
    flat_apply_weights(res, job->weights, prec);
    return status;
}

/* Sets the terms from `first` on to the nonzero eigenpairs of k, which has the rank of q. Those
 * vectors are also the rows of q, if the goal asks for any. */
static flat_status solve_group(arb_mat_t q, const scaling_job *job, const arb_mat_t k, slong first,
                               const flat_eigen_goal *goal, slong *missing, flat_error *err)
{
    flat_limit *res = job->res;
    flat_eigen e;
    flat_eigen_init(&e);
    flat_status status = flat_eigen_solve_balls(&e, k, arb_mat_nrows(q), goal, missing, err);
    for (slong i = 0, next = first; status == FLAT_OK && i < e.n; i++)
    {
        if (arb_is_zero(e.values + i))
            continue;
        arb_swap(res->terms.values + next, e.values + i);
        fmpq_set_si(res->exponents + next, job->power, 1);
        res->logs[next] = next < job->rank;
        if (goal->vectors)
            _arb_vec_set(arb_mat_entry(q, next - first, 0), arb_mat_entry(e.vectors, i, 0), e.n);
        if (job->goal->vectors)
            _arb_vec_set(arb_mat_entry(res->terms.vectors, next, 0), arb_mat_entry(e.vectors, i, 0),
                         e.n);
        next++;
    }
    flat_eigen_clear(&e);
    return status;
}

/* Finds the terms of P, and projects a off their vectors. */
static flat_status solve_logarithmic(arb_mat_t a, const scaling_job *job, slong prec,
                                     slong *missing, flat_error *err)
{
    arb_mat_t p, q;
    arb_t log_two;
    arb_mat_init(q, job->rank, arb_mat_nrows(a));
    arb_init(log_two);
    arb_const_log2(log_two, prec);
    flat_status status = scaled_matrix(p, job, 1, prec, err);
    arb_mat_sub(p, p, a, prec);
    arb_mat_scalar_div_arb(p, p, log_two, prec);
    if (status == FLAT_OK)
        status = solve_group(q, job, p, 0, &(flat_eigen_goal){prec / 2, job->goal->digits, true},
                             missing, err);
    flat_balls_project_out(a, q, prec);
    arb_mat_clear(p);
    arb_mat_clear(q);
    arb_clear(log_two);
    return status;
}

static flat_status try_groups(void *context, slong prec, slong *missing, flat_error *err)
{
    const scaling_job *job = context;
    slong n = job->e->sites->count;
    arb_mat_t a, q;
    arb_mat_init(q, n - job->rank, n);
    flat_limit_reset(job->res, n, job->goal->vectors);
    flat_status status = scaled_matrix(a, job, 0, prec, err);
    if (status == FLAT_OK && job->rank > 0)
        status = solve_logarithmic(a, job, prec, missing, err);
    if (status == FLAT_OK && job->rank < n)
        status = solve_group(q, job, a, job->rank, job->goal, missing, err);
    arb_mat_clear(a);
    arb_mat_clear(q);
    if (status == FLAT_UNDECIDED && flat_gives_up(prec, job->zero_digits))
        return FLAT_FAIL(err, FLAT_DECLINED, "the kernel seems to be singular on these points");
    return status;
}

static flat_status plan(flat_expansion *e, flat_error *err)
{
    return find_leaf(e->kernel->root)
               ? FLAT_OK
               : FLAT_FAIL(err, FLAT_DECLINED, "the kernel is not polyharmonic");
}

static flat_status eigenvalues(flat_limit *res, const flat_expansion *e, const fmpq *weights,
                               const flat_eigen_goal *goal, flat_error *err)
{
    const flat_node *leaf = find_leaf(e->kernel->root);
    slong n = e->sites->count, power = fmpz_get_si(fmpq_numref(leaf->parameter->number));
    slong lost = 96 + (power + 2) * (slong) FLINT_BIT_COUNT((ulong) n);
    scaling_job job = {
        res,  e,     weights,
        goal, power, .zero_digits = flat_zero_digits_of_bits(goal->bits, goal->digits, lost)};
    if (power % 2 == 0)
    {
        char *formula = flat_format("r^%ld", power);
        /* A common length scale does not change the rank, and may be irrational. */
        flat_node unscaled = *leaf;
        if (leaf->weight_count == 1)
            unscaled.weights = e->roughness.whole.weights;
        flat_kernel *polynomial = flat_kernel_like_leaf(&unscaled, formula);
        job.rank = flat_kernel_rank(nullptr, polynomial, e->sites, &(fmpq){1, 1});
        flat_kernel_free(polynomial);
        flint_free(formula);
    }
    slong prec = (goal->bits + lost) * (job.rank > 0 ? 2 : 1);
    flat_status status = flat_climb(try_groups, &job, prec, 8 * (double) n * (double) n, err);
    res->regularity = FLAT_REGULARITY_UNKNOWN;
    res->unisolvent = res->assumed = false;
    res->checked = 0;
    /* For odd k the error is zero, and so of any order. */
    res->rate = job.rank > 0 ? 0 : 2;
    return status;
}

const flat_route flat_by_scaling = {"scaling", plan, eigenvalues};

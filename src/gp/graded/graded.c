#include "gp/graded/graded.h"

#include "core/room.h"

/* log2 of the radius, in half sides of the sites' box, beyond which targets are declined. */
static constexpr int FARTHEST = 2;

bool flat_graded_is_zero(const flat_factorisation *f, slong column)
{
    const flat_observations *o = f->model->o;
    bool zero = true;
    for (slong site = 0; site < o->n; site++)
        zero &= flat_value_is_zero(f->responses.mean + site * o->columns + column);
    return zero;
}

bool flat_graded_pays(const flat_factorisation *f)
{
    if (f->forced)
        return flat_graded_fits(f->model);
    flat_demand demand = f->demand;
    demand.digits = FLINT_MAX((f->prec - f->estimate.lost_bits) * 3 / 10 - 12, demand.digits);
    flat_estimate own = f->method->estimate(f->model, &demand);
    return own.nanoseconds <= 1.5 * flat_dense_method.estimate(f->model, &demand).nanoseconds &&
           flat_check_room(f->prec, own.numbers, nullptr) == FLAT_OK;
}

bool flat_graded_reaches(mag_t radius, const flat_taylor *t, const flat_factorisation *f,
                         const flat_model *part, const flat_functionals *targets)
{
    return part == f->model && flat_taylor_reach(radius, t, targets) &&
           mag_cmp_2exp_si(radius, FARTHEST) <= 0;
}

#include "spectrum/curves.h"

#include <math.h>

#include "core/support.h"
#include "kernel/density.h"
#include "kernel/estimate.h"
#include "kernel/matrix.h"
#include "kernel/syntax/tree.h"
#include "points/points.h"

/* Half a step, of one digit, that takes the angular frequencies to at least 5 times the rate of the
 * fastest term: 4 pi / 2.51 is just over 5. */
static void choose_step(fmpq_t res, const flat_kernel *kernel, const flat_points *lags,
                        const fmpq_t eps)
{
    double rate = -INFINITY;
    for (slong t = 0; t < kernel->term_count; t++)
    {
        flat_kernel term = flat_kernel_term(kernel, t);
        rate = fmax(rate, -flat_approx_log_flat_eps(&term, &(flat_points){1, lags->dim, lags->x}));
    }
    double decades = (fmax(rate, -1e5) + flat_rational_approx_log2(eps)) * log10(2.0) -
                     log10(2.51 * FLAT_CURVE_STEPS);
    flat_power_of_ten(res, (slong) floor(decades));
    fmpq_mul_si(res, res, (slong) ceil(pow(10, decades - floor(decades))));
}

flat_status flat_curves_init(flat_curves *c, const flat_problem *problem, const fmpq_t eps,
                             flat_error *err)
{
    *c = (flat_curves){problem, eps};
    if (!flat_kernel_traits(problem->kernel, problem->points->dim).stationary)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "only a stationary kernel has a profile; gram --plot shows any kernel");
    fmpq_t step;
    fmpq_init(step);
    flat_points_init(&c->lags, FLAT_CURVE_STEPS + 1, problem->points->dim);
    flat_points_init(&c->frequencies, FLAT_CURVE_STEPS, 1);
    flat_points_extent(step, problem->points);
    if (fmpq_is_zero(step))
        fmpq_one(step);
    fmpq_mul(step, step, &(fmpq){1, FLAT_CURVE_STEPS});
    for (slong i = 0; i < c->lags.count; i++)
        fmpq_mul_si(flat_points_at(&c->lags, i), step, i);
    choose_step(step, problem->kernel, &c->lags, eps);
    for (slong i = 0; i < c->frequencies.count; i++)
        fmpq_mul_si(c->frequencies.x + i, step, 2 * i + 1);
    fmpq_clear(step);
    return FLAT_OK;
}

void flat_curves_clear(flat_curves *c)
{
    flat_points_clear(&c->lags);
    flat_points_clear(&c->frequencies);
    flat_array_clear(&c->profile);
    flat_array_clear(&c->density);
}

/* eps^-p k(eps t) has the density eps^-p S(f / eps) / eps. */
static void enclose_density(flat_curves *c, slong prec, bool accept_jump)
{
    arb_ptr density = flat_array_reset(&c->density, c->frequencies.count, 1);
    arb_ptr w = flat_balls_new(3), turn = w + 1, factor = w + 2;
    arb_set_fmpq(w, c->eps, prec);
    arb_const_pi(turn, prec);
    arb_mul_2exp_si(turn, turn, 1);
    arb_div(turn, turn, w, prec);
    flat_amplitude(factor, c->eps, c->problem->p, prec);
    arb_div(factor, factor, w, prec);
    bool known = true;
    for (slong i = 0; i < c->frequencies.count && known; i++)
    {
        arb_set_fmpq(w, c->frequencies.x + i, prec);
        arb_mul(w, w, turn, prec);
        known = flat_kernel_density(density + i, c->problem->kernel, w, prec);
        arb_mul(density + i, density + i, factor, prec);
        if (accept_jump && !arb_is_finite(density + i))
            flat_array_set_absent(&c->density, i);
    }
    if (!known)
        flat_array_clear(&c->density);
    flat_balls_free(w, 3);
}

flat_status flat_curves_enclose(flat_curves *c, slong prec, bool accept_jump, flat_error *err)
{
    flat_points origin = {1, c->lags.dim, c->lags.x};
    arb_mat_t k;
    flat_status status = flat_scaled_matrix(k, c->problem, &c->lags, &origin, c->eps, prec, err);
    flat_array_take(&c->profile, k);
    arb_mat_clear(k);
    enclose_density(c, prec, accept_jump);
    return status;
}

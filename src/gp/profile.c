/* The likelihood with the trend's coefficients at their best. With C = K + noise, the last rows of
 * M^-1 are [G^T, -B] for B = (V^T C^-1 V)^-1. So det C = |det M| det B and C^-1 = P + G B^-1 G^T,
 * and where the likelihood exists, C is positive definite exactly if B is. */
#include "core/support.h"
#include "gp/gradient.h"

/* Eliminates in the last columns, which hold -B, and multiplies `product` by the pivots of 2 pi B.
 * Returns 1 if all are positive, -1 if one is not, and 0 if that is undecided. */
static int eliminate(arb_t product, arb_mat_t inverse, arb_mat_t rows, slong prec)
{
    slong count = arb_mat_nrows(rows), width = arb_mat_ncols(rows), first = width - count;
    int sign = 1;
    arb_ptr pivot = flat_balls_new(2), factor = pivot + 1;
    for (slong k = 0; k < count && sign > 0; k++)
    {
        arb_srcptr row = arb_mat_entry(rows, k, 0);
        arb_neg(pivot, row + first + k);
        sign = arb_is_positive(pivot) - arb_is_nonpositive(pivot);
        for (slong later = k + 1; later < count; later++)
        {
            arb_div(factor, row + first + later, pivot, prec);
            _arb_vec_scalar_addmul(arb_mat_entry(rows, later, 0), row, width, factor, prec);
        }
        for (slong g = 0; inverse && g < first; g++)
        {
            arb_div(factor, row + g, pivot, prec);
            _arb_vec_scalar_addmul(arb_mat_entry(inverse, g, 0), row, g + 1, factor, prec);
        }
        arb_const_pi(factor, prec);
        arb_mul_2exp_si(factor, factor, 1);
        arb_mul(factor, factor, pivot, prec);
        arb_mul(product, product, factor, prec);
    }
    flat_balls_free(pivot, 2);
    return sign;
}

void flat_posterior_try_profile(flat_array *res, arb_mat_t inverse, const flat_posterior *p)
{
    const flat_factorisation *f = &p->factorisation;
    flat_likelihood l = {};
    arb_mat_t rows;
    arb_t change;
    arb_init(change);
    arb_one(change);
    arb_mat_init(rows, p->model.free, p->model.free + (inverse ? p->o->n : 0));
    flat_posterior_try_likelihood(&l, p);
    flat_array_set(res, &l.value);
    flat_factorisation_corner(rows, f);
    int sign = l.value.absent[0] ? -1 : eliminate(change, inverse, rows, f->prec);
    arb_log(change, change, f->prec);
    arb_mul_2exp_si(change, change, -1);
    for (slong c = 0; c < res->columns; c++)
        if (sign < 0 || (sign == 0 && flat_posterior_accepts_zero(p)))
            flat_array_set_absent(res, c);
        else
            arb_sub(res->balls + c, res->balls + c, change, f->prec);
    flat_likelihood_clear(&l);
    arb_mat_clear(rows);
    arb_clear(change);
}

/* det C is that of the same problem without its trend, which has a limit of its own. */
flat_status flat_limit_try_profile(flat_likelihood *res, flat_posterior *p, flat_error *err)
{
    flat_data data = *p->o->data;
    flat_observations o = *p->o;
    data.trend = 0;
    o.data = &data;
    o.trend = (flat_monomials){};
    flat_posterior *whole = nullptr;
    flat_status status = FLAT_NO_ANSWER;
    if (flat_kernel_is_semidefinite_on(p->problem.kernel, &o.sites.points))
        status = flat_posterior_open_by(&whole, p->regime->expansion.route, nullptr, &p->problem,
                                        &o, p->eps, err);
    if (status == FLAT_OK)
    {
        fmpq_set(whole->amplitude, p->amplitude);
        status = flat_posterior_plan(whole, nullptr, err);
    }
    if (status == FLAT_OK)
        status = flat_posterior_factor(
            whole, flat_posterior_prec(p) + FLINT_MAX(whole->lost_bits - p->lost_bits, 0),
            &(slong){0}, err);
    flat_likelihood_clear(res);
    flat_array_reset(&res->value, 1, o.columns);
    for (slong c = 0; c < o.columns; c++)
        flat_array_set_absent(&res->value, c);
    if (status == FLAT_OK)
    {
        flat_likelihood_about(res, p, whole);
        p->assumptions.coefficient |= whole->assumptions.coefficient;
    }
    flat_posterior_free(whole);
    return status == FLAT_UNDECIDED || status == FLAT_CANCELLED ? status : FLAT_OK;
}

#include "gp/truth.h"

#include "gp/targets.h"

void flat_errors_clear(flat_errors *errors)
{
    flat_array_clear(&errors->largest);
    flat_array_clear(&errors->rms);
}

/* Whether the site's y is the truth and has no noise, so that the mean there is the truth too. */
static bool is_pinned(const flat_posterior *p, slong site, slong column, const flat_value *truth)
{
    const flat_observations *o = p->o;
    if (site == FLAT_NO_SITE || !fmpq_is_zero(o->pooled + site))
        return false;
    const flat_value *y = p->factorisation.responses.mean + site * o->columns + column;
    return !o->y.given || (y->exact && truth->exact && fmpq_equal(y->rational, truth->rational));
}

void flat_errors_of(flat_errors *res, const flat_array *means, const flat_tabulated *truth,
                    const flat_posterior *p, const flat_targets *targets)
{
    slong prec = flat_posterior_prec(p);
    arb_ptr largest = flat_array_reset(&res->largest, 1, means->columns),
            rms = flat_array_reset(&res->rms, 1, means->columns);
    flat_value *values = flat_values_new(means->rows);
    arb_t error;
    arb_init(error);
    flat_tabulated_values(values, truth, prec);
    for (slong c = 0; c < means->columns; c++)
    {
        bool diverges = false, unknown = false;
        for (slong i = 0, cell = c; i < means->rows; i++, cell += means->columns)
        {
            unknown |= means->absent[cell];
            if (means->absent[cell] || (targets && is_pinned(p, targets->site[i], c, values + i)))
                continue;
            diverges |= arf_is_inf(arb_midref(means->balls + cell));
            flat_value_get_ball(error, values + i, prec);
            arb_sub(error, error, means->balls + cell, prec);
            arb_abs(error, error);
            arb_max(largest + c, largest + c, error, prec);
            arb_addmul(rms + c, error, error, prec);
        }
        arb_div_si(rms + c, rms + c, means->rows, prec);
        arb_sqrtpos(rms + c, rms + c, prec);
        /* Near zero the maximum is the better bound. */
        if (!arb_is_positive(largest + c) || !arb_is_positive(rms + c))
        {
            arb_zero(rms + c);
            arb_add_error(rms + c, largest + c);
        }
        for (int k = 0; k < 2; k++)
            if (diverges)
                arb_pos_inf(k ? rms + c : largest + c);
            else if (unknown)
                flat_array_set_absent(k ? &res->rms : &res->largest, c);
    }
    flat_values_free(values, means->rows);
    arb_clear(error);
}

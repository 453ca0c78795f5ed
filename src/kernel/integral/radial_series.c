/* The series in eps of a radial factor, integrated term by term. */
#include "core/support.h"
#include "kernel/integral/factor.h"

static const fmpq one = {1, 1};

/* The integral of the gap^n along axis k, for an even n. */
static void axis_moment(flat_value *res, const flat_region *r, slong k, slong n)
{
    fmpq_t low;
    fmpq_init(low);
    res->exact = true;
    flat_region_offset(res->rational, r, k, 1);
    flat_region_offset(low, r, k, 0);
    fmpq_pow_si(res->rational, res->rational, r->y ? n + 1 : n + 2);
    fmpq_pow_si(low, low, n + 1);
    fmpq_sub(res->rational, res->rational, low);
    flat_value_scale(res, res, 1, r->y ? n + 1 : (n + 1) * (n + 2) / 2, 64);
    fmpq_clear(low);
}

/* Sets res[m] to the integral of r^2m for m < count, by the binomial theorem, an axis at a time. */
static void even_powers(flat_value *res, slong count, const flat_region *r, slong prec)
{
    flat_value *own = flat_values_new(count + 3), *term = own + count, *sum = term + 1,
               *binomial = term + 2;
    flat_value_set_fraction(res, 1, 1);
    for (slong k = 0; k < r->factor->dim; k++)
    {
        flat_factor_stretch(sum, r->factor, k, prec);
        flat_value_set_fraction(term, 1, 1);
        for (slong m = 0; m < count; m++)
        {
            axis_moment(own + m, r, k, 2 * m);
            flat_value_mul(own + m, own + m, term, prec);
            flat_value_mul(term, term, sum, prec);
        }
        for (slong m = count - 1; m >= 0; m--)
        {
            flat_value_set_fraction(sum, 0, 1);
            for (slong j = 0; j <= m; j++)
            {
                fmpz_bin_uiui(fmpq_numref(binomial->rational), (ulong) m, (ulong) j);
                flat_value_mul(term, own + j, res + m - j, prec);
                flat_value_mul(term, term, binomial, prec);
                flat_value_add(sum, sum, term, prec);
            }
            flat_value_set(res + m, sum);
        }
    }
    flat_values_free(own, count + 3);
}

/* Adds what c (eps r)^s (log eps + log r)^k gives. `even` is from even_powers. */
static void add_term(flat_series *res, const flat_term *term, const flat_region *r,
                     const flat_value *even, flat_cubature *q, flat_series_context *context)
{
    flat_series *part = flat_series_new(1, context);
    flat_value *factor = flat_values_new(2), *value = factor + 1;
    flat_value_set(factor, &term->coefficient);
    for (slong k = 0; k <= term->logs && !context->failed; k++)
    {
        flat_term power = {{*term->degree}, k, {true, {one}}};
        if (flat_term_is_smooth(&power))
            flat_value_set(value, even + fmpz_get_si(fmpq_numref(term->degree)) / 2);
        else
            context->failed |=
                r->factor->dim > FLAT_MOST_RADIAL_AXES || fmpq_sgn(term->degree) <= 0 ||
                !flat_profile_integrate(value, &(flat_profile){q, &(flat_series){&power, 1}}, r,
                                        &one);
        flat_value_mul(value, value, factor, context->prec);
        flat_series_monomial(part, value, 0, context);
        if (part->count)
            part->terms->logs = term->logs - k;
        flat_series_shift(part, term->degree);
        flat_series_add(res, res, part, context);
        flat_value_scale(factor, factor, term->logs - k, k + 1, context->prec);
    }
    flat_values_free(factor, 2);
    flat_series_free(part, 1);
}

void flat_profile_expand(flat_series *res, const flat_pair_expander *e, const flat_region *r,
                         flat_series_context *context)
{
    const fmpq zero = {0, 1};
    slong count = context->order / 2 + 1;
    flat_series *profile = flat_series_new(2, context), *sum = profile + 1;
    flat_value *even = flat_values_new(count);
    flat_cubature q;
    flat_cubature_init(&q, context->prec);
    if (e->program.count)
        context->failed |= !flat_node_expand(profile, r->factor->profile.root, true, context);
    else
        flat_pair_expand(profile, &(flat_pair_expander){&r->factor->profile, 1, e->formulas}, &one,
                         &zero, context);
    even_powers(even, count, r, context->prec);
    if (fmpq_cmp(profile->order, sum->order) < 0)
        fmpq_set(sum->order, profile->order);
    for (slong i = 0; i < profile->count && !context->failed && !context->too_short; i++)
        if (fmpq_cmp(profile->terms[i].degree, sum->order) < 0)
            add_term(sum, profile->terms + i, r, even, &q, context);
    sum->parity = profile->parity;
    flat_series_set(res, sum, context);
    flat_cubature_clear(&q);
    flat_values_free(even, count);
    flat_series_free(profile, 2);
}

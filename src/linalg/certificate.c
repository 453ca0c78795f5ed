#include "linalg/certificate.h"

#include <stdlib.h>

#include "core/support.h"

void flat_certificate_init(flat_certificate *c, slong n)
{
    *c = (flat_certificate){
        .n = n, .values = flat_balls_new(n), .column = flat_alloc(n, sizeof(slong))};
    mag_init(c->relative);
    mag_init(c->absolute);
}

void flat_certificate_clear(flat_certificate *c)
{
    flat_balls_free(c->values, c->n);
    flint_free(c->column);
    mag_clear(c->relative);
    mag_clear(c->absolute);
}

typedef struct
{
    arf_struct value;
    slong column;
} estimate;

static int descending(const void *left, const void *right)
{
    const estimate *a = left, *b = right;
    int order = arf_cmp(&b->value, &a->value);
    return order ? order : (a->column > b->column) - (a->column < b->column);
}

static void enclose_values(flat_certificate *c, const flat_factor *f, const flat_rotation *r)
{
    estimate *estimates = flat_alloc(c->n, sizeof(estimate));
    for (slong j = 0; j < c->n; j++)
    {
        arf_struct *value = &estimates[j].value;
        arf_init(value);
        estimates[j].column = j < f->l.columns ? j : -1;
        if (j >= f->l.columns)
            continue;
        arf_set_fmpz(value, flat_fixed_at(r->gram, j, j));
        arf_mul_2exp_si(value, value, 2 * r->scale[j] - r->prec);
        if (f->sign[j] < 0)
            arf_neg(value, value);
    }
    qsort(estimates, (size_t) c->n, sizeof(estimate), descending);
    for (slong i = 0; i < c->n; i++)
    {
        mag_ptr radius = arb_radref(c->values + i);
        c->column[i] = estimates[i].column;
        arf_swap(arb_midref(c->values + i), &estimates[i].value);
        arf_clear(&estimates[i].value);
        arf_get_mag(radius, arb_midref(c->values + i));
        mag_mul(radius, radius, c->relative);
        mag_add(radius, radius, c->absolute);
    }
    flint_free(estimates);
}

bool flat_certificate_prove(flat_certificate *c, const flat_factor *f, const flat_rotation *r)
{
    mag_t phi, delta;
    mag_init(phi);
    mag_init(delta);
    flat_bound_phi(phi, f, r);
    flat_bound_delta(delta, f, r);
    mag_add(c->relative, phi, delta);
    mag_addmul(c->relative, phi, delta);
    mag_set(c->absolute, f->absolute);
    bool proved = mag_cmp_2exp_si(c->relative, -4) < 0 && mag_is_finite(c->absolute);
    if (proved)
        enclose_values(c, f, r);
    else
        _arb_vec_indeterminate(c->values, c->n);
    mag_clear(phi);
    mag_clear(delta);
    return proved;
}

/* Lowers the gaps to what separates `inside` from `outside`: absolutely, and relative to the
 * larger of the two. */
static void narrow_gaps(mag_t absolute, mag_t relative, const arb_t inside, const arb_t outside,
                        const mag_t largest)
{
    arb_t difference;
    mag_t gap, size;
    arb_init(difference);
    mag_init(gap);
    mag_init(size);
    arb_sub(difference, inside, outside, 2 * MAG_BITS);
    arb_get_mag_lower(gap, difference);
    mag_min(absolute, absolute, gap);
    arb_get_mag(size, outside);
    mag_max(size, size, largest);
    mag_div_lower(gap, gap, size);
    mag_min(relative, relative, gap);
    arb_clear(difference);
    mag_clear(gap);
    mag_clear(size);
}

void flat_certificate_vector_error(mag_t res, const flat_certificate *c, slong first, slong last)
{
    arb_t hull;
    mag_t largest, absolute, relative;
    arb_init(hull);
    mag_init(largest);
    mag_init(absolute);
    mag_init(relative);
    arb_union(hull, c->values + first, c->values + last, 2 * MAG_BITS);
    arb_get_mag(largest, hull);
    arb_get_mag_lower(absolute, hull);
    mag_div_lower(relative, absolute, largest);
    mag_mul_2exp_si(relative, relative, -1);
    if (first > 0)
        narrow_gaps(absolute, relative, c->values + first, c->values + first - 1, largest);
    if (last + 1 < c->n)
        narrow_gaps(absolute, relative, c->values + last, c->values + last + 1, largest);

    /* eta = sqrt(size) (4 (phi + delta) / relative + |E| / absolute) bounds the angle between the
     * spaces, and 2 eta the distance between their nearest bases, polar factor included. */
    mag_div(res, c->relative, relative);
    mag_mul_2exp_si(res, res, 2);
    mag_div(absolute, c->absolute, absolute);
    mag_add(res, res, absolute);
    mag_set_ui(largest, 4 * (ulong) (last - first + 1));
    mag_sqrt(largest, largest);
    mag_mul(res, res, largest);
    if (mag_is_zero(relative) || mag_cmp_2exp_si(res, -1) >= 0)
        mag_inf(res);
    arb_clear(hull);
    mag_clear(largest);
    mag_clear(absolute);
    mag_clear(relative);
}

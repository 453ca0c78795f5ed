/* The exact zeros that repeated points add to a spectrum. */
#include "core/support.h"
#include "linalg/eigensolver.h"
#include "spectrum/eigenvalues.h"

void flat_sites_expand(flat_eigen *e, const flat_sites *sites, slong prec)
{
    slong repeats = sites->rows - e->n, first_zero = 0;
    while (first_zero < e->n && !arb_is_negative(e->values + first_zero))
        first_zero++;
    if (repeats == 0)
        return;

    flat_eigen full;
    arb_ptr shares = flat_balls_new(e->n);
    flat_eigen_init(&full);
    flat_eigen_reset(&full, sites->rows, e->group ? sites->rows : 0);
    full.singular = true;
    full.zero_digits = e->zero_digits;
    for (slong site = 0; site < e->n; site++)
    {
        arb_set_fmpq(shares + site, sites->copies + site, prec);
        arb_rsqrt(shares + site, shares + site, prec);
    }
    for (slong i = 0; i < e->n; i++)
    {
        slong offset = i < first_zero ? 0 : repeats;
        arb_set(full.values + i + offset, e->values + i);
        if (!e->group)
            continue;
        full.group[i + offset] = e->group[i] + offset;
        for (slong row = 0; row < sites->rows; row++)
            arb_mul(arb_mat_entry(full.vectors, i + offset, row),
                    arb_mat_entry(e->vectors, i, sites->of_row[row]), shares + sites->of_row[row],
                    prec);
    }
    bool joins = first_zero > 0 && arb_contains_zero(e->values + first_zero - 1);
    for (slong i = first_zero; e->group && i < first_zero + repeats; i++)
        full.group[i] = joins ? e->group[first_zero - 1] : first_zero;
    flat_balls_free(shares, e->n);
    flat_eigen_clear(e);
    *e = full;
}

void flat_eigen_mix_zeros(flat_eigen *e)
{
    slong first = 0, undecided = 0, zeros = 0;
    mag_t bound, size;
    mag_init(bound);
    mag_init(size);
    for (slong i = 0; i < e->n; i++)
    {
        first += arb_is_positive(e->values + i) != 0;
        zeros += arb_is_zero(e->values + i) != 0;
        if (arb_is_zero(e->values + i) || !arb_contains_zero(e->values + i))
            continue;
        undecided++;
        arb_get_mag(size, e->values + i);
        mag_max(bound, bound, size);
    }
    /* At most `undecided` of these are positive and as many negative, which leaves the middle. */
    for (slong k = 0; zeros > 0 && k < undecided + zeros; k++)
    {
        arb_zero(e->values + first + k);
        if (k < undecided || k >= zeros)
            arb_add_error_mag(e->values + first + k, bound);
    }
    mag_clear(bound);
    mag_clear(size);
}

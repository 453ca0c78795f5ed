/* The exact zeros that repeated points add to a spectrum. */
#include "core/support.h"
#include "linalg/eigensolver.h"
#include "spectrum/eigenvalues.h"

void flat_sites_spread(flat_eigen *e, const flat_sites *sites, slong prec)
{
    if (!e->group || sites->rows == e->n)
        return;
    arb_mat_t spread;
    arb_t share;
    arb_mat_init(spread, e->n, sites->rows);
    arb_init(share);
    for (slong site = 0; site < e->n; site++)
    {
        arb_set_fmpq(share, sites->copies + site, prec);
        arb_rsqrt(share, share, prec);
        for (slong i = 0; i < e->n; i++)
            arb_mul(arb_mat_entry(e->vectors, i, site), arb_mat_entry(e->vectors, i, site), share,
                    prec);
    }
    for (slong i = 0; i < e->n; i++)
        for (slong row = 0; row < sites->rows; row++)
            arb_set(arb_mat_entry(spread, i, row),
                    arb_mat_entry(e->vectors, i, sites->of_row[row]));
    arb_mat_swap(e->vectors, spread);
    arb_mat_clear(spread);
    arb_clear(share);
}

void flat_sites_expand(flat_eigen *e, const flat_sites *sites, slong prec)
{
    slong repeats = sites->rows - e->n, first_zero = 0;
    while (first_zero < e->n && !arb_is_negative(e->values + first_zero))
        first_zero++;
    if (repeats == 0)
        return;

    flat_eigen full;
    flat_sites_spread(e, sites, prec);
    flat_eigen_init(&full);
    flat_eigen_reset(&full, sites->rows, e->group ? sites->rows : 0);
    full.singular = true;
    full.zero_digits = e->zero_digits;
    for (slong i = 0; i < e->n; i++)
    {
        slong offset = i < first_zero ? 0 : repeats;
        arb_set(full.values + i + offset, e->values + i);
        if (!e->group)
            continue;
        full.group[i + offset] = e->group[i] + offset;
        _arb_vec_swap(arb_mat_entry(full.vectors, i + offset, 0), arb_mat_entry(e->vectors, i, 0),
                      sites->rows);
    }
    bool joins = first_zero > 0 && arb_contains_zero(e->values + first_zero - 1);
    for (slong i = first_zero; e->group && i < first_zero + repeats; i++)
        full.group[i] = joins ? e->group[first_zero - 1] : first_zero;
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

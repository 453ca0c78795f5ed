/* How far a rotation is from exact: the phi and delta of docs/certificate.md. */
#include "core/parallel.h"
#include "linalg/certificate.h"

/* A computed product Z^T J Z that should be diagonal: C = diag(diagonal), or its own diagonal if
 * that is NULL. Only its lower triangle is stored. */
typedef struct
{
    flat_fixed product;
    const int *diagonal;
    flat_fixed step;
    slong prec;
} near_diagonal;

/* res >= |product - C|. */
static void bound_stored(mag_t res, const near_diagonal *d)
{
    mag_t term, twice;
    fmpz_t defect;
    mag_init(term);
    mag_init(twice);
    fmpz_init(defect);
    mag_zero(res);
    for (slong i = 0; i < d->product.rows; i++)
    {
        flat_fixed_norm(term, flat_fixed_window(d->product, i, 0, 1, i), -d->prec);
        mag_mul_2exp_si(twice, term, 1);
        mag_addmul(res, term, twice);
        if (!d->diagonal)
            continue;
        fmpz_set_si(defect, d->diagonal[i]);
        flat_shift(defect, defect, d->prec);
        fmpz_sub(defect, defect, flat_fixed_at(d->product, i, i));
        mag_set_fmpz(term, defect);
        mag_mul_2exp_si(term, term, -d->prec);
        mag_addmul(res, term, term);
    }
    mag_sqrt(res, res);
    mag_clear(term);
    mag_clear(twice);
    fmpz_clear(defect);
}

/* Adds entry (i, j) of X^T C + C X, to within an ulp. */
static void add_first_order(const near_diagonal *d, slong i, slong j, fmpz_t scratch)
{
    fmpz_zero(scratch);
    for (int side = 0; side < 2; side++)
    {
        slong row = side ? j : i;
        const fmpz *x = flat_fixed_at(d->step, row, i + j - row);
        if (d->diagonal)
            (d->diagonal[row] > 0 ? fmpz_add : fmpz_sub)(scratch, scratch, x);
        else
            fmpz_addmul(scratch, x, flat_fixed_at(d->product, row, row));
    }
    flat_product_store(flat_fixed_at(d->product, i, j), scratch, d->diagonal ? 0 : -d->prec, 1);
}

static void advance_row(void *context, slong i)
{
    fmpz_t scratch;
    fmpz_init(scratch);
    for (slong j = 0; j < i; j++)
        add_first_order(context, i, j, scratch);
    fmpz_clear(scratch);
}

/* (I + X)^T (C + P) (I + X) is C + P + X^T C + C X up to 2 |X| |P| + |X|^2 (|C| + |P|). Moves the
 * product on by the first-order terms, and adds the others to `noise`, its error so far. */
static void fold_step(mag_t noise, near_diagonal *d)
{
    slong m = d->product.rows;
    mag_t off, step, size, ulps;
    fmpz_t scratch;
    mag_init(off);
    mag_init(step);
    mag_init(size);
    mag_init(ulps);
    fmpz_init(scratch);
    bound_stored(off, d);
    mag_add(off, off, noise);
    mag_set_ui_2exp_si(ulps, (ulong) m, -d->prec);
    flat_fixed_norm(step, d->step, -d->prec);
    mag_add(step, step, ulps);
    flat_fixed diagonal = {d->product.entries, 1, m, 0, d->product.row_step + 1};
    mag_set_ui_2exp_si(size, 1, FLINT_MAX(flat_fixed_bits(diagonal) - d->prec, 0));

    mag_mul_2exp_si(ulps, ulps, 2);
    mag_addmul(noise, ulps, size);
    mag_add(size, size, off);
    mag_mul(size, size, step);
    mag_mul_2exp_si(off, off, 1);
    mag_add(size, size, off);
    mag_addmul(noise, size, step);
    flat_parallel_for(advance_row, d, m, (double) m * flat_product_cost(d->prec));
    for (slong i = 0; i < m; i++)
        add_first_order(d, i, i, scratch);
    mag_clear(off);
    mag_clear(step);
    mag_clear(size);
    mag_clear(ulps);
    fmpz_clear(scratch);
}

/* res >= |Z^T J Z - C| for every Z within `error` of z, after the deferred step if there is one. */
static void bound_departure(mag_t res, flat_fixed z, const mag_t error, near_diagonal d,
                            bool deferred)
{
    mag_t noise, size;
    mag_init(noise);
    mag_init(size);
    mag_set_ui_2exp_si(noise, FLAT_PRODUCT_ULPS * (ulong) d.product.rows, -d.prec);
    flat_fixed_norm(size, z, 1 - d.prec);
    mag_add(size, size, error);
    mag_addmul(noise, size, error);
    if (deferred)
        fold_step(noise, &d);
    bound_stored(res, &d);
    mag_add(res, res, noise);
    mag_clear(noise);
    mag_clear(size);
}

/* res >= |I + X|. */
static void bound_stretch(mag_t res, flat_fixed step, const flat_rotation *r)
{
    mag_zero(res);
    if (r->deferred)
        flat_fixed_norm(res, step, 0);
    mag_add_ui(res, res, (ulong) step.rows);
    mag_mul_2exp_si(res, res, -r->prec);
    mag_add_ui(res, res, 1);
}

/* phi >= |Q^T Q - I|, where Q is the true (L + dL) Y with column j divided by sqrt(gram_jj), and
 * also phi >= the distance of Q from the computed q so divided. */
void flat_bound_phi(mag_t phi, const flat_factor *f, const flat_rotation *r)
{
    mag_t error, y_error, size, least;
    mag_init(error);
    mag_init(y_error);
    mag_init(size);
    mag_init(least);
    mag_set_ui_2exp_si(y_error, (ulong) r->y.rows, -r->prec);
    mag_set_ui_2exp_si(error, FLAT_PRODUCT_ULPS * (ulong) r->q.rows, -r->prec);
    flat_fixed_norm(size, r->y, -r->prec);
    mag_add(size, size, y_error);
    mag_addmul(error, size, f->rounding);
    flat_fixed_norm(size, f->l, -f->prec);
    mag_addmul(error, size, y_error);
    bound_departure(phi, r->q, error, (near_diagonal){r->gram, nullptr, r->y_step, r->prec},
                    r->deferred);

    /* A deferred step stretches q's error, and applying it takes a product with a rounded step. */
    bound_stretch(size, r->y_step, r);
    mag_addmul(phi, error, size);
    flat_fixed_norm(size, r->q, -r->prec);
    mag_add_ui(size, size, FLAT_PRODUCT_ULPS);
    mag_set_ui_2exp_si(error, (ulong) r->q.rows, -r->prec);
    mag_addmul(phi, error, size);

    mag_one(least);
    for (slong j = 0; j < r->gram.rows; j++)
    {
        mag_set_fmpz_lower(size, flat_fixed_at(r->gram, j, j));
        mag_mul_2exp_si(size, size, -r->prec);
        if (fmpz_sgn(flat_fixed_at(r->gram, j, j)) <= 0)
            mag_zero(size);
        mag_min(least, least, size);
    }
    mag_div(phi, phi, least);
    mag_clear(error);
    mag_clear(y_error);
    mag_clear(size);
    mag_clear(least);
}

/* delta >= |W^-1 (J + F) W^-T - J|. With omega >= |W^T J W - J|, the inverse of W^T J W is within
 * omega / (1 - omega) of J, and |W^-1| <= |W| / (1 - omega). */
void flat_bound_delta(mag_t delta, const flat_factor *f, const flat_rotation *r)
{
    mag_t error, omega, room, size;
    mag_init(error);
    mag_init(omega);
    mag_init(room);
    mag_init(size);
    mag_set_ui_2exp_si(error, (ulong) r->w.rows, -r->prec);
    bound_departure(omega, r->w, error, (near_diagonal){r->metric, f->sign, r->step, r->prec},
                    r->deferred);
    mag_one(room);
    mag_sub_lower(room, room, omega);
    mag_div(delta, omega, room);
    flat_fixed_norm(size, r->w, -r->prec);
    mag_add(size, size, error);
    bound_stretch(error, r->step, r);
    mag_mul(size, size, error);
    mag_div(size, size, room);
    mag_mul(size, size, size);
    mag_addmul(delta, size, f->relative);
    mag_clear(error);
    mag_clear(omega);
    mag_clear(room);
    mag_clear(size);
}

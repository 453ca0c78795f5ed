#include "spectrum/witness.h"

#include <math.h>

#include <flatlimit/number.h>
#include <flatlimit/runtime.h>

#include "core/support.h"
#include "kernel/matrix.h"

/* The block doubles from this size. Its eigenvalues are needed only for their signs and sizes. */
static constexpr int FIRST_ROWS = 8;
static constexpr int ROUGH_BITS = 40;
/* The decimals are a multiple of this, so that they seldom depend on how an estimate rounds. */
static constexpr int PLACES_STEP = 6;

static flat_points leading_points(const flat_witness *w)
{
    return (flat_points){w->rows, w->problem->points->dim, w->problem->points->x};
}

static flat_status leading_spectrum(flat_eigen *e, const flat_witness *w, slong bits, bool vectors,
                                    flat_error *err)
{
    flat_points points = leading_points(w);
    flat_problem leading = *w->problem;
    leading.points = &points;
    return flat_spectrum_enclose(e, &leading, w->eps,
                                 &(flat_eigen_goal){bits, leading.digits, vectors}, err);
}

flat_status flat_witness_init(flat_witness *w, const flat_problem *problem, const fmpq_t eps,
                              flat_error *err)
{
    slong n = problem->points->count;
    flat_status status = FLAT_OK;
    flat_eigen e;
    flat_eigen_init(&e);
    *w = (flat_witness){problem, eps};
    flat_points_init(&w->vector, n, 1);
    for (slong m = FIRST_ROWS; status == FLAT_OK && !w->places; m *= 2)
    {
        w->rows = FLINT_MIN(m, n);
        status = leading_spectrum(&e, w, ROUGH_BITS, false, err);
        if (status != FLAT_OK || (!arb_is_negative(e.values + e.n - 1) && m < n))
            continue;
        /* Rounding the eigenvector by d adds at most d^2 |K| to the form. */
        double ratio = flat_ball_approx_log2(e.values) - flat_ball_approx_log2(e.values + e.n - 1);
        double places = log10(2.0) * (fmax(ratio, 0) + log2((double) e.n)) / 2 + 1.5;
        w->places = PLACES_STEP * (slong) ceil(fmin(places, FLAT_MAX_PRECISION) / PLACES_STEP);
    }
    flat_eigen_clear(&e);
    return status;
}

void flat_witness_clear(flat_witness *w)
{
    flat_points_clear(&w->vector);
    flat_array_clear(&w->value);
}

static flat_status enclose_form(arb_t res, const flat_witness *w, slong prec, flat_error *err)
{
    slong m = w->rows;
    arb_ptr entries = flat_balls_new(2 * m), image = entries + m;
    flat_points points = leading_points(w);
    arb_mat_t k;
    flat_problem leading = *w->problem;
    leading.points = &points;
    flat_status status = flat_problem_matrix(k, &leading, w->eps, prec, err);
    for (slong i = 0; i < m; i++)
        arb_set_fmpq(entries + i, w->vector.x + i, prec);
    for (slong i = 0; i < m; i++)
        arb_dot(image + i, nullptr, 0, arb_mat_entry(k, i, 0), 1, entries, 1, m, prec);
    arb_dot(res, nullptr, 0, image, 1, entries, 1, m, prec);
    arb_mat_clear(k);
    flat_balls_free(entries, 2 * m);
    return status;
}

flat_status flat_witness_enclose(flat_witness *w, slong bits, flat_error *err)
{
    arb_ptr value = flat_array_reset(&w->value, 1, 1);
    flat_eigen e;
    flat_eigen_init(&e);
    flat_status status = leading_spectrum(&e, w, bits, true, err);
    for (slong i = 0; i < w->rows && status == FLAT_OK; i++)
    {
        char *text = flat_decimal_places(arb_mat_entry(e.vectors, w->rows - 1, i), w->places);
        status = text ? flat_number_parse(w->vector.x + i, text, err) : FLAT_UNDECIDED;
        flint_free(text);
    }
    flat_eigen_clear(&e);
    bits += flat_rounding_bits(w->problem->digits, 1) + flat_digits_to_bits(w->places);
    if (status == FLAT_OK)
        status = enclose_form(value, w, bits, err);
    return status == FLAT_OK && !arb_is_negative(value) ? FLAT_UNDECIDED : status;
}

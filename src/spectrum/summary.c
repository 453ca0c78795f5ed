#include "spectrum/summary.h"

#include <math.h>

#include "core/blas.h"
#include "core/support.h"
#include "kernel/matrix.h"

static constexpr int GUARD_BITS = 32;
/* A log-determinant below 2^this has lost enough bits to try the bound near the identity. */
#define SMALL_LOGDET (-16)

/* For K = I + N with a zero diagonal in N, log det K = -|N|^2 / 2 to within |N|^3 in the Frobenius
 * norm. The eigenvalues would need as many bits as N is small to show that. */
static flat_status sharpen_near_identity(arb_t logdet, const flat_problem *problem,
                                         const fmpq_t eps, slong prec, flat_error *err)
{
    const flat_points *points = problem->points;
    arb_mat_t k;
    arb_t sum;
    mag_t error;
    arb_init(sum);
    mag_init(error);
    flat_status status = flat_problem_matrix(k, problem, eps, prec, err);
    bool unit_diagonal = status == FLAT_OK;
    for (slong i = 0; i < points->count; i++)
    {
        unit_diagonal &= arb_is_one(arb_mat_entry(k, i, i)) != 0;
        arb_dot(sum, sum, 1, arb_mat_entry(k, i, 0), 1, arb_mat_entry(k, i, 0), 1, i, prec);
    }
    arb_get_mag(error, sum);
    mag_mul_2exp_si(error, error, 1);
    mag_sqrt(error, error);
    mag_pow_ui(error, error, 3);
    if (unit_diagonal && mag_cmp(error, arb_radref(logdet)) <= 0 && mag_cmp_2exp_si(error, -3) < 0)
    {
        arb_set(logdet, sum);
        arb_add_error_mag(logdet, error);
    }
    arb_mat_clear(k);
    arb_clear(sum);
    mag_clear(error);
    return status;
}

static void find_condition(flat_array *res, const flat_eigen *e, slong prec)
{
    arb_ptr size = flat_balls_new(2), least = size + 1, most = flat_array_reset(res, 1, 1);
    for (slong i = 0; i < e->n; i++)
    {
        arb_abs(size, e->values + i);
        arb_max(most, i ? most : size, size, prec);
        arb_min(least, i ? least : size, size, prec);
    }
    arb_div(most, most, least, prec);
    if (e->singular)
        arb_pos_inf(most);
    else if (arb_contains_zero(least))
        flat_array_set_absent(res, 0);
    flat_balls_free(size, 2);
}

static slong find_rank(const flat_eigen *e)
{
    slong rank = 0;
    for (slong i = 0; i < e->n; i++)
    {
        if (flat_ball_state(e->values + i) == FLAT_BOUNDED)
            return FLAT_UNKNOWN_RANK;
        rank += !arb_is_zero(e->values + i);
    }
    return rank;
}

flat_status flat_summary_init(flat_summary *res, const flat_problem *problem, const fmpq_t eps,
                              const flat_eigen *e, slong bits, flat_error *err)
{
    slong prec = bits + GUARD_BITS;
    arb_srcptr least = e->values + e->n - 1;
    *res = (flat_summary){.definiteness = arb_is_negative(least)   ? FLAT_INDEFINITE
                                          : e->singular            ? FLAT_SINGULAR
                                          : arb_is_positive(least) ? FLAT_POSITIVE_DEFINITE
                                                                   : FLAT_UNKNOWN_SIGN,
                          .rank = find_rank(e)};
    find_condition(&res->condition, e, prec);
    arb_ptr logdet = flat_array_reset(&res->logdet, 1, 1);
    if (!arb_is_positive(least))
    {
        flat_array_set_absent(&res->logdet, 0);
        return FLAT_OK;
    }
    arb_one(logdet);
    for (slong i = 0; i < e->n; i++)
        arb_mul(logdet, logdet, e->values + i, prec);
    arb_log(logdet, logdet, prec);
    return flat_ball_exponent(logdet) < SMALL_LOGDET
               ? sharpen_near_identity(logdet, problem, eps, prec, err)
               : FLAT_OK;
}

void flat_summary_clear(flat_summary *s)
{
    flat_array_clear(&s->logdet);
    flat_array_clear(&s->condition);
}

flat_status flat_approx_eigenvalues(double *res, const flat_problem *problem, const fmpq_t eps,
                                    flat_error *err)
{
    slong n = problem->points->count;
    double *k = flat_alloc(n * n, sizeof(double)), *ascending = flat_alloc(n, sizeof(double));
    flat_status status = flat_problem_doubles(k, problem, eps, err);
    bool solved = status == FLAT_OK;
    for (slong i = 0; i < n * n; i++)
        solved &= isfinite(k[i]) != 0;
    solved = solved && !flat_dsyev(LAPACK_COL_MAJOR, 'N', 'L', (int) n, k, (int) n, ascending);
    for (slong i = 0; i < n; i++)
        res[i] = solved ? ascending[n - 1 - i] : NAN;
    flint_free(k);
    flint_free(ascending);
    return status;
}

slong flat_right_digits(double guess, const arb_t truth)
{
    if (!isfinite(guess) || arb_contains_zero(truth))
        return guess == 0 && arb_is_zero(truth) ? 16 : 0;
    arb_t error;
    arb_init(error);
    arb_set_d(error, guess);
    arb_sub(error, error, truth, 64);
    arb_div(error, error, truth, 64);
    double digits = -flat_ball_approx_log2(error) * log10(2.0);
    arb_clear(error);
    return (slong) fmin(fmax(digits, 0), 16);
}

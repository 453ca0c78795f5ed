/* The elimination and the corrections of the graded route, against spoilt steps. */
#include "linalg/least_norm.h"
#include "linalg/lu.h"
#include "suites.h"

/* Sets v to a matrix with entries below 1 that is up to `ulps` from the exact balls. */
static void random_matrix(flat_fixed v, arb_mat_t exact, slong prec, slong ulps)
{
    for (slong i = 0; i < v.rows; i++)
        for (slong j = 0; j < v.columns; j++)
        {
            fmpz *entry = flat_fixed_at(v, i, j);
            fmpz_set_si(entry, random_between(-(1 << 20), 1 << 20));
            fmpz_mul_2exp(entry, entry, (ulong) prec - 21);
            arb_set_fmpz(arb_mat_entry(exact, i, j), entry);
            fmpz_add_si(entry, entry, random_between(0, 1) ? ulps : -ulps);
        }
    arb_mat_scalar_mul_2exp_si(exact, exact, -prec);
}

/* The matrix is off by all that its ulps allow. In odd rounds the true one is singular. */
START_TEST(elimination_encloses_the_true_matrix_or_refuses)
{
    seed_round(_i);
    slong n = random_between(2, 24), rest = random_between(1, 5), prec = 100, off = WORD(1) << 30;
    flat_fixed v = flat_fixed_new(n, n + rest);
    arb_mat_t exact, first, others, c;
    flat_lu lu;
    arb_t entry;
    mag_t ulps;
    arb_init(entry);
    mag_init(ulps);
    arb_mat_init(exact, n, n + rest);
    arb_mat_init(c, n, rest);
    arb_mat_window_init(first, exact, 0, 0, n, n);
    arb_mat_window_init(others, exact, 0, n, n, n + rest);
    random_matrix(v, exact, prec, off);
    for (slong j = 0; _i % 2 && j < n; j++)
        fmpz_add_si(flat_fixed_at(v, 0, j), flat_fixed_at(v, 1, j), random_between(-off, off));
    mag_set_ui(ulps, 2 * (ulong) off);
    ck_assert(flat_lu_init(&lu, v, ulps, prec, random_between(60, prec)) == !(_i % 2));
    ck_assert(arb_mat_solve(c, first, others, 400));
    for (slong k = 0; _i % 2 == 0 && k < n * rest; k++)
    {
        flat_near_entry(entry, &lu.c, k / rest, k % rest);
        ck_assert(arb_contains(entry, arb_mat_entry(c, k / rest, k % rest)));
        ck_assert_int_lt(flat_mag_exponent(arb_radref(entry)), -20);
    }
    flat_lu_clear(&lu);
    arb_mat_window_clear(first);
    arb_mat_window_clear(others);
    arb_mat_clear(exact);
    arb_mat_clear(c);
    arb_clear(entry);
    mag_clear(ulps);
}
END_TEST

/* W V^T (V W V^T)^-1 y. */
static void least_norm_directly(arb_mat_t c, const arb_mat_t v, arb_srcptr root, arb_srcptr y)
{
    slong n = arb_mat_nrows(v), count = arb_mat_ncols(v), prec = 900;
    arb_mat_t weighted, k, x;
    arb_mat_init(weighted, count, n);
    arb_mat_init(k, n, n);
    arb_mat_init(x, n, 1);
    arb_mat_transpose(weighted, v);
    for (slong b = 0; b < 2 * count; b++)
        _arb_vec_scalar_mul(arb_mat_entry(weighted, b / 2, 0), arb_mat_entry(weighted, b / 2, 0), n,
                            root + b / 2, prec);
    arb_mat_mul(k, v, weighted, prec);
    for (slong i = 0; i < n; i++)
        arb_set(arb_mat_entry(x, i, 0), y + i);
    ck_assert(arb_mat_solve(x, k, x, prec));
    arb_mat_mul(c, weighted, x, prec);
    arb_mat_clear(weighted);
    arb_mat_clear(k);
    arb_mat_clear(x);
}

/* Rounds 1, 2 and 3 of every four spoil the inverse, the coupling and the factor in doubles. */
START_TEST(a_spoilt_corrector_fails_and_its_bounds_hold)
{
    seed_round(_i);
    slong n = random_between(3, 12), count = n + 20, lost;
    flat_weighted_system s = {.root = flat_balls_new(count)};
    flat_corrector corrector;
    flat_least_norm found;
    arb_ptr y = flat_balls_new(n + 1), gap = y + n;
    arb_mat_t exact, c;
    mag_t error;
    mag_init(error);
    mag_init(s.far);
    arb_mat_init(exact, n, count);
    arb_mat_init(c, count, 1);
    flat_wide_init(&s.v, n, count, nullptr, nullptr, 300);
    random_matrix(s.v.right, exact, 300, 1);
    mag_one(s.v.ulps);
    for (slong b = 0; b < count; b++)
    {
        arb_one(s.root + b);
        arb_mul_2exp_si(s.root + b, s.root + b, 2 * (n - b));
        arb_set_si(y + b % n, random_between(1, 1000));
    }
    least_norm_directly(c, exact, s.root, y);
    ck_assert(flat_corrector_init(&corrector, &s));
    double *const spoilt[] = {nullptr, corrector.inverse, corrector.coupling, corrector.factor};
    for (slong k = 0; _i % 4 && k < n * (_i % 4 == 2 ? corrector.rest : n); k++)
        spoilt[_i % 4][k] *= 4;
    flat_least_norm_init(&found, &lost, &corrector, y);
    bool refined = flat_least_norm_refine(&found, &corrector, &s, y, -150);
    ck_assert(_i % 4 == 3 || refined == (_i % 4 == 0));
    for (slong b = 0; b < count; b++)
    {
        arb_set(gap, arb_mat_entry(c, b, 0));
        if (b < found.count)
            arb_sub(gap, gap, found.c + b, 900);
        arb_add_error_mag(gap, found.cut);
        mag_add(error, found.rest, found.beyond);
        mag_mul_2exp_si(error, error, 2 * (n - b));
        arb_add_error_mag(gap, b < n ? found.first : error);
        ck_assert(arb_contains_zero(gap));
        ck_assert(!refined || b >= found.count || flat_mag_exponent(arb_radref(gap)) < -60);
    }
    flat_least_norm_clear(&found);
    flat_corrector_clear(&corrector);
    flat_wide_clear(&s.v);
    flat_balls_free(s.root, count);
    flat_balls_free(y, n + 1);
    arb_mat_clear(exact);
    arb_mat_clear(c);
    mag_clear(s.far);
    mag_clear(error);
}
END_TEST

void add_least_norm_tests(TCase *tests)
{
    tcase_add_loop_test(tests, elimination_encloses_the_true_matrix_or_refuses, 0, rounds(12));
    tcase_add_loop_test(tests, a_spoilt_corrector_fails_and_its_bounds_hold, 0, rounds(12));
}

/* Elimination in series, against the exact minors of K = (1 + eps^2 x y)^power on a line. Those are
 * polynomials in eps, K has the rank power + 1, and its pivots the degrees 0, 2, 4, .. */
#include "series/elimination.h"
#include "suites.h"

static constexpr double AMPLE_SECONDS = 1e6;

typedef struct
{
    flat_points points;
    slong power;
    flat_elimination e;
} example;

/* The last `extra` points are right-hand sides. */
static void start(example *t, slong size, slong leading, slong extra, slong power, slong order)
{
    flat_elimination *e = &t->e;
    t->power = power;
    random_points(&t->points, size + extra, 1);
    flat_elimination_init(e, size, leading, size + extra, order, 64, AMPLE_SECONDS);
    flat_series *one = flat_series_new(1, &e->context);
    flat_value c;
    flat_value_init(&c);
    flat_value_set_fraction(&c, 1, 1);
    flat_series_monomial(one, &c, 0, &e->context);
    for (slong i = 0; i < e->rows; i++)
        for (slong j = 0; j <= i && j < size; j++)
        {
            flat_series *entry = flat_elimination_at(e, i, j);
            fmpq_mul(c.rational, t->points.x + i, t->points.x + j);
            flat_series_monomial(entry, &c, 2, &e->context);
            flat_series_add(entry, entry, one, &e->context);
            flat_series_pow(entry, entry, &(fmpq){power, 1}, &e->context);
        }
    flat_value_clear(&c);
    flat_series_free(one, 1);
}

static void stop(example *t)
{
    flat_elimination_clear(&t->e);
    flat_points_clear(&t->points);
}

/* Of the first `count` pivots' columns, and the same rows with `last` as the last. */
static void exact_minor(fmpq_t res, const example *t, slong count, slong last, const fmpq_t eps)
{
    fmpq_mat_t k;
    fmpq_mat_init(k, count, count);
    for (slong cell = 0; cell < count * count; cell++)
    {
        slong i = cell / count, j = cell % count;
        fmpq *entry = fmpq_mat_entry(k, i, j);
        fmpq_mul(entry, eps, eps);
        fmpq_mul(entry, entry, t->points.x + (i + 1 < count ? t->e.pivots[i] : last));
        fmpq_mul(entry, entry, t->points.x + t->e.pivots[j]);
        fmpq_add_si(entry, entry, 1);
        fmpq_pow_si(entry, entry, t->power);
    }
    fmpq_mat_det(res, k);
    fmpq_mat_clear(k);
}

/* That minor has the degree 2 power count at most, so the series must know all of it. */
static void assert_minor(const flat_series *s, const example *t, slong count, slong last)
{
    fmpq *eps = flat_rationals_new(3), *gap = eps + 1, *power = eps + 2;
    ck_assert(fmpq_cmp_si(s->order, 2 * t->power * count) > 0);
    fmpq_set_si(eps, random_between(1, 50), 17);
    exact_minor(gap, t, count, last, eps);
    for (const flat_term *term = s->terms; term < s->terms + s->count; term++)
    {
        ck_assert(term->coefficient.exact && !term->logs && fmpz_is_one(fmpq_denref(term->degree)));
        fmpq_pow_si(power, eps, fmpz_get_si(fmpq_numref(term->degree)));
        fmpq_submul(gap, power, term->coefficient.rational);
    }
    ck_assert(fmpq_is_zero(gap));
    flat_rationals_free(eps, 3);
}

/* The pivots multiply to the leading minors, and by Cramer's rule a multiplier is the ratio of two
 * minors. */
START_TEST(pivots_and_multipliers_are_ratios_of_minors)
{
    seed_round(_i);
    example t;
    flat_elimination *e = &t.e;
    slong n = 1 + _i % 4, power = n - 1 + random_between(0, 1);
    start(&t, n, random_between(0, n), 1, power, 2 * n * (power + 1) + 1);
    ck_assert(flat_elimination_run(e, n) && !e->context.assumed);
    flat_series *minor = flat_series_new(2, &e->context), *bordered = minor + 1;
    for (slong step = 0; step < n; step++)
    {
        slong k = e->pivots[step];
        const flat_series *pivot = flat_elimination_at(e, k, k);
        ck_assert(e->step_of[k] == step && fmpq_cmp_si(pivot->terms->degree, 2 * step) == 0);
        if (step == 0)
            flat_series_set(minor, pivot, &e->context);
        else
            flat_series_mul(minor, minor, pivot, &e->context);
        assert_minor(minor, &t, step + 1, k);
        flat_series_mul(bordered, minor, flat_elimination_at(e, n, k), &e->context);
        assert_minor(bordered, &t, step + 1, n);
    }
    flat_series_free(minor, 2);
    stop(&t);
}

/* On diag(eps^6, eps^4, eps^2, 1). */
START_TEST(the_least_order_goes_first_but_after_the_leading_rows)
{
    static const slong pivots[][4] = {{3, 2, 1, 0}, {0, 3, 2, 1}, {1, 0, 3, 2}};
    flat_elimination e;
    flat_value one;
    flat_value_init(&one);
    flat_value_set_fraction(&one, 1, 1);
    flat_elimination_init(&e, 4, _i, 4, 20, 64, AMPLE_SECONDS);
    for (slong i = 0; i < 4; i++)
        flat_series_monomial(flat_elimination_at(&e, i, i), &one, 6 - 2 * i, &e.context);
    ck_assert(flat_elimination_run(&e, 4));
    ck_assert_mem_eq(e.pivots, pivots[_i], sizeof *pivots);
    flat_elimination_clear(&e);
    flat_value_clear(&one);
}

/* The last of four pivots has the degree 6. */
START_TEST(too_short_an_order_is_noticed)
{
    seed_round(_i);
    example t;
    start(&t, 4, 0, 0, 5, _i);
    ck_assert(flat_elimination_run(&t.e, 4) == (_i > 6));
    ck_assert(t.e.context.too_short == (_i <= 6) && !t.e.context.failed);
    ck_assert_int_eq(t.e.step, FLINT_MIN((_i + 1) / 2, 4));
    stop(&t);
}

START_TEST(a_singular_matrix_runs_out_of_pivots_at_its_rank)
{
    seed_round(_i);
    example t;
    slong power = _i % 3;
    start(&t, 5, 0, 0, power, 30);
    ck_assert(!flat_elimination_run(&t.e, 5));
    ck_assert(t.e.context.too_short && !t.e.context.failed && !t.e.context.assumed);
    ck_assert_int_eq(t.e.step, power + 1);
    stop(&t);
}

START_TEST(it_stops_when_its_time_would_not_last)
{
    seed_round(0);
    example t;
    start(&t, 4, 0, 0, 3, 12);
    t.e.seconds = 0;
    ck_assert(!flat_elimination_run(&t.e, 4));
    ck_assert(t.e.context.failed && t.e.seconds < 0 && t.e.step == 0);
    stop(&t);
}

void add_elimination_tests(TCase *tests)
{
    tcase_add_loop_test(tests, pivots_and_multipliers_are_ratios_of_minors, 0, rounds(12));
    tcase_add_loop_test(tests, the_least_order_goes_first_but_after_the_leading_rows, 0, 3);
    tcase_add_loop_test(tests, too_short_an_order_is_noticed, 1, 9);
    tcase_add_loop_test(tests, a_singular_matrix_runs_out_of_pivots_at_its_rank, 0, rounds(6));
    tcase_add_test(tests, it_stops_when_its_time_would_not_last);
}

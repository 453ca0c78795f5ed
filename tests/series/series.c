/* Series arithmetic, against FLINT's power series and against closed forms. */
#include <flint/fmpq_poly.h>

#include "series/elementary.h"
#include "suites.h"

static constexpr int ORDER = 16;
static constexpr int PREC = 200;

static flat_series_context context;
static flat_series *a, *b, *res;
static fmpq_poly_t f, g, want;

static void start(int round)
{
    seed_round(round);
    context = (flat_series_context){.order = ORDER, .prec = PREC};
    a = flat_series_new(3, &context);
    b = a + 1;
    res = a + 2;
    fmpq_poly_init(f);
    fmpq_poly_init(g);
    fmpq_poly_init(want);
}

static void stop(void)
{
    flat_series_free(a, 3);
    fmpq_poly_clear(f);
    fmpq_poly_clear(g);
    fmpq_poly_clear(want);
}

static void set_polynomial(flat_series *s, const fmpq_poly_t p)
{
    flat_series *term = flat_series_new(1, &context);
    flat_value c;
    flat_value_init(&c);
    for (slong k = 0, found = 0; k < fmpq_poly_length(p); k++)
    {
        fmpq_poly_get_coeff_fmpq(c.rational, p, k);
        if (flat_value_is_zero(&c))
            continue;
        flat_series_monomial(found ? term : s, &c, k, &context);
        if (found++)
            flat_series_add(s, s, term, &context);
    }
    flat_value_clear(&c);
    flat_series_free(term, 1);
}

/* FLINT's notation: the length, two blanks, and the coefficients from the constant on. */
static void set_text(flat_series *s, const char *text)
{
    ck_assert_int_eq(fmpq_poly_set_str(f, text), 0);
    set_polynomial(s, f);
}

/* With nonzero coefficients at the degrees first, first + step, .. */
static void draw(flat_series *s, fmpq_poly_t p, slong first, slong step)
{
    fmpq_poly_zero(p);
    for (slong k = first; k < ORDER; k += step)
        fmpq_poly_set_coeff_si(p, k, random_between(1, 9) * (random_between(0, 1) ? 1 : -1));
    fmpq_poly_scalar_div_si(p, p, random_between(1, 7));
    set_polynomial(s, p);
}

/* s is t^shift p, exactly, and is known to just that order. */
static void assert_series(const flat_series *s, const fmpq_poly_t p, slong shift, slong order)
{
    ck_assert(!context.failed && !context.too_short && !context.assumed);
    ck_assert_int_eq(fmpq_cmp_si(s->order, order), 0);
    fmpq_t c;
    fmpq_init(c);
    const flat_term *term = s->terms;
    for (slong k = 0; k + shift < order; k++)
    {
        fmpq_poly_get_coeff_fmpq(c, p, k);
        if (fmpq_is_zero(c))
            continue;
        ck_assert(term < s->terms + s->count && fmpq_cmp_si(term->degree, k + shift) == 0);
        ck_assert(!term->logs && term->coefficient.exact &&
                  fmpq_equal(term->coefficient.rational, c));
        term++;
    }
    ck_assert(term == s->terms + s->count);
    fmpq_clear(c);
}

static void assert_term(const flat_term *term, fmpq degree, slong logs, fmpq coefficient)
{
    ck_assert(fmpq_equal(term->degree, &degree) && term->logs == logs);
    ck_assert(term->coefficient.exact && fmpq_equal(term->coefficient.rational, &coefficient));
}

/* A step of 2 takes the product through fmpq_poly, and the others term by term. */
START_TEST(the_ring_agrees_with_polynomials)
{
    start(_i);
    draw(a, f, random_between(0, 2), 1 + _i % 3);
    draw(b, g, random_between(0, 2), 1 + _i % 3);
    flat_series_add(res, a, b, &context);
    fmpq_poly_add(want, f, g);
    assert_series(res, want, 0, ORDER);
    flat_series_submul(res, a, b, &context);
    fmpq_poly_submul(want, f, g);
    assert_series(res, want, 0, ORDER);
    flat_series_mul(a, a, b, &context);
    fmpq_poly_mul(want, f, g);
    assert_series(a, want, 0, ORDER);
    slong power = random_between(0, 5);
    flat_series_pow(b, b, &(fmpq){power, 1}, &context);
    fmpq_poly_pow(want, g, (ulong) power);
    assert_series(b, want, 0, ORDER);
    stop();
}

START_TEST(a_reciprocal_loses_twice_the_valuation)
{
    start(_i);
    slong valuation = _i % 4;
    draw(a, f, valuation, random_between(1, 2));
    flat_series_pow(res, a, &(fmpq){-1, 1}, &context);
    fmpq_poly_shift_right(f, f, valuation);
    fmpq_poly_inv_series(want, f, ORDER);
    assert_series(res, want, -valuation, ORDER - 2 * valuation);
    flat_series_mul(res, res, a, &context);
    fmpq_poly_one(want);
    assert_series(res, want, 0, ORDER - valuation);
    stop();
}

START_TEST(roots_and_logarithms_agree_with_flint)
{
    start(_i);
    draw(a, f, 1 + _i % 2, random_between(1, 3));
    fmpq_poly_set_coeff_si(f, 0, 1);
    set_polynomial(a, f);
    flat_series_pow(res, a, &(fmpq){1, 2}, &context);
    fmpq_poly_sqrt_series(want, f, ORDER);
    assert_series(res, want, 0, ORDER);
    flat_series_pow(res, a, &(fmpq){-1, 2}, &context);
    fmpq_poly_invsqrt_series(want, f, ORDER);
    assert_series(res, want, 0, ORDER);
    flat_series_apply(res, FLAT_LOG, a, &context);
    fmpq_poly_log_series(want, f, ORDER);
    assert_series(res, want, 0, ORDER);
    stop();
}

static void sinc_series(fmpq_poly_t sinc, const fmpq_poly_t p, slong order)
{
    fmpq_poly_sin_series(sinc, p, 2 * order);
    fmpq_poly_t divisor;
    fmpq_poly_init(divisor);
    fmpq_poly_set(divisor, p);
    while (fmpz_is_zero(fmpq_poly_numref(divisor)))
    {
        fmpq_poly_shift_right(divisor, divisor, 1);
        fmpq_poly_shift_right(sinc, sinc, 1);
    }
    fmpq_poly_div_series(sinc, sinc, divisor, order);
    fmpq_poly_clear(divisor);
}

static const struct
{
    void (*series)(fmpq_poly_t, const fmpq_poly_t, slong);
    flat_function function;
    flat_parity of_odd;
} functions[] = {
    {fmpq_poly_exp_series, FLAT_EXP, FLAT_NO_PARITY}, {fmpq_poly_sin_series, FLAT_SIN, FLAT_ODD},
    {fmpq_poly_cos_series, FLAT_COS, FLAT_EVEN},      {fmpq_poly_sinh_series, FLAT_SINH, FLAT_ODD},
    {fmpq_poly_cosh_series, FLAT_COSH, FLAT_EVEN},    {sinc_series, FLAT_SINC, FLAT_EVEN}};

START_TEST(functions_agree_with_flint_and_keep_parity)
{
    start(_i);
    int k = _i % COUNT(functions);
    const struct
    {
        slong first, step;
        flat_parity parity;
    } cases[] = {{1, 1, FLAT_NO_PARITY}, {2, 2, FLAT_EVEN}, {1, 2, functions[k].of_odd}};
    for (int c = 0; c < COUNT(cases); c++)
    {
        draw(a, f, cases[c].first, cases[c].step);
        flat_series_apply(res, functions[k].function, a, &context);
        functions[k].series(want, f, ORDER);
        assert_series(res, want, 0, ORDER);
        ck_assert_int_eq(res->parity, cases[c].parity);
    }
    stop();
}

/* Every row, so a new one is tested too: the series at 1/2 + t, summed at a small t, is the ball's
 * value there, and so is the double. */
START_TEST(a_row_agrees_with_itself_away_from_zero)
{
    start(_i);
    arb_ptr sum = flat_balls_new(3), x = sum + 1, value = sum + 2;
    set_text(a, "2  1/2 1");
    flat_series_apply(res, (flat_function) _i, a, &context);
    ck_assert(!context.failed && fmpq_cmp_si(res->order, ORDER) == 0);
    for (flat_term *term = res->terms; term < res->terms + res->count; term++)
    {
        flat_value_get_ball(x, &term->coefficient, PREC);
        arb_mul_2exp_si(x, x, -10 * fmpz_get_si(fmpq_numref(term->degree)));
        arb_add(sum, sum, x, PREC);
    }
    arb_add_error_2exp_si(sum, -8 * ORDER);
    arb_set_d(x, 0.5 + 0x1p-10);
    flat_functions[_i].enclose(value, x, PREC);
    assert_agree(sum, value, 100);
    ck_assert_double_eq_tol(flat_functions[_i].approx(0.5 + 0x1p-10),
                            arf_get_d(arb_midref(value), ARF_RND_NEAR), 1e-14);
    flat_balls_free(sum, 3);
    stop();
}

START_TEST(fractional_degrees_and_logarithms_are_ordered)
{
    start(0);
    /* (4t + 4t^2)^(1/2) = 2 t^(1/2) + t^(3/2) - t^(5/2) / 4 + .. */
    set_text(a, "3  0 4 4");
    flat_series_pow(res, a, &(fmpq){1, 2}, &context);
    assert_term(res->terms, (fmpq){1, 2}, 0, (fmpq){2, 1});
    assert_term(res->terms + 2, (fmpq){5, 2}, 0, (fmpq){-1, 4});
    ck_assert(fmpq_equal(res->order, &(fmpq){2 * ORDER - 1, 2}) && res->parity == FLAT_NO_PARITY);
    /* log(t^2 + t^3)^2 = 4 log^2 t + 4 t log t - 2 t^2 log t + t^2 + .. */
    set_text(a, "4  0 0 1 1");
    flat_series_apply(res, FLAT_LOG, a, &context);
    flat_series_mul(res, res, res, &context);
    assert_term(res->terms, (fmpq){0, 1}, 2, (fmpq){4, 1});
    assert_term(res->terms + 1, (fmpq){1, 1}, 1, (fmpq){4, 1});
    assert_term(res->terms + 2, (fmpq){2, 1}, 1, (fmpq){-2, 1});
    assert_term(res->terms + 3, (fmpq){2, 1}, 0, (fmpq){1, 1});
    ck_assert(!context.failed && fmpq_cmp_si(res->order, ORDER - 2) == 0);
    stop();
}

START_TEST(parity_follows_sums_products_and_roots)
{
    start(0);
    draw(a, f, 1, 2);
    draw(b, g, 0, 2);
    flat_series_add(res, a, b, &context);
    ck_assert_int_eq(res->parity, FLAT_NO_PARITY);
    flat_series_mul(res, a, b, &context);
    ck_assert_int_eq(res->parity, FLAT_ODD);
    flat_series_mul(res, a, a, &context);
    ck_assert_int_eq(res->parity, FLAT_EVEN);
    flat_series_pow(res, res, &(fmpq){1, 2}, &context);
    ck_assert_int_eq(res->parity, FLAT_ODD);
    stop();
}

START_TEST(the_maximum_is_the_larger_near_zero)
{
    start(0);
    set_text(a, "3  1 -1 50");
    set_text(b, "3  1 0 -50");
    flat_series_max(res, a, b, &context);
    assert_series(res, f, 0, ORDER);
    set_text(a, "2  0 1");
    flat_series_apply(a, FLAT_LOG, a, &context);
    set_text(b, "1  -9");
    flat_series_max(res, a, b, &context);
    assert_series(res, f, 0, ORDER);
    stop();
}

START_TEST(what_has_no_series_is_told_from_too_short_an_order)
{
    start(0);
    flat_series_pow(res, a, &(fmpq){-1, 1}, &context);
    ck_assert(context.too_short && !context.failed);
    context.too_short = false;
    set_text(a, "2  0 1");
    flat_series_pow(b, a, &(fmpq){-1, 1}, &context);
    flat_series_apply(res, FLAT_EXP, b, &context);
    ck_assert(context.failed && !context.too_short);
    context.failed = false;
    set_text(a, "2  -1 1");
    flat_series_pow(res, a, &(fmpq){1, 2}, &context);
    ck_assert(context.failed && !context.too_short);
    stop();
}

/* sin^2 + cos^2 - 1 at 1 + t has only balls around zero. */
START_TEST(a_doubtful_coefficient_is_dropped_only_with_leave)
{
    start(0);
    set_text(res, "2  1 1");
    flat_series_apply(a, FLAT_SIN, res, &context);
    flat_series_apply(b, FLAT_COS, res, &context);
    set_text(res, "1  1");
    flat_series_submul(res, a, a, &context);
    flat_series_submul(res, b, b, &context);
    ck_assert(!flat_series_find_leading(res, &context) && context.failed && res->count > 0);
    context = (flat_series_context){.order = ORDER, .prec = PREC, .may_assume = true};
    ck_assert(!flat_series_find_leading(res, &context));
    ck_assert(context.assumed && !context.failed && res->count == 0);
    stop();
}

void add_series_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_ring_agrees_with_polynomials, 0, rounds(30));
    tcase_add_loop_test(tests, a_reciprocal_loses_twice_the_valuation, 0, rounds(12));
    tcase_add_loop_test(tests, roots_and_logarithms_agree_with_flint, 0, rounds(10));
    tcase_add_loop_test(tests, functions_agree_with_flint_and_keep_parity, 0,
                        rounds(2 * COUNT(functions)));
    tcase_add_loop_test(tests, a_row_agrees_with_itself_away_from_zero, 0, flat_function_count);
    tcase_add_test(tests, fractional_degrees_and_logarithms_are_ordered);
    tcase_add_test(tests, parity_follows_sums_products_and_roots);
    tcase_add_test(tests, the_maximum_is_the_larger_near_zero);
    tcase_add_test(tests, what_has_no_series_is_told_from_too_short_an_order);
    tcase_add_test(tests, a_doubtful_coefficient_is_dropped_only_with_leave);
}

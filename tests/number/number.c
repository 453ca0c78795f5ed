#include <math.h>
#include <stdlib.h>

#include "suites.h"

static const char *const spellings[][2] = {
    {"0.1", "1/10"},
    {"-2.50e-3", "-1/400"},
    {"1/3", "1/3"},
    {"0x1.8p-3", "3/16"},
    {" +.5 ", "1/2"},
    {"1D2", "100"},
    {"1e3/4", "250"},
    {"\xE2\x88\x92"
     "7.",
     "-7"},
};

START_TEST(numbers_are_read_exactly)
{
    fmpq_t x, y;
    fmpq_init(x);
    fmpq_init(y);
    ck_assert_int_eq(flat_number_parse(x, spellings[_i][0], nullptr), FLAT_OK);
    fmpq_set_str(y, spellings[_i][1], 10);
    ck_assert(fmpq_equal(x, y));
    char *text = flat_number_text(x);
    ck_assert_int_eq(flat_number_parse(y, text, nullptr), FLAT_OK);
    ck_assert(fmpq_equal(x, y));
    flint_free(text);
    fmpq_clear(x);
    fmpq_clear(y);
}

/* Short decimals take a way of their own. Trailing zeros make the same number take the other. */
START_TEST(decimals_near_the_size_of_a_word_are_exact)
{
    seed_round(_i);
    fmpq *x = flat_rationals_new(3);
    for (int k = 0; k < 200; k++)
    {
        slong exponent = random_between(-32, 3);
        random_integer(fmpq_numref(x), random_between(1, 66));
        fmpz_mul_ui(fmpq_numref(x), fmpq_numref(x),
                    (ulong) RANDOM_CHOICE(((int[]){1, 1, 64, 625, 100})));
        fmpz_one(fmpq_denref(x));
        char *digits = fmpz_get_str(nullptr, 10, fmpq_numref(x));
        flat_power_of_ten(x + 1, exponent);
        fmpq_mul(x, x, x + 1);
        char *texts[] = {flat_format("%se%ld", digits, exponent),
                         flat_format("%s.%030de%ld", digits, 0, exponent), flat_number_text(x)};
        for (int t = 0; t < COUNT(texts); t++)
        {
            ck_assert_msg(flat_number_parse(x + 2, texts[t], nullptr) == FLAT_OK &&
                              fmpq_equal(x, x + 2),
                          "%s", texts[t]);
            flint_free(texts[t]);
        }
        flint_free(digits);
    }
    flat_rationals_free(x, 3);
}
END_TEST

static const char *const not_numbers[] = {"",    "nan", "inf", "1.2.3", "1e",
                                          "1/0", "0x",  "1 2", "--1",   "."};

START_TEST(other_text_is_refused)
{
    fmpq_t x;
    fmpq_init(x);
    ck_assert_int_eq(flat_number_parse(x, not_numbers[_i], nullptr), FLAT_INPUT);
    ck_assert_int_eq(flat_number_parse(x, "1e999999999999999999999", nullptr), FLAT_LIMIT);
    fmpq_clear(x);
}

/* The C library rounds doubles correctly in both directions. */
START_TEST(rounding_agrees_with_the_c_library)
{
    seed_round(_i);
    char text[64], expected[80];
    fmpq_t x, y;
    arb_t ball;
    fmpq_init(x);
    fmpq_init(y);
    arb_init(ball);
    snprintf(text, sizeof text, "%ld.%lde%ld", random_between(-9, 9),
             random_between(1, WORD(1) << 60),
             random_between(0, 1) ? random_between(-322, 300) : random_between(-3, 3));
    double nearest = strtod(text, nullptr);
    flat_number_parse(x, text, nullptr);
    flat_number_round_to_double(x, x, nullptr);
    arb_set_d(ball, nearest);
    ck_assert(arb_contains_fmpq(ball, x));

    int digits = (int) random_between(1, 40);
    char *printed = flat_decimal_significant(ball, digits);
    snprintf(expected, sizeof expected, "%.*e", digits - 1, nearest);
    flat_number_parse(x, printed, nullptr);
    flat_number_parse(y, expected, nullptr);
    ck_assert_msg(fmpq_equal(x, y), "%s is not %s", printed, expected);
    flint_free(printed);
    fmpq_clear(x);
    fmpq_clear(y);
    arb_clear(ball);
}

/* A value, a power of two for its radius, and its text at three digits and at three places. */
static const struct
{
    const char *value;
    slong radius;
    const char *significant, *places;
} roundings[] = {
    {"1", -30, "1.00", "1.000"},
    {"0.9996", -30, "1.00", "1.000"},
    {"-0.0001", -40, "-0.000100", "0.000"},
    {"12345", -30, "1.23e4", "12345.000"},
    {"0.1235", -200, "0.124", "0.124"},
    {"0.1245", -200, "0.124", "0.124"},
    {"0.124500000000000000000000000000001", -200, "0.124", "0.124"},
    {"0.12450000000000000000001", -200, "0.125", "0.125"},
    {"0.1245", -40, nullptr, nullptr},
    {"0", -40, nullptr, "0.000"},
    {"1", -3, nullptr, nullptr},
};

START_TEST(a_ball_is_printed_only_if_all_of_it_rounds_alike)
{
    fmpq_t x;
    arb_t ball;
    fmpq_init(x);
    arb_init(ball);
    flat_number_parse(x, roundings[_i].value, nullptr);
    arb_set_fmpq(ball, x, 400);
    arb_add_error_2exp_si(ball, roundings[_i].radius);
    char *significant = flat_decimal_significant(ball, 3), *places = flat_decimal_places(ball, 3);
    ck_assert_pstr_eq(significant, roundings[_i].significant);
    ck_assert_pstr_eq(places, roundings[_i].places);
    flint_free(significant);
    flint_free(places);
    fmpq_clear(x);
    arb_clear(ball);
}

/* 1 + 2^-53 is a tie between doubles. */
START_TEST(a_tie_between_doubles_is_broken_by_the_value_alone)
{
    static const struct
    {
        slong above, radius;
        bool decided, up;
    } cases[] = {{-160, -400, true, true},  {-160, -165, true, true},   {-175, -400, true, false},
                 {-175, -172, true, false}, {-170, -172, false, false}, {-400, -100, false, false}};
    double rounded;
    arb_t x;
    arb_init(x);
    arb_set_d(x, 1 + ldexp(1, -52));
    arb_add_ui(x, x, 1, 500);
    arb_mul_2exp_si(x, x, -1 - cases[_i].above);
    arb_add_ui(x, x, 1, 500);
    arb_mul_2exp_si(x, x, cases[_i].above);
    arb_add_error_2exp_si(x, cases[_i].radius);
    ck_assert_int_eq(flat_ball_round_to_double(&rounded, x), cases[_i].decided);
    if (cases[_i].decided)
        ck_assert_double_eq(rounded, 1 + ldexp(cases[_i].up, -52));
    arb_clear(x);
}

START_TEST(the_least_mpfr_number_survives)
{
    mpfr_t rounded;
    arb_t x;
    mpfr_init2(rounded, 53);
    arb_init(x);
    arb_set_si(x, -1);
    arb_mul_2exp_si(x, x, mpfr_get_emin() - 1 - _i);
    ck_assert(flat_ball_round_to_mpfr(rounded, x));
    ck_assert(mpfr_signbit(rounded));
    ck_assert_int_eq(mpfr_cmp_si_2exp(rounded, _i - 1, mpfr_get_emin() - 1), 0);
    mpfr_clear(rounded);
    arb_clear(x);
}

START_TEST(a_sweep_is_log_spaced_and_exact)
{
    static const char *const expected[] = {"5", "1", "0.316228", "0.1", "0.0316228", "0.01"};
    flat_list list;
    flat_list_init(&list);
    ck_assert_int_eq(flat_list_parse(&list, "5, 1:1e-2:5", nullptr), FLAT_OK);
    ck_assert_int_eq(list.count, COUNT(expected));
    for (int i = 0; i < COUNT(expected); i++)
    {
        char *text = flat_number_text(list.values + i);
        ck_assert_str_eq(text, expected[i]);
        flint_free(text);
    }
    ck_assert_int_eq(flat_list_parse(&list, "1:0:5", nullptr), FLAT_INPUT);
    ck_assert_int_eq(flat_list_parse(&list, "1:2:1e9", nullptr), FLAT_LIMIT);
    flat_list_clear(&list);
}

void add_number_tests(TCase *tests)
{
    tcase_add_loop_test(tests, decimals_near_the_size_of_a_word_are_exact, 0, rounds(10));
    tcase_add_loop_test(tests, numbers_are_read_exactly, 0, COUNT(spellings));
    tcase_add_loop_test(tests, other_text_is_refused, 0, COUNT(not_numbers));
    tcase_add_loop_test(tests, rounding_agrees_with_the_c_library, 0, rounds(300));
    tcase_add_loop_test(tests, a_ball_is_printed_only_if_all_of_it_rounds_alike, 0,
                        COUNT(roundings));
    tcase_add_loop_test(tests, a_tie_between_doubles_is_broken_by_the_value_alone, 0, 6);
    tcase_add_loop_test(tests, the_least_mpfr_number_survives, 0, 2);
    tcase_add_test(tests, a_sweep_is_log_spaced_and_exact);
}

/* The C interface as a caller meets it: its own kernels, doubles, MPFR numbers and threads. */
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "suites.h"

static void inverse_quadratic(arb_t res, arb_srcptr x, arb_srcptr y, slong dim, slong prec,
                              void *context)
{
    arb_t gap;
    arb_init(gap);
    arb_set_si(res, *(const int *) context);
    for (slong k = 0; k < dim && x != y; k++)
    {
        arb_sub(gap, x + k, y + k, prec);
        arb_addmul(res, gap, gap, prec);
    }
    arb_inv(res, res, prec);
    arb_clear(gap);
}

START_TEST(a_callback_gives_the_digits_of_the_named_kernel)
{
    int one = 1;
    flat_report *named;
    fixture f;
    fixture_init(&f, "iq", "halton(9, dim=2)", "1e-30");
    ASSERT_OK(f, flat_spectrum(&named, &f.problem, &(flat_spectrum_options){}, &f.err));
    flat_kernel *own = flat_kernel_from_function("mine", inverse_quadratic, &one);
    f.problem.kernel = own;
    ASSERT_OK(f, flat_spectrum(&f.report, &f.problem, &(flat_spectrum_options){}, &f.err));
    for (slong i = 0; i < 9; i++)
        ck_assert_str_eq(field_of(f.report->results, "eigenvalues")->text[i],
                         field_of(named->results, "eigenvalues")->text[i]);
    flat_kernel_free(own);
    flat_report_free(named);
    fixture_clear(&f);
}
END_TEST

/* [a b; b a] has the eigenvalues a +- b, which MPFR and the processor round correctly. */
START_TEST(eigenvalues_are_correctly_rounded_ties_included)
{
    seed_round(_i);
    double a = 1 + ldexp((double) random_between(0, 1 << 20), -52);
    double b = _i % 2 ? ldexp(1, -53)
                      : ldexp((double) random_between(1, 1 << 30), -random_between(31, 90));
    double matrix[] = {a, b, b, a}, values[2];
    flat_error err;
    ck_assert_int_eq(flat_simple_matrix_eigenvalues(values, matrix, 2, &err), FLAT_OK);
    ck_assert(values[0] == a + b && values[1] == a - b);

    flat_points points = {};
    flat_kernel *kernel;
    mpfr_t numbers[3];
    for (int k = 0; k < 3; k++)
        mpfr_init2(numbers[k], 10 + 9 * _i);
    ck_assert_int_eq(flat_points_from_doubles(&points, matrix, 2, 2, &err), FLAT_OK);
    ck_assert_int_eq(flat_kernel_from_matrix(&kernel, &points, &points, &err), FLAT_OK);
    ck_assert_int_eq(flat_eigenvalues_mpfr(numbers, kernel, &points, &(fmpq){1, 1}, &err), FLAT_OK);
    mpfr_t exact;
    mpfr_init_set_d(exact, a, MPFR_RNDN);
    mpfr_sub_d(numbers[2], exact, b, MPFR_RNDN);
    ck_assert(mpfr_equal_p(numbers[1], numbers[2]));
    mpfr_clears(exact, numbers[0], numbers[1], numbers[2], (mpfr_ptr) nullptr);
    flat_kernel_free(kernel);
    flat_points_clear(&points);
}
END_TEST

START_TEST(doubles_underflow_gradually_and_bad_arrays_are_refused)
{
    double tiny = DBL_TRUE_MIN, values[3], huge[] = {DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX};
    flat_error err;
    ck_assert_int_eq(
        flat_simple_matrix_eigenvalues(values, (double[]){3 * tiny, tiny, tiny, 0}, 2, &err),
        FLAT_OK);
    ck_assert(values[0] == 3 * tiny && values[1] == 0);
    ck_assert_int_eq(flat_simple_matrix_eigenvalues(values, huge, 2, &err), FLAT_OK);
    ck_assert(isinf(values[0]) && values[1] == 0);
    ck_assert_int_eq(flat_simple_matrix_eigenvalues(values, (double[]){1, 2, 3, 4}, 2, &err),
                     FLAT_INPUT);
    ck_assert(strstr(err.message, "not symmetric"));
    ck_assert_int_eq(flat_simple_eigenvalues(values, "se", (double[]){0, NAN}, 2, 1, 1, nullptr),
                     FLAT_INPUT);
    ck_assert_int_eq(flat_simple_eigenvalues(values, "se", values, -1, 1, 1, nullptr), FLAT_INPUT);

    char kernel[] = "nonsense", room[] = "0123456789", *message = room;
    int status, one = 1;
    flat_r_eigenvalues(values, (char *[]){kernel}, &tiny, &one, &one, &tiny, &status, &message);
    ck_assert(status == FLAT_INPUT && strcmp(room, "column 1 o") == 0);
}
END_TEST

START_TEST(r_passes_its_matrices_column_by_column)
{
    double x[] = {0, 1, 2, 5, 7, 3}, at[] = {1, 2, 4, 6}, y[] = {1, 4, 2}, eps = 0.25, noise = 0.5;
    double x_by_columns[] = {0, 2, 7, 1, 5, 3}, at_by_columns[] = {1, 4, 2, 6};
    double expected[7], found[7];
    char name[] = "se(l=[1,3])", room[] = "  ", *kernel = name, *message = room;
    int n = 3, m = 2, dim = 2, status;
    ck_assert_int_eq(flat_simple_eigenvalues(expected, name, x, n, dim, eps, nullptr), FLAT_OK);
    ck_assert_int_eq(flat_simple_posterior(expected + 3, expected + 5, name, x, y, n, dim, eps,
                                           noise, at, m, nullptr),
                     FLAT_OK);
    flat_r_eigenvalues(found, &kernel, x_by_columns, &n, &dim, &eps, &status, &message);
    ck_assert_int_eq(status, FLAT_OK);
    flat_r_posterior(found + 3, found + 5, &kernel, x_by_columns, y, &n, &dim, &eps, &noise,
                     at_by_columns, &m, &status, &message);
    ck_assert_int_eq(status, FLAT_OK);
    ck_assert_mem_eq(found, expected, sizeof found);
    flat_r_eigenvalues(found, &kernel, x_by_columns, &(int){-1}, &dim, &eps, &status, &message);
    ck_assert_int_eq(status, FLAT_INPUT);
    flat_r_eigenvalues(found, &kernel, x_by_columns, nullptr, &dim, &eps, &status, nullptr);
    ck_assert_int_eq(status, FLAT_INPUT);
}
END_TEST

static constexpr int CALLERS = 4;
static constexpr int POINTS = 40;

typedef struct
{
    double eigenvalues[POINTS], mean, variance;
    int failures;
} call;

static void *call_library(void *context)
{
    call *c = context;
    double x[POINTS], at = 0.3;
    for (int i = 0; i < POINTS; i++)
        x[i] = sqrt(i);
    c->failures = (flat_simple_eigenvalues(c->eigenvalues, "matern(nu=7/3)", x, POINTS, 1, 1e-5,
                                           nullptr) != FLAT_OK) +
                  (flat_simple_posterior(&c->mean, &c->variance, "se", x, x, POINTS, 1, 0.01, 0,
                                         &at, 1, nullptr) != FLAT_OK);
    return nullptr;
}

static void *call_and_end(void *context)
{
    call_library(context);
    flat_thread_cleanup();
    return nullptr;
}

START_TEST(threads_of_the_caller_get_the_same_answers_at_once)
{
    call calls[CALLERS + 1];
    pthread_t threads[CALLERS];
    for (int t = 0; t < CALLERS; t++)
        ck_assert_int_eq(pthread_create(threads + t, nullptr, call_and_end, calls + t), 0);
    call_library(calls + CALLERS);
    ck_assert_double_eq_tol(calls[CALLERS].mean, 0.3, 1e-12);
    for (int t = 0; t < CALLERS; t++)
    {
        pthread_join(threads[t], nullptr);
        ck_assert_int_eq(calls[t].failures, 0);
        ck_assert(calls[t].variance == calls[CALLERS].variance);
        ck_assert_mem_eq(calls[t].eigenvalues, calls[CALLERS].eigenvalues,
                         sizeof calls->eigenvalues);
    }
}
END_TEST

void add_interface_tests(TCase *tests)
{
    tcase_add_test(tests, a_callback_gives_the_digits_of_the_named_kernel);
    tcase_add_loop_test(tests, eigenvalues_are_correctly_rounded_ties_included, 0, rounds(20));
    tcase_add_test(tests, doubles_underflow_gradually_and_bad_arrays_are_refused);
    tcase_add_test(tests, r_passes_its_matrices_column_by_column);
    tcase_add_test(tests, threads_of_the_caller_get_the_same_answers_at_once);
}

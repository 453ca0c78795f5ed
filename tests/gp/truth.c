#include "suites.h"

/* The parabola through exp at -1, 0 and 1 is 1 + x sinh 1 + x^2 (cosh 1 - 1). */
START_TEST(a_formula_gives_y_and_the_errors_at_any_precision)
{
    const slong prec = 1000;
    flat_formula *formula;
    flat_posterior *posterior;
    flat_prediction prediction = {};
    fixture f;
    arb_t mean, error;
    arb_init(mean);
    arb_init(error);
    fixture_init(&f, "gaussian", "-1,0,1", "0");
    read_points(&f.at, "2");
    f.problem.digits = 200;
    ASSERT_OK(f, flat_formula_parse(&formula, "exp(x)", 1, &f.err));
    f.data = (flat_data){.at = &f.at, .y_formula = _i ? formula : nullptr, .truth = formula};

    arb_one(error);
    arb_sinh_cosh(mean, error, error, prec);
    arb_addmul_ui(mean, error, 2, prec);
    arb_mul_ui(mean, mean, 2, prec);
    arb_sub_ui(mean, mean, 3, prec);
    arb_set_ui(error, 2);
    arb_exp(error, error, prec);
    arb_sub(error, error, mean, prec);

    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data, &(flat_regress_options){}, &f.err));
    assert_agree(field_of(f.report->results, "max_error")->balls, error, 660);
    assert_agree(field_of(f.report->results, "rms_error")->balls, error, 660);
    ck_assert_int_eq(field_of(&f.report->settings, "y")->kind, FLAT_SIGNIFICANT);
    ASSERT_OK(f, flat_posterior_new(&posterior, &f.problem, &f.data, f.problem.eps.values, &f.err));
    ASSERT_OK(f, flat_posterior_predict(&prediction, posterior, &f.at, false, &f.err));
    assert_agree(prediction.mean.values.balls, mean, 660);

    flat_prediction_clear(&prediction);
    flat_posterior_free(posterior);
    flat_formula_free(formula);
    arb_clear(mean);
    arb_clear(error);
    fixture_clear(&f);
}
END_TEST

START_TEST(a_formula_must_fit_the_points)
{
    flat_formula *formula;
    fixture f;
    fixture_init(&f, "gaussian", "-1,0,1", nullptr);
    ASSERT_OK(f, flat_formula_parse(&formula, "x1*x2", 2, &f.err));
    f.data = (flat_data){.y_formula = _i ? formula : nullptr, .truth = _i ? nullptr : formula};
    ck_assert_int_eq(
        flat_regress(&f.report, &f.problem, &f.data, &(flat_regress_options){}, &f.err),
        FLAT_INPUT);
    flat_formula_free(formula);
    fixture_clear(&f);
}
END_TEST

START_TEST(points_in_memory_take_a_formula)
{
    flat_request *request;
    fixture f;
    fixture_init(&f, "gaussian", "0,1,2", nullptr);
    ASSERT_OK(f, flat_request_new(&request, "regress", &f.err));
    ASSERT_OK(f, flat_request_set(request, "kernel", "gaussian", &f.err));
    ASSERT_OK(f, flat_request_set(request, _i ? "y" : "truth", "sqrt(x)", &f.err));
    ASSERT_OK(f, flat_request_set_points(request, "x", &f.points, &f.err));
    ASSERT_OK(f, flat_request_run(&f.report, request, &f.err));
    ck_assert_str_eq(field_of(f.report->results, "mean")->text[2], "1.4142135623730950488");
    flat_request_free(request);
    fixture_clear(&f);
}
END_TEST

void add_truth_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_formula_gives_y_and_the_errors_at_any_precision, 0, 2);
    tcase_add_loop_test(tests, a_formula_must_fit_the_points, 0, 2);
    tcase_add_loop_test(tests, points_in_memory_take_a_formula, 0, 2);
}

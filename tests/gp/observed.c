#include "suites.h"

/* f(0) = 1, f'(0) = 0 and f'(1) = 2, which 1 + x^2 fits. */
static flat_operator *observe_slopes(fixture *f, const flat_operator **observed, const char *kernel)
{
    flat_operator *d;
    fixture_init(f, kernel, "0,0,1", nullptr);
    fixture_observe(f, "0", "0");
    read_points(&f->y, "1,0,2");
    read_points(&f->at, "3");
    ASSERT_OK(*f, flat_operator_parse(&d, "d", 1, &f->err));
    observed[0] = nullptr;
    observed[1] = observed[2] = d;
    f->problem.observed = observed;
    return d;
}

START_TEST(the_posterior_of_slopes_tends_to_hermites_polynomial)
{
    fixture f;
    const flat_operator *observed[3];
    flat_operator *d = observe_slopes(&f, observed, "iq");
    flat_posterior *p;
    flat_prediction r = {};
    ASSERT_OK(f, flat_posterior_new(&p, &f.problem, &f.data, &(fmpq){0, 1}, &f.err));
    ASSERT_OK(f, flat_posterior_predict(&r, p, &f.at, false, &f.err));
    assert_encloses(r.mean.values.balls, &(fmpq){10, 1}, 50);
    flat_prediction_clear(&r);
    flat_posterior_free(p);
    flat_operator_free(d);
    fixture_clear(&f);
}
END_TEST

START_TEST(what_needs_values_refuses_operators)
{
    fixture f;
    const flat_operator *observed[3];
    flat_operator *d = observe_slopes(&f, observed, "gaussian"), *planar;
    flat_point_process process = {};
    flat_paths paths = {};
    const fmpq one = {1, 1};
    ck_assert(flat_dpp(&f.report, &f.problem, &(flat_dpp_options){}, nullptr) == FLAT_INPUT);
    ck_assert(flat_dpp_enclose(&process, &f.problem, &one, &(flat_dpp_options){}, nullptr) ==
              FLAT_INPUT);
    ck_assert(flat_sample_enclose(&paths, &f.problem, nullptr, &one, &(flat_sample_options){},
                                  nullptr) == FLAT_INPUT);
    ck_assert(flat_theorem(&f.report, &f.problem, &f.data, &(flat_list){f.noise, 1}, nullptr,
                           nullptr) == FLAT_INPUT);
    ASSERT_OK(f, flat_operator_parse(&planar, "d2", 2, &f.err));
    observed[2] = planar;
    ck_assert(flat_gram(&f.report, &f.problem, nullptr) == FLAT_INPUT);
    flat_operator_free(planar);
    flat_operator_free(d);
    fixture_clear(&f);
}
END_TEST

void add_observed_tests(TCase *tests)
{
    tcase_add_test(tests, the_posterior_of_slopes_tends_to_hermites_polynomial);
    tcase_add_test(tests, what_needs_values_refuses_operators);
}

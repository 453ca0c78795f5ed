#include "kernel/syntax/tree.h"
#include "suites.h"

static constexpr int PREC = 400;
static constexpr int STEP_BITS = 80;

static const char *const kernels[] = {
    "~2*se(l=[~0.5,~0.8]) + ~0.3*linear",
    "~1*matern(nu=5/2, l=~0.7) * periodic(period=~1.3, l=~2)",
    "matern(nu=1, l=~0.6) + ~0.5*rq(alpha=~2, l=~0.4) + ~0.1*white",
    "wendland(l=~1.5) + sinc(l=~0.3) + radial(exp(-r^~1.5))",
    "warp(exponential, x + ~0.2*sin(~3*x)) + modulate(iq, exp(~-0.5*x1))",
    "fold(se(l=~0.5), ~0.1234) + symmetrize(matern(nu=3/2), ~0.2345) + spectral(frequency=~0.7)",
    ("se + on(~3*periodic_part(matern(nu=3/2, l=~0.5), period=~0.9, harmonics=2, domain=[-1,2]), "
     "1)")};

static void observe(fixture *f, const char *kernel, const char *points, const char *eps)
{
    fixture_init(f, "se", points, eps);
    flat_kernel_free(f->kernel);
    ASSERT_OK(*f, flat_kernel_parse_free(&f->kernel, kernel, false, &f->err));
    f->problem.kernel = f->kernel;
    f->problem.digits = 70;
}

static flat_posterior *posterior_of(fixture *f)
{
    flat_posterior *p;
    ASSERT_OK(*f, flat_posterior_new(&p, &f->problem, &f->data, f->problem.eps.values, &f->err));
    return p;
}

/* Adds `sign` times the objective of each response. */
static void add_objective(arb_ptr res, slong sign, fixture *f, flat_objective objective)
{
    flat_posterior *p = posterior_of(f);
    flat_likelihood l = {};
    flat_left_out left = {};
    ASSERT_OK(*f, objective == FLAT_LOO_MSE ? flat_posterior_leave_one_out(&left, p, &f->err)
                  : objective == FLAT_LOG_LIKELIHOOD
                      ? flat_posterior_likelihood(&l, p, &f->err)
                      : flat_posterior_profile_likelihood(&l.value, p, &f->err));
    const flat_array *value = objective == FLAT_LOO_MSE ? &left.mse : &l.value;
    for (slong c = 0; c < f->y.dim; c++)
    {
        ck_assert_int_eq(flat_array_state(value, c), FLAT_ENCLOSED);
        arb_addmul_si(res + c, value->balls + c, sign, PREC);
    }
    flat_likelihood_clear(&l);
    flat_left_out_clear(&left);
    flat_posterior_free(p);
}

/* Parameter k, or the noise after the last. */
static fmpq *variable(fixture *f, slong k)
{
    for (slong i = 0; i < f->kernel->count; i++)
        if (f->kernel->nodes[i]->type == FLAT_PARAMETER && f->kernel->nodes[i]->position == k)
            return f->kernel->nodes[i]->number;
    return f->noise;
}

/* A central difference is off by about 2^-160, which leaves room for large third derivatives. */
static void assert_matches_differences(fixture *f, flat_objective objective, bool noise)
{
    flat_posterior *p = posterior_of(f);
    flat_array gradient = {};
    fmpq_t step;
    fmpq_init(step);
    fmpq_one(step);
    fmpq_div_2exp(step, step, STEP_BITS);
    ASSERT_OK(*f, flat_posterior_gradient(&gradient, p, objective, noise, &f->err));
    ck_assert_int_eq(gradient.rows, f->kernel->parameter_count + noise);
    for (slong k = 0; k < gradient.rows; k++)
    {
        arb_ptr difference = flat_balls_new(f->y.dim);
        fmpq *x = variable(f, k);
        for (slong side = -1; side <= 1; side += 2)
        {
            (side > 0 ? fmpq_add : fmpq_sub)(x, x, step);
            add_objective(difference, side, f, objective);
            (side > 0 ? fmpq_sub : fmpq_add)(x, x, step);
        }
        for (slong c = 0; c < f->y.dim; c++)
        {
            arb_mul_2exp_si(difference + c, difference + c, STEP_BITS - 1);
            mag_t error;
            mag_init(error);
            arb_get_mag(error, difference + c);
            mag_mul_2exp_si(error, error, -100);
            arb_add_error_mag(difference + c, error);
            mag_clear(error);
            assert_agree(flat_array_at(&gradient, k, c), difference + c, 90);
        }
        flat_balls_free(difference, f->y.dim);
    }
    fmpq_clear(step);
    flat_array_clear(&gradient);
    flat_posterior_free(p);
}

/* The last three rows repeat points. With a noise for each row, two of one point have none and are
 * merged, and a third there has some. */
START_TEST(gradients_match_central_differences)
{
    static const char *const eps[] = {"0.9", "1e-3"}, *const p[] = {"0", "1/2", "3"};
    seed_round(_i);
    fixture f;
    flat_points noise = {};
    bool by_row = _i / 3 % 2;
    observe(&f, kernels[_i % COUNT(kernels)], nullptr, RANDOM_CHOICE(eps));
    random_points(&f.points, 9, 2);
    for (slong i = 12; i < 18; i++)
        fmpq_set(f.points.x + i, f.points.x + i % 4);
    fixture_observe(&f, RANDOM_CHOICE(p), "0.1");
    flat_points_clear(&f.y);
    flat_points_init(&f.y, 9, _i % 5 ? 1 : 10);
    for (slong i = 0; i < 9 * f.y.dim; i++)
        random_rational(f.y.x + i);
    f.data.trend = random_between(0, 2);
    read_points(&noise, "0,1/3,2,0,1/5,1,0,1/7,3");
    for (slong c = 0; by_row && c < f.y.dim; c++)
        fmpq_set(flat_points_at(&f.y, 6) + c, f.y.x + c);
    f.data.noise = by_row ? noise.x : f.noise;
    f.data.noise_count = by_row ? 9 : 1;
    assert_matches_differences(&f, _i % 3, !by_row);
    flat_points_clear(&noise);
    fixture_clear(&f);
}
END_TEST

START_TEST(gradients_of_observed_derivatives_match_central_differences)
{
    static const char *const smooth[] = {
        "~2*se(l=[~0.5,~0.8]) + ~0.3*linear",
        "~1*matern(nu=5/2, l=~0.7) * periodic(period=~1.3, l=~2)",
        "matern(nu=7/3, l=~0.6) + rq(alpha=~2, l=~0.4) + wendland(d=2, k=2, l=~1.5)",
        "warp(matern(nu=5/2), x + ~0.2*sin(~3*x)) + modulate(iq, ~2*sinc(x1))",
        "radial(exp(-r^2)*(1+~0.1*r^5)) + spectral(frequency=~0.7)"};
    static const char *const texts[] = {"d1", "x1*d2+1", "laplacian"};
    seed_round(_i);
    fixture f;
    flat_operator *ops[3];
    observe(&f, smooth[_i], "0,0;0,0;0,0;1,0.3;1,0.3;0.5,1;0.2,0.7", "0.9");
    fixture_observe(&f, "1", "0.1");
    for (int k = 0; k < 3; k++)
        ASSERT_OK(f, flat_operator_parse(ops + k, texts[k], 2, &f.err));
    f.problem.observed =
        (const flat_operator *[]){ops[0], nullptr, ops[2], ops[1], ops[1], nullptr, ops[0]};
    f.data.trend = _i % 2;
    assert_matches_differences(&f, _i % 3, true);
    for (int k = 0; k < 3; k++)
        flat_operator_free(ops[k]);
    fixture_clear(&f);
}
END_TEST

START_TEST(pairs_at_one_distance_share_their_slopes)
{
    seed_round(_i);
    fixture f;
    observe(&f, "~2*se(l=~0.5) + rq(alpha=~2, l=~0.4)", "grid(3,4)", "1");
    fixture_observe(&f, "0", "0.1");
    f.data.trend = 1;
    assert_matches_differences(&f, _i, true);
    fixture_clear(&f);
}
END_TEST

/* In each, some pair of points lies on a corner, which only the first three flatten. */
START_TEST(a_corner_has_no_gradient_unless_it_is_flattened)
{
    static const char *const cornered[] = {"wendland(l=~2)",
                                           "periodic(period=~2, l=~2)",
                                           "warp(se, (x-~1)^2)",
                                           "radial(max(0, 1-r), l=~2)",
                                           "warp(exponential, (x-~1)^2)",
                                           "warp(white, (x-~1)^2)",
                                           "se + sqrt(~0)*iq"};
    seed_round(_i);
    fixture f;
    flat_array gradient = {};
    observe(&f, cornered[_i], "0,1,2,3.5", "1");
    fixture_observe(&f, "0", "0.1");
    flat_posterior *p = posterior_of(&f);
    if (_i < 3)
        assert_matches_differences(&f, FLAT_LOG_LIKELIHOOD, true);
    else
        ck_assert_int_eq(flat_posterior_gradient(&gradient, p, FLAT_LOG_LIKELIHOOD, false, &f.err),
                         FLAT_NO_ANSWER);
    flat_array_clear(&gradient);
    flat_posterior_free(p);
    fixture_clear(&f);
}
END_TEST

/* The profile is the plain likelihood of the data less their fitted trend. */
START_TEST(the_profile_is_the_likelihood_about_the_fitted_trend)
{
    seed_round(_i);
    fixture f;
    observe(&f, "iq", "0,1,3,1,4,7,9", _i % 2 ? "1e-4" : "1");
    fixture_observe(&f, "0", "1e-9");
    f.data.trend = 1 + _i / 2 % 3;
    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data, &(flat_regress_options){}, &f.err));
    arb_ptr plain = flat_balls_new(1);
    fmpq *term = flat_rationals_new(2);
    for (slong k = 0; k < f.data.trend; k++)
    {
        arf_get_fmpq(term, arb_midref(field_of(f.report->results, "coefficients")->balls + k));
        for (slong i = 0; i < f.y.count; i++)
        {
            fmpq_pow_si(term + 1, f.points.x + i, k);
            fmpq_submul(f.y.x + i, term, term + 1);
        }
    }
    f.data.trend = 0;
    add_objective(plain, 1, &f, FLAT_LOG_LIKELIHOOD);
    arb_add_error_2exp_si(plain, -150);
    assert_agree(field_of(f.report->results, "profile_log_likelihood")->balls, plain, 140);
    flat_rationals_free(term, 2);
    flat_balls_free(plain, 1);
    fixture_clear(&f);
}
END_TEST

START_TEST(the_native_norm_is_the_form_of_the_weights)
{
    seed_round(_i);
    fixture f;
    flat_array norm = {};
    arb_mat_t k;
    arb_ptr form = flat_balls_new(2);
    observe(&f, "matern(nu=3/2)", _i % 2 ? "0,1,3,1,4,7" : "0,1,3,2,4,7", "1/2");
    fixture_observe(&f, "2", _i % 2 ? "0.3" : "0");
    f.data.trend = _i / 2 % 3;
    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data,
                              &(flat_regress_options){.weights = true}, &f.err));
    arb_srcptr w = field_of(f.report->results, "weights")->balls;
    arb_mat_init(k, 6, 6);
    arb_set_ui(form + 1, 4);
    ASSERT_OK(f, flat_kernel_matrix(k, f.kernel, &f.points, &f.points, f.problem.eps.values,
                                    form + 1, PREC, &f.err));
    for (slong i = 0; i < 6; i++)
    {
        arb_dot(form + 1, nullptr, 0, arb_mat_entry(k, i, 0), 1, w, 1, 6, PREC);
        arb_addmul(form, form + 1, w + i, PREC);
    }
    arb_sqrt(form, form, PREC);
    flat_posterior *p = posterior_of(&f);
    ASSERT_OK(f, flat_posterior_native_norm(&norm, p, &f.err));
    assert_agree(norm.balls, form, 150);
    flat_posterior_free(p);
    flat_array_clear(&norm);
    flat_balls_free(form, 2);
    arb_mat_clear(k);
    fixture_clear(&f);
}
END_TEST

void add_gradient_tests(TCase *tests)
{
    tcase_add_loop_test(tests, gradients_match_central_differences, 0, rounds(42));
    tcase_add_loop_test(tests, gradients_of_observed_derivatives_match_central_differences, 0, 5);
    tcase_add_loop_test(tests, pairs_at_one_distance_share_their_slopes, 0, 3);
    tcase_add_loop_test(tests, a_corner_has_no_gradient_unless_it_is_flattened, 0, 7);
    tcase_add_loop_test(tests, the_profile_is_the_likelihood_about_the_fitted_trend, 0, rounds(6));
    tcase_add_loop_test(tests, the_native_norm_is_the_form_of_the_weights, 0, rounds(6));
}

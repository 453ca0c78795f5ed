#include "commands/rates.h"
#include "suites.h"

static const char *const kernels[] = {"gaussian",
                                      "iq",
                                      "mq",
                                      "exponential",
                                      "matern(nu=3/2)",
                                      "matern(nu=5/2, l=0.4)",
                                      "matern(nu=5/4)",
                                      "matern(nu=2.3)",
                                      "matern(nu=1)",
                                      "matern(nu=2)",
                                      "matern(nu=60)",
                                      "wendland",
                                      "se*matern(nu=3/2)",
                                      "gaussian+2*matern(nu=5/2)",
                                      "iq+linear",
                                      "exponential^2",
                                      "radial(exp(-r^1.5))"};

static const char *const plane_kernels[] = {"gaussian(l=[1,3])", "on(se,1)+on(iq,2)",
                                            "on(iq,1)*on(imq,2)",
                                            "matern(nu=3/2, l=[1,2])+matern(nu=3/2, l=[3,1])"};

/* No Wronskian serves these, on some or all of the sites. */
static const char *const series_kernels[] = {
    "on(exponential,1)+on(matern(nu=3/2),2)", "on(exponential,1)*on(matern(nu=3/2),2)",
    "on(cosine,1)*on(cosine,2)", "modulate(exponential, 1+x1+x2^2)", "warp(se, [x1^3, x2])"};

/* Generic sites, a grid, a line or a circle. */
static void draw_sites(flat_points *res, slong dim)
{
    slong shape = dim == 2 ? random_between(0, 3) : 0, n = shape == 1 ? 9 : random_between(1, 8);
    fmpq_t t;
    fmpq_init(t);
    random_points(res, n, dim);
    for (slong i = 0; i < n && shape > 0; i++)
    {
        fmpq *x = flat_points_at(res, i);
        if (shape == 1)
        {
            fmpq_set_si(x, i / 3, 1);
            fmpq_set_si(x + 1, i % 3, 1);
        }
        else if (shape == 2)
            fmpq_mul_si(x + 1, x, 2);
        else
        {
            /* (x, x^2) / (1 + x^2) lies on a circle. */
            fmpq_mul(x + 1, x, x);
            fmpq_add_si(t, x + 1, 1);
            fmpq_div(x, x, t);
            fmpq_div(x + 1, x + 1, t);
        }
    }
    if (n > 2 && random_between(0, 3) == 0)
        for (slong k = 0; k < dim; k++)
            fmpq_set(res->x + k, flat_points_at(res, n - 1) + k);
    fmpq_clear(t);
}

/* The two share no code beyond the kernel's formula and the eigensolver. */
START_TEST(the_limit_matches_small_eps_at_the_predicted_order)
{
    seed_round(_i);
    slong dim = random_between(1, 3);
    const char *kernel =
        dim == 2 && _i % 3 == 0 ? RANDOM_CHOICE(plane_kernels) : RANDOM_CHOICE(kernels);
    if (dim == 2 && _i % 3 == 1)
        kernel = RANDOM_CHOICE(series_kernels);
    fixture f;
    fixture_init(&f, kernel, nullptr, nullptr);
    draw_sites(&f.points, dim);
    ASSERT_OK(f, flat_rates(&f.report, &f.problem, &(flat_spectrum_options){true}, &f.err));
    ck_assert_str_eq(field_of(&f.report->limit, "method")->text[0], "computed");
    ck_assert_str_eq(field_of(&f.report->summary, "verdict")->text[0], "confirmed");
    bool slow = field_of(&f.report->summary, "predicted_error")->text[0][0] == '1';
    const flat_field *error = field_of(f.report->results + f.report->count - 1, "error");
    ck_assert_double_lt(flat_field_approx_value(error, 0), slow ? 0.1 : 1e-3);
    fixture_clear(&f);
}

/* For exp(-t) on 0..n-1 the eigenvalues are n and eps / (1 - cos(pi k / n)). */
START_TEST(the_exponential_kernel_has_its_closed_form)
{
    fixture f;
    flat_limit limit;
    fmpq_t angle;
    arb_t want;
    fixture_init(&f, "exponential", "equispaced(30, to=29)", nullptr);
    flat_limit_init(&limit);
    fmpq_init(angle);
    arb_init(want);
    ASSERT_OK(f, flat_limit_enclose(&limit, &f.problem, &(flat_eigen_goal){200, 20}, &f.err));
    ck_assert_int_eq(limit.regularity, 1);
    for (slong k = 1; k < 30; k++)
    {
        fmpq_set_si(angle, k, 30);
        arb_cos_pi_fmpq(want, angle, 300);
        arb_sub_ui(want, want, 1, 300);
        arb_ui_div(want, 1, want, 300);
        arb_neg(want, want);
        assert_agree(limit.terms.values + k, want, 200);
        ck_assert(fmpq_is_one(limit.exponents + k));
    }
    fmpq_clear(angle);
    arb_clear(want);
    flat_limit_clear(&limit);
    fixture_clear(&f);
}

static int spoilt_part;

static flat_status wrong_limit(flat_limit *res, const flat_problem *problem,
                               const flat_eigen_goal *goal, flat_error *err)
{
    flat_status status = flat_limit_enclose(res, problem, goal, err);
    arb_ptr value = res->terms.values + 3;
    if (spoilt_part == 0)
    {
        arb_mul_ui(value, value, 1001, 200);
        arb_div_ui(value, value, 1000, 200);
    }
    else if (spoilt_part == 1)
        fmpq_add_si(res->exponents + 3, res->exponents + 3, 1);
    else
        _arb_vec_swap(arb_mat_entry(res->terms.vectors, 2, 0),
                      arb_mat_entry(res->terms.vectors, 3, 0), 4);
    return status;
}

START_TEST(a_wrong_coefficient_exponent_or_vector_is_refuted)
{
    fixture f;
    fixture_init(&f, "matern(nu=3/2)", "0,1,3,7", nullptr);
    spoilt_part = _i;
    ASSERT_OK(f, flat_rates_against(&f.report, &f.problem, &(flat_spectrum_options){true},
                                    wrong_limit, &f.err));
    ck_assert_str_eq(field_of(&f.report->summary, "verdict")->text[0], "refuted");
    ck_assert(f.report->failed);
    fixture_clear(&f);
}

static const struct
{
    const char *kernel, *points, *field;
    slong cell;
    const char *text;
} answers[] = {
    {"gaussian", "grid(3,3)", "sites", 0, "not unisolvent"},
    {"gaussian", "grid(3,3)", "group_sizes", 3, "2"},
    {"gaussian", "random(9, dim=2)", "sites", 0, "unisolvent"},
    {"matern(nu=200)", "0,1,2", "regularity", 0, "201"},
    {"matern(nu=1)", "0,1,2", "log_powers", 1, "1"},
    {"on(se,1)+on(se,2)", "grid(3,3)", "exponents", 5, "inf"},
    {"linear", "1,2", "exponents", 0, "2"},
    {"gaussian+1e-30*exponential", "0,1,2", "coefficients", 1, "2.0000e-30"},
    {"on(matern(nu=3/2),1)*on(exponential,2)", "grid(3,2)", "exponents", 5, "4"},
    /* The harmonic polynomials of degree 6 are 13. */
    {"sinc", "random(60, dim=3)", "group_sizes", 6, "13"},
    /* On a plane they are dependent, and the groups are those of two dimensions. */
    {"sinc", "0,0,0;1,0,0;0,1,0;2,1,0;1,3,0;4,2,0;5,5,0;2,7,0;6,1,0;3,3,0", "group_sizes", 3, "4"},
    /* Its rationals would grow for minutes. */
    {"radial(sin(r)/r)", "random(62, dim=3)", "method", 0, "measured"},
    /* The rank of these kernels ends inside a degree, so their limits come from series. */
    {"on(cosine,1)*on(cosine,2)", "1,1;1,2;2,1;2,3;5,1", "group_sizes", 2, "1"},
    /* Minus the squared length of the centred second coordinate. */
    {"1-on(linear,2)", "1,1;1,2;2,1;2,3;5,1", "coefficients", 4, "-3.2000"},
    {"warp(se,exp(x2))", "0,0;1,1;2,1;3,2;1,3;2,4;0,5", "exponents", 6, "inf"},
    /* The squared length of 1, 1, 2 once centred. */
    {"fold(se,0)", "-1,1,2", "coefficients", 1, "0.66667"},
    /* These points fold together at eps = 1 alone. */
    {"fold(se,1)", "0,1,2", "exponents", 2, "4"},
    {"warp(se,1/x)", "1,2,3", "method", 0, "measured"},
    /* The coefficient of r is 1, in a ball too wide to show it. */
    {"radial(exp(-r^2)-((1e700*pi+1)-1e700*pi)*r)", "0,1,2", "exponents", 2, "1"},
};

START_TEST(special_limits_have_their_stated_form)
{
    fixture f;
    fixture_init(&f, answers[_i].kernel, answers[_i].points, nullptr);
    f.problem.digits = 5;
    ASSERT_OK(f, flat_rates(&f.report, &f.problem, &(flat_spectrum_options){}, &f.err));
    ck_assert(!f.report->failed);
    ck_assert_str_eq(field_of(&f.report->limit, answers[_i].field)->text[answers[_i].cell],
                     answers[_i].text);
    fixture_clear(&f);
}

void add_limit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_limit_matches_small_eps_at_the_predicted_order, 0, rounds(100));

    tcase_add_test(tests, the_exponential_kernel_has_its_closed_form);
    tcase_add_loop_test(tests, a_wrong_coefficient_exponent_or_vector_is_refuted, 0, 3);
    tcase_add_loop_test(tests, special_limits_have_their_stated_form, 0, COUNT(answers));
}

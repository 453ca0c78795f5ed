/* The low-rank method against the dense one and exact rationals, and its certificate against spoilt
 * steps. */
#include "gp/comparison.h"
#include "gp/gradient.h"
#include "gp/low_rank/innovations.h"
#include "gp/low_rank/spectrum.h"
#include "gp/low_rank/system.h"
#include "limit/expansion.h"
#include "linalg/balls.h"
#include "linalg/eigensolver.h"

static constexpr int EXACT_BITS = 600;
static constexpr int NARROW_BITS = 80;

static const compared_model models[] = {
    {"se(l=2)", "1", "0", "1", 1},
    {"iq", "1/1000", "3", "2*x*d+1", 1},
    {"3*rq(alpha=2, l=9)*cosine+linear", "1/3", "0", "d^2", 1},
    {"gaussian/100000", "1/10", "0", "integral([0,1])", 1},
    {"periodic(period=1/3, l=8)+1", "1", "0", "1", 1},
    {"se", "1/100000", "2", "laplacian", 2},
    {"(1+linear)^3", "1", "0", "1", 2},
    {"matern(nu=3/2)", "1", "0", "d", 1},
    {"gaussian", "0", "4", "d", 1},
    {"iq", "0", "5", "1", 2},
    {"matern(nu=7/2)", "0", "4", "1", 2},
};

/* Points with a repeat, and sometimes observed slopes and a distant target. */
static void draw(comparison *c, int round)
{
    seed_round(round);
    fixture *f = &c->f;
    int model = round % COUNT(models);
    slong n = random_between(16, 30), dim = models[model].dim;
    comparison_init(c, models + model, n);
    for (slong i = 3; i < n; i += 4)
        c->observed[i] = c->of;
    for (slong k = 0; k < dim; k++)
        fmpq_set(f->points.x + k, f->points.x + dim + k);
    if (round % 3 == 0)
        fmpq_set_si(f->at.x, 1000, 7);
    f->problem.observed = model == 2 ? c->observed : nullptr;
    comparison_open(c, &flat_low_rank_method, random_between(0, 2));
}

static void compare(comparison *c, slong bits)
{
    const flat_factorisation *own = &c->p[1]->factorisation;
    ck_assert_ptr_eq(own->method, &flat_low_rank_method);
    compare_factorisations(c, true, bits);
    flat_array dofs[2] = {}, norms[2] = {};
    for (int k = 0; k < 2; k++)
    {
        flat_posterior_dof(dofs + k, c->p[k]);
        flat_posterior_try_native_norm(norms + k, c->p[k]);
    }
    assert_holds(dofs[0].balls, dofs[1].balls, 1, bits);
    assert_holds(norms[0].balls, norms[1].balls, 2, bits);
    for (int k = 0; k < 2; k++)
    {
        flat_array_clear(dofs + k);
        flat_array_clear(norms + k);
    }
    for (int way = 0; way < 4; way++)
        compare_moments(c, way % 2, false, way / 2, bits);
    ck_assert_ptr_null(own->fallback->model);
    compare_moments(c, false, true, false, bits);
}

START_TEST(it_agrees_with_the_dense_method)
{
    comparison c;
    draw(&c, _i);
    flat_factorisation *f = &c.p[1]->factorisation;
    f->demand = (flat_demand){.digits = 60, .lost_bits = 60, .at = _i % 2 ? &c.f.at : nullptr};
    ASSERT_OK(c.f, flat_factorisation_choose(f, &c.f.err));
    ASSERT_OK(c.f, flat_factorise(f, 320, &(slong){0}, &c.f.err));
    compare(&c, NARROW_BITS);
    comparison_clear(&c);
}
END_TEST

/* Sweeps with the pivots that a few bits call for, of which some may be dropped. */
static void sweep_poorly(flat_nystrom *s, slong bits, slong dropped)
{
    flat_pivot_goal goal = {bits, 99, 99, .relative = true};
    if (s->process.model->has_process)
        ck_assert_int_eq(flat_approx_pivots(&s->pivots, &s->process, &goal, nullptr, 0, nullptr),
                         FLAT_OK);
    flat_points *points = &s->pivots.points;
    for (; dropped > 0 && points->count > 1; dropped--, points->count--)
        for (slong k = 0; k < points->dim; k++)
            fmpq_zero(flat_points_at(points, points->count - 1) + k);
    ck_assert_int_eq(flat_nystrom_whiten(s, 0, nullptr), FLAT_OK);
    ck_assert_int_eq(flat_nystrom_sweep(s, nullptr, nullptr, nullptr), FLAT_OK);
}

/* The residual is then far above the rounding error, so each of its bounds is put to the test. */
START_TEST(too_few_pivots_only_widen_the_balls)
{
    comparison c;
    draw(&c, _i);
    flat_factorisation *f = &c.p[1]->factorisation;
    f->prec = 200;
    /* No digits are asked for, so that features serve the targets however poor they are. */
    f->demand.digits = -100;
    flat_responses_init(&f->responses, &c.o, f->prec);
    flat_nystrom *s = &flat_low_rank_open(f)->nystrom;
    sweep_poorly(s, random_between(2, 40), random_between(0, 2));
    ASSERT_OK(c.f, flat_low_rank_solve(f, &(slong){0}, &c.f.err));
    compare(&c, 0);
    ck_assert(mag_cmp(arb_radref(f->logdet), s->delta) >= 0);
    comparison_clear(&c);
}
END_TEST

START_TEST(decorrelated_residuals_hold_for_any_pivots)
{
    comparison c;
    draw(&c, _i % 8 + _i / 8 * COUNT(models));
    slong n = c.o.n, bits = _i % 2 ? 140 : random_between(16, 40);
    flat_model process = c.p[0]->model;
    flat_nystrom s;
    arb_mat_t k;
    arb_ptr truth = flat_balls_new(2 * n), own = truth + n;
    process.free = 0;
    flat_nystrom_init(&s, (flat_scaled_process){&process, c.o.observed, c.o.pooled}, 0, 300);
    sweep_poorly(&s, bits + 30, 0);
    arb_mat_init(k, n, n);
    flat_model_covariance(k, &process, &c.o.observed, &c.o.observed, EXACT_BITS, nullptr);
    for (slong i = 0; i < n; i++)
    {
        flat_model_noise(truth + i, &process, i, EXACT_BITS);
        arb_add(arb_mat_entry(k, i, i), arb_mat_entry(k, i, i), truth + i, EXACT_BITS);
        arb_set_fmpq(truth + i, c.f.y.x + i, EXACT_BITS);
        arb_mul(own + i, truth + i, s.roots + i, s.prec);
    }
    ck_assert(flat_balls_whiten(truth, k, EXACT_BITS));
    ASSERT_OK(c.f, flat_nystrom_decorrelate(own, &s, &c.f.err));
    assert_holds(truth, own, n, _i % 2 ? NARROW_BITS : 0);
    flat_balls_free(truth, 2 * n);
    arb_mat_clear(k);
    flat_nystrom_clear(&s);
    comparison_clear(&c);
}
END_TEST

/* 1 / (1 + r^2) at multiples of 1/1000 is rational, so the means are too. */
START_TEST(it_holds_the_exact_rationals)
{
    fixture f;
    flat_observations o;
    flat_posterior *p;
    fmpq_mat_t k, y, weights;
    seed_round(_i);
    slong n = random_between(1, 12);
    fixture_init(&f, "iq", nullptr, "1/10000");
    random_points(&f.points, n, 1);
    fixture_observe(&f, "0", "1/50");
    fmpq_mat_init(k, n, n);
    fmpq_mat_init(y, n, 1);
    fmpq_mat_init(weights, n, 1);
    for (slong cell = 0; cell < n * n; cell++)
    {
        fmpq *entry = fmpq_mat_entry(k, cell / n, cell % n);
        fmpq_sub(entry, f.points.x + cell / n, f.points.x + cell % n);
        fmpq_mul(entry, entry, f.problem.eps.values);
        fmpq_mul(entry, entry, entry);
        fmpq_add_si(entry, entry, 1);
        fmpq_inv(entry, entry);
        if (cell / n == cell % n)
            fmpq_add(entry, entry, f.noise);
        fmpq_set(fmpq_mat_entry(y, cell / n, 0), f.y.x + cell / n);
    }
    ck_assert(fmpq_mat_solve(weights, k, y));
    ASSERT_OK(f, flat_observations_init(&o, &f.problem, &f.data, &f.err));
    ASSERT_OK(f, flat_posterior_open_by(&p, nullptr, &flat_low_rank_method, &f.problem, &o,
                                        f.problem.eps.values, &f.err));
    ASSERT_OK(f, flat_posterior_plan(p, nullptr, &f.err));
    ASSERT_OK(f, flat_posterior_factor(p, 100 + p->lost_bits, &(slong){0}, &f.err));
    ck_assert_ptr_eq(p->factorisation.method, &flat_low_rank_method);
    ck_assert_int_le(((flat_low_rank *) p->factorisation.state)->nystrom.rank, 5);
    for (slong i = 0; i < n; i++)
        assert_encloses(arb_mat_entry(p->factorisation.solution, i, 0),
                        fmpq_mat_entry(weights, i, 0), 70);
    fmpq_mat_clear(k);
    fmpq_mat_clear(y);
    fmpq_mat_clear(weights);
    flat_posterior_free(p);
    flat_observations_clear(&o);
    fixture_clear(&f);
}
END_TEST

/* Features that are too long would make the residual indefinite, and its trace no bound. */
START_TEST(a_spoilt_whitening_is_shrunk_or_refused)
{
    fixture f;
    arb_mat_t k, x, half;
    arb_t factor;
    fixture_init(&f, "se", "equispaced(6)", "1");
    arb_mat_init(k, 6, 6);
    arb_mat_init(x, 6, 6);
    arb_mat_init(half, 6, 6);
    arb_init(factor);
    flat_kernel_matrix(k, f.kernel, &f.points, &f.points, f.problem.eps.values, nullptr, 300,
                       nullptr);
    ck_assert(flat_balls_approx_whitening(x, k, 300));
    arb_set_d(factor, _i ? 1.001 : 2);
    _arb_vec_scalar_mul(arb_mat_entry(x, 4, 0), arb_mat_entry(x, 4, 0), 6, factor, ARF_PREC_EXACT);
    ck_assert_int_eq(flat_balls_shrink_whitening(x, k, 300), _i);
    flat_balls_mul(half, x, k, 300);
    flat_balls_mul(k, half, x, 300);
    arb_mat_one(half);
    arb_mat_sub(k, half, k, 300);
    ck_assert(!_i || arb_mat_cho(half, k, 300));
    arb_mat_clear(k);
    arb_mat_clear(x);
    arb_mat_clear(half);
    arb_clear(factor);
    fixture_clear(&f);
}
END_TEST

/* The lemma is false for these. */
START_TEST(it_declines_an_indefinite_kernel_and_a_row_without_noise)
{
    fixture f;
    flat_observations o;
    flat_posterior *p;
    fixture_init(&f, _i ? "se" : "mq", "equispaced(5)", "1");
    fixture_observe(&f, "0", _i ? "0" : "1/7");
    ASSERT_OK(f, flat_observations_init(&o, &f.problem, &f.data, &f.err));
    ASSERT_OK(f, flat_posterior_open_by(&p, nullptr, &flat_low_rank_method, &f.problem, &o,
                                        f.problem.eps.values, &f.err));
    ASSERT_OK(f, flat_posterior_factor(p, 200, &(slong){0}, &f.err));
    ck_assert_ptr_eq(p->factorisation.method, &flat_dense_method);
    flat_posterior_free(p);
    flat_observations_clear(&o);
    fixture_clear(&f);
}
END_TEST

static const struct
{
    const char *kernel, *points, *eps;
    slong count;
} spectra[] = {{"se", "random(24)", "1/2", 4},
               {"iq", "grid(4,4)", "1/1000", 5},      /* the count cuts no tie */
               {"gaussian", "grid(4,4)", "1/100", 2}, /* and here it cuts one */
               {"rq(alpha=3)+linear", "0,1,1,2,3,5,5,8,9", "1e-9", 3},
               {"(1+linear)^2", "halton(12, dim=1)", "1", 3}};

static void assert_leads(const flat_eigen *all, const flat_eigen *first, slong count, slong bits)
{
    assert_holds(all->values, first->values, count, bits);
    for (slong i = 0; i < count; i++)
    {
        ck_assert_int_eq(all->group[i], first->group[i]);
        assert_holds(arb_mat_entry(all->vectors, i, 0), arb_mat_entry(first->vectors, i, 0),
                     arb_mat_ncols(all->vectors), 0);
        for (slong j = 0; j < arb_mat_ncols(all->vectors); j++)
            ck_assert(mag_cmp_2exp_si(arb_radref(arb_mat_entry(first->vectors, i, j)), -bits) <= 0);
    }
}

START_TEST(leading_eigenpairs_are_the_first_of_all)
{
    fixture f;
    flat_limit all, first;
    flat_eigen_goal goal = {NARROW_BITS, 5, true};
    slong count = spectra[_i].count;
    fixture_init(&f, spectra[_i].kernel, spectra[_i].points, spectra[_i].eps);
    flat_limit_init(&all);
    flat_limit_init(&first);
    ASSERT_OK(f, flat_limit_enclose(&all, &f.problem, &goal, &f.err));
    ASSERT_OK(f, flat_limit_leading(&first, &f.problem, &goal, count, &f.err));
    assert_leads(&all.terms, &first.terms, count, NARROW_BITS);
    for (slong i = 0; i < count; i++)
        ck_assert(fmpq_equal(all.exponents + i, first.exponents + i));
    flat_limit_clear(&all);
    flat_limit_clear(&first);

    flat_eigen e[2];
    flat_eigen_init(e);
    flat_eigen_init(e + 1);
    ASSERT_OK(f, flat_spectrum_enclose(e, &f.problem, f.problem.eps.values, &goal, &f.err));
    ASSERT_OK(f, flat_spectrum_by_features(e + 1, &f.problem, f.problem.eps.values, &goal, count,
                                           1e99, &f.err));
    ck_assert_int_eq(e[1].n, flat_eigen_group_end(e, e->group[count - 1]));
    assert_leads(e, e + 1, count, NARROW_BITS);
    flat_eigen_clear(e);
    flat_eigen_clear(e + 1);
    fixture_clear(&f);
}
END_TEST

/* They give a few bits, and refuse to give many. */
START_TEST(too_few_pivots_give_wide_eigenpairs_or_none)
{
    fixture f;
    flat_eigen e[2];
    flat_nystrom s;
    seed_round(_i);
    fixture_init(&f, "se", nullptr, "2");
    random_points(&f.points, 20, 1);
    fmpq *ones = flat_rationals_new(20);
    for (slong i = 0; i < 20; i++)
        fmpq_one(ones + i);
    flat_model model = {.amplitude = ones,
                        .has_process = true,
                        .kernel = f.kernel,
                        .eps = f.problem.eps.values,
                        .p = f.problem.p};
    flat_eigen_init(e);
    flat_eigen_init(e + 1);
    flat_nystrom_init(&s, (flat_scaled_process){&model, flat_values_at(&f.points), ones}, 0, 200);
    sweep_poorly(&s, random_between(20, 30), 0);
    ASSERT_OK(f, flat_spectrum_enclose(e, &f.problem, model.eps, &(flat_eigen_goal){99, 5, true},
                                       &f.err));
    ASSERT_OK(f, flat_nystrom_spectrum(e + 1, &s, &(flat_eigen_goal){4, 5, true}, 3, &(slong){0},
                                       &f.err));
    assert_leads(e, e + 1, 3, 0);
    ck_assert_int_eq(
        flat_nystrom_spectrum(e + 1, &s, &(flat_eigen_goal){70, 5}, 3, &(slong){0}, &f.err),
        FLAT_UNDECIDED);
    flat_eigen_clear(e);
    flat_eigen_clear(e + 1);
    flat_nystrom_clear(&s);
    flat_rationals_free(ones, 20);
    fixture_clear(&f);
}
END_TEST

START_TEST(a_cut_is_not_decorrelated)
{
    flat_low_rank state = {.nystrom.rank = 1};
    flat_model model = {.cut = &(flat_cut){.free = 2}, .free = 2};
    flat_factorisation f = {.model = &model, .state = &state};
    ck_assert_int_eq(flat_low_rank_decorrelate(nullptr, &f, nullptr, nullptr, nullptr),
                     FLAT_DECLINED);
}
END_TEST

void add_low_rank_tests(TCase *tests)
{
    tcase_add_test(tests, a_cut_is_not_decorrelated);
    tcase_add_loop_test(tests, it_agrees_with_the_dense_method, 0, rounds(2 * COUNT(models)));
    tcase_add_loop_test(tests, too_few_pivots_only_widen_the_balls, 0, rounds(2 * COUNT(models)));
    tcase_add_loop_test(tests, decorrelated_residuals_hold_for_any_pivots, 0, rounds(8));
    tcase_add_loop_test(tests, it_holds_the_exact_rationals, 0, rounds(6));
    tcase_add_loop_test(tests, a_spoilt_whitening_is_shrunk_or_refused, 0, 2);
    tcase_add_loop_test(tests, it_declines_an_indefinite_kernel_and_a_row_without_noise, 0, 2);
    tcase_add_loop_test(tests, leading_eigenpairs_are_the_first_of_all, 0, COUNT(spectra));
    tcase_add_loop_test(tests, too_few_pivots_give_wide_eigenpairs_or_none, 0, rounds(4));
}

/* The Markov method against the dense one, and its certificate against spoilt steps. */
#include "gp/markov/passes.h"
#include "gp/posterior.h"
#include "kernel/syntax/operator.h"
#include "points/points.h"
#include "suites.h"

static constexpr int EXACT_BITS = 700;

static const struct
{
    const char *kernel, *eps, *p, *of;
} models[] = {
    {"exponential(l=1/3)", "1", "0", "x^2"},
    {"matern(nu=3/2)", "1/100", "3", "2*x*d+1"},
    {"matern(nu=7/2, l=1/2)", "2", "0", "d^3"},
    {"2*matern(nu=3/2, l=1/10)+exponential(l=3)/4", "1", "0", "1"},
    {"matern(nu=5/2)*cosine(l=1/7)+3+linear", "1/2", "1", "d^2-d"},
    {"(matern(nu=3/2)*linear)^2", "3", "0", "d"},
    {"brownian*matern(nu=3/2)+2*brownian", "1/3", "1", "1"},
    {"exponential(l=1/100000)", "1", "0", "1"},
    {"exponential", "0", "1", "1"},
    {"3*matern(nu=3/2, l=2)+matern(nu=5/2)", "0", "3", "d"},
    {"matern(nu=5/2)", "0", "5", "d^2"},
    {"matern(nu=3/2)", "0", "4", "d"},
};

typedef struct
{
    fixture f;
    fmpq *noise;
    flat_operator *of;
    flat_observations o;
    flat_posterior *p[2]; /* dense, and Markov */
} comparison;

/* Unsorted points in (0, 2] with a repeat, two responses, and noise that differs by row or is none.
 */
static void draw(comparison *c, int round)
{
    seed_round(round);
    fixture *f = &c->f;
    slong n = random_between(9, round % 5 ? 19 : 36), quiet = round / COUNT(models) % 3;
    int model = round % COUNT(models);
    fixture_init(f, models[model].kernel, nullptr, models[model].eps);
    random_points(&f->points, n, 1);
    fixture_observe(f, models[model].p, "0");
    flat_points_clear(&f->y);
    flat_points_init(&f->y, n, 2);
    c->noise = flat_rationals_new(n);
    for (slong i = 0; i < n; i++)
    {
        fmpq_add_si(f->points.x + i, f->points.x + i, 1);
        fmpq_swap(f->points.x + i, f->points.x + random_between(0, i));
        random_rational(f->y.x + 2 * i);
        random_rational(f->y.x + 2 * i + 1);
        fmpq_set_si(c->noise + i, random_between(0, 1) < quiet ? 0 : random_between(1, 99), 700);
    }
    if (quiet == 0)
        fmpq_set(f->points.x, f->points.x + 1);
    for (slong i = 0; i < f->at.count; i++)
        fmpq_add_si(f->at.x + i, f->at.x + i, 1), fmpq_abs(f->at.x + i, f->at.x + i);
    fmpq_set(f->at.x, f->points.x + n / 2);
    f->data = (flat_data){&f->y, c->noise, n, random_between(0, 4)};
    ASSERT_OK(*f, flat_operator_parse(&c->of, models[model].of, 1, &f->err));
    ASSERT_OK(*f, flat_observations_init(&c->o, &f->problem, &f->data, &f->err));
    for (int k = 0; k < 2; k++)
        ASSERT_OK(*f, flat_posterior_open_by(c->p + k, nullptr,
                                             k ? &flat_markov_method : &flat_dense_method,
                                             &f->problem, &c->o, f->problem.eps.values, &f->err));
    ASSERT_OK(*f, flat_factorise(&c->p[0]->factorisation, EXACT_BITS, &(slong){0}, &f->err));
}

static void comparison_clear(comparison *c)
{
    for (int k = 0; k < 2; k++)
        flat_posterior_free(c->p[k]);
    flat_observations_clear(&c->o);
    flat_operator_free(c->of);
    flat_rationals_free(c->noise, c->f.points.count);
    fixture_clear(&c->f);
}

/* At low precision the balls need only hold the truth. */
static void assert_holds(arb_srcptr truth, arb_srcptr balls, slong count, bool narrow)
{
    for (slong i = 0; i < count; i++)
        if (narrow)
            assert_agree(truth + i, balls + i, 100);
        else
            ck_assert(arb_overlaps(truth + i, balls + i));
}

static void assert_holds_all(const arb_mat_t truth, const arb_mat_t balls, bool narrow)
{
    for (slong i = 0; i < arb_mat_nrows(truth); i++)
        assert_holds(arb_mat_entry(truth, i, 0), arb_mat_entry(balls, i, 0), arb_mat_ncols(truth),
                     narrow);
}

/* With `pairs` everything comes from solves, and else from the states. */
static void compare_moments(comparison *c, bool pairs, bool narrow)
{
    flat_functionals targets = flat_functionals_of(c->of, &c->f.at);
    flat_target_moments moments[2];
    arb_mat_t corners[2], inverses[2];
    for (int k = 0; k < 2; k++)
    {
        const flat_factorisation *f = &c->p[k]->factorisation;
        ASSERT_OK(c->f, flat_factorisation_moments(moments + k, f, f->model, &targets, pairs, pairs,
                                                   &c->f.err));
        arb_mat_init(corners[k], f->model->free, f->model->free + pairs * c->o.n);
        flat_factorisation_corner(corners[k], f);
        if (pairs)
            flat_factorisation_inverse(inverses[k], f);
        else
            arb_mat_init(inverses[k], 0, 0);
    }
    assert_holds_all(moments[0].means, moments[1].means, narrow);
    assert_holds_all(moments[0].variances, moments[1].variances, narrow);
    assert_holds_all(moments[0].covariance, moments[1].covariance, narrow);
    assert_holds_all(moments[0].weights, moments[1].weights, narrow);
    assert_holds_all(corners[0], corners[1], narrow);
    assert_holds_all(inverses[0], inverses[1], narrow);
    for (int k = 0; k < 2; k++)
    {
        flat_target_moments_clear(moments + k);
        arb_mat_clear(corners[k]);
        arb_mat_clear(inverses[k]);
    }
}

static void compare(comparison *c, bool narrow)
{
    const flat_factorisation *f[] = {&c->p[0]->factorisation, &c->p[1]->factorisation};
    ck_assert_int_eq(f[0]->negatives, f[1]->negatives);
    assert_holds(f[0]->logdet, f[1]->logdet, 1, narrow);
    assert_holds(f[0]->quadratic, f[1]->quadratic, 2, narrow);
    assert_holds(f[0]->precision, f[1]->precision, c->o.n, narrow);
    assert_holds_all(f[0]->solution, f[1]->solution, narrow);
    compare_moments(c, false, narrow);
    if (c->o.n < 20)
        compare_moments(c, true, narrow);
    ck_assert(f[1]->method == &flat_markov_method && !f[1]->fallback->model);
}

START_TEST(it_encloses_what_the_dense_method_finds)
{
    comparison c;
    draw(&c, _i);
    flat_factorisation *f = &c.p[1]->factorisation;
    slong prec = 2;
    while (flat_factorise(f, prec, &(slong){0}, nullptr) != FLAT_OK && prec < 400)
        prec += random_between(1, prec / 2 + 1);
    ck_assert_int_lt(prec, 400);
    compare(&c, false);
    ASSERT_OK(c.f, flat_factorise(f, 600, &(slong){0}, &c.f.err));
    compare(&c, true);
    comparison_clear(&c);
}
END_TEST

/* The totals from a pass whose message at one site has one entry off by 2^size. The step after it
 * books that if it is told of the error by a radius. */
static bool spoilt_totals(arb_ptr quadratic, arb_t logdet, const flat_chain *chain, slong entry,
                          slong size, bool told)
{
    flat_message *m = flat_messages_new(chain, 2);
    flat_kalman w;
    mag_ptr energy = _mag_vec_init(chain->columns);
    flat_kalman_init(&w, chain);
    for (slong place = 0; place + 1 < chain->n; place++)
    {
        flat_kalman_advance(m, &w, m, place, flat_chain_point(chain, place + 1));
        if (place == chain->n / 2)
        {
            arb_one(logdet);
            arb_mul_2exp_si(logdet, logdet, size);
            arb_add(m->form + entry, m->form + entry, logdet, chain->prec);
            if (told)
                arb_add_error(m->form + entry, logdet);
        }
        flat_message_book(m, chain);
    }
    flat_kalman_join(&w, m, m + 1);
    flat_kalman_take_site(&w, chain->n - 1);
    bool proved = flat_kalman_total(energy, quadratic, logdet, &w);
    flat_kalman_clear(&w);
    flat_messages_free(m, chain, 2);
    _mag_vec_clear(energy, chain->columns);
    return proved;
}

START_TEST(a_spoilt_step_widens_the_answer_or_fails_the_proof)
{
    comparison c;
    draw(&c, _i);
    const flat_factorisation *truth = &c.p[0]->factorisation;
    ASSERT_OK(c.f, flat_factorise(&c.p[1]->factorisation, 400, &(slong){0}, &c.f.err));
    const flat_chain *chain = &((const flat_passes *) c.p[1]->factorisation.state)->chain;
    arb_ptr quadratic = flat_balls_new(3), logdet = quadratic + 2;
    /* The first entries of J and of h. */
    for (slong entry = 0; entry <= chain->size; entry += chain->size)
    {
        ck_assert(spoilt_totals(quadratic, logdet, chain, entry, -90, true));
        ck_assert(arb_contains(quadratic, truth->quadratic) && arb_contains(logdet, truth->logdet));
        ck_assert(spoilt_totals(quadratic, logdet, chain, entry, -90, false));
        ck_assert(!arb_overlaps(quadratic, truth->quadratic));
    }
    ck_assert(!spoilt_totals(quadratic, logdet, chain, 0, 30, true));
    flat_balls_free(quadratic, 3);
    comparison_clear(&c);
}
END_TEST

START_TEST(other_models_go_to_the_dense_method)
{
    static const char *const cases[][2] = {
        {"matern(nu=2)", "1,2,3,5"},
        {"exponential-exponential(l=2)/9", "1,2,3,5"},
        {"brownian", "-1,2,3,5"},
        {"cosine+linear", "1,2,3,5"},
        {"exponential*se", "1,2,3,5"},
        {"warp(exponential, x^2)", "1,2,3,5"},
        {"matern(nu=3/2)^7", "1,2,3,5"},
        {"exponential", "0,0;1,2;3,1"},
        {"spectral(frequency=1)*exponential", "1,2,3,5"},
        {"(((exponential^60)^60)^60)^60", "1,2,3,5"},
        {"brownian+1", "0,2,3,5"},
        {"linear*exponential+1", "-1,0,3,5"},
    };
    fixture f;
    flat_observations o;
    flat_posterior *p;
    fixture_init(&f, cases[_i][0], cases[_i][1], "1");
    fixture_observe(&f, "0", _i < 10 ? "0.1" : "0");
    ASSERT_OK(f, flat_observations_init(&o, &f.problem, &f.data, &f.err));
    ASSERT_OK(f, flat_posterior_open_by(&p, nullptr, &flat_markov_method, &f.problem, &o,
                                        f.problem.eps.values, &f.err));
    ASSERT_OK(f, flat_factorise(&p->factorisation, 200, &(slong){0}, &f.err));
    ck_assert(p->factorisation.method != &flat_markov_method);
    flat_posterior_free(p);
    flat_observations_clear(&o);
    fixture_clear(&f);
}
END_TEST

void add_markov_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_encloses_what_the_dense_method_finds, 0,
                        rounds(3 * COUNT(models)));
    tcase_add_loop_test(tests, a_spoilt_step_widens_the_answer_or_fails_the_proof, 0,
                        COUNT(models));
    tcase_add_loop_test(tests, other_models_go_to_the_dense_method, 0, 12);
}

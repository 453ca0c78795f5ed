/* The Markov method against the dense one, and its certificate against spoilt steps. */
#include "gp/comparison.h"
#include "gp/markov/passes.h"
#include "points/points.h"

static const compared_model models[] = {
    {"exponential(l=1/3)", "1", "0", "x^2", 1},
    {"matern(nu=3/2)", "1/100", "3", "2*x*d+1", 1},
    {"matern(nu=7/2, l=1/2)", "2", "0", "d^3", 1},
    {"2*matern(nu=3/2, l=1/10)+exponential(l=3)/4", "1", "0", "1", 1},
    {"matern(nu=5/2)*cosine(l=1/7)+3+linear", "1/2", "1", "d^2-d", 1},
    {"(matern(nu=3/2)*linear)^2", "3", "0", "d", 1},
    {"brownian*matern(nu=3/2)+2*brownian", "1/3", "1", "1", 1},
    {"exponential(l=1/100000)", "1", "0", "1", 1},
    {"exponential", "0", "1", "1", 1},
    {"3*matern(nu=3/2, l=2)+matern(nu=5/2)", "0", "3", "d", 1},
    {"matern(nu=5/2)", "0", "5", "d^2", 1},
    {"matern(nu=3/2)", "0", "4", "d", 1},
};

/* Unsorted points in (0, 2]. Some or all are without noise, or else one is repeated. */
static void draw(comparison *c, int round)
{
    seed_round(round);
    fixture *f = &c->f;
    slong n = random_between(9, round % 5 ? 19 : 36), quiet = round / COUNT(models) % 3;
    comparison_init(c, models + round % COUNT(models), n);
    for (slong i = 0; i < n; i++)
    {
        fmpq_add_si(f->points.x + i, f->points.x + i, 1);
        fmpq_swap(f->points.x + i, f->points.x + random_between(0, i));
        if (random_between(0, 1) < quiet)
            fmpq_zero(c->noise + i);
    }
    if (quiet == 0)
        fmpq_set(f->points.x, f->points.x + 1);
    for (slong i = 0; i < f->at.count; i++)
    {
        fmpq_add_si(f->at.x + i, f->at.x + i, 1);
        fmpq_abs(f->at.x + i, f->at.x + i);
    }
    fmpq_set(f->at.x, f->points.x + n / 2);
    comparison_open(c, &flat_markov_method, random_between(0, 4));
}

/* With pairs everything comes from further solves, and else from the states. */
static void compare(comparison *c, slong bits)
{
    const flat_factorisation *own = &c->p[1]->factorisation;
    for (int pairs = 0; pairs <= (c->o.n < 20); pairs++)
    {
        compare_factorisations(c, pairs, bits);
        compare_moments(c, pairs, pairs, false, bits);
    }
    ck_assert(own->method == &flat_markov_method && !own->fallback->model);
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
    compare(&c, 0);
    ASSERT_OK(c.f, flat_factorise(f, 600, &(slong){0}, &c.f.err));
    compare(&c, 100);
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

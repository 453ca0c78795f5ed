#include "gp/comparison.h"

#include "kernel/syntax/operator.h"

static constexpr int EXACT_BITS = 700;

void comparison_init(comparison *c, const compared_model *model, slong n)
{
    fixture *f = &c->f;
    fixture_init(f, model->kernel, nullptr, model->eps);
    random_points(&f->points, n, model->dim);
    fixture_observe(f, model->p, "0");
    flat_points_clear(&f->y);
    flat_points_init(&f->y, n, 2);
    c->noise = flat_rationals_new(n);
    c->observed = flat_alloc(n, sizeof(flat_operator *));
    ASSERT_OK(*f, flat_operator_parse(&c->of, model->of, model->dim, &f->err));
    for (slong i = 0; i < n; i++)
    {
        random_rational(f->y.x + 2 * i);
        random_rational(f->y.x + 2 * i + 1);
        fmpq_set_si(c->noise + i, random_between(1, 99), 700);
    }
}

void comparison_open(comparison *c, const flat_method *method, slong trend)
{
    fixture *f = &c->f;
    f->data = (flat_data){&f->y, c->noise, f->points.count, trend};
    ASSERT_OK(*f, flat_observations_init(&c->o, &f->problem, &f->data, &f->err));
    for (int k = 0; k < 2; k++)
        ASSERT_OK(*f, flat_posterior_open_by(c->p + k, nullptr, k ? method : &flat_dense_method,
                                             &f->problem, &c->o, f->problem.eps.values, &f->err));
    ASSERT_OK(*f, flat_factorise(&c->p[0]->factorisation, EXACT_BITS, &(slong){0}, &f->err));
}

void comparison_clear(comparison *c)
{
    for (int k = 0; k < 2; k++)
        flat_posterior_free(c->p[k]);
    flat_observations_clear(&c->o);
    flat_operator_free(c->of);
    flint_free(c->observed);
    flat_rationals_free(c->noise, c->f.points.count);
    fixture_clear(&c->f);
}

void assert_holds(arb_srcptr truth, arb_srcptr balls, slong count, slong bits)
{
    for (slong i = 0; i < count; i++)
        if (bits)
            assert_agree(truth + i, balls + i, bits);
        else
            ck_assert_msg(arb_overlaps(truth + i, balls + i), "%s is not in %s",
                          arb_get_str(truth + i, 20, 0), arb_get_str(balls + i, 20, ARB_STR_MORE));
}

static void assert_holds_all(const arb_mat_t truth, const arb_mat_t balls, slong bits)
{
    for (slong i = 0; i < arb_mat_nrows(truth); i++)
        assert_holds(arb_mat_entry(truth, i, 0), arb_mat_entry(balls, i, 0), arb_mat_ncols(truth),
                     bits);
}

/* A copy of the model stands for a term, which is read through its covariances with the sites. */
void compare_moments(comparison *c, bool pairs, bool weights, bool as_term, slong bits)
{
    flat_functionals targets = flat_functionals_of(c->of, &c->f.at);
    flat_target_moments moments[2];
    for (int k = 0; k < 2; k++)
    {
        const flat_factorisation *f = &c->p[k]->factorisation;
        flat_model term = *f->model;
        ASSERT_OK(c->f, flat_factorisation_moments(moments + k, f, as_term ? &term : f->model,
                                                   &targets, pairs, weights, &c->f.err));
    }
    assert_holds_all(moments[0].means, moments[1].means, bits);
    assert_holds_all(moments[0].variances, moments[1].variances, bits);
    assert_holds_all(moments[0].covariance, moments[1].covariance, bits);
    assert_holds_all(moments[0].weights, moments[1].weights, bits);
    for (int k = 0; k < 2; k++)
        flat_target_moments_clear(moments + k);
}

void compare_factorisations(comparison *c, bool whole, slong bits)
{
    const flat_factorisation *dense = &c->p[0]->factorisation, *own = &c->p[1]->factorisation;
    assert_holds_all(dense->solution, own->solution, bits);
    assert_holds(dense->precision, own->precision, c->o.n, bits);
    assert_holds(dense->quadratic, own->quadratic, 2, bits);
    assert_holds(dense->logdet, own->logdet, 1, bits);
    ck_assert_int_eq(dense->negatives, own->negatives);
    arb_mat_t corners[2], inverses[2];
    for (int k = 0; k < 2; k++)
    {
        arb_mat_init(corners[k], own->model->free, own->model->free + whole * c->o.n);
        flat_factorisation_corner(corners[k], k ? own : dense);
        if (whole)
            flat_factorisation_inverse(inverses[k], k ? own : dense);
        else
            arb_mat_init(inverses[k], 0, 0);
    }
    assert_holds_all(corners[0], corners[1], bits);
    assert_holds_all(inverses[0], inverses[1], bits);
    for (int k = 0; k < 2; k++)
    {
        arb_mat_clear(corners[k]);
        arb_mat_clear(inverses[k]);
    }
}

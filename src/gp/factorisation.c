#include "gp/factorisation.h"

#include "core/support.h"

static const flat_method *const methods[] = {&flat_dense_method};

static const flat_method *cheapest(const flat_model *model)
{
    const flat_method *best = methods[0];
    for (size_t k = 1; k < sizeof methods / sizeof(flat_method *); k++)
        best = methods[k]->cost(model) < best->cost(model) ? methods[k] : best;
    return best;
}

void flat_factorisation_init(flat_factorisation *f, flat_model *model, const flat_method *method)
{
    const flat_observations *o = model->o;
    *f = (flat_factorisation){.model = model,
                              .method = method ? method : cheapest(model),
                              .precision = flat_balls_new(o->n),
                              .quadratic = flat_balls_new(o->columns)};
    arb_mat_init(f->solution, o->n + model->free, o->columns);
    arb_init(f->logdet);
}

static void release(flat_factorisation *f)
{
    if (f->state)
        f->method->release(f->state);
    flat_responses_clear(&f->responses);
    f->state = NULL;
    f->prec = 0;
}

void flat_factorisation_clear(flat_factorisation *f)
{
    release(f);
    flat_balls_free(f->precision, f->model->o->n);
    flat_balls_free(f->quadratic, f->model->o->columns);
    arb_mat_clear(f->solution);
    arb_clear(f->logdet);
}

/* With as many free functions as sites, they alone fit the data, and P is exactly zero. */
static bool is_saturated(const flat_factorisation *f)
{
    return f->model->free == f->model->o->n;
}

flat_status flat_factorise(flat_factorisation *f, slong prec, slong *missing, flat_error *err)
{
    if (f->prec >= prec)
        return FLAT_OK;
    release(f);
    f->prec = prec;
    flat_responses_init(&f->responses, f->model->o, prec);
    flat_status status = f->method->factor(f, missing, err);
    if (status != FLAT_OK)
        release(f);
    for (slong site = 0; is_saturated(f) && site < f->model->o->n; site++)
    {
        arb_zero(f->precision + site);
        _arb_vec_zero(arb_mat_entry(f->solution, site, 0), f->model->o->columns);
    }
    return status;
}

void flat_factorisation_inverse(arb_mat_t res, const flat_factorisation *f)
{
    arb_mat_init(res, f->model->o->n, f->model->o->n);
    if (!is_saturated(f))
        f->method->inverse(res, f);
}

flat_status flat_factorisation_forms(flat_target_forms *res, const flat_factorisation *f,
                                     flat_model *part, const flat_functionals *targets,
                                     bool products, bool weights, flat_error *err)
{
    slong count = targets->points->count;
    arb_mat_init(res->means, count, f->model->o->columns);
    arb_mat_init(res->squares, count, 1);
    arb_mat_init(res->products, products ? count : 0, products ? count : 0);
    arb_mat_init(res->weights, weights ? count : 0, f->model->o->n);
    return count > 0 ? f->method->forms(res, f, part, targets, err) : FLAT_OK;
}

void flat_target_forms_clear(flat_target_forms *forms)
{
    arb_mat_clear(forms->means);
    arb_mat_clear(forms->squares);
    arb_mat_clear(forms->products);
    arb_mat_clear(forms->weights);
}

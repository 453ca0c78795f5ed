/* The posterior of parts of a sum. With c a part's covariance with the sites, followed by the
 * monomials if the trend counts with it, its mean is c^T M^-1 y and its variance falls by
 * c^T M^-1 c. */
#include "core/parallel.h"
#include "core/support.h"
#include "gp/regress.h"

typedef struct
{
    const flat_fit *fit;
    flat_images images;
    arb_mat_t prior;
    flat_field *mean, *variance;
    slong part, parts;
} part_job;

static void predict_point(void *context, slong i)
{
    const part_job *job = context;
    const flat_fit *fit = job->fit;
    slong responses = fit->model->o->columns;
    arb_ptr variance = job->variance->balls + i * job->parts + job->part;
    for (slong c = 0; c < responses; c++)
        flat_solver_form(job->mean->balls + (i * job->parts + job->part) * responses + c,
                         &fit->solver, &job->images, i, &fit->data, c);
    flat_solver_form(variance, &fit->solver, &job->images, i, &job->images, i);
    arb_sub(variance, arb_mat_entry(job->prior, i, 0), variance, fit->prec);
}

/* kernel is NULL for the trend alone. */
static flat_status predict_part(part_job *job, const flat_kernel *kernel, bool trend,
                                flat_error *err)
{
    const flat_points *at = job->fit->model->o->at;
    flat_problem problem = *job->fit->model->problem;
    flat_model model = *job->fit->model;
    flat_fit view = *job->fit;
    problem.kernel = kernel;
    model.problem = &problem;
    model.basis_count *= trend;
    view.model = &model;
    if (!kernel)
    {
        model.process = FLAT_NO_PROCESS;
        model.prec = view.prec;
    }
    flat_status status = flat_fit_images(&job->images, &view, at, err);
    if (status == FLAT_OK)
        status = flat_model_covariance(job->prior, &model, at, NULL, view.prec, err);
    if (status == FLAT_OK)
        flat_parallel_for(predict_point, job, at->count,
                          2 * (double) model.o->n * flat_product_cost(view.prec));
    flat_images_free(&job->images);
    return status;
}

flat_status flat_block_terms(flat_block *block, const flat_fit *fit, flat_terms_kind kind,
                             flat_error *err)
{
    const flat_observations *o = fit->model->o;
    const flat_kernel *kernel = fit->model->problem->kernel;
    slong terms = kernel->term_count,
          parts = terms + (kind == FLAT_EACH_TERM && o->trend.count > 0);
    flat_field *names = flat_block_vector(block, "terms", FLAT_WORDS, "term", parts);
    part_job job = {.fit = fit, .parts = parts};
    job.mean = flat_block_matrix(block, "term_mean", FLAT_SIGNIFICANT, "point", o->at->count,
                                 "column", parts * o->columns);
    job.variance = flat_block_matrix(block, "term_variance", FLAT_SIGNIFICANT, "point",
                                     o->at->count, "column", parts);
    arb_mat_init(job.prior, o->at->count, 1);
    flat_status status = FLAT_OK;
    for (; job.part < parts && status == FLAT_OK; job.part++)
    {
        bool own = job.part < terms;
        flat_kernel term = flat_kernel_term(kernel, own ? job.part : 0);
        flat_field_set_words(names, job.part, own ? term.text : "trend");
        status = predict_part(&job, own ? &term : NULL, job.part == parts - 1, err);
    }
    arb_mat_clear(job.prior);
    return status;
}

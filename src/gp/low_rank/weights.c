/* What has an entry for each site: the weights of targets, and the rows of P. */
#include "core/parallel.h"
#include "core/support.h"
#include "gp/low_rank/system.h"

typedef struct
{
    arb_mat_struct *res;
    const flat_low_rank *l;
    const flat_images *images;
    mag_srcptr errors;
} weights_job;

static flat_status weigh_strip(void *context, arb_mat_t strip, slong first, flat_error *)
{
    const weights_job *job = context;
    flat_images sites = flat_low_rank_images(job->l, strip);
    arb_mat_t part;
    arb_mat_window_init(part, job->res, 0, first, arb_mat_nrows(job->res),
                        first + arb_mat_nrows(strip));
    flat_solver_forms(part, &job->l->solver, job->images, &sites);
    arb_mat_window_clear(part);
    flat_images_free(&sites);
    return FLAT_OK;
}

static void finish_weights(void *context, slong i)
{
    const weights_job *job = context;
    const flat_nystrom *s = &job->l->nystrom;
    for (slong site = 0; site < arb_mat_ncols(job->res); site++)
    {
        arb_ptr weight = arb_mat_entry(job->res, i, site);
        arb_add_error_mag(weight, job->errors + i);
        arb_mul(weight, weight, s->roots + site, s->prec);
    }
}

flat_status flat_low_rank_weights(arb_mat_t res, const flat_low_rank *l, const flat_images *images,
                                  mag_srcptr errors, flat_error *err)
{
    weights_job job = {res, l, images, errors};
    flat_status status = flat_nystrom_visit(&l->nystrom, weigh_strip, &job, err);
    flat_parallel_for(finish_weights, &job, arb_mat_nrows(res),
                      3 * (double) arb_mat_ncols(res) * flat_product_cost(l->nystrom.prec));
    return status;
}

typedef struct
{
    arb_mat_struct *res;
    const flat_low_rank *l;
} inverse_job;

static flat_status invert_strip(void *context, arb_mat_t strip, slong first, flat_error *err)
{
    const inverse_job *job = context;
    const flat_nystrom *s = &job->l->nystrom;
    slong rows = arb_mat_nrows(strip), n = arb_mat_ncols(job->res);
    flat_images images = flat_low_rank_images(job->l, strip);
    mag_ptr errors = _mag_vec_init(rows);
    arb_mat_t part;
    arb_t root;
    arb_init(root);
    arb_mat_window_init(part, job->res, first, 0, first + rows, n);
    for (slong i = 0; i < rows; i++)
        mag_set(errors + i, s->delta);
    flat_status status = flat_low_rank_weights(part, job->l, &images, errors, err);
    for (slong i = 0; i < rows; i++)
    {
        arb_ptr row = arb_mat_entry(part, i, 0);
        arb_sub(row + first + i, row + first + i, s->roots + first + i, s->prec);
        arb_neg(root, s->roots + first + i);
        _arb_vec_scalar_mul(row, row, n, root, s->prec);
    }
    arb_mat_window_clear(part);
    arb_clear(root);
    _mag_vec_clear(errors, rows);
    flat_images_free(&images);
    return status;
}

flat_status flat_low_rank_inverse(arb_mat_t res, const flat_factorisation *f)
{
    const flat_low_rank *l = f->state;
    return flat_nystrom_visit(&l->nystrom, invert_strip, &(inverse_job){res, l}, nullptr);
}

/* The method that fits every model: the whole bordered matrix, through linalg/solver.h. */
#include <math.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/factorisation.h"
#include "linalg/solver.h"

typedef struct
{
    flat_solver solver;
    slong *scale;      /* column k of V was multiplied by 2^scale[k] */
    flat_images data;  /* of the site averages */
    flat_images units; /* of the unit vectors */
} dense;

/* Targets are done in blocks that take about as much memory as M, or else little. */
static slong block_rows(slong size)
{
    return FLINT_MAX(size, (WORD(1) << 17) / size);
}

static flat_estimate estimate(const flat_model *model, const flat_demand *demand)
{
    slong size = model->o->n + model->free;
    slong bits = flat_digits_to_bits(demand->digits) + demand->lost_bits;
    double n = (double) size, m = (double) demand->targets;
    double entry = 500 + 10 * flat_product_cost(bits), step = pow((double) bits / 128 + 0.2, 1.3);
    return (flat_estimate){n * (n / 2 + m) * entry + n * n * (n + 3 * m) * step,
                           3 * n * (n + fmin(m, (double) block_rows(size))), demand->lost_bits};
}

/* Moves V below the diagonal, at the size of the rest, since the error is the same in all entries.
 * The diagonal and the first column tell that size. */
static void place_border(arb_mat_t m, slong *scale, slong n, slong free)
{
    slong top = -FLAT_HUGE_EXPONENT;
    for (slong i = 0; free > 0 && i < 2 * n; i++)
    {
        arb_srcptr entry = arb_mat_entry(m, i / 2, i % 2 ? i / 2 : 0);
        slong size = arb_contains_zero(entry) ? top : flat_ball_exponent(entry);
        top = FLINT_MAX(top, size);
    }
    for (slong k = 0; k < free; k++)
    {
        arb_ptr row = arb_mat_entry(m, n + k, 0);
        mag_t size;
        mag_init(size);
        for (slong i = 0; i < n; i++)
            arb_swap(row + i, arb_mat_entry(m, i, n + k));
        _arb_vec_get_mag(size, row, n);
        scale[k] = (top > -FLAT_HUGE_EXPONENT ? top : 0) - flat_mag_exponent(size);
        _arb_vec_scalar_mul_2exp_si(row, row, n, scale[k]);
        mag_clear(size);
    }
}

static void solve_unknown(void *context, slong i)
{
    const flat_factorisation *f = context;
    const dense *d = f->state;
    slong n = f->model->o->n;
    if (i < n && !f->demand.means_only)
        flat_solver_form(f->precision + i, &d->solver, &d->units, i, &d->units, i);
    for (slong c = 0; c < arb_mat_ncols(f->solution); c++)
    {
        arb_ptr entry = arb_mat_entry(f->solution, i, c);
        flat_solver_form(entry, &d->solver, &d->units, i, &d->data, c);
        arb_mul_2exp_si(entry, entry, i < n ? 0 : d->scale[i - n]);
    }
}

static void solve(flat_factorisation *f, dense *d)
{
    const flat_observations *o = f->model->o;
    slong size = d->solver.n, scales = 0;
    arb_mat_t y;
    arb_mat_init(y, o->columns, size);
    for (slong site = 0; site < o->n; site++)
        for (slong c = 0; c < o->columns; c++)
            flat_value_get_ball(arb_mat_entry(y, c, site),
                                f->responses.mean + site * o->columns + c, f->prec);
    d->data = flat_solver_images(&d->solver, y);
    d->units = flat_solver_unit_images(&d->solver, size);
    arb_mat_clear(y);
    flat_parallel_for(solve_unknown, f, size,
                      (double) (size * (o->columns + 1)) / 2 * flat_product_cost(f->prec));
    for (slong c = 0; c < o->columns; c++)
        flat_solver_form(f->quadratic + c, &d->solver, &d->data, c, &d->data, c);

    for (slong k = 0; k < f->model->free; k++)
        scales += d->scale[k];
    arb_const_log2(f->logdet, f->prec + 64);
    arb_mul_si(f->logdet, f->logdet, -2 * scales, f->prec + 64);
    arb_add(f->logdet, f->logdet, d->solver.logdet, f->prec);
    f->negatives = d->solver.negatives;
}

flat_status flat_dense_matrix(arb_mat_t res, slong *scale, flat_model *model, slong prec,
                              flat_error *err)
{
    arb_t noise;
    arb_init(noise);
    flat_status status = flat_model_rows(res, model, &model->o->observed, prec, err);
    for (slong site = 0; site < model->o->n; site++)
    {
        flat_model_noise(noise, model, site, prec);
        arb_add(arb_mat_entry(res, site, site), arb_mat_entry(res, site, site), noise, prec + 8);
    }
    place_border(res, scale, model->o->n, model->free);
    arb_clear(noise);
    return status;
}

flat_status flat_dense_vectors(arb_mat_t res, const slong *scale, flat_model *part,
                               const flat_functionals *targets, slong prec, flat_error *err)
{
    flat_status status = flat_model_rows(res, part, targets, prec, err);
    for (slong i = 0, n = part->o->n; i < arb_mat_nrows(res); i++)
        for (slong k = n; k < arb_mat_ncols(res); k++)
            arb_mul_2exp_si(arb_mat_entry(res, i, k), arb_mat_entry(res, i, k), scale[k - n]);
    return status;
}

static flat_status factor(flat_factorisation *f, slong *missing, flat_error *err)
{
    flat_model *model = f->model;
    slong n = model->o->n;
    dense *d = f->state = flat_alloc(1, sizeof *d);
    arb_mat_t m;
    flat_solver_init(&d->solver);
    d->scale = flat_alloc(model->free, sizeof(slong));
    arb_mat_init(m, n + model->free, n + model->free);
    flat_status status = flat_dense_matrix(m, d->scale, model, f->prec, err);
    if (status == FLAT_OK)
        status = flat_solver_factor(&d->solver, m, f->prec, missing, err);
    arb_mat_clear(m);
    if (status == FLAT_OK)
        solve(f, d);
    return status;
}

static flat_images site_units(const flat_factorisation *f)
{
    const dense *d = f->state;
    return (flat_images){flat_fixed_window(d->units.u, 0, 0, f->model->o->n, d->solver.n),
                         d->units.info};
}

static flat_status inverse(arb_mat_t res, const flat_factorisation *f)
{
    flat_images sites = site_units(f);
    flat_solver_forms(res, &((const dense *) f->state)->solver, &sites, &sites);
    return FLAT_OK;
}

static flat_images last_units(const dense *d, slong count)
{
    slong first = d->solver.n - count;
    return (flat_images){flat_fixed_window(d->units.u, first, 0, count, d->solver.n),
                         d->units.info + first};
}

static flat_status corner(arb_mat_t res, const flat_factorisation *f)
{
    const dense *d = f->state;
    slong free = f->model->free, width = arb_mat_ncols(res), first = width - free;
    flat_images rows = last_units(d, free), columns = last_units(d, width);
    flat_solver_forms(res, &d->solver, &rows, &columns);
    for (slong k = 0; k < free; k++)
        for (slong j = 0; j < width; j++)
            arb_mul_2exp_si(arb_mat_entry(res, k, j), arb_mat_entry(res, k, j),
                            d->scale[k] + (j < first ? 0 : d->scale[j - first]));
    return FLAT_OK;
}

typedef struct
{
    flat_target_moments *res;
    const dense *d;
    slong first;
    flat_images images;
} forms_job;

static void form_target(void *context, slong i)
{
    const forms_job *job = context;
    for (slong c = 0; c < arb_mat_ncols(job->res->means); c++)
        flat_solver_form(arb_mat_entry(job->res->means, job->first + i, c), &job->d->solver,
                         &job->images, i, &job->d->data, c);
    if (!arb_mat_is_empty(job->res->variances))
        flat_solver_form(arb_mat_entry(job->res->variances, job->first + i, 0), &job->d->solver,
                         &job->images, i, &job->images, i);
}

/* For the targets from `first` on, which are all of them if pairs are wanted. */
static flat_status explain(flat_target_moments *res, slong first, const flat_factorisation *f,
                           flat_model *part, const flat_functionals *targets, flat_error *err)
{
    const dense *d = f->state;
    slong n = f->model->o->n, count = targets->points->count;
    arb_mat_t vectors;
    arb_mat_init(vectors, count, d->solver.n);
    flat_status status = flat_dense_vectors(vectors, d->scale, part, targets, f->prec, err);
    forms_job job = {res, d, first};
    if (status == FLAT_OK)
        job.images = flat_solver_images(&d->solver, vectors);
    arb_mat_clear(vectors);
    if (status != FLAT_OK)
        return status;

    flat_images sites = site_units(f);
    flat_parallel_for(form_target, &job, count,
                      (double) (n * (f->model->o->columns + 1)) * flat_product_cost(f->prec));
    if (!arb_mat_is_empty(res->covariance))
        flat_solver_forms(res->covariance, &d->solver, &job.images, &job.images);
    if (!arb_mat_is_empty(res->weights))
        flat_solver_forms(res->weights, &d->solver, &job.images, &sites);
    flat_images_free(&job.images);
    return flat_cancelled() ? FLAT_CANCELLED : FLAT_OK;
}

static flat_status moments(flat_target_moments *res, const flat_factorisation *f, flat_model *part,
                           const flat_functionals *targets, flat_error *err)
{
    slong count = targets->points->count;
    bool pairs = !arb_mat_is_empty(res->covariance) || !arb_mat_is_empty(res->weights);
    slong rows = pairs ? count : block_rows(arb_mat_nrows(f->solution));
    flat_status status = FLAT_OK;
    for (slong first = 0; first < count && status == FLAT_OK; first += rows)
    {
        flat_points points;
        flat_functionals block =
            flat_functionals_window(&points, targets, first, FLINT_MIN(rows, count - first));
        status = explain(res, first, f, part, &block, err);
    }
    return status == FLAT_OK ? flat_moments_from_explained(res, part, targets, f->prec, err)
                             : status;
}

static void release(void *state)
{
    dense *d = state;
    flat_solver_clear(&d->solver);
    flat_images_free(&d->data);
    flat_images_free(&d->units);
    flint_free(d->scale);
    flint_free(d);
}

const flat_method flat_dense_method = {"dense", estimate, factor, moments,
                                       inverse, corner,   release};

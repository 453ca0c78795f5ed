/* Each block of rows is predicted from those before it, and whitened by its own covariance given
 * them. Blocks share only sums of products of the input, so radii do not build up. */
#include "gp/low_rank/innovations.h"

#include <math.h>

#include "core/support.h"
#include "gp/low_rank/system.h"
#include "linalg/balls.h"

static constexpr int LEAST_BLOCK = 32;

typedef struct
{
    const flat_nystrom *s;
    arb_ptr v;
    arb_mat_t sums; /* over the earlier rows: I + Psi^T Psi, and then v^T Psi as one more row */
} filter;

/* Turns v into the residuals of the block, and sets their covariance. */
static flat_status predict_block(arb_mat_t covariance, arb_ptr v, const filter *k,
                                 const arb_mat_t block, flat_error *err)
{
    slong rank = k->s->rank, prec = k->s->prec;
    flat_solver solver;
    arb_mat_t a, past;
    arb_t mean;
    flat_solver_init(&solver);
    arb_mat_init(a, rank, rank);
    arb_mat_window_init(past, k->sums, rank, 0, rank + 1, rank);
    arb_init(mean);
    for (slong i = 0; i < rank; i++)
        _arb_vec_set(arb_mat_entry(a, i, 0), arb_mat_entry(k->sums, i, 0), i + 1);
    flat_status status = flat_solver_factor(&solver, a, prec, &(slong){0}, err);
    if (status == FLAT_OK)
    {
        flat_images rows = flat_solver_images(&solver, block),
                    data = flat_solver_images(&solver, past);
        flat_solver_forms(covariance, &solver, &rows, &rows);
        for (slong i = 0; i < arb_mat_nrows(block); i++)
        {
            flat_solver_form(mean, &solver, &rows, i, &data, 0);
            arb_sub(v + i, v + i, mean, prec);
            arb_add_ui(arb_mat_entry(covariance, i, i), arb_mat_entry(covariance, i, i), 1, prec);
        }
        flat_images_free(&rows);
        flat_images_free(&data);
    }
    flat_solver_clear(&solver);
    arb_mat_clear(a);
    arb_mat_window_clear(past);
    arb_clear(mean);
    return status;
}

static flat_status filter_block(filter *k, arb_ptr v, const arb_mat_t block, flat_error *err)
{
    slong rows = arb_mat_nrows(block), rank = k->s->rank;
    arb_mat_t covariance, columns;
    arb_mat_init(covariance, rows, rows);
    arb_mat_init(columns, rank + 1, rows);
    for (slong j = 0; j <= rank; j++)
        for (slong i = 0; i < rows; i++)
            arb_set(arb_mat_entry(columns, j, i), j < rank ? arb_mat_entry(block, i, j) : v + i);
    flat_status status = flat_balls_are_finite(columns)
                             ? predict_block(covariance, v, k, block, err)
                             : FLAT_UNDECIDED;
    if (status == FLAT_OK && !flat_balls_whiten(v, covariance, k->s->prec))
        status = FLAT_UNDECIDED;
    flat_add_product(k->sums, columns, block, k->s->prec);
    arb_mat_clear(covariance);
    arb_mat_clear(columns);
    return status;
}

static flat_status filter_strip(void *context, arb_mat_t strip, slong first, flat_error *err)
{
    filter *k = context;
    slong rows = arb_mat_nrows(strip), step = FLINT_MAX(k->s->rank, LEAST_BLOCK);
    flat_status status = FLAT_OK;
    for (slong i = 0; i < rows && status == FLAT_OK; i += step)
    {
        arb_mat_t block;
        arb_mat_window_init(block, strip, i, 0, FLINT_MIN(i + step, rows), k->s->rank);
        status = filter_block(k, k->v + first + i, block, err);
        arb_mat_window_clear(block);
    }
    return status;
}

/* The residual moves the result by at most delta times its length, if delta <= 1/4. */
flat_status flat_nystrom_decorrelate(arb_ptr v, const flat_nystrom *s, flat_error *err)
{
    slong n = s->process.sites.points->count;
    if (s->rank == 0 || mag_cmp_2exp_si(s->delta, -2) > 0)
        return s->rank == 0 ? FLAT_DECLINED : FLAT_UNDECIDED;
    filter k = {s, v};
    mag_t error, size;
    arb_mat_init(k.sums, s->rank + 1, s->rank);
    mag_init(error);
    mag_init(size);
    for (slong j = 0; j < s->rank; j++)
        arb_one(arb_mat_entry(k.sums, j, j));
    flat_status status = flat_nystrom_visit(s, filter_strip, &k, err);
    for (slong i = 0; i < n; i++)
    {
        arb_get_mag(size, v + i);
        mag_addmul(error, size, size);
    }
    mag_sqrt(error, error);
    mag_mul(error, error, s->delta);
    for (slong i = 0; i < n; i++)
        arb_add_error_mag(v + i, error);
    arb_mat_clear(k.sums);
    mag_clear(error);
    mag_clear(size);
    return status;
}

flat_status flat_low_rank_decorrelate(arb_ptr v, const flat_factorisation *f,
                                      const flat_functionals *rows, const fmpq *noise,
                                      flat_error *err)
{
    /* The filter has no columns for free functions, and a cut always writes its own. */
    if (f->model->cut || ((const flat_low_rank *) f->state)->nystrom.rank == 0)
        return FLAT_DECLINED;
    slong n = rows->points->count;
    flat_model process = *f->model;
    flat_nystrom s;
    arb_ptr scaled = flat_balls_new(n);
    process.free = 0;
    /* Each block loses the bits of the signal a second time. */
    flat_nystrom_init(&s, (flat_scaled_process){&process, *rows, noise}, 0,
                      f->prec + f->estimate.lost_bits);
    flat_status status =
        flat_nystrom_find(&s, flat_nystrom_goal(n, flat_low_rank_bits(f), INFINITY), err);
    for (slong i = 0; i < n; i++)
        arb_mul(scaled + i, v + i, s.roots + i, s.prec);
    if (status == FLAT_OK && (status = flat_nystrom_decorrelate(scaled, &s, err)) == FLAT_OK)
        _arb_vec_swap(v, scaled, n);
    flat_balls_free(scaled, n);
    flat_nystrom_clear(&s);
    return status;
}

#include "gp/fit.h"

#include "core/parallel.h"
#include "core/support.h"

void flat_fit_init(flat_fit *fit, flat_model *model, bool noisy)
{
    const flat_observations *o = model->o;
    *fit = (flat_fit){.model = model,
                      .noisy = noisy,
                      .scale = flat_alloc(model->basis_count, sizeof(slong)),
                      .precision = flat_balls_new(o->n)};
    flat_solver_init(&fit->solver);
    arb_mat_init(fit->solution, o->n + model->basis_count, o->columns);
}

void flat_fit_clear(flat_fit *fit)
{
    flat_solver_clear(&fit->solver);
    flat_images_free(&fit->data);
    flat_images_free(&fit->units);
    arb_mat_clear(fit->solution);
    flat_balls_free(fit->precision, fit->model->o->n);
    flint_free(fit->scale);
}

void flat_fit_noise(arb_t res, const flat_fit *fit, slong site)
{
    if (fit->noisy)
        arb_set_fmpq(res, fit->model->o->pooled + site, fit->prec);
    else
        arb_zero(res);
}

/* Sets the rows of res to the process's covariance with the sites, followed by the monomials. */
static flat_status fill_rows(arb_mat_t res, const flat_fit *fit, const flat_points *points,
                             flat_error *err)
{
    flat_model *m = fit->model;
    arb_mat_t process;
    if (points->count == 0)
        return FLAT_OK;
    arb_mat_window_init(process, res, 0, 0, points->count, m->o->n);
    flat_status status =
        flat_model_covariance(process, m, points, &m->o->sites.points, fit->prec, err);
    arb_mat_window_clear(process);
    flat_model_basis(res, m->o->n, m, points, fit->prec);
    return status;
}

/* Moves V below the diagonal, at the size of the rest, since the error is the same in all entries.
 */
static void place_border(arb_mat_t m, flat_fit *fit)
{
    slong n = fit->model->o->n, top = -FLAT_HUGE_EXPONENT;
    for (slong i = 0; fit->model->basis_count > 0 && i < 2 * n; i++)
    {
        arb_srcptr entry = arb_mat_entry(m, i / 2, i % 2 ? i / 2 : 0);
        slong size = arb_contains_zero(entry) ? top : flat_ball_exponent(entry);
        top = FLINT_MAX(top, size);
    }
    for (slong k = 0; k < fit->model->basis_count; k++)
    {
        arb_ptr row = arb_mat_entry(m, n + k, 0);
        mag_t size;
        mag_init(size);
        for (slong i = 0; i < n; i++)
            arb_swap(row + i, arb_mat_entry(m, i, n + k));
        _arb_vec_get_mag(size, row, n);
        fit->scale[k] = (top > -FLAT_HUGE_EXPONENT ? top : 0) - flat_mag_exponent(size);
        _arb_vec_scalar_mul_2exp_si(row, row, n, fit->scale[k]);
        mag_clear(size);
    }
}

static void solve_unknown(void *context, slong i)
{
    const flat_fit *fit = context;
    slong n = fit->model->o->n;
    if (i < n)
        flat_solver_form(fit->precision + i, &fit->solver, &fit->units, i, &fit->units, i);
    for (slong c = 0; c < arb_mat_ncols(fit->solution); c++)
    {
        arb_ptr entry = arb_mat_entry(fit->solution, i, c);
        flat_solver_form(entry, &fit->solver, &fit->units, i, &fit->data, c);
        arb_mul_2exp_si(entry, entry, i < n ? 0 : fit->scale[i - n]);
        /* With as many monomials as sites, they alone fit the data. */
        if (i < n && fit->model->basis_count == n)
        {
            arb_zero(entry);
            arb_zero(fit->precision + i);
        }
    }
}

flat_status flat_fit_solve(flat_fit *fit, slong prec, slong *missing, flat_error *err)
{
    const flat_observations *o = fit->model->o;
    slong size = o->n + fit->model->basis_count;
    arb_mat_t m;
    arb_t noise;
    arb_mat_init(m, size, size);
    arb_init(noise);
    fit->prec = prec;
    flat_status status = fill_rows(m, fit, &o->sites.points, err);
    for (slong site = 0; site < o->n; site++)
    {
        flat_fit_noise(noise, fit, site);
        arb_add(arb_mat_entry(m, site, site), arb_mat_entry(m, site, site), noise, prec + 8);
    }
    place_border(m, fit);
    if (status == FLAT_OK)
        status = flat_solver_factor(&fit->solver, m, prec, missing, err);
    arb_mat_clear(m);
    arb_clear(noise);
    if (status != FLAT_OK)
        return status;

    arb_mat_init(m, o->columns, size);
    for (slong site = 0; site < o->n; site++)
        for (slong c = 0; c < o->columns; c++)
            arb_set_fmpq(arb_mat_entry(m, c, site), flat_points_at(&o->mean, site) + c, prec);
    fit->data = flat_solver_images(&fit->solver, m);
    fit->units = flat_solver_unit_images(&fit->solver, size);
    arb_mat_clear(m);
    flat_parallel_for(solve_unknown, fit, size,
                      (double) (size * (o->columns + 1)) / 2 * flat_product_cost(prec));
    return FLAT_OK;
}

bool flat_fit_logdet(arb_t res, const flat_fit *fit)
{
    slong total = 0;
    for (slong k = 0; k < fit->model->basis_count; k++)
        total += fit->scale[k];
    arb_const_log2(res, fit->prec + 64);
    arb_mul_si(res, res, -2 * total, fit->prec + 64);
    arb_add(res, res, fit->solver.logdet, fit->prec);
    return fit->solver.negatives == fit->model->basis_count && fit->model->negatives == 0;
}

void flat_fit_precision_matrix(arb_mat_t res, const flat_fit *fit)
{
    slong n = fit->model->o->n;
    flat_images sites = {flat_fixed_window(fit->units.u, 0, 0, n, fit->solver.n), fit->units.info};
    arb_mat_init(res, n, n);
    if (fit->model->basis_count < n)
        flat_solver_forms(res, &fit->solver, &sites, &sites);
}

flat_status flat_fit_images(flat_images *res, const flat_fit *fit, const flat_points *points,
                            flat_error *err)
{
    slong n = fit->model->o->n;
    arb_mat_t vectors;
    arb_mat_init(vectors, points->count, fit->solver.n);
    flat_status status = fill_rows(vectors, fit, points, err);
    for (slong i = 0; i < points->count; i++)
        for (slong k = n; k < fit->solver.n; k++)
            arb_mul_2exp_si(arb_mat_entry(vectors, i, k), arb_mat_entry(vectors, i, k),
                            fit->scale[k - n]);
    *res = status == FLAT_OK ? flat_solver_images(&fit->solver, vectors) : (flat_images){0};
    arb_mat_clear(vectors);
    return status;
}

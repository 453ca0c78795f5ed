/* The weights P y and the diagonal of P, at all sites or at the few that are targets. */
#include "core/parallel.h"
#include "core/support.h"
#include "gp/low_rank/system.h"

static constexpr int FEW_SITES = 4096;

typedef struct
{
    flat_factorisation *f;
    const slong *sites; /* or else those from `first` on */
    slong first;
    flat_images images;
} sites_job;

static void solve_site(void *context, slong i)
{
    const sites_job *job = context;
    flat_factorisation *f = job->f;
    const flat_low_rank *l = f->state;
    const flat_nystrom *s = &l->nystrom;
    slong site = job->sites ? job->sites[i] : job->first + i;
    for (slong c = 0; c < arb_mat_ncols(f->solution); c++)
    {
        arb_ptr weight = arb_mat_entry(f->solution, site, c);
        flat_solver_form(weight, &l->solver, &job->images, i, &l->data, c);
        arb_sub(weight, arb_mat_entry(s->vectors, c, site), weight, f->prec);
        mag_addmul(arb_radref(weight), s->delta, l->misfit + c);
        arb_mul(weight, weight, s->roots + site, f->prec);
    }
    if (f->demand.means_only)
        return;
    arb_ptr precision = f->precision + site;
    flat_solver_form(precision, &l->solver, &job->images, i, &job->images, i);
    arb_sub_ui(precision, precision, 1, f->prec);
    arb_neg(precision, precision);
    flat_widen_by_share(precision, s->delta);
    for (int twice = 0; twice < 2; twice++)
        arb_mul(precision, precision, s->roots + site, f->prec);
}

static void solve_sites(sites_job job, arb_mat_t rows)
{
    const flat_factorisation *f = job.f;
    job.images = flat_low_rank_images(f->state, rows);
    flat_parallel_for(solve_site, &job, arb_mat_nrows(rows),
                      (double) ((arb_mat_ncols(rows) + 20) * (f->model->o->columns + 1)) *
                          flat_product_cost(f->prec));
    flat_images_free(&job.images);
}

static flat_status solve_strip(void *context, arb_mat_t strip, slong first, flat_error *)
{
    solve_sites((sites_job){context, nullptr, first}, strip);
    return FLAT_OK;
}

/* The polynomial of a limit's process reads all the weights. */
slong *flat_low_rank_few_sites(slong *count, const flat_factorisation *f)
{
    if (!f->demand.sites || (f->model->cut && f->model->has_process))
        return nullptr;
    slong most = FLINT_MIN(f->model->o->n / 2, FEW_SITES);
    slong *sites = flat_alloc(most + 1, sizeof(slong));
    bool *listed = flat_alloc(f->model->o->n, sizeof(bool));
    *count = 0;
    for (slong i = 0; i < f->demand.targets && *count <= most; i++)
        if (f->demand.sites[i] >= 0 && !listed[f->demand.sites[i]])
            listed[sites[(*count)++] = f->demand.sites[i]] = true;
    flint_free(listed);
    if (*count <= most)
        return sites;
    flint_free(sites);
    return nullptr;
}

static flat_status solve_few_sites(flat_factorisation *f, const slong *sites, slong count,
                                   flat_error *err)
{
    const flat_nystrom *s = &((const flat_low_rank *) f->state)->nystrom;
    for (slong site = 0; site < f->model->o->n; site++)
    {
        arb_indeterminate(f->precision + site);
        _arb_vec_indeterminate(arb_mat_entry(f->solution, site, 0), f->model->o->columns);
    }
    if (count == 0)
        return FLAT_OK;
    flat_selection some;
    arb_mat_t rows;
    flat_selection_init(&some, &s->process.sites, sites, count);
    arb_mat_init(rows, count, s->width);
    flat_status status = flat_nystrom_rows(rows, nullptr, s, &some.functionals, err);
    for (slong i = 0; i < count; i++)
        _arb_vec_scalar_mul(arb_mat_entry(rows, i, 0), arb_mat_entry(rows, i, 0), s->width,
                            s->roots + sites[i], s->prec);
    if (status == FLAT_OK)
        solve_sites((sites_job){f, sites}, rows);
    arb_mat_clear(rows);
    flat_selection_clear(&some);
    return status;
}

flat_status flat_low_rank_solve_sites(flat_factorisation *f, flat_error *err)
{
    const flat_nystrom *s = &((const flat_low_rank *) f->state)->nystrom;
    slong count, *sites = flat_low_rank_few_sites(&count, f);
    flat_status status =
        sites ? solve_few_sites(f, sites, count, err) : flat_nystrom_visit(s, solve_strip, f, err);
    flint_free(sites);
    return status;
}

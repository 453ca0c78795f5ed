/* A target is read through its features if their residual is small there. Any other is read through
 * its covariances c with all the sites, which takes a kernel value for each. Either way it becomes
 * a vector h as long as a row of Psi, and without the residual
 *
 *     mean = direct + h^T A^-1 Psi^T y,    explained variance = own - h^T A^-1 h.
 */
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/low_rank/system.h"
#include "linalg/balls.h"
#include "points/points.h"

/* The covariances of distant targets with one strip that are held at once. */
#define BLOCK_ENTRIES (WORD(1) << 21)

typedef struct
{
    const flat_factorisation *f;
    slong count;
    bool pairs, distant;
    arb_mat_t h, direct, own; /* own is a column unless pairs are wanted */
    mag_ptr residual;         /* 0 for a distant target */
    mag_ptr length;           /* >= that of its weights, in the norm of the noise */
    mag_ptr error;            /* >= that of their change, in the norm of the covariance */
    flat_images images;

    flat_model *part;
    const flat_functionals *targets;
} block;

static void block_init(block *b, const flat_factorisation *f, slong count, bool pairs)
{
    const flat_low_rank *l = f->state;
    *b = (block){f,
                 count,
                 pairs,
                 .residual = _mag_vec_init(count),
                 .length = _mag_vec_init(count),
                 .error = _mag_vec_init(count)};
    arb_mat_init(b->h, count, l->nystrom.width);
    arb_mat_init(b->direct, count, f->model->o->columns);
    arb_mat_init(b->own, count, pairs ? count : 1);
}

static void block_clear(block *b)
{
    arb_mat_clear(b->h);
    arb_mat_clear(b->direct);
    arb_mat_clear(b->own);
    _mag_vec_clear(b->residual, b->count);
    _mag_vec_clear(b->length, b->count);
    _mag_vec_clear(b->error, b->count);
    flat_images_free(&b->images);
}

static arb_ptr own_entry(const block *b, slong i)
{
    return arb_mat_entry(b->own, i, b->pairs ? i : 0);
}

/* Adds the products of the rows of v, of which the first `length` entries count. */
static void add_own(block *b, const arb_mat_t v, slong length)
{
    slong prec = b->f->prec;
    arb_t sum;
    arb_init(sum);
    for (slong i = 0; i < b->count; i++)
        for (slong j = b->pairs ? 0 : i; j <= i; j++)
        {
            arb_ptr entry = b->pairs ? arb_mat_entry(b->own, i, j) : own_entry(b, i);
            arb_dot(sum, entry, 0, arb_mat_entry(v, i, 0), 1, arb_mat_entry(v, j, 0), 1, length,
                    prec);
            arb_swap(entry, sum);
        }
    arb_clear(sum);
}

static flat_status read_features(block *b, const flat_functionals *targets, flat_error *err)
{
    const flat_low_rank *l = b->f->state;
    flat_status status = flat_nystrom_rows(b->h, b->residual, &l->nystrom, targets, err);
    add_own(b, b->h, l->nystrom.rank);
    return status;
}

/* Adds -Psi^T c to h, and the products of c with y and with itself. */
static flat_status read_strip(void *context, arb_mat_t strip, slong first, flat_error *err)
{
    block *b = context;
    const flat_nystrom *s = &((const flat_low_rank *) b->f->state)->nystrom;
    slong rows = arb_mat_nrows(strip), columns = arb_mat_nrows(s->vectors);
    flat_points points;
    flat_functionals sites = flat_functionals_window(&points, &s->process.sites, first, rows);
    arb_mat_t c, y;
    arb_mat_init(c, b->count, rows);
    arb_mat_init(y, rows, columns);
    flat_status status = flat_model_covariance(c, b->part, b->targets, &sites, s->prec, err);
    for (slong k = 0; k < rows; k++)
    {
        for (slong i = 0; i < b->count; i++)
            arb_mul(arb_mat_entry(c, i, k), arb_mat_entry(c, i, k), s->roots + first + k, s->prec);
        for (slong j = 0; j < columns; j++)
            arb_set(arb_mat_entry(y, k, j), arb_mat_entry(s->vectors, j, first + k));
    }
    if (status == FLAT_OK)
    {
        add_own(b, c, rows);
        flat_add_product(b->direct, c, y, s->prec);
        arb_mat_neg(c, c);
        flat_add_product(b->h, c, strip, s->prec);
    }
    arb_mat_clear(c);
    arb_mat_clear(y);
    return status;
}

static flat_status read_covariances(block *b, flat_model *part, const flat_functionals *targets,
                                    flat_error *err)
{
    const flat_nystrom *s = &((const flat_low_rank *) b->f->state)->nystrom;
    b->distant = true;
    b->part = part;
    b->targets = targets;
    flat_model_basis(b->h, s->rank, part, targets, s->prec);
    return flat_nystrom_visit(s, read_strip, b, err);
}

/* error = sqrt(delta residual) + delta length. */
static void solve_target(void *context, slong i)
{
    block *b = context;
    const flat_low_rank *l = b->f->state;
    mag_ptr length = b->length + i, error = b->error + i;
    arb_t form;
    arb_init(form);
    flat_solver_form(form, &l->solver, &b->images, i, &b->images, i);
    arb_get_mag(length, form);
    mag_sqrt(length, length);
    if (b->distant)
    {
        arb_get_mag(error, own_entry(b, i));
        mag_sqrt(error, error);
        mag_add(length, length, error);
    }
    arb_sub(own_entry(b, i), own_entry(b, i), form, b->f->prec);
    mag_mul(error, l->nystrom.delta, b->residual + i);
    mag_sqrt(error, error);
    mag_addmul(error, l->nystrom.delta, length);
    for (slong c = 0; c < arb_mat_ncols(b->direct); c++)
    {
        arb_ptr mean = arb_mat_entry(b->direct, i, c);
        flat_solver_form(form, &l->solver, &b->images, i, &l->data, c);
        arb_add(mean, mean, form, b->f->prec);
        mag_addmul(arb_radref(mean), error, l->misfit + c);
    }
    arb_clear(form);
}

static void solve_pairs(void *context, slong i)
{
    block *b = context;
    const flat_low_rank *l = b->f->state;
    arb_t form;
    arb_init(form);
    for (slong j = b->pairs ? 0 : i; j <= i; j++)
    {
        arb_ptr entry = j < i ? arb_mat_entry(b->own, i, j) : own_entry(b, i);
        if (j < i)
        {
            flat_solver_form(form, &l->solver, &b->images, i, &b->images, j);
            arb_sub(entry, entry, form, b->f->prec);
        }
        mag_addmul(arb_radref(entry), b->error + i, b->length + j);
        mag_addmul(arb_radref(entry), b->error + j, b->length + i);
        mag_addmul(arb_radref(entry), b->error + i, b->error + j);
        if (j < i)
            arb_set(arb_mat_entry(b->own, j, i), entry);
    }
    arb_clear(form);
}

/* Turns `direct` into the means, and `own` into what the data explain. */
static void block_solve(block *b)
{
    double form = (double) (arb_mat_ncols(b->h) + 20) * flat_product_cost(b->f->prec);
    bool finite = flat_balls_are_finite(b->h);
    if (finite)
    {
        b->images = flat_low_rank_images(b->f->state, b->h);
        flat_parallel_for(solve_target, b, b->count,
                          form * (double) (arb_mat_ncols(b->direct) + 1));
    }
    if (!finite ||
        !flat_parallel_try(solve_pairs, b, b->count, b->pairs ? form * (double) b->count / 2 : 200))
    {
        flat_leave_open(b->direct);
        flat_leave_open(b->own);
        for (slong i = 0; i < b->count; i++)
            mag_inf(b->error + i);
    }
}

/* Sets the first columns of res, from that row on, to the weights of a solved block that is not
 * distant. */
static flat_status block_weights(arb_mat_t res, slong first, const block *b, flat_error *err)
{
    arb_mat_t part;
    arb_mat_window_init(part, res, first, 0, first + b->count, b->f->model->o->n);
    flat_status status = b->images.info
                             ? flat_low_rank_weights(part, b->f->state, &b->images, b->error, err)
                             : FLAT_DECLINED;
    arb_mat_window_clear(part);
    return status;
}

/* Whether features serve a target. Their error must not be what limits the digits, and it does not
 * shrink with the tiny mean or weights of a target that the data hardly reach. */
static bool is_served(const block *b, slong i, bool may_be_tiny)
{
    const flat_factorisation *f = b->f;
    slong bits = FLINT_MIN(flat_low_rank_bits(f) - 10, flat_digits_to_bits(f->demand.digits) + 20);
    mag_t allowed;
    mag_init(allowed);
    mag_mul_2exp_si(allowed, b->length + i, -bits);
    bool served = mag_is_finite(b->error + i) && mag_cmp(b->error + i, allowed) <= 0;
    mag_mul(allowed, b->length + i, b->length + i);
    mag_mul_2exp_si(allowed, allowed, -8);
    if (may_be_tiny && arf_cmpabs_mag(arb_midref(own_entry(b, i)), allowed) < 0)
        served = false;
    mag_clear(allowed);
    return served;
}

static bool has_unsigned_mean(const block *b, slong i)
{
    for (slong c = 0; c < arb_mat_ncols(b->direct); c++)
        if (arb_contains_zero(arb_mat_entry(b->direct, i, c)) &&
            !arb_is_zero(arb_mat_entry(b->direct, i, c)))
            return true;
    return false;
}

static void store(flat_target_moments *res, slong target, const block *b, slong i)
{
    _arb_vec_set(arb_mat_entry(res->means, target, 0), arb_mat_entry(b->direct, i, 0),
                 arb_mat_ncols(b->direct));
    if (!arb_mat_is_empty(res->variances))
        arb_set(arb_mat_entry(res->variances, target, 0), own_entry(b, i));
    if (b->pairs)
        _arb_vec_set(arb_mat_entry(res->covariance, i, 0), arb_mat_entry(b->own, i, 0), b->count);
}

/* Marks the targets that features do not serve. */
static flat_status by_features(flat_target_moments *res, bool *left, const flat_factorisation *f,
                               const flat_functionals *targets, flat_error *err)
{
    const flat_low_rank *l = f->state;
    bool pairs = !arb_mat_is_empty(res->covariance), weighed = !arb_mat_is_empty(res->weights);
    slong count = targets->points->count, rows = pairs ? count : l->nystrom.strip_rows;
    flat_status status = FLAT_OK;
    for (slong first = 0; first < count && status == FLAT_OK; first += rows)
    {
        flat_points points;
        flat_functionals some =
            flat_functionals_window(&points, targets, first, FLINT_MIN(rows, count - first));
        block b;
        block_init(&b, f, points.count, pairs);
        status = read_features(&b, &some, err);
        /* A pivot need not be a site, so a covariance that it lacks may be one that nobody needs.
         */
        if (status == FLAT_INPUT)
        {
            arb_mat_indeterminate(b.h);
            status = FLAT_OK;
        }
        if (status == FLAT_OK)
            block_solve(&b);
        if (status == FLAT_OK && weighed)
            status = block_weights(res->weights, first, &b, err);
        for (slong i = 0; i < b.count && status == FLAT_OK; i++)
        {
            left[first + i] = !is_served(&b, i, weighed || has_unsigned_mean(&b, i));
            store(res, first + i, &b, i);
        }
        block_clear(&b);
    }
    return status;
}

void flat_selection_init(flat_selection *s, const flat_functionals *a, const slong *which,
                         slong count)
{
    flat_points_select(&s->points, a->points, which, count);
    s->operators = a->by_point ? flat_alloc(count, sizeof(flat_operator *)) : nullptr;
    for (slong i = 0; a->by_point && i < count; i++)
        s->operators[i] = a->by_point[which[i]];
    s->functionals = (flat_functionals){a->kind, &s->points, a->of, s->operators};
}

void flat_selection_clear(flat_selection *s)
{
    flat_points_clear(&s->points);
    flint_free(s->operators);
}

static flat_status by_covariances(flat_target_moments *res, const slong *which, slong count,
                                  const flat_factorisation *f, flat_model *part,
                                  const flat_functionals *targets, flat_error *err)
{
    flat_selection some;
    block b;
    flat_selection_init(&some, targets, which, count);
    block_init(&b, f, count, !arb_mat_is_empty(res->covariance));
    flat_status status = read_covariances(&b, part, &some.functionals, err);
    if (status == FLAT_OK)
        block_solve(&b);
    for (slong i = 0; i < count && status == FLAT_OK; i++)
        store(res, which[i], &b, i);
    block_clear(&b);
    flat_selection_clear(&some);
    return status;
}

flat_status flat_low_rank_moments(flat_target_moments *res, const flat_factorisation *f,
                                  flat_model *part, const flat_functionals *targets,
                                  flat_error *err)
{
    const flat_low_rank *l = f->state;
    slong count = targets->points->count, *which = flat_alloc(count, sizeof(slong)), distant = 0;
    bool *left = flat_alloc(count, sizeof(bool)), all = part != f->model;
    bool pairs = !arb_mat_is_empty(res->covariance);
    flat_status status = all ? FLAT_OK : by_features(res, left, f, targets, err);
    for (slong i = 0; pairs && i < count; i++)
        all |= left[i];
    for (slong i = 0; i < count; i++)
        if (all || left[i])
            which[distant++] = i;
    if (status == FLAT_OK && distant > 0 && !arb_mat_is_empty(res->weights))
        status = FLAT_DECLINED;
    slong rows = pairs ? count : 1 + BLOCK_ENTRIES / l->nystrom.strip_rows;
    for (slong first = 0; first < distant && status == FLAT_OK; first += rows)
        status = by_covariances(res, which + first, FLINT_MIN(rows, distant - first), f, part,
                                targets, err);
    flint_free(which);
    flint_free(left);
    if (status == FLAT_OK && flat_cancelled())
        status = FLAT_CANCELLED;
    return status == FLAT_OK ? flat_moments_from_explained(res, part, targets, f->prec, err)
                             : status;
}

/* A coefficient is a target that has no process, and no free function but its own. */
static void solve_coefficients(block *b, const flat_factorisation *f, bool pairs)
{
    const flat_low_rank *l = f->state;
    block_init(b, f, f->model->free, pairs);
    for (slong k = 0; k < b->count; k++)
        arb_one(arb_mat_entry(b->h, k, l->nystrom.rank + k));
    block_solve(b);
}

void flat_low_rank_coefficients(flat_factorisation *f)
{
    if (f->model->free == 0)
        return;
    block b;
    solve_coefficients(&b, f, false);
    for (slong k = 0; k < b.count; k++)
        _arb_vec_set(arb_mat_entry(f->solution, f->model->o->n + k, 0),
                     arb_mat_entry(b.direct, k, 0), f->model->o->columns);
    block_clear(&b);
}

flat_status flat_low_rank_corner(arb_mat_t res, const flat_factorisation *f)
{
    slong first = arb_mat_ncols(res) - f->model->free;
    block b;
    solve_coefficients(&b, f, true);
    for (slong k = 0; k < b.count; k++)
        _arb_vec_set(arb_mat_entry(res, k, first), arb_mat_entry(b.own, k, 0), b.count);
    flat_status status = first > 0 ? block_weights(res, 0, &b, nullptr) : FLAT_OK;
    block_clear(&b);
    return status;
}

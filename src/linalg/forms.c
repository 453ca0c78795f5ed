/* Images of vectors under a solver's triangular inverse, and the bilinear forms made of them. */
#include "core/parallel.h"
#include "core/support.h"
#include "linalg/solver.h"

typedef struct
{
    const flat_solver *s;
    flat_images *images;
    const arb_mat_struct *vectors;
    flat_fixed scaled;
} images_job;

static flat_images images_new(slong count, slong n)
{
    flat_images images = {flat_fixed_new(count, n), flat_alloc(count, sizeof(flat_image))};
    for (flat_image *info = images.info; info < images.info + count; info++)
    {
        fmpz_init(info->exponent);
        mag_init(info->length);
        mag_init(info->truncation);
        mag_init(info->distance);
        mag_init(info->solution);
    }
    return images;
}

void flat_images_free(flat_images *images)
{
    for (slong i = 0; i < images->u.rows; i++)
    {
        flat_image *info = images->info + i;
        fmpz_clear(info->exponent);
        mag_clear(info->length);
        mag_clear(info->truncation);
        mag_clear(info->distance);
        mag_clear(info->solution);
    }
    flint_free(images->info);
    flat_fixed_free(&images->u);
    images->info = nullptr;
}

/* Writes T a in fixed point with its own exponent, so that a tiny vector keeps its digits. */
static void load_vector(void *context, slong i)
{
    const images_job *job = context;
    const flat_solver *s = job->s;
    flat_image *info = job->images->info + i;
    arb_srcptr a = arb_mat_entry(job->vectors, i, 0);
    mag_t size;
    arb_t entry;
    mag_init(size);
    arb_init(entry);
    _arb_vec_get_mag(size, a, s->n);
    if (!mag_is_zero(size))
    {
        fmpz_neg(info->exponent, MAG_EXPREF(size));
        for (slong k = 0; k < s->n; k++)
        {
            arb_set(entry, a + s->pivot[k].row);
            if (s->pivot[k].partner_sign)
                arb_addmul_si(entry, a + s->pivot[k].partner, s->pivot[k].partner_sign, s->prec);
            arb_mul_2exp_fmpz(entry, entry, info->exponent);
            flat_set_ball(flat_fixed_at(job->scaled, i, k), info->distance, entry, -s->prec);
        }
        fmpz_sub_si(info->exponent, MAG_EXPREF(size), s->prec);

        /* Rounding X a is the same as moving a by X^-1 times that much. */
        mag_mul_ui(size, s->unmix, FLAT_PRODUCT_ULPS);
        mag_add(info->distance, info->distance, size);
        mag_set_ui(size, (ulong) s->n);
        mag_sqrt(size, size);
        mag_mul(info->distance, info->distance, size);
        mag_mul_2exp_fmpz(info->distance, info->distance, info->exponent);
    }
    mag_clear(size);
    arb_clear(entry);
}

/* Turns the row X T a into S^-1 X T a, kept to prec bits, and bounds what it must. */
static void finish_image(void *context, slong i)
{
    const images_job *job = context;
    const flat_solver *s = job->s;
    flat_image *info = job->images->info + i;
    flat_fixed u = flat_fixed_row(job->images->u, i);
    slong top = -FLAT_HUGE_EXPONENT;
    mag_t entry;
    mag_init(entry);
    for (slong k = 0; k < s->n; k++)
        if (!fmpz_is_zero(flat_fixed_at(u, 0, k)))
        {
            top = FLINT_MAX(top, flat_bits(flat_fixed_at(u, 0, k)) - s->scale[k]);
            mag_set_fmpz(entry, flat_fixed_at(u, 0, k));
            mag_mul_2exp_si(entry, entry, -s->scale[k]);
            mag_addmul(info->solution, entry, s->row_norms + k);
        }
    mag_clear(entry);
    if (top == -FLAT_HUGE_EXPONENT)
        return;
    mag_mul_2exp_fmpz(info->solution, info->solution, info->exponent);
    for (slong k = 0; k < s->n; k++)
        flat_shift(flat_fixed_at(u, 0, k), flat_fixed_at(u, 0, k), s->prec - top - s->scale[k]);
    fmpz_add_si(info->exponent, info->exponent, top - s->prec);
    flat_fixed_norm(info->length, u, 0);
    mag_mul_2exp_fmpz(info->length, info->length, info->exponent);
    mag_set_ui(info->truncation, (ulong) s->n);
    mag_mul_2exp_fmpz(info->truncation, info->truncation, info->exponent);
}

flat_images flat_solver_images(const flat_solver *s, const arb_mat_t vectors)
{
    slong count = arb_mat_nrows(vectors);
    flat_images images = images_new(count, s->n);
    images_job job = {s, &images, vectors, flat_fixed_new(count, s->n)};
    flat_parallel_for(load_vector, &job, count, 100 * (double) s->n);
    flat_fixed_mul(images.u, job.scaled, s->x, (flat_product){.shift = s->prec});
    flat_fixed_free(&job.scaled);
    flat_parallel_for(finish_image, &job, count, 60 * (double) s->n);
    return images;
}

/* X T e_i is a sum of columns of X, with no rounding. */
static void sum_columns(void *context, slong i)
{
    const images_job *job = context;
    const flat_solver *s = job->s;
    for (slong k = 0; k < s->n; k++)
    {
        const flat_pivot *pivot = s->pivot + k;
        int weight = pivot->row == i ? 1 : (pivot->partner == i ? pivot->partner_sign : 0);
        for (slong j = k; weight && j < s->n; j++)
        {
            fmpz *entry = flat_fixed_at(job->images->u, i, j);
            (weight > 0 ? fmpz_add : fmpz_sub)(entry, entry, flat_fixed_at(s->x, j, k));
        }
    }
    fmpz_set_si(job->images->info[i].exponent, -s->prec);
    finish_image(context, i);
}

flat_images flat_solver_unit_images(const flat_solver *s, slong count)
{
    flat_images images = images_new(count, s->n);
    images_job job = {.s = s, .images = &images};
    flat_parallel_for(sum_columns, &job, count, 60 * (double) s->n);
    return images;
}

/* Completes a form from u_a^T J u_b / 2^shift, which is known to `ulps`. */
static void enclose_form(arb_t res, const flat_solver *s, const fmpz_t dot, slong shift, ulong ulps,
                         const flat_image *a, const flat_image *b)
{
    mag_t error, reach_a, reach_b;
    mag_init(error);
    mag_init(reach_a);
    mag_init(reach_b);
    arb_set_fmpz(res, dot);
    if (!mag_is_zero(a->length) && !mag_is_zero(b->length))
        mag_set_ui(arb_radref(res), ulps);
    arb_mul_2exp_si(res, res, shift);
    arb_mul_2exp_fmpz(res, res, a->exponent);
    arb_mul_2exp_fmpz(res, res, b->exponent);

    /* Truncating the images. */
    mag_add(reach_b, b->length, b->truncation);
    mag_mul(error, a->truncation, reach_b);
    mag_addmul(error, b->truncation, a->length);
    /* Perturbing the matrix. */
    mag_mul(reach_a, a->solution, s->error);
    mag_addmul(error, reach_a, b->solution);
    /* Perturbing the vectors. A true solution is at most twice as long as the approximate one. */
    mag_mul_2exp_si(reach_a, a->solution, 1);
    mag_mul_2exp_si(reach_b, b->solution, 1);
    mag_addmul(reach_b, b->distance, s->inverse_norm);
    mag_addmul(error, a->distance, reach_b);
    mag_addmul(error, b->distance, reach_a);
    arb_add_error_mag(res, error);
    mag_clear(error);
    mag_clear(reach_a);
    mag_clear(reach_b);
}

void flat_solver_form(arb_t res, const flat_solver *s, const flat_images *a, slong i,
                      const flat_images *b, slong j)
{
    fmpz_t dot;
    fmpz_init(dot);
    flat_fixed_dot(dot, flat_fixed_row(a->u, i), flat_fixed_row(b->u, j), s->sign);
    flat_shift(dot, dot, -s->prec);
    enclose_form(res, s, dot, s->prec, 1, a->info + i, b->info + j);
    fmpz_clear(dot);
}

typedef struct
{
    arb_mat_struct *res;
    const flat_solver *s;
    const flat_images *a, *b;
    flat_fixed dots;
} forms_job;

static void enclose_row(void *context, slong i)
{
    const forms_job *job = context;
    for (slong j = 0; j < job->dots.columns; j++)
    {
        bool mirrored = job->a == job->b && j > i;
        enclose_form(arb_mat_entry(job->res, i, j), job->s,
                     flat_fixed_at(job->dots, mirrored ? j : i, mirrored ? i : j), job->s->prec,
                     FLAT_PRODUCT_ULPS, job->a->info + i, job->b->info + j);
    }
}

void flat_solver_forms(arb_mat_t res, const flat_solver *s, const flat_images *a,
                       const flat_images *b)
{
    forms_job job = {res, s, a, b, flat_fixed_new(a->u.rows, b->u.rows)};
    flat_fixed_mul(job.dots, a->u, b->u,
                   (flat_product){.shift = s->prec, .signs = s->sign, .lower = a == b});
    flat_parallel_for(enclose_row, &job, a->u.rows, 150 * (double) b->u.rows);
    flat_fixed_free(&job.dots);
}

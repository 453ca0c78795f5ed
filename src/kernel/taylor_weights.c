/* The matrix W of kernel/taylor.h, and the bounds on what it leaves out. */
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/expand.h"
#include "kernel/taylor.h"

/* W_aa is the product of rate^power / power! over the axes. */
static void gaussian_roots(flat_weights *w, const flat_taylor *t, arb_srcptr rates, slong prec)
{
    slong powers = t->degree + 1, count = t->sites->dim * powers;
    arb_ptr steps = flat_balls_new(count);
    arb_one(w->root);
    for (slong a = 1; a < w->count; a++)
    {
        const flat_taylor_term *f = t->features + a;
        arb_ptr step = steps + f->axis * powers + f->power;
        if (arb_is_zero(step))
        {
            arb_div_si(step, rates + f->axis, f->power, prec);
            arb_sqrt(step, step, prec);
        }
        arb_mul(w->root + a, w->root + f->parent, step, prec);
    }
    flat_balls_free(steps, count);
}

/* With a + b = 2 e, W_ab = (-1)^|b| radial_|e| |e|! prod (rate^e (2e)! / e!) / (a! b!). */
typedef struct
{
    flat_weights *w;
    const flat_taylor *t;
    slong prec;
    int *exponents;
    arb_ptr by_degree; /* radial_j j! */
    arb_ptr by_axis;   /* rate^e (2e)! / e! */
    arb_ptr by_row;    /* 1 / (a! root_a) */
} core_job;

static void core_entry(arb_t res, const core_job *job, slong a, slong b)
{
    const flat_taylor_term *features = job->t->features;
    slong dim = job->t->sites->dim, powers = job->t->degree + 1;
    const int *left = job->exponents + a * dim, *right = job->exponents + b * dim;
    for (slong k = 0; k < dim; k++)
        if ((left[k] + right[k]) % 2)
            return;
    arb_mul(res, job->by_row + a, job->by_row + b, job->prec);
    arb_mul(res, res, job->by_degree + (features[a].degree + features[b].degree) / 2, job->prec);
    for (slong k = 0; k < dim; k++)
        arb_mul(res, res, job->by_axis + k * powers + (left[k] + right[k]) / 2, job->prec);
    if (features[b].degree % 2)
        arb_neg(res, res);
}

static void core_row(void *context, slong a)
{
    const core_job *job = context;
    for (slong b = 0; b <= a; b++)
    {
        core_entry(arb_mat_entry(job->w->core, a, b), job, a, b);
        arb_set(arb_mat_entry(job->w->core, b, a), arb_mat_entry(job->w->core, a, b));
    }
}

static void fill_core(flat_weights *w, const flat_taylor *t, arb_srcptr rates, slong prec)
{
    slong dim = t->sites->dim, powers = t->degree + 1;
    core_job job = {w,
                    t,
                    prec,
                    flat_taylor_exponents(t),
                    flat_balls_new(powers),
                    flat_balls_new(dim * powers),
                    flat_balls_new(w->count)};
    for (slong j = 0; j < powers; j++)
    {
        arb_fac_ui(job.by_degree + j, (ulong) j, prec);
        arb_mul(job.by_degree + j, job.by_degree + j, w->radial + j, prec);
        for (slong k = 0; k < dim; k++)
        {
            arb_ptr entry = job.by_axis + k * powers + j;
            arb_set_si(entry, j ? 4 * j - 2 : 1);
            if (j == 0)
                continue;
            arb_mul(entry, entry, entry - 1, prec);
            arb_mul(entry, entry, rates + k, prec);
        }
    }
    arb_one(job.by_row);
    for (slong a = 1; a < w->count; a++)
    {
        const flat_taylor_term *f = t->features + a;

        arb_div_si(job.by_row + a, job.by_row + f->parent, f->power, prec);
    }
    for (slong a = 0; a < w->count; a++)
    {
        core_entry(w->root + a, &job, a, a);
        slong scale = flat_ball_exponent(w->root + a) / 2;
        arb_one(w->root + a);
        arb_mul_2exp_si(w->root + a, w->root + a, scale);
        arb_mul_2exp_si(job.by_row + a, job.by_row + a, -scale);
    }
    flat_parallel_for(core_row, &job, w->count, (double) w->count * flat_product_cost(prec));
    flint_free(job.exponents);
    flat_balls_free(job.by_degree, powers);
    flat_balls_free(job.by_axis, dim * powers);
    flat_balls_free(job.by_row, w->count);
}

bool flat_weights_init(flat_weights *w, const flat_taylor *t, slong prec)
{
    slong dim = t->sites->dim, side = t->gaussian ? 0 : t->count;
    arb_ptr rates = flat_balls_new(dim);
    bool smooth = true;
    *w = (flat_weights){t->count, t->degree, flat_balls_new(t->count)};
    arb_mat_init(w->core, side, side);
    prec += 8 + (slong) FLINT_BIT_COUNT((ulong) t->degree);
    flat_taylor_rates(rates, t, prec);
    if (t->gaussian)
        gaussian_roots(w, t, rates, prec);
    else
    {
        w->radial = flat_balls_new(t->degree + 1);
        smooth = flat_taylor_radial(w->radial, t->kernel, t->degree + 1, prec + 2 * t->degree);
        if (smooth)
            fill_core(w, t, rates, prec);
    }
    flat_balls_free(rates, dim);
    return smooth;
}

void flat_weights_clear(flat_weights *w)
{
    flat_balls_free(w->root, w->count);
    if (w->radial)
        flat_balls_free(w->radial, w->degree + 1);
    arb_mat_clear(w->core);
    *w = (flat_weights){};
}

/* Each monomial that is left out is a multiple of a listed child, and W_(a+b) <= W_a W_b. */
static void gaussian_tail(mag_t res, const flat_taylor *t, const flat_weights *w, arb_srcptr rates,
                          const mag_t total, const mag_t radius)
{
    mag_t term, factor;
    mag_init(term);
    mag_init(factor);
    for (const flat_taylor_term *f = t->features + t->count; f < t->features + t->listed; f++)
    {
        arb_get_mag(term, w->root + f->parent);
        mag_pow_ui(factor, radius, (ulong) f->degree);
        mag_mul(term, term, factor);
        mag_mul(term, term, term);
        arb_get_mag(factor, rates + f->axis);
        mag_div_ui(factor, factor, (ulong) f->power);
        mag_addmul(res, term, factor);
    }
    mag_mul(term, radius, radius);
    mag_mul(term, term, total);
    mag_exp(term, term);
    mag_mul(res, res, term);
    mag_clear(term);
    mag_clear(factor);
}

/* The series in the distance is cut after the power 2 degree. The entries of W between the degrees
 * k and l = 2j - k sum to at most |radial_j| total^j binomial(2j, k) in absolute value. */
static void radial_tail(flat_tail *tail, const flat_taylor *t, const flat_weights *w,
                        const mag_t total, const mag_t radius)
{
    slong q = t->degree;
    mag_ptr inverse = _mag_vec_init(q + 1); /* of the least root of each degree */
    mag_t term, factor;
    mag_init(term);
    mag_init(factor);
    for (slong a = 0; a < w->count; a++)
    {
        arb_get_mag_lower(term, w->root + a);
        mag_inv(term, term);
        mag_max(inverse + t->features[a].degree, inverse + t->features[a].degree, term);
    }
    for (slong j = 0; j <= q; j++)
        for (slong k = 0; 2 * j - k > q; k++)
        {
            arb_get_mag(term, w->radial + j);
            mag_pow_ui(factor, total, (ulong) j);
            mag_mul(term, term, factor);
            mag_bin_uiui(factor, 2 * (ulong) j, (ulong) k);
            mag_mul(term, term, factor);
            mag_pow_ui(factor, radius, (ulong) (2 * j - k));
            mag_mul(term, term, factor);
            mag_addmul(tail->cross, term, inverse + k);
        }
    mag_sqrt(term, total);
    mag_mul(term, term, radius);
    mag_mul_2exp_si(term, term, 1);
    if (!flat_kernel_derivative_bound(tail->far, t->kernel, 2 * q + 2, term))
        mag_inf(tail->far);
    mag_pow_ui(term, term, 2 * (ulong) q + 2);
    mag_mul(tail->far, tail->far, term);
    _mag_vec_clear(inverse, q + 1);
    mag_clear(term);
    mag_clear(factor);
}

void flat_tail_init(flat_tail *tail, const flat_taylor *t, const flat_weights *w,
                    const mag_t radius)
{
    slong dim = t->sites->dim;
    arb_ptr rates = flat_balls_new(dim);
    mag_t total, rate;
    mag_init(total);
    mag_init(rate);
    mag_init(tail->cross);
    mag_init(tail->far);
    flat_taylor_rates(rates, t, 64);
    for (slong k = 0; k < dim; k++)
    {
        arb_get_mag(rate, rates + k);
        mag_add(total, total, rate);
    }
    if (t->gaussian)
        gaussian_tail(tail->far, t, w, rates, total, radius);
    else
        radial_tail(tail, t, w, total, radius);
    flat_balls_free(rates, dim);
    mag_clear(total);
    mag_clear(rate);
}

void flat_tail_clear(flat_tail *tail)
{
    mag_clear(tail->cross);
    mag_clear(tail->far);
}

void flat_tail_widen(arb_t form, const flat_tail *tail, const mag_t size, const mag_t mass,
                     mag_srcptr other_size, const mag_t other_mass)
{
    mag_t term;
    mag_init(term);
    mag_set(term, mass);
    if (other_size)
        mag_mul(term, term, other_size);
    mag_addmul(term, size, other_mass);
    mag_addmul(arb_radref(form), term, tail->cross);
    mag_mul(term, mass, other_mass);
    mag_addmul(arb_radref(form), term, tail->far);
    mag_clear(term);
}

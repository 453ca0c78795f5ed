/* A stationary kernel along its first coordinate: k(t), and the S with k(t) = the integral of
 * S(f) exp(2 pi i f t) where that has a closed form. */
#include <math.h>
#include <string.h>

#include "commands/spectrum.h"
#include "commands/sweep.h"
#include "core/support.h"
#include "kernel/estimate.h"
#include "kernel/matrix.h"
#include "kernel/syntax/tree.h"

/* Each cosine factor doubles the work. */
#define MOST_COSINES 6
#define STEPS 200

/* Each is the transform of a family with l = 1, at the angular frequency w > 0. */
static void of_gaussian(arb_t res, const arb_t w, const arb_t variance, slong prec)
{
    arb_t factor;
    arb_init(factor);
    arb_sqr(res, w, prec);
    arb_mul(res, res, variance, prec);
    arb_div_si(res, res, -2, prec);
    arb_exp(res, res, prec);
    arb_const_pi(factor, prec);
    arb_mul(factor, factor, variance, prec);
    arb_mul_2exp_si(factor, factor, 1);
    arb_sqrt(factor, factor, prec);
    arb_mul(res, res, factor, prec);
    arb_clear(factor);
}

/* 2 sqrt(pi) Gamma(nu + 1/2) (2 nu)^nu / (Gamma(nu) (2 nu + w^2)^(nu + 1/2)), or for (1 + u^2)^-nu
 * its dual 2 sqrt(pi) (w/2)^(nu - 1/2) K_(nu - 1/2)(w) / Gamma(nu). */
static void of_matern(arb_t res, const arb_t w, const arb_t nu, bool dual, slong prec)
{
    arb_ptr t = flat_balls_new(3), shifted = t + 1, base = t + 2;
    arb_set_d(shifted, dual ? -0.5 : 0.5);
    arb_add(shifted, shifted, nu, prec);
    arb_mul_2exp_si(base, dual ? w : nu, dual ? -1 : 1);
    arb_pow(res, base, dual ? shifted : nu, prec);
    if (dual)
        arb_hypgeom_bessel_k(t, shifted, w, prec);
    else
    {
        arb_addmul(base, w, w, prec);
        arb_pow(base, base, shifted, prec);
        arb_gamma(t, shifted, prec);
        arb_div(t, t, base, prec);
    }
    arb_mul(res, res, t, prec);
    arb_const_sqrt_pi(t, prec);
    arb_mul(res, res, t, prec);
    arb_gamma(t, nu, prec);
    arb_div(res, res, t, prec);
    arb_mul_2exp_si(res, res, 1);
    flat_balls_free(t, 3);
}

/* 240 (w^2 + w sin w + 4 cos w - 4) / w^6. */
static void of_wendland(arb_t res, const arb_t w, slong prec)
{
    arb_t t;
    arb_init(t);
    arb_sin_cos(t, res, w, prec);
    arb_sub_ui(res, res, 1, prec);
    arb_mul_2exp_si(res, res, 2);
    arb_add(t, t, w, prec);
    arb_addmul(res, t, w, prec);
    arb_pow_ui(t, w, 6, prec);
    arb_div(res, res, t, prec);
    arb_mul_ui(res, res, 240, prec);
    arb_clear(t);
}

static void constant_ball(arb_t res, const flat_node *node, slong prec)
{
    flat_value value;
    flat_value_init(&value);
    flat_node_constant(&value, node, prec);
    flat_value_get_ball(res, &value, prec);
    flat_value_clear(&value);
}

static bool is(const flat_node *leaf, const char *name)
{
    return leaf->type == FLAT_RADIAL && flat_leaf_axis(leaf, 0) == 0 &&
           strcmp(leaf->family->name, name) == 0;
}

static bool of_leaf(arb_t res, const flat_node *leaf, const arb_t frequency, slong prec)
{
    arb_ptr w = flat_balls_new(3), scale = w + 1, shape = w + 2;
    bool known = true, dual = is(leaf, "rq") || is(leaf, "iq") || is(leaf, "imq");
    constant_ball(scale, leaf->scale, prec);
    arb_set_d(shape, is(leaf, "gaussian") || is(leaf, "exponential") || is(leaf, "imq") ? 0.5 : 1);
    if (is(leaf, "matern") || is(leaf, "rq"))
        constant_ball(shape, leaf->parameter, prec);
    if (is(leaf, "rq"))
    {
        arb_mul_2exp_si(w, shape, 1);
        arb_sqrt(w, w, prec);
        arb_mul(scale, scale, w, prec);
    }
    arb_mul(w, frequency, scale, prec);
    arb_abs(w, w);
    if (is(leaf, "gaussian") || is(leaf, "se") || is(leaf, "spectral"))
        of_gaussian(res, w, shape, prec);
    else if (dual || is(leaf, "matern") || is(leaf, "exponential"))
        of_matern(res, w, shape, dual, prec);
    else if (is(leaf, "wendland"))
        of_wendland(res, w, prec);
    else if ((known = is(leaf, "sinc")))
    {
        arb_const_pi(res, prec);
        arb_mul_si(res, res, arf_cmp_si(arb_midref(w), 1) < 0, prec);
        if (arb_contains_si(w, 1))
            arb_indeterminate(res);
    }
    arb_mul(res, res, scale, prec);
    flat_balls_free(w, 3);
    return known;
}

static bool of_node(arb_t res, const flat_node *node, const arb_t w, slong prec);

/* A factor cos(shift t) moves half the density to each side. */
static bool of_shifted(arb_t res, const flat_node *node, const arb_t w, const arb_t shift,
                       bool (*unshifted)(arb_t, const flat_node *, const arb_t, slong), slong prec)
{
    arb_ptr moved = flat_balls_new(2), other = moved + 1;
    arb_add(moved, w, shift, prec);
    bool known = unshifted(other, node, moved, prec);
    arb_sub(moved, w, shift, prec);
    unshifted(res, node, moved, prec);
    arb_add(res, res, other, prec);
    arb_mul_2exp_si(res, res, -1);
    flat_balls_free(moved, 2);
    return known;
}

static slong count_cosines(const flat_node *node)
{
    if (node->type != FLAT_MUL && node->type != FLAT_ADD)
        return is(node, "cosine");
    return count_cosines(node->left) + count_cosines(node->right);
}

static bool of_node(arb_t res, const flat_node *node, const arb_t w, slong prec)
{
    const flat_node *a = node->left, *b = node->right;
    bool known = false;
    arb_t t;
    arb_init(t);
    if (node->type == FLAT_MUL && (!a->varies || is(a, "cosine")))
        a = node->right, b = node->left;
    if (is(node, "spectral"))
    {
        constant_ball(t, node->parameter, prec);
        arb_const_pi(res, prec);
        arb_mul(t, t, res, prec);
        arb_mul_2exp_si(t, t, 1);
        known = of_shifted(res, node, w, t, of_leaf, prec);
    }
    else if (node->type == FLAT_RADIAL)
        known = of_leaf(res, node, w, prec);
    else if (node->varies && node->type == FLAT_ADD)
    {
        known = of_node(res, a, w, prec) && of_node(t, b, w, prec);
        arb_add(res, res, t, prec);
    }
    else if (node->varies && node->type == FLAT_MUL && !b->varies)
    {
        known = of_node(res, a, w, prec);
        constant_ball(t, b, prec);
        arb_mul(res, res, t, prec);
    }
    else if (node->type == FLAT_MUL && is(b, "cosine") && count_cosines(node) <= MOST_COSINES)
    {
        constant_ball(t, b->scale, prec);
        arb_inv(t, t, prec);
        known = of_shifted(res, a, w, t, of_node, prec);
    }
    arb_clear(t);
    return known;
}

typedef struct
{
    const flat_problem *problem;
    const fmpq *eps;
    flat_points lags;
    fmpq_t step; /* half that between frequencies */
} profile_job;

static void fill_density(flat_block *block, const profile_job *job, const arb_t amplitude,
                         const flat_rounding *rounding, slong prec)
{
    slong keep = block->count;
    flat_field *frequencies =
        flat_block_vector(block, "frequencies", FLAT_EXACT, "frequency", STEPS);
    flat_field *density = flat_block_vector(block, "density", FLAT_SIGNIFICANT, "frequency", STEPS);
    arb_ptr w = flat_balls_new(3), pi = w + 1, eps = w + 2;
    fmpq_t f;
    fmpq_init(f);
    arb_const_pi(pi, prec);
    arb_set_fmpq(eps, job->eps, prec);
    bool known = true;
    for (slong i = 0; i < STEPS && known; i++)
    {
        fmpq_mul_si(f, job->step, 2 * i + 1);
        flat_field_set_exact(frequencies, i, f);
        arb_set_fmpq(w, f, prec);
        arb_mul(w, w, pi, prec);
        arb_div(w, w, eps, prec);
        arb_mul_2exp_si(w, w, 1);
        known = of_node(density->balls + i, job->problem->kernel->root, w, prec);
        arb_mul(density->balls + i, density->balls + i, amplitude, prec);
        arb_div(density->balls + i, density->balls + i, eps, prec);
        if (rounding->accept_zero && !arb_is_finite(density->balls + i))
            flat_field_set_absent(density, i);
    }
    if (!known)
        flat_block_truncate(block, keep);
    fmpq_clear(f);
    flat_balls_free(w, 3);
}

static flat_status fill_profile(void *context, flat_block *block, slong prec,
                                flat_rounding *rounding, slong *missing, flat_error *err)
{
    const profile_job *job = context;
    flat_points origin = {1, job->lags.dim, job->lags.x};
    flat_field *distances = flat_block_vector(block, "distances", FLAT_EXACT, "lag", STEPS + 1);
    arb_mat_t k;
    arb_t amplitude;
    arb_mat_init(k, STEPS + 1, 1);
    arb_init(amplitude);
    *missing = 0;
    for (slong i = 0; i <= STEPS; i++)
        flat_field_set_exact(distances, i, flat_points_at(&job->lags, i));
    flat_amplitude(amplitude, job->eps, job->problem->p, prec);
    flat_status status = flat_kernel_matrix(k, job->problem->kernel, &job->lags, &origin, job->eps,
                                            amplitude, prec, err);
    flat_field_take(flat_block_vector(block, "profile", FLAT_SIGNIFICANT, "lag", STEPS + 1), k);
    fill_density(block, job, amplitude, rounding, prec);
    arb_mat_clear(k);
    arb_clear(amplitude);
    return status;
}

/* A round step that takes the frequencies some way past the fastest term. */
static void choose_step(fmpq_t res, const flat_kernel *kernel, const flat_points *lags,
                        const fmpq_t eps)
{
    double rate = -INFINITY;
    for (slong t = 0; t < kernel->term_count; t++)
    {
        flat_kernel term = flat_kernel_term(kernel, t);
        rate = fmax(rate, -flat_approx_log_flat_eps(&term, &(flat_points){1, lags->dim, lags->x}));
    }
    double decades =
        (fmax(rate, -1e5) + flat_rational_approx_log2(eps)) * log10(2.0) - log10(2.51 * STEPS);
    flat_power_of_ten(res, (slong) floor(decades));
    fmpq_mul_si(res, res, (slong) ceil(pow(10, decades - floor(decades))));
}

flat_status flat_block_profile(flat_block *block, const flat_problem *problem, const fmpq_t eps,
                               flat_error *err)
{
    if (!flat_kernel_traits(problem->kernel, problem->points->dim).stationary)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "only a stationary kernel has a profile; gram --plot shows any kernel");
    profile_job job = {.problem = problem, .eps = eps};
    flat_points_init(&job.lags, STEPS + 1, problem->points->dim);
    fmpq_init(job.step);
    flat_points_extent(job.step, problem->points);
    if (fmpq_is_zero(job.step))
        fmpq_one(job.step);
    for (slong i = 1; i <= STEPS; i++)
        fmpq_mul(flat_points_at(&job.lags, i), job.step, &(fmpq){i, 1});
    for (slong i = 1; i <= STEPS; i++)
        fmpq_div(flat_points_at(&job.lags, i), flat_points_at(&job.lags, i), &(fmpq){STEPS, 1});
    choose_step(job.step, problem->kernel, &job.lags, eps);
    flat_rounding rounding = {problem->digits,
                              flat_zero_digits(problem->digits, 0, eps, problem->p)};
    flat_status status =
        flat_block_climb(block, fill_profile, &job, rounding,
                         flat_rounding_bits(problem->digits, STEPS) + 64, STEPS, err);
    flat_points_clear(&job.lags);
    fmpq_clear(job.step);
    return status;
}

/* The report of the spectrum command. */
#include "commands/spectrum.h"

#include <math.h>
#include <string.h>

#include "commands/sweep.h"
#include "core/blas.h"
#include "core/call.h"
#include "core/support.h"
#include "kernel/estimate.h"
#include "kernel/matrix.h"

typedef struct
{
    const flat_problem *problem;
    const flat_spectrum_options *options;
    const fmpq *eps;
} spectrum_job;

void flat_block_eigenvectors(flat_block *block, const flat_eigen *e)
{
    bool grouped = false;
    for (slong i = 0; i < e->n; i++)
        grouped |= e->group[i] != i;
    if (grouped)
    {
        flat_field *groups = flat_block_vector(block, "groups", FLAT_COUNT, "eigenvalue", e->n);
        for (slong i = 0; i < e->n; i++)
            flat_field_set_count(groups, i, e->group[i] + 1);
    }
    flat_field *vectors =
        flat_block_matrix(block, "eigenvectors", FLAT_PLACES, "eigenvalue", e->n, "row", e->n);
    for (slong i = 0; i < e->n; i++)
        _arb_vec_set(vectors->balls + i * e->n, arb_mat_entry(e->vectors, i, 0), e->n);
}

static slong right_digits(double guess, const arb_t truth)
{
    if (!isfinite(guess) || arb_contains_zero(truth))
        return guess == 0 && arb_is_zero(truth) ? 16 : 0;
    arb_t error;
    arb_init(error);
    arb_set_d(error, guess);
    arb_sub(error, error, truth, 64);
    arb_div(error, error, truth, 64);
    double digits = -flat_ball_approx_log2(error) * log10(2.0);
    arb_clear(error);
    return (slong) fmin(fmax(digits, 0), 16);
}

flat_status flat_block_compare_double(flat_block *block, const flat_problem *problem,
                                      const fmpq_t eps, const flat_eigen *e, flat_error *err)
{
    slong n = e->n;
    double *k = flat_alloc(n * n, sizeof(double)), *ascending = flat_alloc(n, sizeof(double));
    flat_status status = flat_kernel_doubles(k, problem->kernel, problem->points, problem->points,
                                             eps, problem->p, err);
    bool solved = status == FLAT_OK;
    for (slong i = 0; i < n * n; i++)
        solved &= isfinite(k[i]) != 0;
    solved = solved && !flat_dsyev(LAPACK_COL_MAJOR, 'N', 'L', (int) n, k, (int) n, ascending);
    flat_field *values =
        flat_block_vector(block, "double_eigenvalues", FLAT_UNPROVED, "eigenvalue", n);
    flat_field *digits = flat_block_vector(block, "double_digits", FLAT_UNPROVED, "eigenvalue", n);
    for (slong i = 0; i < n; i++)
    {
        double guess = solved ? ascending[n - 1 - i] : NAN;
        flat_field_set_unproved(values, i, guess, 17);
        flat_field_set_count(digits, i, right_digits(guess, e->values + i));
    }
    flint_free(k);
    flint_free(ascending);
    return status;
}

void flat_report_explain_spectra(flat_report *report)
{
    for (slong i = -1; i < report->count; i++)
    {
        const flat_block *block = i < 0 ? &report->limit : report->results + i;
        if (flat_block_find(block, "groups"))
            flat_report_note(report, "Eigenvalues with the same entry in groups are not separated: "
                                     "their vectors are a basis of their joint eigenspace.");
        if (flat_block_find(block, "witness"))
            flat_report_note(report,
                             "The kernel is no covariance: for the exact vector v in witness, "
                             "v'Kv is witness_value, which is negative.");
        if (flat_block_find(block, "profile") && !flat_block_find(block, "density"))
            flat_report_note(report, "No closed form is known for this kernel's spectral density.");
        if (flat_block_find(block, "double_digits"))
            flat_report_note(report, "Not proved: double_eigenvalues come from LAPACK's dsyev on "
                                     "the matrix rounded to doubles; double_digits of them are "
                                     "right.");
    }
}

/* For K = I + N with a zero diagonal in N, log det K = -|N|^2 / 2 to within |N|^3 in the Frobenius
 * norm. The eigenvalues would need as many bits as N is small to show that. */
static flat_status sharpen_near_identity(arb_t logdet, const spectrum_job *job, slong prec,
                                         flat_error *err)
{
    const flat_points *points = job->problem->points;
    arb_mat_t k;
    arb_t sum;
    mag_t error;
    arb_mat_init(k, points->count, points->count);
    arb_init(sum);
    mag_init(error);
    flat_amplitude(sum, job->eps, job->problem->p, prec);
    flat_status status =
        flat_kernel_matrix(k, job->problem->kernel, points, points, job->eps, sum, prec, err);
    bool unit_diagonal = status == FLAT_OK;
    arb_zero(sum);
    for (slong i = 0; i < points->count; i++)
    {
        unit_diagonal &= arb_is_one(arb_mat_entry(k, i, i)) != 0;
        arb_dot(sum, sum, 1, arb_mat_entry(k, i, 0), 1, arb_mat_entry(k, i, 0), 1, i, prec);
    }
    arb_get_mag(error, sum);
    mag_mul_2exp_si(error, error, 1);
    mag_sqrt(error, error);
    mag_pow_ui(error, error, 3);
    if (unit_diagonal && mag_cmp(error, arb_radref(logdet)) <= 0 && mag_cmp_2exp_si(error, -3) < 0)
    {
        arb_set(logdet, sum);
        arb_add_error_mag(logdet, error);
    }
    arb_mat_clear(k);
    arb_clear(sum);
    mag_clear(error);
    return status;
}

static flat_status fill_logdet(flat_field *field, const spectrum_job *job, const flat_eigen *e,
                               slong prec, flat_error *err)
{
    if (!arb_is_positive(e->values + e->n - 1))
    {
        flat_field_set_absent(field, 0);
        return FLAT_OK;
    }
    arb_one(field->balls);
    for (slong i = 0; i < e->n; i++)
        arb_mul(field->balls, field->balls, e->values + i, prec + 32);
    arb_log(field->balls, field->balls, prec + 32);
    return flat_ball_exponent(field->balls) < -16
               ? sharpen_near_identity(field->balls, job, prec + 32, err)
               : FLAT_OK;
}

static void fill_condition(flat_field *field, const flat_eigen *e, slong prec)
{
    arb_t size, least;
    arb_init(size);
    arb_init(least);
    for (slong i = 0; i < e->n; i++)
    {
        arb_abs(size, e->values + i);
        arb_max(field->balls, i ? field->balls : size, size, prec);
        arb_min(least, i ? least : size, size, prec);
    }
    arb_div(field->balls, field->balls, least, prec);
    if (e->singular)
        arb_pos_inf(field->balls);
    else if (arb_contains_zero(least))
        flat_field_set_absent(field, 0);
    arb_clear(size);
    arb_clear(least);
}

static void fill_rank(flat_field *field, const flat_eigen *e)
{
    slong nonzero = 0, zero = 0;
    for (slong i = 0; i < e->n; i++)
    {
        nonzero += arb_is_nonzero(e->values + i) != 0;
        zero += arb_is_zero(e->values + i) != 0;
    }
    if (nonzero + zero == e->n)
        flat_field_set_count(field, 0, nonzero);
    else
        flat_field_set_absent(field, 0);
}

static const char *definiteness(const flat_eigen *e)
{
    if (arb_is_negative(e->values + e->n - 1))
        return "indefinite";
    if (e->singular)
        return "singular";
    return arb_is_positive(e->values + e->n - 1) ? "positive" : "undecided";
}

static flat_status fill_spectrum(void *context, flat_block *block, slong bits,
                                 flat_rounding *rounding, slong *missing, flat_error *err)
{
    const spectrum_job *job = context;
    flat_eigen_goal goal = {bits, rounding->digits, job->options->vectors};
    flat_eigen e;
    flat_eigen_init(&e);
    *missing = 0;
    flat_status status = flat_spectrum_enclose(&e, job->problem, job->eps, &goal, err);
    if (status != FLAT_OK)
        goto cleanup;
    if (!arb_is_positive(e.values + e.n - 1))
        *rounding = (flat_rounding){rounding->digits, e.zero_digits, true};

    _arb_vec_set(
        flat_block_vector(block, "eigenvalues", FLAT_SIGNIFICANT, "eigenvalue", e.n)->balls,
        e.values, e.n);
    status = fill_logdet(flat_block_scalar(block, "logdet", FLAT_SIGNIFICANT), job, &e, bits, err);
    fill_condition(flat_block_scalar(block, "condition", FLAT_SIGNIFICANT), &e, bits + 32);
    flat_block_words(block, "definiteness", "%s", definiteness(&e));
    fill_rank(flat_block_scalar(block, "rank", FLAT_COUNT), &e);
    if (status == FLAT_OK && job->options->compare_double)
        status = flat_block_compare_double(block, job->problem, job->eps, &e, err);
    if (goal.vectors)
        flat_block_eigenvectors(block, &e);
cleanup:
    flat_eigen_clear(&e);
    return status;
}

static flat_status spectrum_result(flat_block *block, const void *context, const fmpq_t eps,
                                   flat_error *err)
{
    spectrum_job job = *(const spectrum_job *) context;
    slong digits = job.problem->digits;
    double n = (double) job.problem->points->count, cells = job.options->vectors ? n * n : n;
    flat_rounding rounding = {.digits = digits,
                              .zero_digits = flat_zero_digits(digits, 0, eps, job.problem->p)};
    slong bits =
        flat_rounding_bits(job.options->compare_double ? FLINT_MAX(digits, 24) : digits, cells);
    job.eps = eps;
    flat_status status =
        flat_block_climb(block, fill_spectrum, &job, rounding, bits, 2 * cells, err);
    if (status == FLAT_OK &&
        strcmp(flat_block_find(block, "definiteness")->text[0], "indefinite") == 0)
        status = flat_block_witness(block, job.problem, eps, err);
    return status == FLAT_OK && job.options->profile
               ? flat_block_profile(block, job.problem, eps, err)
               : status;
}

flat_status flat_spectrum(flat_report **res, const flat_problem *problem,
                          const flat_spectrum_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, options);
    flat_status status = flat_problem_check(problem, false, err);
    *res = NULL;
    if (status != FLAT_OK)
        return status;
    double n = (double) problem->points->count;
    status = flat_sweep_report(res, "spectrum", problem, options->vectors ? n * n : n,
                               spectrum_result, &(spectrum_job){problem, options, NULL}, err);
    if (status == FLAT_OK)
        flat_report_explain_spectra(*res);
    return status;
}

/* The report of the spectrum command. */
#include "commands/spectrum.h"

#include "commands/sweep.h"
#include "core/call.h"
#include "core/support.h"
#include "gp/low_rank/spectrum.h"
#include "kernel/problem.h"
#include "linalg/eigensolver.h"
#include "spectrum/curves.h"
#include "spectrum/summary.h"
#include "spectrum/witness.h"

typedef struct
{
    const flat_problem *problem;
    const flat_spectrum_options *options;
    const fmpq *eps;
    flat_definiteness definiteness; /* as the last attempt found it */
} spectrum_job;

flat_eigen flat_spectrum_shown(const flat_eigen *e, const flat_spectrum_options *options)
{
    flat_eigen shown = *e;
    shown.n = options->count ? options->count : e->n;
    return shown;
}

void flat_block_eigenvectors(flat_block *block, const flat_eigen *e, slong count)
{
    slong rows = arb_mat_ncols(e->vectors), end = flat_eigen_group_end(e, e->group[count - 1]);
    bool grouped = false;
    for (slong i = 0; i < end; i++)
        grouped |= e->group[i] != i;
    if (grouped)
    {
        flat_field *groups = flat_block_vector(block, "groups", FLAT_COUNT, "eigenvalue", count);
        for (slong i = 0; i < count; i++)
            flat_field_set_count(groups, i, e->group[i] + 1);
        flat_block_note(block, "Eigenvalues with the same entry in groups are not separated: "
                               "their vectors are a basis of their joint eigenspace.");
    }
    if (end > count)
        flat_block_note(block, "The last group goes on to eigenvalue %ld, beyond the count.", end);
    flat_field *vectors =
        flat_block_matrix(block, "eigenvectors", FLAT_PLACES, "eigenvalue", count, "row", rows);
    for (slong i = 0; i < count; i++)
        _arb_vec_set(vectors->balls + i * rows, arb_mat_entry(e->vectors, i, 0), rows);
}

flat_status flat_block_compare_double(flat_block *block, const flat_problem *problem,
                                      const fmpq_t eps, const flat_eigen *e, flat_error *err)
{
    slong n = e->n;
    double *guesses = flat_alloc(problem->points->count, sizeof(double));
    flat_status status = flat_approx_eigenvalues(guesses, problem, eps, err);
    flat_field *values =
        flat_block_vector(block, "double_eigenvalues", FLAT_UNPROVED, "eigenvalue", n);
    flat_field *digits = flat_block_vector(block, "double_digits", FLAT_UNPROVED, "eigenvalue", n);
    for (slong i = 0; i < n; i++)
    {
        flat_field_set_unproved(values, i, guesses[i], 17);
        flat_field_set_count(digits, i, flat_right_digits(guesses[i], e->values + i));
    }
    flat_block_note(block, "Not proved: double_eigenvalues come from LAPACK's dsyev on "
                           "the matrix rounded to doubles; double_digits of them are right.");
    flint_free(guesses);
    return status;
}

static flat_status fill_witness(void *context, flat_block *block, slong bits, flat_rounding *,
                                slong *missing, flat_error *err)
{
    flat_witness *w = context;
    *missing = 0;
    flat_status status = flat_witness_enclose(w, bits, err);
    flat_block_values(block, "witness", "row", w->vector.x, w->vector.count);
    flat_block_array(block, "witness_value", FLAT_SIGNIFICANT, nullptr, nullptr, &w->value);
    flat_block_note(block, "The kernel is no covariance: for the exact vector v in witness, "
                           "v'Kv is witness_value, which is negative.");
    return status;
}

static flat_status append_witness(flat_block *block, const spectrum_job *job, flat_error *err)
{
    flat_witness w;
    flat_status status = flat_witness_init(&w, job->problem, job->eps, err);
    double rows = (double) w.rows;
    if (status == FLAT_OK)
        status = flat_block_climb(block, fill_witness, &w,
                                  (flat_rounding){.digits = job->problem->digits},
                                  flat_rounding_bits(w.places, rows), rows * rows, err);
    flat_witness_clear(&w);
    return status;
}

static flat_status fill_curves(void *context, flat_block *block, slong prec,
                               flat_rounding *rounding, slong *missing, flat_error *err)
{
    flat_curves *c = context;
    *missing = 0;
    flat_status status = flat_curves_enclose(c, prec, rounding->accept_zero, err);
    flat_field *distances = flat_block_vector(block, "distances", FLAT_EXACT, "lag", c->lags.count);
    for (slong i = 0; i < c->lags.count; i++)
        flat_field_set_exact(distances, i, flat_points_at(&c->lags, i));
    flat_block_array(block, "profile", FLAT_SIGNIFICANT, "lag", nullptr, &c->profile);
    if (c->density.rows)
    {
        flat_block_values(block, "frequencies", "frequency", c->frequencies.x,
                          c->frequencies.count);
        flat_block_array(block, "density", FLAT_SIGNIFICANT, "frequency", nullptr, &c->density);
    }
    else
        flat_block_note(block, "No closed form is known for this kernel's spectral density.");
    return status;
}

static flat_status append_curves(flat_block *block, const spectrum_job *job, flat_rounding rounding,
                                 flat_error *err)
{
    flat_curves c;
    flat_status status = flat_curves_init(&c, job->problem, job->eps, err);
    if (status == FLAT_OK)
        status = flat_block_climb(block, fill_curves, &c, rounding,
                                  flat_rounding_bits(rounding.digits, FLAT_CURVE_STEPS) + 64,
                                  FLAT_CURVE_STEPS, err);
    flat_curves_clear(&c);
    return status;
}

static void add_summary(flat_block *block, flat_summary *s)
{
    static const char *const words[] = {[FLAT_POSITIVE_DEFINITE] = "positive",
                                        [FLAT_SINGULAR] = "singular",
                                        [FLAT_INDEFINITE] = "indefinite",
                                        [FLAT_UNKNOWN_SIGN] = "undecided"};
    flat_block_array(block, "logdet", FLAT_SIGNIFICANT, nullptr, nullptr, &s->logdet);
    flat_block_array(block, "condition", FLAT_SIGNIFICANT, nullptr, nullptr, &s->condition);
    flat_block_words(block, "definiteness", "%s", words[s->definiteness]);
    if (s->rank == FLAT_UNKNOWN_RANK)
        flat_field_set_absent(flat_block_scalar(block, "rank", FLAT_COUNT), 0);
    else
        flat_block_count(block, "rank", s->rank);
}

static flat_status append_summary(flat_block *block, spectrum_job *job, const flat_eigen *e,
                                  slong bits, flat_error *err)
{
    flat_summary summary;
    flat_status status = flat_summary_init(&summary, job->problem, job->eps, e, bits, err);
    job->definiteness = summary.definiteness;
    add_summary(block, &summary);
    flat_summary_clear(&summary);
    return status;
}

static flat_status fill_spectrum(void *context, flat_block *block, slong bits,
                                 flat_rounding *rounding, slong *missing, flat_error *err)
{
    spectrum_job *job = context;
    flat_eigen_goal goal = {bits, rounding->digits, job->options->vectors};
    flat_eigen e;
    flat_eigen_init(&e);
    *missing = 0;
    flat_status status =
        flat_spectrum_leading(&e, job->problem, job->eps, &goal, job->options->count, err);
    if (status != FLAT_OK)
        goto cleanup;
    flat_eigen shown = flat_spectrum_shown(&e, job->options);
    if (!arb_is_positive(shown.values + shown.n - 1))
        *rounding = (flat_rounding){rounding->digits, e.zero_digits, true};

    _arb_vec_set(
        flat_block_vector(block, "eigenvalues", FLAT_SIGNIFICANT, "eigenvalue", shown.n)->balls,
        shown.values, shown.n);
    if (job->options->count == 0)
        status = append_summary(block, job, &e, bits, err);
    if (status == FLAT_OK && job->options->compare_double)
        status = flat_block_compare_double(block, job->problem, job->eps, &shown, err);
    if (goal.vectors)
        flat_block_eigenvectors(block, &e, shown.n);
cleanup:
    flat_eigen_clear(&e);
    return status;
}

static flat_status spectrum_result(flat_block *block, const void *context, const fmpq_t eps,
                                   flat_error *err)
{
    spectrum_job job = *(const spectrum_job *) context;
    slong digits = job.problem->digits;
    double cells = flat_spectrum_cells(job.problem, job.options);
    flat_rounding rounding = {.digits = digits,
                              .zero_digits = flat_zero_digits(digits, 0, eps, job.problem->p)};
    slong bits =
        flat_rounding_bits(job.options->compare_double ? FLINT_MAX(digits, 24) : digits, cells);
    job.eps = eps;
    flat_status status =
        flat_block_climb(block, fill_spectrum, &job, rounding, bits, 2 * cells, err);
    if (status == FLAT_OK && job.definiteness == FLAT_INDEFINITE)
        status = append_witness(block, &job, err);
    return status == FLAT_OK && job.options->profile ? append_curves(block, &job, rounding, err)
                                                     : status;
}

double flat_spectrum_cells(const flat_problem *problem, const flat_spectrum_options *options)
{
    double n = (double) problem->points->count;
    return (options->count ? (double) options->count : n) * (options->vectors ? n : 1);
}

flat_status flat_spectrum_check(const flat_problem *problem, const flat_spectrum_options *options,
                                bool allow_zero_eps, flat_error *err)
{
    flat_status status = options->count && !options->compare_double
                             ? flat_problem_check_form(problem, allow_zero_eps, err)
                             : flat_problem_check_observed(problem, allow_zero_eps, err);
    if (status == FLAT_OK && (options->count < 0 || options->count > problem->points->count))
        return FLAT_FAIL(err, FLAT_INPUT, "the count must be between 1 and the %ld rows",
                         problem->points->count);
    return status;
}

flat_status flat_spectrum(flat_report **res, const flat_problem *problem,
                          const flat_spectrum_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, options);
    flat_status status = flat_spectrum_check(problem, options, false, err);
    *res = nullptr;
    if (status != FLAT_OK)
        return status;
    return flat_sweep_report(res, "spectrum", problem, flat_spectrum_cells(problem, options),
                             spectrum_result, &(spectrum_job){problem, options, nullptr}, err);
}

/* The report of the dpp command. */
#include "commands/sweep.h"
#include "core/call.h"
#include "core/support.h"
#include "dpp/process.h"

typedef struct
{
    const flat_problem *problem;
    const flat_dpp_options *options;
    const fmpq *eps;
} dpp_job;

/* Each as "{1 4 5}", with rows from 1. */
static void add_subsets(flat_block *block, const char *name, const char *axis,
                        const flat_subset *subsets, slong count)
{
    flat_field *field = flat_block_vector(block, name, FLAT_WORDS, axis, count);
    for (slong i = 0; i < count; i++)
    {
        size_t size = 8 * (size_t) subsets[i].count + 3, length = 1;
        char *text = flat_alloc((slong) size, 1);
        text[0] = '{';
        for (slong k = 0; k < subsets[i].count; k++)
            length += (size_t) snprintf(text + length, size - length, k ? " %ld" : "%ld",
                                        subsets[i].rows[k] + 1);
        text[length] = '}';
        flat_field_set_words(field, i, text);
        flint_free(text);
    }
}

static flat_status fill_dpp(void *context, flat_block *block, slong bits, flat_rounding *,
                            slong *missing, flat_error *err)
{
    const dpp_job *job = context;
    const flat_dpp_options *options = job->options;
    flat_point_process process = {};
    *missing = 0;
    flat_status status = flat_dpp_try(&process, job->problem, job->eps, options, bits, err);
    if (status == FLAT_OK)
    {
        flat_block_array(block, "inclusion", FLAT_SIGNIFICANT, "row", nullptr, &process.inclusion);
        flat_block_array(block, "expected_size", FLAT_SIGNIFICANT, nullptr, nullptr,
                         &process.expected_size);
        if (options->subset_count > 0)
        {
            add_subsets(block, "subsets", "subset", options->subsets, options->subset_count);
            flat_block_array(block, "probabilities", FLAT_SIGNIFICANT, "subset", nullptr,
                             &process.probabilities);
        }
        if (options->samples > 0)
            add_subsets(block, "samples", "sample", process.samples, options->samples);
        flat_block_assumptions(block, process.assumptions);
    }
    flat_point_process_clear(&process);
    return status;
}

static flat_status dpp_result(flat_block *block, const void *context, const fmpq_t eps,
                              flat_error *err)
{
    dpp_job job = *(const dpp_job *) context;
    flat_accuracy accuracy = flat_dpp_accuracy(job.problem);
    job.eps = eps;
    return flat_block_climb(block, fill_dpp, &job,
                            (flat_rounding){job.problem->digits, accuracy.zero_digits},
                            accuracy.bits, 0, err);
}

flat_status flat_dpp(flat_report **res, const flat_problem *problem,
                     const flat_dpp_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, options);
    flat_status status = flat_problem_check(problem, true, err);
    if (status == FLAT_OK)
        status = flat_dpp_check(options, problem->points->count, err);
    if (status == FLAT_OK)
        status = flat_sweep_report(res, "dpp", problem,
                                   (double) (problem->points->count + options->samples), dpp_result,
                                   &(dpp_job){problem, options}, err);
    if (status == FLAT_OK && options->size)
        flat_block_count(&(*res)->settings, "size", options->size);
    if (status == FLAT_OK && options->samples)
        flat_block_count(&(*res)->settings, "seed", (slong) options->seed);

    return status;
}

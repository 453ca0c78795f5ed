#include <string.h>

#include <flatlimit/stencil.h>

#include "kernel/functional.h"
#include "report/writers.h"
#include "request/input.h"

/* What could not be written is refused before it is computed. */
static flat_status check_delivery(const flat_input *input, flat_error *err)
{
    const char *const *value = input->arguments->value;
    const char *format = value[OPTION_FORMAT] ? value[OPTION_FORMAT] : "json";
    if (strcmp(format, "mtx") == 0 && (input->problem.eps.count > 1 || value[OPTION_SHARD]))
        return FLAT_FAIL(err, FLAT_INPUT, FLAT_MTX_SCOPE);
    if (strcmp(format, "mtx") == 0 && value[OPTION_COMPARE_DOUBLE])
        return FLAT_FAIL(err, FLAT_INPUT,
                         "--compare-double: a Matrix Market file holds the proved weights only");
    if (value[OPTION_SHARD] && value[OPTION_NEIGHBOURS] &&
        (strcmp(format, "json") != 0 || value[OPTION_PLOT]))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "a shard of local stencils is JSON; give --format and --plot to merge");
    return FLAT_OK;
}

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    const flat_arguments *arguments = input->arguments;
    const char *const *value = arguments->value;
    flat_stencil_options options = {.compare_double = value[OPTION_COMPARE_DOUBLE]};
    bool integral = !flat_kind_of(input->of)->local;
    flat_status status = check_delivery(input, err);
    if (status == FLAT_OK)
        status = flat_option_integer(&options.neighbours, arguments, OPTION_NEIGHBOURS, 1,
                                     input->points.count, err);
    if (status == FLAT_OK)
        status = flat_input_observe(input, false, err);
    if (status == FLAT_OK && value[OPTION_PLOT] && !value[OPTION_AT] && !integral &&
        !options.neighbours && !flat_option_plots(arguments, "weights", false))
        status = flat_input_cover(input, err);
    flat_stencil_goal goal = {input->of, input->data.at, input->data.trend};
    return status == FLAT_OK ? flat_stencil(res, &input->problem, &goal, &options, err) : status;
}

const flat_command_entry flat_stencil_entry = {
    .about.name = "stencil",
    .about.summary = "weights for values, derivatives and integrals, from nodes alone",
    .about.description =
        "Prints the weights with OP f(target) ~ sum of weight * f(node) at each eps (default 1),\n"
        "the sum of their magnitudes (lebesgue) and the posterior deviation (power). --eps 0 is\n"
        "the limit. Without --at the targets are the nodes, or a grid for a picture.\n"
        "--format mtx writes the weights as a Matrix Market file.\n"
        "Views for --plot: cardinal, lebesgue, power, weights.",
    .about.examples =
        "  flatlimit stencil --points=-1,0,1 --kernel gaussian --of d^2 --at 0 --eps 0.1,0\n"
        "  flatlimit stencil 'chebyshev(7)' --kernel iq --eps 5,1 --plot cardinal.svg \\\n"
        "      --output cardinal.txt\n"
        "  flatlimit stencil 'halton(100, dim=2)' --kernel gaussian --eps 1e-3 --of laplacian \\\n"
        "      --neighbours 15 --digits 17 --format mtx --output laplacian.mtx\n",
    .options = OPTION_BIT(OPTION_SHARD) | OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_OF) |
               OPTION_BIT(OPTION_TREND) | OPTION_BIT(OPTION_NEIGHBOURS) |
               OPTION_BIT(OPTION_COMPARE_DOUBLE),
    .run = run,
};

#include <stdlib.h>
#include <string.h>

#include <flatlimit/dpp.h>

#include "core/support.h"
#include "request/input.h"

/* Both arrays have room for one entry more than the text has characters. */
static flat_status parse_subsets(flat_dpp_options *options, flat_subset *subsets, slong *rows,
                                 const char *text, flat_error *err)
{
    options->subsets = subsets;
    for (const char *cursor = text; options->subset_count == 0 || *cursor; cursor += *cursor == ';')
    {
        flat_subset *subset = subsets + options->subset_count++;
        for (subset->rows = rows; *(cursor += strspn(cursor, " ,")) && *cursor != ';';
             subset->count++)
        {
            char *end;
            long row = strtol(cursor, &end, 10);
            if (end == cursor || row < 1)
                return FLAT_FAIL(err, FLAT_INPUT,
                                 "--subset: column %ld of \"%.60s\": expected a row number from 1",
                                 cursor - text + 1, text);
            *rows++ = row - 1;
            cursor = end;
        }
    }
    return FLAT_OK;
}

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    const flat_arguments *arguments = input->arguments;
    const char *text = arguments->value[OPTION_SUBSET];
    size_t room = text ? strlen(text) + 1 : 1;
    flat_subset *subsets = flint_calloc(room, sizeof(flat_subset));
    slong *rows = flint_calloc(room, sizeof(slong));
    flat_dpp_options options = {.seed = FLAT_USUAL_SEED};
    flat_status status = text ? parse_subsets(&options, subsets, rows, text, err) : FLAT_OK;
    if (status == FLAT_OK)
        status =
            flat_option_integer(&options.size, arguments, OPTION_SIZE, 1, input->points.count, err);
    if (status == FLAT_OK)
        status = flat_option_integer(&options.samples, arguments, OPTION_SAMPLES, 0,
                                     FLAT_MAX_SAMPLES, err);
    if (status == FLAT_OK)
        status = flat_option_seed(&options.seed, arguments, err);
    if (status == FLAT_OK)
        status = flat_dpp(res, &input->problem, &options, err);
    flint_free(subsets);
    flint_free(rows);
    return status;
}

const flat_command_entry flat_dpp_entry = {
    .about.name = "dpp",
    .about.summary = "inclusion and subset probabilities of determinantal point processes",
    .about.description =
        "The process that draws a subset Z of the points with probability proportional to\n"
        "det L_Z, for L = eps^-p K(eps), at each eps (default 1). --eps 0 is its flat limit.",
    .about.examples =
        "  flatlimit dpp 'equispaced(6)' --kernel gaussian --size 3 --eps 1,0 --subset "
        "'1,3,6;1,2,3'\n"
        "  flatlimit dpp 'grid(4,4)' --kernel exponential --p 1 --eps 0 --samples 5 --seed 7\n",
    .options = OPTION_BIT(OPTION_SHARD) | OPTION_BIT(OPTION_SIZE) | OPTION_BIT(OPTION_SUBSET) |
               OPTION_BIT(OPTION_SAMPLES) | OPTION_BIT(OPTION_SEED),
    .run = run,
};

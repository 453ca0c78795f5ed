#include <flatlimit/dpp.h>

#include "gp/paths.h"
#include "request/input.h"

/* Along each axis of the grid on which the paths of a posterior are drawn. */
static constexpr int POINTS_ON_A_LINE = 201;
static constexpr int POINTS_ON_A_SIDE = 21;

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    flat_sample_options options = flat_sample_defaults(&(flat_sample_options){.of = input->of});
    flat_data *data = input->y.dim || input->data.y_formula ? &input->data : nullptr;
    flat_status status = flat_option_integer(&options.samples, input->arguments, OPTION_SAMPLES, 1,
                                             FLAT_MAX_SAMPLES, err);
    if (status == FLAT_OK)
        status = flat_option_seed(&options.seed, input->arguments, err);
    if (status == FLAT_OK && data && !data->at && flat_kind_of(input->of)->local)
    {
        slong side = input->points.dim == 1 ? POINTS_ON_A_LINE : POINTS_ON_A_SIDE;
        data->at = &input->at;
        status =
            flat_blame(OPTION_AT, flat_points_cover_by(&input->at, &input->points, side, err), err);
    }
    return status == FLAT_OK ? flat_sample(res, &input->problem, data, &options, err) : status;
}

const flat_command_entry flat_sample_entry = {
    .about.name = "sample",
    .about.summary = "seeded sample paths of the prior or the posterior",
    .about.description =
        "Draws paths of the prior at the points of DATA. With any of --y, --at, --trend,\n"
        "--observed or a noise, DATA holds observations, and the paths are of the posterior at\n"
        "--at or on a grid. Nothing is added to the covariance, however singular it is.",
    .about.examples =
        "  flatlimit sample 'equispaced(101)' --kernel 'matern(nu=3/2, l=0.2)' --plot paths.png\n"
        "  flatlimit sample 'grid(15,15)' --kernel 'se(l=0.3)' --samples 2 --seed 7 --digits 6\n"
        "  flatlimit sample --points '0,1;1,3;2,2' --kernel gaussian --eps 1e-3 --p 6 \\\n"
        "      --at 'equispaced(7, to=3)'\n",
    .options = OPTION_BIT(OPTION_SHARD) | DATA_OPTIONS | OPTION_BIT(OPTION_OF) |
               OPTION_BIT(OPTION_OBSERVED) | OPTION_BIT(OPTION_SAMPLES) | OPTION_BIT(OPTION_SEED),
    .optional_y = true,
    .run = run,
};

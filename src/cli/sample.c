#include "cli.h"

#define USUAL_SAMPLES 3

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    const cli_arguments *arguments = input->arguments;
    flat_sample_options options = {.samples = USUAL_SAMPLES};
    cli_data d;
    flat_status status = cli_data_read(&d, input, err);
    if (status == FLAT_OK)
        status = cli_integer(&options.samples, arguments, OPTION_SAMPLES, 1, FLAT_MAX_SAMPLES, err);
    if (status == FLAT_OK)
        status = cli_seed(&options.seed, arguments, err);
    if (status == FLAT_OK && input->y.dim && !d.data.at)
    {
        d.data.at = &d.at;
        status = cli_blame(
            OPTION_AT,
            flat_points_cover_by(&d.at, &input->points, input->points.dim == 1 ? 201 : 21, err),
            err);
    }
    if (status == FLAT_OK)
        status = flat_sample(res, &input->problem, input->y.dim ? &d.data : NULL, &options, err);
    cli_data_clear(&d);
    return status;
}

const cli_command cli_sample = {
    .name = "sample",
    .summary = "seeded sample paths of the prior or the posterior",
    .description =
        "Draws paths of the prior at the points of DATA. With any of --y, --at, --trend or a\n"
        "noise, DATA holds observations, and the paths are of the posterior at --at or on a\n"
        "grid. Nothing is added to the covariance, however singular it is.",
    .examples =
        "  flatlimit sample 'equispaced(101)' --kernel 'matern(nu=3/2, l=0.2)' --plot paths.png\n"
        "  flatlimit sample 'grid(15,15)' --kernel 'se(l=0.3)' --samples 2 --seed 7 --digits 6\n"
        "  flatlimit sample --points '0,1;1,3;2,2' --kernel gaussian --eps 1e-3 --p 6 \\\n"
        "      --at 'equispaced(7, to=3)'\n",
    .options =
        CLI_BIT(OPTION_SHARD) | CLI_DATA_OPTIONS | CLI_BIT(OPTION_SAMPLES) | CLI_BIT(OPTION_SEED),
    .optional_y = true,
    .run = run,
};

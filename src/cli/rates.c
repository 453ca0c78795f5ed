#include "cli.h"

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    flat_spectrum_options options = cli_spectrum_options(input->arguments);
    return flat_rates(res, &input->problem, &options, err);
}

const cli_command cli_rates = {
    .name = "rates",
    .summary = "how each eigenvalue vanishes as eps -> 0, predicted and measured",
    .description =
        "Computes each eigenvalue's exponent and leading coefficient at eps = 0, and with\n"
        "--vectors its limiting eigenvector. Beside them go the slopes, the scaled values\n"
        "lambda / eps^exponent and the angles measured over a sweep, which it chooses unless\n"
        "--eps is given. The exit status is 1 unless the two are confirmed to agree.\n"
        "--eps 0 gives the limit alone. "
        "Views for --plot: values, vectors.",
    .examples = "  flatlimit rates --points 0,1,2 --kernel gaussian\n"
                "  flatlimit rates 'grid(3,3)' --kernel 'matern(nu=5/2)' --vectors --digits 8\n"
                "  flatlimit rates 'equispaced(8)' --kernel 'radial((1+r)*exp(-r))' \\\n"
                "      --eps 1:1e-8:17 --compare-double --plot rates.png\n",
    .options = CLI_BIT(OPTION_SHARD) | CLI_BIT(OPTION_VECTORS) | CLI_BIT(OPTION_COMPARE_DOUBLE),
    .run = run,
};

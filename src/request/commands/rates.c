#include <flatlimit/rates.h>

#include "request/input.h"

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    flat_spectrum_options options;
    flat_status status = flat_spectrum_options_of(&options, input->arguments, err);
    return status == FLAT_OK ? flat_rates(res, &input->problem, &options, err) : status;
}

const flat_command_entry flat_rates_entry = {
    .about.name = "rates",
    .about.summary = "how each eigenvalue vanishes as eps -> 0, predicted and measured",
    .about.description =
        "Computes each eigenvalue's exponent and leading coefficient at eps = 0, and with\n"
        "--vectors its limiting eigenvector. Beside them go the slopes, the scaled values\n"
        "lambda / eps^exponent and the angles measured over a sweep, which it chooses unless\n"
        "--eps is given. The exit status is 1 unless the two are confirmed to agree.\n"
        "--eps 0 gives the limit alone. "
        "Views for --plot: values, vectors.",
    .about.examples =
        "  flatlimit rates --points 0,1,2 --kernel gaussian\n"
        "  flatlimit rates 'grid(3,3)' --kernel 'matern(nu=5/2)' --vectors --digits 8\n"
        "  flatlimit rates 'equispaced(8)' --kernel 'radial((1+r)*exp(-r))' \\\n"
        "      --eps 1:1e-8:17 --compare-double --plot rates.png\n",
    .options = OPTION_BIT(OPTION_SHARD) | OPTION_BIT(OPTION_OBSERVED) | OPTION_BIT(OPTION_LEADING) |
               OPTION_BIT(OPTION_VECTORS) | OPTION_BIT(OPTION_COMPARE_DOUBLE),
    .about.failure = "the limit is not confirmed",
    .run = run,
};

#include "cli.h"

flat_spectrum_options cli_spectrum_options(const cli_arguments *arguments)
{
    return (flat_spectrum_options){
        .vectors = arguments->value[OPTION_VECTORS] || cli_plots(arguments, "vectors", false),
        .compare_double = arguments->value[OPTION_COMPARE_DOUBLE],
        .profile = arguments->value[OPTION_PROFILE] || cli_plots(arguments, "profile", false)};
}

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    flat_spectrum_options options = cli_spectrum_options(input->arguments);
    return flat_spectrum(res, &input->problem, &options, err);
}

const cli_command cli_spectrum = {
    .name = "spectrum",
    .summary = "eigenvalues, log-determinant, condition number and definiteness",
    .description = "Prints every eigenvalue of the kernel matrix at each eps (default 1), however\n"
                   "small it is, with the log-determinant, condition number, rank and\n"
                   "definiteness. If the matrix is indefinite, a witness v has v'Kv < 0.\n"
                   "Views for --plot: values, vectors, profile.",
    .examples =
        "  flatlimit spectrum 'random(20)' --kernel gaussian --eps 1e-10 --digits 30\n"
        "  flatlimit spectrum --points 0,1,2,3 --kernel 'matern(nu=3/2)' --eps 1e-6 --vectors\n"
        "  flatlimit spectrum 'chebyshev(8)' --kernel iq --eps 1:1e-4:17 --compare-double \\\n"
        "      --plot spectrum.svg\n",
    .options = CLI_BIT(OPTION_SHARD) | CLI_BIT(OPTION_MATRIX) | CLI_BIT(OPTION_VECTORS) |
               CLI_BIT(OPTION_COMPARE_DOUBLE) | CLI_BIT(OPTION_PROFILE),
    .run = run,
};

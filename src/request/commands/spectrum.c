#include "request/input.h"

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    flat_spectrum_options options;
    flat_status status = flat_spectrum_options_of(&options, input->arguments, err);
    return status == FLAT_OK ? flat_spectrum(res, &input->problem, &options, err) : status;
}

const flat_command_entry flat_spectrum_entry = {
    .about.name = "spectrum",
    .about.summary = "eigenvalues, log-determinant, condition number and definiteness",
    .about.description =
        "Prints every eigenvalue of the kernel matrix at each eps (default 1), however\n"
        "small it is, with the log-determinant, condition number, rank and\n"
        "definiteness. If the matrix is indefinite, a witness v has v'Kv < 0.\n"
        "Views for --plot: values, vectors, profile.",
    .about.examples =
        "  flatlimit spectrum 'random(20)' --kernel gaussian --eps 1e-10 --digits 30\n"
        "  flatlimit spectrum --points 0,1,2,3 --kernel 'matern(nu=3/2)' --eps 1e-6 --vectors\n"
        "  flatlimit spectrum 'chebyshev(8)' --kernel iq --eps 1:1e-4:17 --compare-double \\\n"
        "      --plot spectrum.svg\n",
    .options = OPTION_BIT(OPTION_SHARD) | OPTION_BIT(OPTION_OBSERVED) | OPTION_BIT(OPTION_MATRIX) |
               OPTION_BIT(OPTION_LEADING) | OPTION_BIT(OPTION_VECTORS) |
               OPTION_BIT(OPTION_COMPARE_DOUBLE) | OPTION_BIT(OPTION_PROFILE),
    .run = run,
};

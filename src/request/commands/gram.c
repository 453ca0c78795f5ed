#include "request/input.h"

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    return flat_gram(res, &input->problem, err);
}

const flat_command_entry flat_gram_entry = {
    .about.name = "gram",
    .about.summary = "the kernel matrix",
    .about.description = "Prints the matrix eps^-p k(eps x_i, eps x_j) at each eps (default 1).",
    .about.examples =
        "  flatlimit gram --points 0,1,2 --kernel gaussian --eps 0.1\n"
        "  flatlimit gram 'grid(2,2)' --kernel 'matern(nu=1, l=[1,2])' --format csv\n"
        "  flatlimit gram 'equispaced(40)' --kernel 'wendland(l=1/2)' --plot gram.png\n",
    .options = OPTION_BIT(OPTION_SHARD) | OPTION_BIT(OPTION_OBSERVED),
    .run = run,
};

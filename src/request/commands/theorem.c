#include "request/input.h"

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    const fmpq *tolerance;
    flat_status status = flat_input_number(&tolerance, input, OPTION_TOLERANCE, err);
    return status == FLAT_OK
               ? flat_theorem(res, &input->problem, &input->data, &input->p, tolerance, err)
               : status;
}

const flat_command_entry flat_theorem_entry = {
    .about.name = "theorem",
    .about.summary = "whether regression reaches its flat limit at the predicted order",
    .about.description =
        "For each p of a list, predicts the regime and the order of convergence, and measures\n"
        "the distance of mean, variance and smoother to the limit over a sweep, which it\n"
        "chooses unless --eps is given. It says from which eps on the limit is within --tolerance\n"
        "(default 1e-6) and where doubles fail.\nThe exit status is 1 unless every limit is "
        "confirmed.",
    .about.examples =
        "  flatlimit theorem experiments/data/mcycle.csv --kernel 'matern(nu=3/2)' --p 1,2,3,4 \\\n"
        "      --noise-var 500 --plot theorem.png\n"
        "  flatlimit theorem --points '0,1;1,3;2,2;3,5' --kernel iq --p 5/2 --noise-var 0.1\n",
    .options = DATA_OPTIONS | OPTION_BIT(OPTION_TOLERANCE) | OPTION_BIT(OPTION_SHARD),
    .many_p = true,
    .about.failure = "the limit is not confirmed",
    .run = run,
};

#include "cli.h"

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    cli_data d;
    fmpq_t tolerance;
    fmpq_init(tolerance);
    flat_status status = cli_data_read(&d, input, err);
    if (status == FLAT_OK)
        status = cli_number(tolerance, input->arguments, OPTION_TOLERANCE, err);
    if (status == FLAT_OK)
        status = flat_theorem(res, &input->problem, &d.data, &input->p,
                              input->arguments->value[OPTION_TOLERANCE] ? tolerance : NULL, err);
    cli_data_clear(&d);
    fmpq_clear(tolerance);
    return status;
}

const cli_command cli_theorem = {
    .name = "theorem",
    .summary = "whether regression reaches its flat limit at the predicted order",
    .description =
        "For each p of a list, predicts the regime and the order of convergence, and measures\n"
        "the distance of mean, variance and smoother to the limit over a sweep, which it\n"
        "chooses unless --eps is given. It says from which eps on the limit is within --tolerance\n"
        "(default 1e-6) and where doubles fail.\nThe exit status is 1 unless every limit is "
        "confirmed.",
    .examples =
        "  flatlimit theorem experiments/data/mcycle.csv --kernel 'matern(nu=3/2)' --p 1,2,3,4 \\\n"
        "      --noise-var 500 --plot theorem.png\n"
        "  flatlimit theorem --points '0,1;1,3;2,2;3,5' --kernel iq --p 5/2 --noise-var 0.1\n",
    .options = CLI_DATA_OPTIONS | CLI_BIT(OPTION_TOLERANCE) | CLI_BIT(OPTION_SHARD),
    .many_p = true,
    .run = run,
};

#include "cli.h"

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    return flat_report_merge(res, input->arguments->files, input->arguments->file_count, err);
}

const cli_command cli_merge = {
    .name = "merge",
    .files = "SHARD...",
    .summary = "join the shards of a run",
    .description =
        "Reads the JSON that each --shard I/N of a run wrote, in any order, and writes what\n"
        "the single run would have, in any format.",
    .examples = "  flatlimit spectrum 'grid(5)' --kernel iq --eps 1:1e-6:7 --shard 1/2 --output "
                "part1.json\n"
                "  flatlimit spectrum 'grid(5)' --kernel iq --eps 1:1e-6:7 --shard 2/2 --output "
                "part2.json\n"
                "  flatlimit merge part1.json part2.json --format csv\n",
    .without = CLI_PROBLEM_OPTIONS,
    .run = run,
};

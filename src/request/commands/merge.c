#include <flatlimit/output.h>

#include "request/input.h"

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    return flat_report_merge(res, input->arguments->files, input->arguments->file_count, err);
}

const flat_command_entry flat_merge_entry = {
    .about.name = "merge",
    .about.files = "SHARD...",
    .about.summary = "join the shards of a run",
    .about.description =
        "Reads the JSON that each --shard I/N of a run wrote, in any order, and writes what\n"
        "the single run would have, in any format.",
    .about.examples =
        "  flatlimit spectrum 'grid(5)' --kernel iq --eps 1:1e-6:7 --shard 1/2 --output "
        "part1.json\n"
        "  flatlimit spectrum 'grid(5)' --kernel iq --eps 1:1e-6:7 --shard 2/2 --output "
        "part2.json\n"
        "  flatlimit merge part1.json part2.json --format csv\n",
    .without = PROBLEM_OPTIONS,
    .about.failure = "the limit is not confirmed",
    .any_view = true,
    .run = run,
};

/* The weights of stencils in Matrix Market's coordinate format: a row for each target, and a column
 * for each node. */
#include <string.h>

#include "core/call.h"
#include "report/writers.h"

flat_status flat_check_mtx(const flat_report *report, flat_error *err)
{
    const flat_field *w = report->count == 1 && !report->shard.count &&
                                  strcmp(report->command, "stencil") == 0 &&
                                  flat_block_find(&report->settings, "n")
                              ? flat_block_find(report->results, "weights")
                              : nullptr;
    const flat_field *nodes = w ? flat_block_find(report->results, "nodes") : nullptr;
    if (!w || (nodes && (nodes->rows != w->rows || nodes->columns != w->columns)))
        return FLAT_FAIL(err, FLAT_INPUT, FLAT_MTX_SCOPE);
    for (slong cell = 0; cell < w->rows * w->columns; cell++)
        if (w->states[cell] == FLAT_DIVERGENT || w->states[cell] == FLAT_ABSENT)
            return FLAT_FAIL(err, FLAT_NO_ANSWER,
                             "the weights of target %ld have no finite limit, so there is no "
                             "matrix; use a small eps, or another format to see their orders",
                             cell / w->columns + 1);
    return FLAT_OK;
}

void flat_write_mtx(FILE *stream, const flat_report *report)
{
    const flat_field *w = flat_block_find(report->results, "weights"),
                     *nodes = flat_block_find(report->results, "nodes");
    fputs("%%MatrixMarket matrix coordinate real general\n", stream);
    fprintf(stream, "%ld %s %ld\n", w->rows, flat_block_find(&report->settings, "n")->text[0],
            w->rows * w->columns);
    for (slong cell = 0; cell < w->rows * w->columns; cell++)
        if (nodes)
            fprintf(stream, "%ld %s %s\n", cell / w->columns + 1, nodes->text[cell], w->text[cell]);
        else
            fprintf(stream, "%ld %ld %s\n", cell / w->columns + 1, cell % w->columns + 1,
                    w->text[cell]);
}

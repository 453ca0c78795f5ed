/* Fields that have a column for each response. */
#ifndef FLAT_COMMANDS_RESPONSES_H
#define FLAT_COMMANDS_RESPONSES_H

#include "report/fill.h"

/* With one response there is no column axis. */
static inline flat_field *add_responses(flat_block *block, const char *name, flat_kind kind,
                                        const char *axis, slong rows, slong columns)
{
    if (columns == 1)
        return flat_block_vector(block, name, kind, axis, rows);
    return axis ? flat_block_matrix(block, name, kind, axis, rows, "column", columns)
                : flat_block_vector(block, name, kind, "column", columns);
}

/* Unless the array is empty. */
static inline void add_values(flat_block *block, const char *name, const char *axis, flat_array *a)
{
    if (a->balls && a->rows > 0)
        flat_field_move(add_responses(block, name, FLAT_SIGNIFICANT, axis, a->rows, a->columns), a);
}

#endif

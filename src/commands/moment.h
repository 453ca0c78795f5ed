/* A quantity at each target as fields of a report, with its orders if it is a limit that has any.
 */
#ifndef FLAT_COMMANDS_MOMENT_H
#define FLAT_COMMANDS_MOMENT_H

#include <flatlimit/posterior.h>

#include "report/fill.h"

typedef struct
{
    const char *values, *order, *coefficient, *logs;
} flat_moment_names;

#define FLAT_MOMENT_NAMES(name)                                                                    \
    ((flat_moment_names) {name, name "_order", name "_coefficient", name "_log_power"})

/* The values move to the block. column_axis is NULL for a single column that is no list. */
void flat_block_moment(flat_block *block, flat_moment_names names, const char *column_axis,
                       flat_moment *m);

void flat_field_set_order(flat_field *field, slong cell, const flat_order *order);

/* The note that says what orders mean. */
void flat_block_note_orders(flat_block *block);

#endif

#include "commands/moment.h"

void flat_field_set_order(flat_field *field, slong cell, const flat_order *order)
{
    if (order->known)
        flat_field_set_exponent(field, cell, order->power);
    else
        flat_field_set_absent(field, cell);
}

void flat_block_moment(flat_block *block, flat_moment_names names, const char *column_axis,
                       flat_moment *m)
{
    slong rows = m->values.rows, columns = m->values.columns;
    bool logarithmic = false;
    flat_block_array(block, names.values, FLAT_SIGNIFICANT, "point", column_axis, &m->values);
    if (!m->orders)
        return;
    flat_field *field =
        flat_block_matrix(block, names.order, FLAT_EXACT, "point", rows, column_axis, columns);
    for (slong cell = 0; cell < rows * columns; cell++)
    {
        flat_field_set_order(field, cell, m->orders + cell);
        logarithmic |= m->orders[cell].logs > 0;
    }
    flat_block_array(block, names.coefficient, FLAT_SIGNIFICANT, "point", column_axis,
                     &m->coefficients);
    if (!logarithmic)
        return;
    field = flat_block_matrix(block, names.logs, FLAT_COUNT, "point", rows, column_axis, columns);
    for (slong cell = 0; cell < rows * columns; cell++)
        if (m->orders[cell].known)
            flat_field_set_count(field, cell, m->orders[cell].logs);
        else
            flat_field_set_absent(field, cell);
}

void flat_block_note_orders(flat_block *block)
{
    flat_block_note(block, "Where an order is given, that quantity behaves like its "
                           "coefficient times eps^order as eps -> 0.");
}

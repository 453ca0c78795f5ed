/* Results that were found a few rows at a time, by tasks or by shards. Every rule here is
 * associative, so that the outcome does not depend on how the rows were shared. */
#include <string.h>

#include "core/support.h"
#include "report/fill.h"

/* The printed number, or the bound that 0e-N states. */
static void read_size(arb_t res, const char *text, slong prec)
{
    char *size = strncmp(text, "0e", 2) == 0 ? flat_format("1%s", text + 1) : nullptr;
    arb_set_str(res, size ? size : text, prec);
    flint_free(size);
}

/* Rounding keeps the order, so the texts decide. A number that is absent may be any finite one. */
static bool is_larger(const flat_field *a, const flat_field *b)
{
    static const int ranks[] = {[FLAT_ABSENT] = 1, [FLAT_DIVERGENT] = 2};
    int lead = ranks[a->states[0]] - ranks[b->states[0]];
    if (lead || ranks[a->states[0]] || a->kind == FLAT_WORDS || !strcmp(a->text[0], b->text[0]))
        return lead > 0;
    slong prec = 4 * (slong) (strlen(a->text[0]) + strlen(b->text[0])) + 64;
    arb_ptr sizes = flat_balls_new(2);
    read_size(sizes, a->text[0], prec);
    read_size(sizes + 1, b->text[0], prec);
    bool larger = arb_gt(sizes, sizes + 1);
    flat_balls_free(sizes, 2);
    return larger;
}

static void keep_larger(flat_field *res, const flat_field *other)
{
    arb_t largest;
    arb_init(largest);
    arb_max(largest, res->balls, other->balls,
            FLINT_MAX(arb_bits(res->balls), arb_bits(other->balls)) + 64);
    if (is_larger(other, res))
        flat_field_copy_cell(res, 0, other, 0);
    if (arb_is_finite(largest))
        arb_swap(res->balls, largest);
    arb_clear(largest);
}

static slong count_rows(const flat_block *part)
{
    for (slong f = 0; f < part->count; f++)
        if (part->fields[f]->row_axis)
            return part->fields[f]->rows;
    return 0;
}

static bool move_rows(flat_field *res, slong first, flat_field *part, slong rows)
{
    if (part->rows != rows || part->columns != res->columns)
        return false;
    for (slong cell = 0, to = first * res->columns; cell < rows * res->columns; cell++, to++)
    {
        arb_swap(res->balls + to, part->balls + cell);
        res->states[to] = part->states[cell];
        res->text[to] = part->text[cell];
        part->text[cell] = nullptr;
    }
    return true;
}

static bool add_part(flat_block *res, flat_block *part, slong first, slong total)
{
    for (slong f = 0; f < part->count; f++)
    {
        flat_field *from = part->fields[f], *to = (flat_field *) flat_block_find(res, from->name);
        if (to && !to->row_axis != !from->row_axis)
            return false;
        if (!from->row_axis && to)
            keep_larger(to, from);
        else if (!from->row_axis)
            flat_block_copy(res, from->name, from);
        else if (!move_rows(to ? to
                               : flat_block_matrix(res, from->name, from->kind, from->row_axis,
                                                   total, from->column_axis, from->columns),
                            first, from, count_rows(part)))
            return false;
    }
    for (slong k = 0; k < part->note_count; k++)
        flat_block_note(res, "%s", part->notes[k]);
    return true;
}

bool flat_block_stack(flat_block *res, flat_block *parts, slong count, slong step)
{
    slong total = 0, first = 0;
    bool good = true;
    for (slong k = 0; k < count; k++)
        total += count_rows(parts + k * step);
    for (slong k = 0; k < count; k++)
    {
        good = good && add_part(res, parts + k * step, first, total);
        first += count_rows(parts + k * step);
        flat_block_truncate(parts + k * step, 0);
    }
    for (slong f = 0; f < res->count; f++)
        for (slong cell = 0; cell < res->fields[f]->rows * res->fields[f]->columns; cell++)
            if (!res->fields[f]->text[cell])
                flat_field_set_absent(res->fields[f], cell);
    return good;
}

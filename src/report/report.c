#include <math.h>
#include <string.h>

#include <flatlimit/number.h>

#include "core/call.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "report/fill.h"

flat_report *flat_report_new(const char *command, slong count)
{
    flat_report *report = flat_alloc(1, sizeof *report);
    report->command = command;
    report->results = flat_alloc(count, sizeof(flat_block));
    report->count = count;
    return report;
}

slong flat_shard_start(const flat_shard *shard, slong total, bool end)
{
    return shard->count ? (shard->index - !end) * total / shard->count : end ? total : 0;
}

void flat_report_resize(flat_report *report, slong count)
{
    report->results = flint_realloc(report->results, (size_t) (count + 1) * sizeof(flat_block));
    for (; report->count < count; report->count++)
        report->results[report->count] = (flat_block){};
}

void flat_report_free(flat_report *report)
{
    if (!report)
        return;
    flat_block_truncate(&report->settings, 0);
    flat_block_truncate(&report->limit, 0);
    flat_block_truncate(&report->summary, 0);
    for (slong i = 0; i < report->count; i++)
        flat_block_truncate(report->results + i, 0);
    for (slong i = 0; i < report->note_count; i++)
        flint_free(report->notes[i]);
    flint_free(report->notes);
    flint_free(report->results);
    if (report->source)
        report->release(report->source);
    flint_free(report);
}

void flat_report_note(flat_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = flat_vformat(format, arguments);
    va_end(arguments);
    for (slong i = 0; i < report->note_count; i++)
        if (strcmp(report->notes[i], note) == 0)
        {
            flint_free(note);
            return;
        }
    report->notes = flat_grow(report->notes, report->note_count, sizeof(char *));
    slong place = report->note_count++;
    for (; place > 0 && strcmp(report->notes[place - 1], note) > 0; place--)
        report->notes[place] = report->notes[place - 1];
    report->notes[place] = note;
}

void flat_block_truncate(flat_block *block, slong keep)
{
    for (; block->count > keep; block->count--)
    {
        flat_field *field = block->fields[block->count - 1];
        for (slong i = 0; i < field->rows * field->columns; i++)
            flint_free(field->text[i]);
        flint_free(field->text);
        flint_free(field->states);
        flat_balls_free(field->balls, field->rows * field->columns);
        flint_free(field);
    }
    if (block->count > 0)
        return;
    flat_block_forget_notes(block, 0);
    flint_free(block->fields);
    flint_free(block->notes);
    *block = (flat_block){};
}

void flat_block_note(flat_block *block, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    block->notes = flat_grow(block->notes, block->note_count, sizeof(char *));
    block->notes[block->note_count++] = flat_vformat(format, arguments);
    va_end(arguments);
}

void flat_block_forget_notes(flat_block *block, slong keep)
{
    while (block->note_count > keep)
        flint_free(block->notes[--block->note_count]);
}

const flat_field *flat_block_find(const flat_block *block, const char *name)
{
    for (slong i = 0; i < block->count; i++)
        if (strcmp(block->fields[i]->name, name) == 0)
            return block->fields[i];
    return nullptr;
}

flat_field *flat_block_matrix(flat_block *block, const char *name, flat_kind kind,
                              const char *row_axis, slong rows, const char *column_axis,
                              slong columns)
{
    flat_field *field = flat_alloc(1, sizeof *field);
    *field = (flat_field){.name = name,
                          .kind = kind,
                          .row_axis = row_axis,
                          .column_axis = column_axis,
                          .rows = rows,
                          .columns = columns,
                          .balls = flat_balls_new(rows * columns),
                          .text = flat_alloc(rows * columns, sizeof(char *)),
                          .states = flat_alloc(rows * columns, sizeof(flat_state))};
    block->fields = flat_grow(block->fields, block->count, sizeof(flat_field *));
    return block->fields[block->count++] = field;
}

flat_field *flat_block_vector(flat_block *block, const char *name, flat_kind kind, const char *axis,
                              slong rows)
{
    return flat_block_matrix(block, name, kind, axis, rows, nullptr, 1);
}

flat_field *flat_block_scalar(flat_block *block, const char *name, flat_kind kind)
{
    return flat_block_vector(block, name, kind, nullptr, 1);
}

void flat_field_take(flat_field *field, arb_mat_t m)
{
    for (slong i = 0; i < arb_mat_nrows(m); i++)
        for (slong j = 0; j < arb_mat_ncols(m); j++)
            arb_swap(field->balls + i * arb_mat_ncols(m) + j, arb_mat_entry(m, i, j));
}

/* For a cell that has its ball. */
static void take_text(flat_field *field, slong cell, char *text)
{
    flint_free(field->text[cell]);
    field->text[cell] = text;
    field->states[cell] = text && !*text              ? FLAT_ABSENT
                          : field->kind == FLAT_WORDS ? FLAT_ENCLOSED
                                                      : flat_ball_state(field->balls + cell);
}

void flat_field_move(flat_field *field, flat_array *a)
{
    field->nonzero = a->nonzero;
    for (slong cell = 0; cell < flat_array_cells(a); cell++)
        if (a->absent[cell])
            flat_field_set_absent(field, cell);
        else
            arb_swap(field->balls + cell, a->balls + cell);
}

flat_field *flat_block_array(flat_block *block, const char *name, flat_kind kind,
                             const char *row_axis, const char *column_axis, flat_array *a)
{
    flat_field *field =
        flat_block_matrix(block, name, kind, row_axis, a->rows, column_axis, a->columns);
    flat_field_move(field, a);
    return field;
}

void flat_field_copy_cell(flat_field *field, slong cell, const flat_field *from, slong from_cell)
{
    arb_set(field->balls + cell, from->balls + from_cell);
    take_text(field, cell,
              from->text[from_cell] ? flat_format("%s", from->text[from_cell]) : nullptr);
    field->states[cell] = from->states[from_cell];
}

flat_field *flat_block_copy(flat_block *block, const char *name, const flat_field *from)
{
    flat_field *field = flat_block_matrix(block, name, from->kind, from->row_axis, from->rows,
                                          from->column_axis, from->columns);
    field->nonzero = from->nonzero;
    for (slong cell = 0; cell < from->rows * from->columns; cell++)
        flat_field_copy_cell(field, cell, from, cell);
    return field;
}

typedef struct
{
    flat_field *field;
    const fmpq *values;
} exact_job;

static void set_exact_cell(void *context, slong cell)
{
    const exact_job *job = context;
    flat_field_set_exact(job->field, cell, job->values + cell);
}

void flat_field_set_all_exact(flat_field *field, const fmpq *values)
{
    flat_parallel_for(set_exact_cell, &(exact_job){field, values}, field->rows * field->columns,
                      200);
}

void flat_block_values(flat_block *block, const char *name, const char *axis, const fmpq *values,
                       slong count)
{
    flat_field_set_all_exact(flat_block_vector(block, name, FLAT_EXACT, axis, count), values);
}

void flat_block_words(flat_block *block, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    take_text(flat_block_scalar(block, name, FLAT_WORDS), 0, flat_vformat(format, arguments));
    va_end(arguments);
}

void flat_block_count(flat_block *block, const char *name, slong count)
{
    flat_field_set_count(flat_block_scalar(block, name, FLAT_COUNT), 0, count);
}

void flat_block_exact(flat_block *block, const char *name, const fmpq_t x)
{
    flat_field_set_exact(flat_block_scalar(block, name, FLAT_EXACT), 0, x);
}

void flat_field_set_words(flat_field *field, slong cell, const char *words)
{
    arb_indeterminate(field->balls + cell);
    take_text(field, cell, flat_format("%s", words));
}

void flat_field_set_rate(flat_field *field, slong cell, double rate)
{
    arb_set_d(field->balls + cell, rate);
    take_text(field, cell,
              rate > 0 ? flat_format(FLAT_RATE_PREFIX "%.6g", rate) : flat_format("1/log(1/eps)"));
}

void flat_field_set_absent(flat_field *field, slong cell)
{
    flat_field_set_words(field, cell, "");
}

void flat_field_set_count(flat_field *field, slong cell, slong count)
{
    arb_set_si(field->balls + cell, count);
    take_text(field, cell, flat_format("%ld", count));
}

void flat_field_set_exact(flat_field *field, slong cell, const fmpq_t x)
{
    arb_set_fmpq(field->balls + cell, x, 128);
    take_text(field, cell, flat_number_text(x));
}

void flat_field_set_exponent(flat_field *field, slong cell, const fmpq *x)
{
    if (x)
        arb_set_fmpq(field->balls + cell, x, 128);
    else
        arb_pos_inf(field->balls + cell);
    take_text(field, cell, x ? fmpq_get_str(nullptr, 10, x) : flat_format("inf"));
}

void flat_field_set_unproved(flat_field *field, slong cell, double x, int digits)
{
    arb_set_d(field->balls + cell, x);
    char *text = flat_decimal_significant(field->balls + cell, digits);
    take_text(field, cell, text ? text : flat_format("%s", ""));
}

double flat_field_approx_value(const flat_field *field, slong cell)
{
    FLAT_BEGIN_CALL;
    if (field->kind == FLAT_SIGNIFICANT && arb_is_finite(field->balls + cell) &&
        arb_contains_zero(field->balls + cell))
        return 0;
    return arf_get_d(arb_midref(field->balls + cell), ARF_RND_NEAR);
}

double flat_field_approx_log10(const flat_field *field, slong cell)
{
    FLAT_BEGIN_CALL;
    if (arb_contains_zero(field->balls + cell) || field->states[cell] == FLAT_BOUNDED)
        return NAN;
    return flat_ball_approx_log2(field->balls + cell) * log10(2.0);
}

flat_status flat_report_finish(flat_report **res, flat_report *report, flat_status status)
{
    /* A command may have taken a cancelled step for one that has no answer. */
    if (flat_cancelled())
        status = FLAT_CANCELLED;
    for (slong i = -1; status == FLAT_OK && i < report->count; i++)
    {
        const flat_block *block = i < 0 ? &report->limit : report->results + i;
        for (slong k = 0; k < block->note_count; k++)
            flat_report_note(report, "%s", block->notes[k]);
    }
    *res = status == FLAT_OK ? report : nullptr;
    if (status != FLAT_OK)
        flat_report_free(report);
    return status;
}

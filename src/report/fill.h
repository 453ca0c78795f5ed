/* How a command fills a report. It stores balls; only flat_block_prove makes digits of them. */
#ifndef FLAT_FILL_H
#define FLAT_FILL_H

#include <flatlimit/report.h>
#include <flatlimit/status.h>

#include "number/array.h"

flat_report *flat_report_new(const char *command, slong count);

/* Where a shard's share of `total` items starts, or ends. */
slong flat_shard_start(const flat_shard *shard, slong total, bool end);

/* Appends empty results, up to that count. */
void flat_report_resize(flat_report *report, slong count);

/* Adds a sentence, unless the report has it already. Notes are kept sorted, so that shards merge to
 * the same order. Not for use from tasks. */
void flat_report_note(flat_report *report, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same from a task: the sentence stays with the block until the report is finished. */
void flat_block_note(flat_block *block, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void flat_block_forget_notes(flat_block *block, slong keep);

/* Gathers the blocks' notes and hands the report over if status is FLAT_OK, and frees it otherwise.
 * Returns status. */
flat_status flat_report_finish(flat_report **res, flat_report *report, flat_status status);

/* Removes all but the first `keep` fields. With none it releases the block. */
void flat_block_truncate(flat_block *block, slong keep);

/* Appends a field to which the array's values move. An axis is NULL where its size is 1 by nature.
 */
flat_field *flat_block_array(flat_block *block, const char *name, flat_kind kind,
                             const char *row_axis, const char *column_axis, flat_array *a);

/* Append a field of zero balls. Names and axes must be string literals. */
flat_field *flat_block_scalar(flat_block *block, const char *name, flat_kind kind);
flat_field *flat_block_vector(flat_block *block, const char *name, flat_kind kind, const char *axis,
                              slong rows);
flat_field *flat_block_matrix(flat_block *block, const char *name, flat_kind kind,
                              const char *row_axis, slong rows, const char *column_axis,
                              slong columns);

/* Append a scalar field with its value. */
void flat_block_words(flat_block *block, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void flat_block_count(flat_block *block, const char *name, slong count);
void flat_block_exact(flat_block *block, const char *name, const fmpq_t x);

/* Appends a vector of exact numbers. */
void flat_block_values(flat_block *block, const char *name, const char *axis, const fmpq *values,
                       slong count);

/* Copies with the ball and any text: a whole field under a name, or one cell. */
flat_field *flat_block_copy(flat_block *block, const char *name, const flat_field *from);
void flat_field_copy_cell(flat_field *field, slong cell, const flat_field *from, slong from_cell);

/* Appends the rounded parts, which lie `step` apart, one under the other, and releases them. All
 * lists of a part are equally long, and its rows are absent from a field that it lacks. Of each
 * scalar the largest is kept. False if the parts do not fit together. */
bool flat_block_stack(flat_block *res, flat_block *parts, slong count, slong step);

/* Move the values of an array or a matrix with as many entries into the field. */
void flat_field_move(flat_field *field, flat_array *a);
void flat_field_take(flat_field *field, arb_mat_t m);

/* Cells that need no rounding. An exponent is written as a fraction; NULL is infinity. */
void flat_field_set_words(flat_field *field, slong cell, const char *words);
void flat_field_set_absent(flat_field *field, slong cell);
void flat_field_set_count(flat_field *field, slong cell, slong count);
void flat_field_set_exact(flat_field *field, slong cell, const fmpq_t x);
void flat_field_set_all_exact(flat_field *field, const fmpq *values);
void flat_field_set_exponent(flat_field *field, slong cell, const fmpq *x);
void flat_field_set_unproved(flat_field *field, slong cell, double x, int digits);

typedef struct
{
    slong digits;
    slong zero_digits; /* a ball around zero within 10^-zero_digits prints as 0e-zero_digits */
    bool accept_zero;  /* the precision is high enough to give up on excluding zero */
} flat_rounding;

/* Rounds every cell that has no text yet.
 * FLAT_UNDECIDED: a ball is too wide; *missing is the shortfall in bits, or 0 if unknown. */
flat_status flat_block_prove(flat_block *block, const flat_rounding *rounding, slong *missing);

/* Words such as "eps^2", with the rate as the cell's ball. A rate of 0 stands for 1/log(1/eps). */
#define FLAT_RATE_PREFIX "eps^"
void flat_field_set_rate(flat_field *field, slong cell, double rate);

#endif

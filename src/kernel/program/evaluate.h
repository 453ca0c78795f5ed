/* Runs a kernel's program in balls, at every pair from two sets of points. */
#ifndef FLAT_EVALUATE_H
#define FLAT_EVALUATE_H

#include "kernel/program/program.h"

/* Holds what all pairs share. Read-only after its initialisation, so threads may share it. */
typedef struct
{
    const flat_program *program;
    const fmpq *eps;
    const double *parameters; /* NULL for their starting values */
    slong prec;
    fmpz *integers; /* both sets over one denominator, so that differences need no gcd */
    slong length;
    const fmpz *column_points;
    slong columns;
    fmpq_t unit;
    flat_value unit_square[2]; /* with eps: as a ball, and exactly */
    flat_value unit_lag[2];    /* eps^2 times the unit, likewise */
    flat_value *fixed;
    flat_value *rounded; /* the same, all as balls */
    flat_value *of_columns;
    void **shared; /* from flat_program_prepare */
} flat_evaluator;

void flat_evaluator_init(flat_evaluator *e, const flat_program *program, const flat_points *rows,
                         const flat_points *columns, const fmpq_t eps, const double *parameters,
                         slong prec);
void flat_evaluator_clear(flat_evaluator *e);

/* One thread's work on one row. */
typedef struct
{
    const flat_evaluator *e;
    const fmpz *x, *y;
    bool exact;
    flat_value *values[FLAT_STAGES];
} flat_row;

void flat_row_init(flat_row *row, const flat_evaluator *e, slong i);
void flat_row_clear(flat_row *row);

/* Runs the program for column j. With `exact`, rational values stay rational, which is slower. */
void flat_row_run(flat_row *row, slong j, bool exact);

static inline const flat_value *flat_row_value(const flat_row *row, const flat_op *op)
{
    return row->values[op->stage] + op->slot;
}

/* Whether the two points agree on the axes that an operation reads. */
bool flat_row_coincides(const flat_row *row, const flat_op *op);

/* The limit at 0 of a formula in r; not finite if it has none. */
void flat_formula_limit(flat_value *res, const flat_node *formula, slong prec);

/* The value of FLAT_OP_TAYLOR. */
void flat_formula_taylor(flat_value *res, const flat_node *formula, slong k, slong prec);

void flat_square_distance(fmpz_t res, const fmpz *x, const fmpz *y, slong dim);

#endif

/* The fields of a regression's result, at finite eps and in the limit. */
#ifndef FLAT_GP_REGRESS_H
#define FLAT_GP_REGRESS_H

#include "commands/sweep.h"
#include "gp/fit.h"

/* What the fields are filled from. A fit that stands for a limit may be off by a power of eps. */
typedef struct
{
    const flat_observations *o;
    const flat_regress_options *options;
    const flat_rounding *rounding;
    slong prec;
} flat_fill;

/* Appends a field with a column for each response; with one response it has no column axis. */
flat_field *flat_block_responses(flat_block *block, const char *name, flat_kind kind,
                                 const char *axis, slong rows, const flat_observations *o);

/* Multiplies a cell by something that tends to 0 (growth < 0), 1 or infinity (growth > 0). */
void flat_field_grow(flat_field *field, slong cell, int growth, const flat_fill *fill);

/* Appends "dof" and what the options ask for by row. The true process is the fit's times a factor
 * that grows as `growth` says. */
void flat_block_rows(flat_block *block, const flat_fit *fit, int growth, const flat_fill *fill);

/* The mean squared error of predictions of the values, and 1 less its ratio to their variance. If o
 * is given they are its rows, of which the merged ones count once. */
void flat_field_scores(flat_field *mse, flat_field *q2, const flat_field *mean, const fmpq *values,
                       const flat_observations *o, slong prec);

/* Appends the log likelihood under that name, with or without its quadratic term. */
flat_field *flat_block_likelihood(flat_block *block, const char *name, const flat_fit *fit,
                                  bool quadratic);

/* Appends "monomials" and "coefficients" for the model's polynomial, if it has one. */
void flat_block_polynomial(flat_block *block, const flat_fit *fit);

/* Appends "terms", "term_mean" and "term_variance" for a fit at finite eps. */
flat_status flat_block_terms(flat_block *block, const flat_fit *fit, flat_terms_kind kind,
                             flat_error *err);

/* One regression, at one eps, that can be filled at any precision. */
typedef struct flat_regime flat_regime;
typedef struct
{
    const flat_problem *problem;
    const flat_observations *o;
    const flat_regress_options *options;
    const fmpq *eps;
    fmpq_t amplitude;
    flat_model model;    /* of the sites */
    bool noisy;          /* as flat_fit's */
    flat_regime *regime; /* at eps = 0 */
    slong zero_digits;
    slong lost_bits; /* a guess */
} flat_regression;

/* Initialises r in any case. FLAT_NO_ANSWER: the system is singular, or has no limit formula. */
flat_status flat_regression_init(flat_regression *r, const flat_problem *problem,
                                 const flat_observations *o, const flat_regress_options *options,
                                 const fmpq_t eps, flat_error *err);
void flat_regression_clear(flat_regression *r);

/* A flat_filler whose context is a flat_regression. */
flat_status flat_regression_fill(void *context, flat_block *block, slong prec,
                                 flat_rounding *rounding, slong *missing, flat_error *err);

/* The numbers of working precision that it holds at once. */
double flat_regression_numbers(const flat_regression *r);

/* Adds the settings of the data to a report. */
void flat_report_data(flat_report *report, const flat_observations *o);

/* Adds the notes that the fields of a result call for. */
void flat_report_explain_regression(flat_report *report, const flat_block *block);

#endif

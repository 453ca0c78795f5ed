/* What writing and checking reference values share. */
#ifndef FLAT_REFERENCE_H
#define FLAT_REFERENCE_H

#include <flatlimit/rates.h>
#include <flatlimit/reference.h>

#include "report/fill.h"
#include "report/json.h"

#define FLAT_SCHEMA_NAME "reference.schema.json"

/* The places in flat_quantities. */
enum
{
    FLAT_OF_VALUES,
    FLAT_OF_MATRIX,
    FLAT_OF_EIGENVALUES,
    FLAT_OF_LOGDET,
    FLAT_OF_COEFFICIENTS,
    FLAT_OF_MEAN,
    FLAT_OF_VARIANCE,
    FLAT_OF_LIKELIHOOD,
    FLAT_QUANTITIES
};

typedef struct
{
    const char *name, *doubles, *underflow, *condition; /* the keys of its parts */
    unsigned group;
    int depth;        /* 0 for a number, 1 for a list and 2 for a list of rows */
    const char *axis; /* what its rows stand for */
    const char *meaning;
} flat_quantity;

/* Up to one with a NULL name. */
extern const flat_quantity flat_quantities[];

/* One group of quantities at one eps. It starts as all zero bytes. */
typedef struct
{
    flat_array
        of[FLAT_QUANTITIES]; /* empty for other groups, and where that eps has no such thing */
    slong zero_digits;
    flat_assumptions assumptions;
    flat_limit *limit;  /* of the spectrum at eps = 0, else NULL */
    const char *regime; /* of the posterior at eps = 0, else NULL */
} flat_truth;

/* Replaces res by enclosures that are good to `bits`, and to more if that decides the nearest
 * doubles. The problem's own eps are not read. */
flat_status flat_truth_enclose(flat_truth *res, const flat_problem *problem, const flat_data *data,
                               const fmpq_t eps, unsigned group, slong bits, flat_error *err);
void flat_truth_clear(flat_truth *truth);

/* The nearest double to a cell: 0 if it is bounded, and NaN if it is absent. */
double flat_array_double(const flat_array *a, slong cell);

/* By quantity: sets the cell of conditions[q] for the rounded field values[q], unless that is NULL.
 * eps is positive. */
flat_status flat_fill_conditions(flat_field *const *conditions, const flat_field *const *values,
                                 const flat_problem *problem, const flat_data *data,
                                 const fmpq_t eps, flat_error *err);

/* The command line that makes the file. Release with flint_free. */
char *flat_reference_command(const flat_problem *problem, const flat_data *data, unsigned groups,
                             const char *name);

flat_status flat_schema_save(const char *folder, flat_error *err);

/* A reference file that was read, with its problem. */
typedef struct
{
    json_t *root;
    const json_t *results;
    const char *name;
    flat_kernel *kernel;
    flat_operator *of;
    flat_points points, y, at, noise;
    flat_problem problem; /* with an eps for each result */
    flat_data data;
} flat_reference_file;

/* Initialises f, in any case, from the text of the file at path. */
flat_status flat_reference_parse(flat_reference_file *f, const char *text, const char *path,
                                 flat_error *err);
void flat_reference_clear(flat_reference_file *f);

/* Sets *res to an array with an object for each result of the reference. It maps the names
 * of quantities to flat arrays of the right length, whose entries are numbers, strings or null.
 * Overwrites the text. */
flat_status flat_answers_parse(json_t **res, char *text, const char *path,
                               const flat_reference_file *f, const char *quantity,
                               flat_report *notes, flat_error *err);

/* A new array of the numbers, strings and nulls in a value, however they are nested. */
json_t *flat_json_flatten(json_t *value);

/* One quantity's answers at one eps. */
typedef struct
{
    const flat_quantity *quantity;
    slong result;
    arb_ptr answers;
    slong count;
    double error; /* the largest relative one; infinite for a NaN */
    double ulps, condition;
} flat_comparison;

/* Sets res[i] to the signed error of answer i, relative to the truth; where that is zero, relative
 * to the largest truth. Returns the largest magnitude. */
double flat_approx_errors(double *res, arb_srcptr answers, arb_srcptr truths, slong count);

/* A sentence on the nearby problem that the answers are right for, or NULL. The comparisons are
 * those of one file. Release with flint_free. */
char *flat_diagnose(const flat_reference_file *f, const flat_comparison *comparisons, slong count);

/* Checks one file's answers against a tolerance that is given, and appends to the report. */
flat_status flat_check_text(flat_report *report, json_t *summary, const flat_reference_file *f,
                            char *answers, const char *path, const flat_check_options *options,
                            flat_error *err);

#endif

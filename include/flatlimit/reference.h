/* Reference values for other implementations, and the score of their answers. docs/reference.md
 * describes the files. */
#ifndef FLATLIMIT_REFERENCE_H
#define FLATLIMIT_REFERENCE_H

#include <flatlimit/regress.h>

FLAT_BEGIN_DECLARATIONS

/* What a reference file holds, as a sum of these. */
enum
{
    FLAT_VALUES = 1, /* of the kernel between the first point and each */
    FLAT_MATRIX = 2,
    FLAT_SPECTRUM = 4,
    FLAT_POSTERIOR = 8
};

/* Reads a list such as "matrix,spectrum". FLAT_INPUT: another word. */
flat_status flat_quantities_parse(unsigned *res, const char *text, flat_error *err);

/* The report that, written as JSON, is a reference file. It has at least 20 digits. Points, eps, y
 * and noise must be exact doubles, and the kernel's constants are rounded to doubles. data is
 * needed for a posterior only; name is made of letters, digits and "._-". Fails as the commands do
 * that give the quantities; *res is then NULL. */
flat_status flat_reference(flat_report **res, const flat_problem *problem, const flat_data *data,
                           unsigned quantities, const char *name, flat_error *err);

/* Saves such a report as NAME.json in the folder, which is made if need be, with the JSON Schema
 * beside it; or the schema alone if report is NULL. Fails with FLAT_SYSTEM. */
flat_status flat_reference_save(const char *folder, const flat_report *report, flat_error *err);

/* Saves the standard suite, or one shard of its files. Files that are already there and whole are
 * kept, so a run that was interrupted resumes. *res lists the files. Fails with FLAT_SYSTEM. */
flat_status flat_reference_suite(flat_report **res, const char *folder, slong digits,
                                 const flat_shard *shard, flat_error *err);

typedef struct
{
    const fmpq *tolerance; /* the relative error that passes; 1e-8 if NULL */
    bool stable;           /* in its place, what the condition number allows a stable code */
    const char *quantity;  /* what a table without names holds, or NULL */
    const char *encoding;  /* of the answers, or NULL for UTF-8 */
    FLAT_RESERVED(8);
} flat_check_options;

/* Scores answers against a reference file, or a folder of them against a folder, and looks for a
 * nearby problem that wrong answers are right for. (*res)->failed says that some are out of
 * tolerance. FLAT_INPUT: a file is damaged or of a newer format, or the answers have the wrong
 * shape; *res is then NULL. */
flat_status flat_check(flat_report **res, const char *reference, const char *answers,
                       const flat_check_options *options, flat_error *err);

/* Whether path is a NAME.json in the folder `reference`, or a file of such a NAME in either
 * folder. A report of the check should not be saved there. */
bool flat_check_holds(const char *reference, const char *answers, const char *path);

FLAT_END_DECLARATIONS

#endif

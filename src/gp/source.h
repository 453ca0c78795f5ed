/* Where the data's y comes from: a table, a formula in each row, or the truth under what each site
 * observes. */
#ifndef FLAT_SOURCE_H
#define FLAT_SOURCE_H

#include <flatlimit/regress.h>

#include "kernel/tabulated.h"
#include "points/sites.h"

/* Nothing is owned. */
typedef struct
{
    const flat_sites *sites;
    const flat_points
        *given;            /* by row: the table, or the formula's arguments; NULL for the truth */
    flat_tabulated values; /* all zero bytes for a table */
    slong columns;
} flat_source;

/* FLAT_INPUT or FLAT_LIMIT, with the row: a formula has no value there. */
flat_status flat_source_init(flat_source *s, const flat_data *data, const flat_points *points,
                             const flat_sites *sites, flat_functionals observed, flat_error *err);

static inline bool flat_source_is_exact(const flat_source *s)
{
    return !s->values.formula || s->values.exact;
}

/* y by row and response. Release with flat_values_free. */
flat_value *flat_source_enclose(const flat_source *s, slong prec);

/* Initialises res with rationals that are y where it is exact, and else near it. */
void flat_source_approx(flat_points *res, const flat_source *s);

/* Whether two rows of one site have the same y by its very definition. */
bool flat_source_repeats(const flat_source *s, slong row, slong other);

/* FLAT_OK if two rows of one site are proved to have the same y, FLAT_NO_ANSWER if they are proved
 * not to, and else FLAT_EXHAUSTED. It sets no message. */
flat_status flat_source_compare(const flat_source *s, slong row, slong other);

#endif

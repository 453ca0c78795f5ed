/* The distinct points of a list, in order of first appearance. */
#ifndef FLAT_SITES_H
#define FLAT_SITES_H

#include <flatlimit/operator.h>

#include "points/points.h"

typedef struct
{
    flat_points points;
    slong rows;
    slong *of_row;                   /* the site of each row */
    fmpq *copies;                    /* the rows at each site, as a weight */
    slong *sorted;                   /* the sites in lexicographic order */
    const flat_operator **operators; /* NULL unless kernel/observed.h has set them */
} flat_sites;

void flat_sites_init(flat_sites *sites, const flat_points *rows);

/* Rows at one point are different sites if their labels differ. */
void flat_sites_init_labelled(flat_sites *sites, const flat_points *rows, const slong *labels);
void flat_sites_clear(flat_sites *sites);

/* Points *res at the sites at x, and counts them. */
slong flat_sites_at(const slong **res, const flat_sites *sites, const fmpq *x);

#endif

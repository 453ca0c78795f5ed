/* The distinct points of a list, in order of first appearance. */
#ifndef FLAT_SITES_H
#define FLAT_SITES_H

#include "points/points.h"

typedef struct
{
    flat_points points;
    slong rows;
    slong *of_row; /* the site of each row */
    fmpq *copies;  /* the rows at each site, as a weight */
    slong *sorted; /* the sites in lexicographic order */
} flat_sites;

void flat_sites_init(flat_sites *sites, const flat_points *rows);
void flat_sites_clear(flat_sites *sites);

/* The site at x, or -1. */
slong flat_sites_find(const flat_sites *sites, const fmpq *x);

#endif

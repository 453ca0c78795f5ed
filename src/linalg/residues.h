/* Long integers as residues modulo many short primes, held in doubles. Both conversions are matrix
 * products of short digits with a table, so dgemm does them too. Every sum stays an integer below
 * 2^52, which makes dgemm exact in any order. */
#ifndef FLAT_RESIDUES_H
#define FLAT_RESIDUES_H

#include "linalg/fixed.h"
#include "linalg/layout.h"

typedef struct
{
    flat_layout layout;
    slong count; /* of primes */
    double *primes, *reciprocals;
    double *powers; /* [prime][place]: 2^(width place) modulo the prime */

    slong out_places;
    double *cofactors; /* [prime][place]: the digits of M / prime, and last of -M */
    double *inverses;  /* of M / prime, modulo the prime */

    /* The cofactors are shifted so that a digit of the product begins at the result's last place.
     */
    slong low_places;   /* digits of the product that are not formed */
    slong guard_places; /* the next ones, which only carry into the rest */
} flat_moduli;

void flat_moduli_init(flat_moduli *m, const flat_layout *layout);
void flat_moduli_clear(flat_moduli *m);

/* The pieces of a number with that many bits. */
slong flat_moduli_pieces(const flat_moduli *m, slong bits);

/* Sets res[prime][piece][row][column] from the entries of a over 2^dropped, which are truncated,
 * have at most `bits`, and are multiplied by signs[column] unless that is NULL. */
void flat_residues_set(double *res, const flat_moduli *m, flat_fixed a, const int *signs,
                       slong dropped, slong bits);

/* Rebuilds sums[prime][sum][row][column], which holds the layout's lowest `count` sums, needs room
 * for one prime more and is overwritten. Stores the result in c as `how` says, to within 5/4 ulp.
 */
void flat_residues_get(flat_fixed c, const flat_moduli *m, double *sums, slong count,
                       flat_product how);

#endif

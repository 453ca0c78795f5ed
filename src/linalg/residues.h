/* Long integers as residues modulo many short primes, held in doubles. Both conversions are matrix
 * products of short digits with a table, so dgemm does them too. Every sum stays an integer below
 * 2^52, which makes dgemm exact in any order. */
#ifndef FLAT_RESIDUES_H
#define FLAT_RESIDUES_H

#include "linalg/fixed.h"

typedef struct
{
    slong count; /* of primes */
    double *primes, *reciprocals;
    slong width; /* bits in a digit */

    slong in_places;
    double *powers; /* [prime][place]: 2^(width place) modulo the prime */

    slong out_places;
    slong guard_places; /* that only carry into the rest */
    slong out_shift;    /* what is left to shift of a rebuilt number */
    double *cofactors;  /* [prime][place]: the top digits of M / prime, and last of -M */
    double *inverses;   /* of M / prime, modulo the prime */
} flat_moduli;

/* About the bits of a prime, if that many products of residues are to be added. */
slong flat_prime_bits(slong length);

/* For sums of `length` products of operands below 2^operand_bits, which stay below 2^sum_bits and
 * are wanted divided by 2^shift. */
void flat_moduli_init(flat_moduli *m, slong length, slong operand_bits, slong sum_bits,
                      slong shift);
void flat_moduli_clear(flat_moduli *m);

/* Sets res[prime][row][column] from the entries of a, truncated by `dropped` bits to at most
 * `bits`, and times signs[column] unless that is NULL. */
void flat_residues_set(double *res, const flat_moduli *m, flat_fixed a, const int *signs,
                       slong dropped, slong bits);

/* Rebuilds sums[prime][row][column], which needs room for one prime more and is overwritten, and
 * stores them in c as `how` says, to within 5/4 ulp. */
void flat_residues_get(flat_fixed c, const flat_moduli *m, double *sums, flat_product how);

#endif

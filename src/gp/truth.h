/* How far predictions are from a function that is known. */
#ifndef FLAT_TRUTH_H
#define FLAT_TRUTH_H

#include "gp/posterior.h"

/* Each has one row, and a column for each response. They start as all zero bytes. */
typedef struct
{
    flat_array largest, rms;
} flat_errors;

/* Of means at the targets, where `truth` is tabulated. An error is infinite if some mean is, and
 * else absent if some mean is. Unless targets is NULL the means are those of p, which has them
 * exactly at noise-free sites. */
void flat_errors_of(flat_errors *res, const flat_array *means, const flat_tabulated *truth,
                    const flat_posterior *p, const flat_targets *targets);
void flat_errors_clear(flat_errors *errors);

#endif

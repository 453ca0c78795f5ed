/* The chain rule holds except at a corner: where a parameter moves a tie of max, the base of a
 * power or a distance away from zero. There a derivative exists only if what follows flattens the
 * corner.
 */
#ifndef FLAT_CORNERS_H
#define FLAT_CORNERS_H

#include "kernel/program/evaluate.h"

/* How an operation answers a change d in the parameters. */
typedef struct
{
    double order; /* it changes by O(|d|^order); infinite if it stays */
    bool smooth;  /* the chain rule gives its derivative, wherever that comes out finite */
} flat_motion;

/* After flat_row_run: whether the kernel's value is proved smooth in that sense. `motions` is room
 * for the operations up to that value. */
bool flat_row_is_smooth(const flat_row *row, flat_motion *motions);

#endif

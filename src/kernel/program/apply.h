/* Differential operators, applied to a program. */
#ifndef FLAT_APPLY_H
#define FLAT_APPLY_H

#include "kernel/program/program.h"
#include "kernel/syntax/operator.h"

/* Replaces the value by `of_x` and `of_y` applied to it, lists the cusps and prunes the rest. NULL
 * is the identity. FLAT_INPUT: the kernel is the caller's own. FLAT_LIMIT: too many operations. */
flat_status flat_program_apply(flat_program *p, const flat_operator *of_x,
                               const flat_operator *of_y, flat_error *err);

/* Initialises p in any case, with that value of the kernel in a form that can be derived in the
 * parameters. Fails as the last does. */
flat_status flat_program_init_movable(flat_program *p, const flat_kernel *kernel, slong dim,
                                      const flat_operator *of_x, const flat_operator *of_y,
                                      flat_error *err);

#endif

/* Whether a problem fits in memory. */
#ifndef FLAT_ROOM_H
#define FLAT_ROOM_H

#include <flatlimit/arb.h>
#include <flatlimit/status.h>

/* FLAT_LIMIT if prec is past FLAT_MAX_PRECISION, or that many such numbers would not fit. */
flat_status flat_check_room(slong prec, double numbers, flat_error *err);

/* The threads that a cap on the address space leaves room for, perhaps none. */
slong flat_room_for_threads(void);

#endif

/* Version, limits and threads. */
#ifndef FLATLIMIT_RUNTIME_H
#define FLATLIMIT_RUNTIME_H

#include <stdbool.h>

#include <flatlimit/arb.h>

#define FLAT_VERSION "0.2.0"

/* Input past these limits is refused with FLAT_LIMIT. */
#define FLAT_MAX_DIGITS 100000
#define FLAT_MAX_POINTS 100000
#define FLAT_MAX_DIMENSION 1000
#define FLAT_MAX_SWEEP 10000
#define FLAT_MAX_EXPONENT 100000 /* of a number in the input, decimal or binary */
#define FLAT_MAX_THREADS 1024
#define FLAT_MAX_PRECISION 4194304 /* bits of working precision */

/* Makes calls from this thread use `count` threads of FLINT's pool, or every core if count is 0,
 * and keeps OpenBLAS on one thread beneath them. Results do not depend on the count, which a
 * tight cap on the address space lowers. * Call it while no computation is running. */
void flat_threads_set(slong count);

/* Whether ulimit -v or -d is in force. A program should then start with OPENBLAS_NUM_THREADS=1. */
bool flat_addresses_are_capped(void);

/* Releases the calling thread's caches. For a thread of the caller's that is about to end. */
void flat_thread_cleanup(void);

/* Stops the pool and releases FLINT's caches, so that leak checkers stay quiet. */
void flat_cleanup(void);

#endif

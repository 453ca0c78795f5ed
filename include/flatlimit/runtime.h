/* Version, limits and threads. */
#ifndef FLATLIMIT_RUNTIME_H
#define FLATLIMIT_RUNTIME_H

#include <stdbool.h>

#include <flatlimit/arb.h>

FLAT_BEGIN_DECLARATIONS

#define FLAT_VERSION "0.2.0"

/* Input past these limits is refused with FLAT_LIMIT. */
#define FLAT_MAX_DIGITS 100000
#define FLAT_MAX_POINTS 4000000
#define FLAT_MAX_DIMENSION 1000
#define FLAT_MAX_SWEEP 10000
#define FLAT_MAX_EXPONENT 100000 /* of a number in the input, decimal or binary */
#define FLAT_MAX_THREADS 1024
#define FLAT_MAX_PRECISION 4194304 /* bits of working precision */

/* Makes calls from this thread use `count` threads, or if count is 0 one for each core that it may
 * run on. Results do not depend on the count. It is lower where threads cannot be made, or under a
 * tight cap on the address space. A forked child keeps it. The threads are the library's own:
 * FLINT's pool and the program's BLAS keep their settings. */
void flat_threads_set(slong count);

/* Zero it before use, and again to use it for further calls. */
typedef struct
{
    int raised;
} flat_cancel_flag;

/* Makes calls from this thread watch the flag, which must outlive them, or none if it is NULL. */
void flat_cancel_watch(const flat_cancel_flag *flag);

/* Raises the flag, from any thread, callback or signal handler. A call that watches it and computes
 * then fails with FLAT_CANCELLED as it would with any other status, unless it finishes first. */
void flat_cancel(flat_cancel_flag *flag);

/* Whether ulimit -v or -d is in force. A program should then start with OPENBLAS_NUM_THREADS=1. */
bool flat_addresses_are_capped(void);

/* Releases the calling thread's caches now. Its end does so in any case. */
void flat_thread_cleanup(void);

/* Stops the library's threads and releases FLINT's caches, so that leak checkers stay quiet. Call
 * it while no computation is running. */
void flat_cleanup(void);

FLAT_END_DECLARATIONS

#endif

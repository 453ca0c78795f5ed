/* The one way to share work among threads. */
#ifndef FLAT_PARALLEL_H
#define FLAT_PARALLEL_H

#include <flatlimit/arb.h>

typedef void (*flat_task)(void *context, slong index);

/* Runs task(context, i) for 0 <= i < count, each on whichever thread is free. A task writes only
 * its own slot. `nanoseconds` is a guess at one task's cost: small jobs stay on this thread. */
void flat_parallel_for(flat_task task, void *context, slong count, double nanoseconds);

/* The same, but it skips the remaining tasks once the call is cancelled, and is then false. The
 * caller must use none of the slots in that case. */
bool flat_parallel_try(flat_task task, void *context, slong count, double nanoseconds);

/* Calls lead with the pool's threads standing by, so that even short loops in it are shared. */
void flat_parallel_team(void (*lead)(void *context), void *context);

/* A guess at the nanoseconds for one product of integers of that many bits. */
double flat_product_cost(slong bits);

#endif

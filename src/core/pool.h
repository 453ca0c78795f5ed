/* The library's threads. FLINT's own pool waits for ever on a thread that could not be made, or
 * that a fork left behind. */
#ifndef FLAT_POOL_H
#define FLAT_POOL_H

#include <flatlimit/arb.h>

typedef struct flat_worker flat_worker;

/* How many threads a call from this one may use, itself included. */
slong flat_thread_count(void);
void flat_pool_resize(slong threads);

/* Starts job(context) on as many workers as this thread may use and can get. Returns their list,
 * which is NULL if there are none. */
flat_worker *flat_pool_start(void (*job)(void *context), void *context);

/* Waits until each worker of such a list has returned from its job. */
void flat_pool_finish(flat_worker *crew);

#endif

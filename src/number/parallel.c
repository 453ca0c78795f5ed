#include "number/parallel.h"

#include <dlfcn.h>
#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

#include <cblas.h>
#include <flint/thread_support.h>

#include <flatlimit/runtime.h>

/* Waking a sleeping worker and waiting for it costs some tens of microseconds. */
#define LEAST_SHARED_NANOSECONDS 150e3

typedef struct
{
    flat_task task;
    void *context;
    slong count;
    slong batch;
    _Atomic slong next;
} job;

static void work(slong worker, void *argument)
{
    job *shared = argument;
    (void) worker;
    for (;;)
    {
        slong first = atomic_fetch_add(&shared->next, shared->batch);
        if (first >= shared->count)
            return;
        for (slong i = first; i < FLINT_MIN(first + shared->batch, shared->count); i++)
            shared->task(shared->context, i);
    }
}

void flat_parallel_for(flat_task task, void *context, slong count, double nanoseconds)
{
    slong threads = FLINT_MIN(flint_get_num_threads(), count);
    job shared = {task, context, count, 1 + (slong) (5e3 / (nanoseconds + 1)), 0};
    if (threads > 1 && nanoseconds * (double) count >= LEAST_SHARED_NANOSECONDS)
        flint_parallel_do(work, &shared, threads, (int) threads, FLINT_PARALLEL_UNIFORM);
    else
        work(0, &shared);
}

double flat_product_cost(slong bits)
{
    double limbs = (double) bits / FLINT_BITS + 1;
    return 20 + (limbs < 32 ? 0.4 * limbs * limbs : 1.6 * pow(limbs, 1.6));
}

/* A threaded OpenBLAS starts workers as it loads. They spin for tens of milliseconds, on the cores
 * that our own threads need. */
static void stop_blas_workers(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    union
    {
        void *object;
        int (*call)(void);
    } shutdown = {dlsym(program, "blas_thread_shutdown_")};
    if (shutdown.object)
        shutdown.call();
    dlclose(program);
}

void flat_threads_set(slong count)
{
    if (count <= 0)
        count = FLINT_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    openblas_set_num_threads(1);
    stop_blas_workers();
    flint_set_num_threads((int) FLINT_MIN(count, FLAT_MAX_THREADS));
}

void flat_cleanup(void)
{
    flint_cleanup_master();
}

#include "core/blas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <flatlimit/runtime.h>

static constexpr int LOOKS_BEFORE_NAP = 200;
static constexpr int NAP_NANOSECONDS = 50000;
static constexpr int CACHE_LINE = 64;

/* What only some builds have. */
typedef union
{
    void *address;
    int *variable;
    int (*get)(void);
    void (*set)(int);
    void *(*take)(int);
    void (*give)(void *);
} symbol;

static pthread_once_t examined = PTHREAD_ONCE_INIT;
static symbol get_own_count, set_own_count, shared_count;

/* A call that needs a buffer holds a seat. A serial build hands out its buffers without a lock, so
 * it has one seat. */
static struct
{
    alignas(CACHE_LINE) _Atomic bool taken;
} seats[FLAT_MAX_THREADS];
static int seat_count;
static thread_local int seat;

/* A pthread build has one thread count, which the last of our threads to leave restores. An OpenMP
 * build has one for each thread. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int confined_threads, hosts_shared_count;
static thread_local int hosts_own_count;
thread_local bool flat_blas_is_confined;

static symbol find(const char *name)
{
    return (symbol){dlsym(RTLD_DEFAULT, name)};
}

/* After a fork the setter restarts OpenBLAS's workers, and ends the process if it cannot. */
static void set_shared_count(int count)
{
    if (shared_count.address)
        *shared_count.variable = count;
    else
        openblas_set_num_threads(count);
}

/* Any other count than 1 is one that the host has set meanwhile. */
static void restore_shared_count(void)
{
    if (hosts_shared_count > 1 && openblas_get_num_threads() == 1)
        set_shared_count(hosts_shared_count);
}

/* Takes one of `count` seats, trying `first` and those after it in turn. */
static int take_seat(int first, int count)
{
    for (int looks = 0;; looks += looks < LOOKS_BEFORE_NAP)
    {
        for (int k = first; k < first + count; k++)
        {
            int tried = k < seat_count ? k : k - seat_count;
            if (!atomic_exchange(&seats[tried].taken, true))
                return tried;
        }
        if (looks < LOOKS_BEFORE_NAP)
            sched_yield();
        else
            nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, nullptr);
    }
}

/* A child must not inherit a lock that a call holds inside OpenBLAS. */
static void pause_calls(void)
{
    for (int k = 0; k < seat_count; k++)
        take_seat(k, 1);
    pthread_mutex_lock(&lock);
}

static void resume_calls(void)
{
    pthread_mutex_unlock(&lock);
    for (int k = 0; k < seat_count; k++)
        seats[k].taken = false;
}

static void resume_in_child(void)
{
    if (confined_threads > 0 && !flat_blas_is_confined)
        restore_shared_count();
    confined_threads = confined_threads > 0 && flat_blas_is_confined;
    resume_calls();
}

/* A threaded build has two buffers for each thread that it could start, and its own take one. */
static int count_seats(void)
{
    if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL)
        return 1;
    const char *key = "MAX_THREADS=", *found = strstr(openblas_get_config(), key);
    long threads = found ? strtol(found + strlen(key), nullptr, 10) : 0;
    return (int) FLINT_MIN(FLINT_MAX(threads, FLAT_BLAS_BUFFERS / 2), FLAT_MAX_THREADS);
}

static void examine(void)
{
    seat_count = count_seats();
    if (openblas_get_parallel() == OPENBLAS_OPENMP)
    {
        get_own_count = find("omp_get_max_threads");
        set_own_count = find("omp_set_num_threads");
    }
    else
        shared_count = find("blas_cpu_number");
    pthread_atfork(pause_calls, resume_calls, resume_in_child);
}

void flat_blas_confine(void)
{
    pthread_once(&examined, examine);
    flat_blas_is_confined = true;
    if (set_own_count.address)
    {
        hosts_own_count = get_own_count.get();
        set_own_count.set(1);
        return;
    }
    pthread_mutex_lock(&lock);
    int count = openblas_get_num_threads();
    if (confined_threads++ == 0 || count > 1)
        hosts_shared_count = count;
    if (count > 1)
        set_shared_count(1);
    pthread_mutex_unlock(&lock);
}

void flat_blas_release(void)
{
    if (!flat_blas_is_confined)
        return;
    flat_blas_is_confined = false;
    if (set_own_count.address)
    {
        set_own_count.set(hosts_own_count);
        return;
    }
    pthread_mutex_lock(&lock);
    if (--confined_threads == 0)
        restore_shared_count();
    pthread_mutex_unlock(&lock);
}

void flat_blas_enter(void)
{
    if (!flat_blas_is_confined)
        flat_blas_confine();
    seat = take_seat(seat, seat_count);
}

lapack_int flat_blas_leave(lapack_int info)
{
    atomic_store_explicit(&seats[seat].taken, false, memory_order_release);
    return info;
}

void flat_blas_reserve(int count)
{
    symbol first = find("blas_memory_alloc"), last = find("blas_memory_free");
    void *buffers[FLAT_BLAS_BUFFERS];
    if (!first.address || !last.address)
        return;
    flat_blas_enter();
    count = FLINT_MIN(count, FLINT_MIN(seat_count, FLAT_BLAS_BUFFERS));
    for (int k = 0; k < count; k++)
        buffers[k] = first.take(0);
    for (int k = 0; k < count; k++)
        last.give(buffers[k]);
    flat_blas_leave(0);
}

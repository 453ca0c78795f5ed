#include "number/parallel.h"

#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include <cblas.h>
#include <flint/thread_pool.h>
#include <flint/thread_support.h>

#include <flatlimit/runtime.h>

#include "number/room.h"

/* Shorter loops lose more by moving their data between cores, or by waking the pool, than they
 * gain. */
#define LEAST_TEAM_NANOSECONDS 80e3
#define LEAST_POOL_NANOSECONDS 150e3
/* An idle member looks for the next loop this often, which is under a millisecond, then sleeps. */
#define LOOKS_BEFORE_SLEEP 1500
/* Every build of OpenBLAS can hold this many. */
#define MOST_BLAS_BUFFERS 48

typedef struct
{
    flat_task task;
    void *context;
    slong count;
    slong batch;
    _Atomic slong claimed, from_back; /* batches */
} loop;

typedef struct
{
    _Atomic(loop *) current;
    _Atomic slong posts; /* of loops, and last of the end */
    _Atomic slong inside, sleeping;
    _Atomic bool ended;
    pthread_mutex_t lock;
    pthread_cond_t posted;
} team;

/* Set on the thread that leads a team. While it is in a loop, further loops stay on it. */
static _Thread_local team *led;
static _Thread_local bool in_loop;

/* The leader starts at the front and the others at the back, so that a row tends to stay in one
 * core's cache and heap from loop to loop. */
static void work(loop *l, bool leading)
{
    slong batches = (l->count + l->batch - 1) / l->batch;
    for (slong own = 0; atomic_fetch_add(&l->claimed, 1) < batches; own++)
    {
        slong first = l->batch * (leading ? own : batches - 1 - atomic_fetch_add(&l->from_back, 1));
        for (slong i = first; i < FLINT_MIN(first + l->batch, l->count); i++)
            l->task(l->context, i);
    }
}

static void serve(void *argument)
{
    team *t = argument;
    /* A thread inherits its creator's rounding, and exact products need this one. */
    fesetround(FE_TONEAREST);
    for (slong seen = 0; !t->ended;)
    {
        for (int looks = 0; t->posts == seen && looks < LOOKS_BEFORE_SLEEP; looks++)
            sched_yield();
        pthread_mutex_lock(&t->lock);
        for (t->sleeping++; t->posts == seen;)
            pthread_cond_wait(&t->posted, &t->lock);
        t->sleeping--;
        pthread_mutex_unlock(&t->lock);

        /* The leader withdraws its loop and then waits until nobody is inside. */
        seen = t->posts;
        t->inside++;
        loop *l = t->current;
        if (l)
            work(l, false);
        t->inside--;
    }
}

static void post(team *t)
{
    t->posts++;
    if (t->sleeping == 0)
        return;
    pthread_mutex_lock(&t->lock);
    pthread_cond_broadcast(&t->posted);
    pthread_mutex_unlock(&t->lock);
}

void flat_parallel_team(void (*lead)(void *context), void *context)
{
    team t = {.lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER};
    thread_pool_handle *members = NULL;
    slong count = led ? 0 : flint_request_threads(&members, flint_get_num_threads());
    for (slong i = 0; i < count; i++)
        thread_pool_wake(global_thread_pool, members[i], 0, serve, &t);
    if (count > 0)
        led = &t;
    lead(context);
    if (count > 0)
        led = NULL;
    t.ended = true;
    post(&t);
    for (slong i = 0; i < count; i++)
        thread_pool_wait(global_thread_pool, members[i]);
    flint_give_back_threads(members, count);
    pthread_mutex_destroy(&t.lock);
    pthread_cond_destroy(&t.posted);
}

static void share(void *context)
{
    team *t = led;
    if (!t)
    {
        work(context, true);
        return;
    }
    in_loop = true;
    t->current = context;
    post(t);
    work(context, true);
    t->current = NULL;
    while (t->inside > 0)
        sched_yield();
    in_loop = false;
}

void flat_parallel_for(flat_task task, void *context, slong count, double nanoseconds)
{
    loop l = {task, context, count, 1 + (slong) (4e3 / (nanoseconds + 1)), 0};
    double least = led ? LEAST_TEAM_NANOSECONDS : LEAST_POOL_NANOSECONDS;
    if (count < 2 || in_loop || nanoseconds * (double) count < least)
        work(&l, true);
    else if (led)
        share(&l);
    else
        flat_parallel_team(share, &l);
}

double flat_product_cost(slong bits)
{
    double limbs = (double) bits / FLINT_BITS + 1;
    return 20 + (limbs < 32 ? 0.4 * limbs * limbs : 1.6 * pow(limbs, 1.6));
}

typedef union
{
    void *address;
    int (*stop)(void);
    void *(*take)(int);
    void (*give)(void *);
} blas_entry;

static blas_entry find_in_blas(const char *name)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    blas_entry entry = {dlsym(program, name)};
    dlclose(program);
    return entry;
}

/* OpenBLAS maps a buffer for each concurrent call, and tries for ever if that fails. */
static void reserve_blas_buffers(slong count)
{
    blas_entry first = find_in_blas("blas_memory_alloc"), last = find_in_blas("blas_memory_free");
    if (count == 0 || !first.address || !last.address)
        return;
    void *buffer = first.take(0);
    reserve_blas_buffers(count - 1);
    last.give(buffer);
}

void flat_threads_set(slong count)
{
    if (count <= 0)
        count = FLINT_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    openblas_set_num_threads(1);
    /* A threaded OpenBLAS starts workers as it loads. They spin for tens of milliseconds, on the
     * cores that our own threads need. */
    blas_entry workers = find_in_blas("blas_thread_shutdown_");
    if (workers.address)
        workers.stop();
    count = FLINT_MIN(count, flat_room_for_threads());
    if (flat_addresses_are_capped())
        reserve_blas_buffers(count = FLINT_MIN(count, MOST_BLAS_BUFFERS));
    flint_set_num_threads((int) FLINT_MAX(count, 1));
}

void flat_thread_cleanup(void)
{
    flint_cleanup();
}

void flat_cleanup(void)
{
    flint_cleanup_master();
}

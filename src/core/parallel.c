#include "core/parallel.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "core/call.h"
#include "core/cancel.h"
#include "core/pool.h"

/* Shorter loops lose more by moving their data between cores, or by waking the pool, than they
 * gain. */
static constexpr double LEAST_TEAM_NANOSECONDS = 80e3;
static constexpr double LEAST_POOL_NANOSECONDS = 150e3;
/* An idle member looks for the next loop this often, which is under a millisecond, then sleeps. */
static constexpr int LOOKS_BEFORE_SLEEP = 1500;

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
    flat_watch *watch; /* the leader's */
} team;

/* Set on the thread that leads a team. While it is in a loop, further loops stay on it. */
static thread_local team *led;
static thread_local bool in_loop;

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
    FLAT_BEGIN_CALL;
    team *t = argument;
    /* A thread inherits its creator's rounding, and exact products need this one. */
    fesetround(FE_TONEAREST);
    flat_watch_share(t->watch);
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
    team t = {.lock = PTHREAD_MUTEX_INITIALIZER,
              .posted = PTHREAD_COND_INITIALIZER,
              .watch = flat_watch_current()};
    flat_worker *members = led ? nullptr : flat_pool_start(serve, &t);
    if (members)
        led = &t;
    lead(context);
    if (members)
        led = nullptr;
    t.ended = true;
    post(&t);
    flat_pool_finish(members);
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
    t->current = nullptr;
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

static void run_unless_cancelled(void *context, slong index)
{
    const loop *l = context;
    if (!flat_cancelled())
        l->task(l->context, index);
}

bool flat_parallel_try(flat_task task, void *context, slong count, double nanoseconds)
{
    flat_parallel_for(run_unless_cancelled, &(loop){task, context}, count, nanoseconds);
    return !flat_cancelled();
}

double flat_product_cost(slong bits)
{
    double limbs = (double) bits / FLINT_BITS + 1;
    return 20 + (limbs < 32 ? 0.4 * limbs * limbs : 1.6 * pow(limbs, 1.6));
}

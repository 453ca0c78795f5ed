#include "core/pool.h"

#include <pthread.h>

#include <flatlimit/runtime.h>

struct flat_worker
{
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void (*job)(void *context); /* NULL while it is idle */
    void *context;
    bool dismissed;
    flat_worker *next; /* among the idle, or in a crew */
};

/* Workers are made when they are first wanted, so a forked child just starts again from none. */
static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static flat_worker workers[FLAT_MAX_THREADS], *idle;
static slong made;
static thread_local slong workers_wanted;

static void *run_jobs(void *argument)
{
    flat_worker *w = argument;
    pthread_mutex_lock(&w->lock);
    while (!w->dismissed)
    {
        if (!w->job)
        {
            pthread_cond_wait(&w->changed, &w->lock);
            continue;
        }
        pthread_mutex_unlock(&w->lock);
        w->job(w->context);
        pthread_mutex_lock(&w->lock);
        w->job = nullptr;
        pthread_cond_signal(&w->changed);
    }
    pthread_mutex_unlock(&w->lock);
    return nullptr;
}

static bool add_worker(void)
{
    flat_worker *w = workers + made;
    *w = (flat_worker){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&w->thread, nullptr, run_jobs, w) != 0)
        return false;
    made++;
    w->next = idle;
    idle = w;
    return true;
}

slong flat_thread_count(void)
{
    return workers_wanted + 1;
}

flat_worker *flat_pool_start(void (*job)(void *context), void *context)
{
    flat_worker *crew = nullptr;
    if (workers_wanted == 0)
        return nullptr;
    pthread_mutex_lock(&lock);
    for (slong k = 0; k < workers_wanted && (idle || (made < workers_wanted && add_worker())); k++)
    {
        flat_worker *w = idle;
        idle = w->next;
        w->next = crew;
        crew = w;
        pthread_mutex_lock(&w->lock);
        w->job = job;
        w->context = context;
        pthread_mutex_unlock(&w->lock);
        pthread_cond_signal(&w->changed);
    }
    pthread_mutex_unlock(&lock);
    return crew;
}

void flat_pool_finish(flat_worker *crew)
{
    while (crew)
    {
        flat_worker *w = crew;
        crew = w->next;
        pthread_mutex_lock(&w->lock);
        while (w->job)
            pthread_cond_wait(&w->changed, &w->lock);
        pthread_mutex_unlock(&w->lock);
        pthread_mutex_lock(&lock);
        w->next = idle;
        idle = w;
        pthread_mutex_unlock(&lock);
    }
}

static void lock_pool(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_pool(void)
{
    pthread_mutex_unlock(&lock);
}

static void forget_workers(void)
{
    made = 0;
    idle = nullptr;
    unlock_pool();
}

static void prepare_for_forks(void)
{
    pthread_atfork(lock_pool, unlock_pool, forget_workers);
}

void flat_pool_resize(slong threads)
{
    pthread_once(&prepared, prepare_for_forks);
    workers_wanted = FLINT_MAX(threads - 1, 0);
}

void flat_cleanup(void)
{
    pthread_mutex_lock(&lock);
    for (flat_worker *w = workers; w < workers + made; w++)
    {
        pthread_mutex_lock(&w->lock);
        w->dismissed = true;
        pthread_cond_signal(&w->changed);
        pthread_mutex_unlock(&w->lock);
        pthread_join(w->thread, nullptr);
    }
    forget_workers();
    workers_wanted = 0;
    flint_cleanup_master();
}

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

static struct
{
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    const char *command;
    bool running;
    slong done, total;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

static void *show(void *unused)
{
    struct timespec next;
    long seconds = 0;
    clock_gettime(CLOCK_REALTIME, &next);
    pthread_mutex_lock(&state.lock);
    for (next.tv_sec++; state.running;)
    {
        if (pthread_cond_timedwait(&state.stopped, &state.lock, &next) == 0)
            continue;
        next.tv_sec++;
        fprintf(stderr, "\r\033[K%s: %ld s", state.command, ++seconds);
        if (state.total > 1)
            fprintf(stderr, ", %ld of %ld done", state.done, state.total);
    }
    pthread_mutex_unlock(&state.lock);
    fputs(seconds ? "\r\033[K" : "", stderr);
    return unused;
}

void cli_progress(void *command, slong done, slong total)
{
    pthread_mutex_lock(&state.lock);
    state.done = done;
    state.total = total;
    if (!state.command)
    {
        state.command = command;
        state.running =
            isatty(STDERR_FILENO) && pthread_create(&state.thread, nullptr, show, nullptr) == 0;
    }
    pthread_mutex_unlock(&state.lock);
}

void cli_progress_stop(void)
{
    pthread_mutex_lock(&state.lock);
    bool running = state.running;
    state.running = false;
    pthread_cond_signal(&state.stopped);
    pthread_mutex_unlock(&state.lock);
    if (running)
        pthread_join(state.thread, nullptr);
}

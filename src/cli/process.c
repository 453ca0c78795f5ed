/* How the process starts, and how it ends when it cannot finish. */
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <jansson.h>

#include "cli.h"

static void say(const char *message)
{
    flat_remove_drafts();
    if (write(STDERR_FILENO, message, strlen(message)) < 0)
        return;
}

static void stop(int number)
{
    say(number == SIGXCPU ? "flatlimit: out of processor time; files that were written are whole\n"
                          : "flatlimit: interrupted; files that were written are whole\n");
    if (number == SIGXCPU)
        _exit(EXIT_USAGE);
    signal(number, SIG_DFL);
    raise(number);
}

/* GMP and FLINT would abort. The estimates should refuse such a problem before it starts. */
static void *checked(void *memory, size_t size)
{
    if (memory || size == 0)
        return memory;
    say("flatlimit: out of memory; use fewer points, fewer digits or a less extreme eps\n");
    _exit(EXIT_USAGE);
}

/* Touching a large array takes several times as long in small pages. */
static void *in_large_pages(void *memory, size_t size)
{
#ifdef MADV_HUGEPAGE
    const size_t page = 2 << 20, before = -(uintptr_t) memory % page;
    if (size >= before + page)
        madvise((char *) memory + before, (size - before) / page * page, MADV_HUGEPAGE);
#endif
    return memory;
}

static void *allocate(size_t size)
{
    return in_large_pages(checked(malloc(size), size), size);
}

static void *allocate_zeros(size_t count, size_t size)
{
    return in_large_pages(checked(calloc(count, size), count && size), count * size);
}

static void *reallocate(void *memory, size_t size)
{
    return checked(realloc(memory, size), size);
}

static void *reallocate_limbs(void *memory, size_t, size_t size)
{
    return reallocate(memory, size);
}

static bool loaded_on_one_core;

#if defined(__linux__) && defined(__GLIBC__)
static cpu_set_t allowed_cores;

/* As it loads, OpenBLAS starts a worker for each core that it may use, and ends the process if it
 * cannot. We never use them, and they would spin on the cores that our own threads need. This runs
 * before any library's constructor, when the environment cannot be changed yet. */
static void hide_cores(void)
{
    cpu_set_t current;
    int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, sizeof allowed_cores, &allowed_cores) != 0)
        return;
    CPU_ZERO(&current);
    CPU_SET(core, &current);
    loaded_on_one_core = sched_setaffinity(0, sizeof current, &current) == 0;
}

__attribute__((section(".preinit_array"), used)) static void (*before_loading)(void) = hide_cores;

static void reveal_cores(void)
{
    sched_setaffinity(0, sizeof allowed_cores, &allowed_cores);
}
#else
static void reveal_cores(void)
{
}
#endif

/* OpenBLAS maps a buffer for each of its workers, and hangs if a cap forbids that. */
static void restart_under_a_cap(char **argv)
{
    const char *workers = getenv("OPENBLAS_NUM_THREADS");
    if (!flat_addresses_are_capped() || (workers && strcmp(workers, "1") == 0))
        return;
    if (setenv("OPENBLAS_NUM_THREADS", "1", 1) == 0)
        execvp(argv[0], argv);
}

void cli_guard_process(char **argv)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU};
    if (loaded_on_one_core)
        reveal_cores();
    else
        restart_under_a_cap(argv);
#ifdef __GLIBC__
    /* Returning each large buffer to the system costs more than many a computation. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
#endif
    mp_set_memory_functions(allocate, reallocate_limbs, nullptr);
    __flint_set_memory_functions(allocate, allocate_zeros, reallocate, free);
    json_set_alloc_funcs(allocate, free);
    struct sigaction action = {.sa_handler = stop}, before;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
        if (sigaction(stops[i], nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(stops[i], &action, nullptr);
    /* A write then fails like any other. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}

#include "core/room.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <flatlimit/runtime.h>

#include "core/pool.h"
#include "core/support.h"

static constexpr int BYTES_AROUND_A_NUMBER = 64;
/* Addresses that are mapped but hardly touched: the libraries, and each thread's stack, heap and
 * OpenBLAS buffer. */
static constexpr double PROGRAM_ADDRESSES = 1e8;
static constexpr double THREAD_ADDRESSES = 2e8;

static double address_cap(void)
{
    static const int kinds[] = {RLIMIT_AS, RLIMIT_DATA};
    double bytes = INFINITY;
    struct rlimit cap;
    for (int k = 0; k < 2; k++)
        if (getrlimit(kinds[k], &cap) == 0 && cap.rlim_cur != RLIM_INFINITY)
            bytes = fmin(bytes, (double) cap.rlim_cur);
    return bytes;
}

/* The least that the file states in this control group and those above it. Cuts the group. */
static double least_cap(const char *root, char *group, const char *name)
{
    double least = INFINITY;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/'))
    {
        *end = '\0';
        char text[32], *path = flat_format("/sys/fs/cgroup%s%s/%s", root, group, name);
        FILE *file = fopen(path, "r");
        if (file && fgets(text, sizeof text, file) && strtod(text, nullptr) > 0)
            least = fmin(least, strtod(text, nullptr));
        if (file)
            fclose(file);
        flint_free(path);
    }
    return least;
}

/* Containers and Slurm limit a job this way, and kill it when it takes more. */
static double group_cap(void)
{
    double least = INFINITY;
    char line[1024], *found;
    FILE *groups = fopen("/proc/self/cgroup", "r");
    while (groups && fgets(line, sizeof line, groups))
        if (strncmp(line, "0::", 3) == 0)
            least = fmin(least, least_cap("", line + 3, "memory.max"));
        else if ((found = strstr(line, ":memory:")))
            least = fmin(least, least_cap("/memory", found + 8, "memory.limit_in_bytes"));
    if (groups)
        fclose(groups);
    return least;
}

bool flat_addresses_are_capped(void)
{
    return isfinite(address_cap());
}

slong flat_room_for_threads(void)
{
    double spare = address_cap() - PROGRAM_ADDRESSES;
    double threads = fmin(fmax(spare / THREAD_ADDRESSES / 4, 1), FLAT_MAX_THREADS);
    return spare <= THREAD_ADDRESSES ? 0 : (slong) threads;
}

flat_status flat_check_room(slong prec, double numbers, flat_error *err)
{
    const char *remedy = "use fewer points, fewer digits or a less extreme eps";
    if (prec > FLAT_MAX_PRECISION)
        return FLAT_FAIL(err, FLAT_LIMIT,
                         "this needs %ld bits of precision and the limit is %d; %s", prec,
                         FLAT_MAX_PRECISION, remedy);
    double bytes = numbers * ((double) prec / 8 + BYTES_AROUND_A_NUMBER);
    double mapped = PROGRAM_ADDRESSES + THREAD_ADDRESSES * (double) flat_thread_count();
    double room = address_cap() - mapped;
    if (room <= 0)
        return FLAT_FAIL(err, FLAT_LIMIT,
                         "the libraries alone need %.0f MB of address space; raise ulimit -v or -d",
                         mapped / 1e6);
    if (bytes > 1e7)
        room = fmin(fmin(room, group_cap()),
                    (double) sysconf(_SC_PHYS_PAGES) * (double) sysconf(_SC_PAGESIZE));
    if (bytes > room)
        return FLAT_FAIL(
            err, FLAT_LIMIT,
            "this needs about %.2f GB of memory at %ld bits and %.2f GB are allowed; %s",
            bytes / 1e9, prec, room / 1e9, remedy);
    return FLAT_OK;
}

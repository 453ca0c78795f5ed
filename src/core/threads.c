/* How many threads a call gets: what is asked for, as far as the address space allows. */
#include <sched.h>
#include <unistd.h>

#include <flatlimit/runtime.h>

#include "core/blas.h"
#include "core/call.h"
#include "core/pool.h"
#include "core/room.h"

static slong usable_cores(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

void flat_threads_set(slong count)
{
    FLAT_BEGIN_CALL;
    if (count <= 0)
        count = usable_cores();
    count = FLINT_MIN(count, flat_room_for_threads());
    if (flat_addresses_are_capped())
    {
        count = FLINT_MIN(count, FLAT_BLAS_BUFFERS);
        flat_blas_reserve((int) count);
    }
    flat_pool_resize(count);
}

#include "core/cancel.h"

#include <stdatomic.h>

#include <flatlimit/runtime.h>

struct flat_watch
{
    const flat_cancel_flag *flag;
    _Atomic bool seen;
};

static thread_local flat_watch own, *leaders;

void flat_cancel_watch(const flat_cancel_flag *flag)
{
    own.flag = flag;
}

/* The flag is a plain int so that C++ and foreign callers can hold one, hence the builtins. */
void flat_cancel(flat_cancel_flag *flag)
{
    if (flag)
        __atomic_store_n(&flag->raised, 1, __ATOMIC_RELAXED);
}

flat_watch *flat_watch_current(void)
{
    return leaders ? leaders : &own;
}

void flat_watch_share(flat_watch *watch)
{
    leaders = watch;
}

bool flat_cancelled(void)
{
    flat_watch *watch = flat_watch_current();
    if (watch->flag && __atomic_load_n(&watch->flag->raised, __ATOMIC_RELAXED))
        watch->seen = true;
    return watch->seen;
}

bool flat_watch_end(void)
{
    leaders = nullptr;
    return own.seen && atomic_exchange(&own.seen, false);
}

#include "core/call.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "core/blas.h"
#include "core/cancel.h"

static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static locale_t c_locale;
static pthread_key_t has_caches;
static bool key_was_made;

static thread_local bool in_call;
static thread_local locale_t hosts_locale;
static thread_local flat_error *hosts_error;

void flat_thread_cleanup(void)
{
    flint_cleanup();
}

static void end_thread(void *)
{
    flat_thread_cleanup();
}

static void prepare(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t) 0);
    key_was_made = pthread_key_create(&has_caches, end_thread) == 0;
}

bool flat_call_begin(flat_error *err)
{
    if (in_call)
        return false;
    in_call = true;
    hosts_error = err;
    pthread_once(&prepared, prepare);
    if (key_was_made)
        pthread_setspecific(has_caches, &has_caches);
    hosts_locale = uselocale(c_locale);
    return true;
}

void flat_call_end(const bool *outermost)
{
    if (!*outermost)
        return;
    if (flat_watch_end())
        flat_error_set(hosts_error, "the call was cancelled");
    flat_blas_release();
    uselocale(hosts_locale);
    in_call = false;
}

bool flat_find_null(const void *const *pointers, size_t count, const char *names, flat_error *err)
{
    size_t place = 0;
    while (place < count && pointers[place])
        place++;
    if (place == count)
        return false;
    for (; place > 0; place--)
        names += strcspn(names, ",") + strlen(", ");
    flat_error_set(err, "%.*s is NULL; this call needs it", (int) strcspn(names, ","), names);
    return true;
}

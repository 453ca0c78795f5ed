/* Preloaded, it refuses every thread as a limit on processes would, which does not bind root. */
#include <errno.h>
#include <pthread.h>

int pthread_create(pthread_t *, const pthread_attr_t *, void *(*) (void *), void *)
{
    return EAGAIN;
}

/* Preloaded, it refuses every thread as a limit on processes would, which does not bind root. */
#include <errno.h>
#include <pthread.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument)
{
    (void) thread, (void) attributes, (void) start, (void) argument;
    return EAGAIN;
}

/* What every public call does on its way in and out, so that the host program and the library do
 * not disturb each other. */
#ifndef FLAT_CALL_H
#define FLAT_CALL_H

#include <stddef.h>

#include <flatlimit/status.h>

/* Until the enclosing block ends, this thread is in the C locale. The host then gets back its
 * locale and its BLAS threads, and FLINT's caches are released when the thread ends. */
#define FLAT_BEGIN_CALL FLAT_BEGIN_CALL_WITH(nullptr)
#define FLAT_BEGIN_CALL_WITH(err)                                                                  \
    __attribute__((cleanup(flat_call_end), unused)) bool outermost = flat_call_begin(err)

/* Returns FLAT_INPUT, with a message that names it, if one of the pointers is NULL. */
#define FLAT_REQUIRE(err, ...)                                                                     \
    do                                                                                             \
    {                                                                                              \
        const void *const required[] = {__VA_ARGS__};                                              \
        if (flat_find_null(required, sizeof required / sizeof *required, #__VA_ARGS__, err))       \
            return FLAT_INPUT;                                                                     \
    } while (0)

/* The same for an array, which may be NULL if it is empty. */
#define FLAT_REQUIRE_ITEMS(err, items, count)                                                      \
    if ((count) > 0)                                                                               \
    FLAT_REQUIRE(err, items)

/* The first line of a public function that returns a status. The second is for one that makes an
 * object, and leaves *res NULL on failure. */
#define FLAT_ENTER(err, ...)                                                                       \
    FLAT_BEGIN_CALL_WITH(err);                                                                     \
    FLAT_REQUIRE(err, __VA_ARGS__)
#define FLAT_ENTER_MAKING(err, res, ...)                                                           \
    FLAT_ENTER(err, res);                                                                          \
    *(res) = nullptr;                                                                              \
    FLAT_REQUIRE(err, __VA_ARGS__)

/* If the call is cancelled, its end says so in err, over whatever the failed routes wrote. */
bool flat_call_begin(flat_error *err);
void flat_call_end(const bool *outermost);

/* `names` lists the pointers, with commas between them. */
bool flat_find_null(const void *const *pointers, size_t count, const char *names, flat_error *err);

#endif

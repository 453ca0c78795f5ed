/* How a call ends. The library neither prints nor exits. */
#ifndef FLATLIMIT_STATUS_H
#define FLATLIMIT_STATUS_H

#include <flatlimit/linkage.h>

FLAT_BEGIN_DECLARATIONS

typedef enum
{
    FLAT_OK = 0,
    FLAT_INPUT,     /* the input is wrong, or NULL where the header does not allow that */
    FLAT_LIMIT,     /* the input is past a stated limit */
    FLAT_NO_ANSWER, /* no answer exists, as for a singular system, or no formula for a limit does */
    FLAT_UNDECIDED, /* one attempt did not prove the answer; a higher precision may */
    FLAT_SYSTEM,    /* a file or another program failed */
    FLAT_EXHAUSTED, /* no precision that is worth trying or that fits proved the answer */
    FLAT_CANCELLED  /* the caller stopped it; see flat_cancel */
} flat_status;

/* The place, the cause and a remedy. Every function accepts NULL for it. */
typedef struct
{
    char message[640];
} flat_error;

/* Writes a printf-style message into err. */
void flat_error_set(flat_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the message and yields status: return FLAT_FAIL(err, FLAT_INPUT, "..."); */
#define FLAT_FAIL(err, status, ...) (flat_error_set(err, __VA_ARGS__), (status))

FLAT_END_DECLARATIONS

#endif

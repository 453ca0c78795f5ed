#include "files/file.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <flatlimit/output.h>

#include "core/support.h"

static constexpr int MOST_DRAFTS = 64;

/* For a signal handler to find. A draft that gets no place is only left behind. */
static _Atomic(char *) drafts[MOST_DRAFTS];
static _Atomic long drafts_made;

void flat_remove_drafts(void)
{
    for (int i = 0; i < MOST_DRAFTS; i++)
    {
        const char *draft = atomic_exchange(drafts + i, nullptr);
        if (draft)
            unlink(draft);
    }
}

/* Puts `new` in the first place that holds `old`, without a lock that a handler could meet. */
static void replace_draft(char *old, char *new)
{
    char *expected = old;
    for (int i = 0; i < MOST_DRAFTS && !atomic_compare_exchange_strong(drafts + i, &expected, new);
         i++)
        expected = old;
}

/* A name beside path to write to first, or path itself if that is a device, pipe or link. */
static char *start_draft(const char *path)
{
    struct stat facts;
    if (lstat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return flat_format("%s", path);
    char *draft = flat_format("%s.%ld-%ld.part", path, (long) getpid(), drafts_made++);
    replace_draft(nullptr, draft);
    return draft;
}

static flat_status cannot_write(const char *path, flat_error *err)
{
    return FLAT_FAIL(err, FLAT_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

/* Puts a finished draft in place, or removes a failed one. Frees its name. */
static flat_status settle_draft(char *draft, const char *path, flat_status status, flat_error *err)
{
    if (strcmp(draft, path) != 0)
    {
        if (status == FLAT_OK && rename(draft, path) != 0)
            status = cannot_write(path, err);
        if (status != FLAT_OK)
            unlink(draft);
        replace_draft(draft, nullptr);
    }
    flint_free(draft);
    return status;
}

flat_status flat_file_write(const char *path, void (*write)(FILE *, const void *),
                            const void *context, flat_error *err)
{
    /* A link keeps pointing at its file, and that keeps its permissions. */
    struct stat facts;
    bool replaces =
        stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && strncmp(path, "/dev/", 5) != 0;
    char *target = replaces ? realpath(path, nullptr) : nullptr;
    char *draft = start_draft(target ? target : path);
    FILE *stream = fopen(draft, "w");
    bool written = stream;
    if (stream)
    {
        if (replaces)
            fchmod(fileno(stream), facts.st_mode & 0777);
        write(stream, context);
        written = !ferror(stream);
        written &= fclose(stream) == 0;
    }
    flat_status status = settle_draft(draft, target ? target : path,
                                      written ? FLAT_OK : cannot_write(path, err), err);
    free(target);
    return status;
}

#include "io/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "number/support.h"

char *flat_file_draft(const char *path)
{
    struct stat facts;
    if (lstat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return flat_format("%s", path);
    return flat_format("%s.%ld.part", path, (long) getpid());
}

static flat_status cannot_write(const char *path, flat_error *err)
{
    return FLAT_FAIL(err, FLAT_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

flat_status flat_file_settle(char *draft, const char *path, flat_status status, flat_error *err)
{
    if (strcmp(draft, path) != 0)
    {
        if (status == FLAT_OK && rename(draft, path) != 0)
            status = cannot_write(path, err);
        if (status != FLAT_OK)
            unlink(draft);
    }
    flint_free(draft);
    return status;
}

flat_status flat_file_write(const char *path, void (*write)(FILE *, const void *),
                            const void *context, flat_error *err)
{
    char *draft = flat_file_draft(path);
    FILE *stream = fopen(draft, "w");
    bool written = stream;
    if (stream)
    {
        write(stream, context);
        written = !ferror(stream);
        written &= fclose(stream) == 0;
    }
    return flat_file_settle(draft, path, written ? FLAT_OK : cannot_write(path, err), err);
}

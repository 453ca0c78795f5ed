/* Whether two names lead to one file, which need not exist yet. */
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <flatlimit/output.h>

#include "core/support.h"
#include "files/file.h"

static constexpr int MOST_LINKS = 40;

const char *flat_file_base(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The name that writing to path would create, after any links that lead nowhere yet. */
static char *follow_links(const char *path)
{
    char *name = flat_format("%s", path), target[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(name, target, sizeof target)) > 0; i++)
    {
        name[*target == '/' ? 0 : flat_file_base(name) - name] = '\0';
        flat_append(&name, "%.*s", (int) length, target);
    }
    return name;
}

static bool stat_folder(struct stat *facts, const char *path)
{
    char *folder = flat_format("%.*s.", (int) (flat_file_base(path) - path), path);
    bool found = stat(folder, facts) == 0;
    flint_free(folder);
    return found;
}

static bool same_node(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool flat_same_file(const char *one, const char *other)
{
    struct stat a, b;
    int existing = (stat(one, &a) == 0) + (stat(other, &b) == 0);
    if (existing > 0)
        return existing == 2 && S_ISREG(a.st_mode) && same_node(&a, &b);
    char *first = follow_links(one), *second = follow_links(other);
    bool same = strcmp(flat_file_base(first), flat_file_base(second)) == 0 &&
                stat_folder(&a, first) && stat_folder(&b, second) && same_node(&a, &b);
    flint_free(first);
    flint_free(second);
    return same;
}

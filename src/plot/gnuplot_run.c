/* Runs gnuplot. It ignores writes that fail, so it draws into a pipe and the file is written here.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/support.h"
#include "files/file.h"
#include "plot/figure.h"

static constexpr int COMMAND_NOT_FOUND = 127;

/* Where the build put gnuplot, if the system has none. */
#ifndef FLAT_TOOLS
#define FLAT_TOOLS "/usr/bin"
#endif

extern char **environ;

typedef struct
{
    char *bytes;
    size_t length;
} picture;

/* The names reach the shell as arguments, never as script. */
static bool start_gnuplot(pid_t *child, const char *path, int output)
{
    const char *name = flat_file_base(path);
    char *folder = flat_format("%s%.*s", *path == '/' ? "" : "./", (int) (name - path), path);
    char *script = flat_format("./%s.gp", name);
    char shell[] = "sh", flag[] = "-c", tools[] = FLAT_TOOLS;
    char line[] = "cd \"$1\" && PATH=$PATH:$3 LC_ALL=C.UTF-8 "
                  "exec gnuplot -d -e 'picture = \"/dev/stdout\"' \"$2\" </dev/null";
    char *arguments[] = {shell, flag, line, shell, folder, script, tools, nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    bool started = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
                   posix_spawn(child, "/bin/sh", &actions, nullptr, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    flint_free(folder);
    flint_free(script);
    return started;
}

static bool receive(picture *res, int input)
{
    size_t room = 0;
    for (;;)
    {
        if (res->length == room)
            res->bytes = flint_realloc(res->bytes, room = 2 * room + BUFSIZ);
        ssize_t count = read(input, res->bytes + res->length, room - res->length);
        if (count > 0)
            res->length += (size_t) count;
        else if (count == 0 || errno != EINTR)
            return count == 0 && res->length > 0;
    }
}

static void write_picture(FILE *stream, const void *context)
{
    const picture *p = context;
    fwrite(p->bytes, 1, p->length, stream);
}

flat_status flat_gnuplot_run(const char *path, flat_error *err)
{
    int ends[2], outcome = -1;
    if (pipe(ends) != 0)
        return FLAT_FAIL(err, FLAT_SYSTEM, "cannot run gnuplot: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    pid_t child;
    picture drawn = {};
    bool started = start_gnuplot(&child, path, ends[1]);
    close(ends[1]);
    bool received = started && receive(&drawn, ends[0]);
    close(ends[0]);
    while (started && waitpid(child, &outcome, 0) < 0 && errno == EINTR)
        ;
    flat_status status =
        received && outcome == 0
            ? flat_file_write(path, write_picture, &drawn, err)
            : FLAT_FAIL(err, FLAT_SYSTEM, "%s; the script %s.gp and its data are kept",
                        WIFEXITED(outcome) && WEXITSTATUS(outcome) == COMMAND_NOT_FOUND
                            ? "gnuplot is not installed, and plots need it"
                            : "gnuplot failed",
                        path);
    flint_free(drawn.bytes);
    return status;
}

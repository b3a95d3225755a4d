#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"

static struct err *fill(struct client *client, const char *route, const char *path, int flags)
{
    AUTO_FD fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    return fd < 0 ? err_errno("cannot write %s", path) : client_copy(client, route, fd, false);
}

/* A download that fails leaves no half of a file, and spares an older one of that name. */
static struct err *save(struct arena *arena, struct client *client, const char *route, const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) /* such as /dev/null, which a rename would replace */
        return fill(client, route, path, O_CREAT | O_TRUNC);
    const char *draft = arena_printf(arena, "%s.%d.part", path, getpid());
    struct err *err = fill(client, route, draft, O_CREAT | O_EXCL);
    if (!err && rename(draft, path) != 0)
        err = err_errno("cannot write %s", path);
    if (err)
        unlink(draft);
    return err;
}

struct err *cli_download(struct arena *arena, const char *const *arguments)
{
    const char *id = arguments[0], *path = given.filename;
    if (given.definition && given.trained_model)
        return err_new(ERR_INVALID, "give --definition or --trainedmodel, not both");
    if (!path)
        path = arena_printf(arena, "%s-%s.zip", http_escape(arena, id, ""),
                            given.definition ? "definition" : "trainedmodel");
    AUTO(client) client = NULL;
    TRY(client_open(&client));
    printf("Getting %s for '%s'...\n", given.definition ? "model definition" : "trained model", id);
    fflush(stdout);
    TRY(save(arena, client, client_job_path(arena, id, given.definition ? "/definition" : "/trained_model"), path));
    printf("Downloaded file: %s\nOK\n", path);
    return NULL;
}

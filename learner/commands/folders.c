#include "commands/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "checkpoint/shelf.h"
#include "formats/blocks.h"
#include "loop/identity.h"
#include "trained/trained.h"

enum { OTHERS_NAMED_MAX = 3 };

static bool same_folder(int a, int b)
{
    struct stat first, second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

struct err *folders_claim(const char *folder, const char *contents, const char *flag, int held, int *fd)
{
    TRY(file_make_folders(folder, 0755));
    if (access(folder, W_OK | X_OK) != 0)
        return err_new(ERR_INVALID, "cannot write the %s to %s (%m); choose another folder with %s", contents, folder,
                       flag);
    *fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!same_folder(*fd, held) && flock(*fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return err_new(ERR_CONFLICT, "another run is using %s; wait for it to end, or choose another folder with %s",
                       folder, flag);
    return NULL;
}

static int64_t last_step_in(const char *folder)
{
    return shelf_last_step(&(struct shelf){ .folder = folder });
}

static void log_other_runs(struct arena *arena, const char *shared)
{
    DIR *folder = opendir(shared);
    if (!folder)
        return;
    int count = 0;
    for (const struct dirent *entry; count < OTHERS_NAMED_MAX && (entry = readdir(folder));) {
        const char *path = arena_printf(arena, "%s/%s", shared, entry->d_name);
        int64_t step = text_equal(entry->d_name, "..") ? 0 : last_step_in(path);
        if (step > 0 && count++ == 0)
            printf("this run starts anew; to go on with another instead, name its folder with --checkpoint_dir:\n");
        if (step > 0)
            printf("  %s, at step %" PRId64 "\n", path, step);
    }
    closedir(folder);
}

static struct err *checksum_weights(struct arena *arena, const char *path, uint32_t *checksum)
{
    AUTO(safetensors) file = NULL;
    TRY(safetensors_open(trained_locate(arena, path).weights, &file));
    return blocks_checksum(file->fd, file->bytes, checksum);
}

struct err *folders_choose_shelf(struct arena *arena, const struct trainer *trainer, const char *init_from,
                                 const char **folder)
{
    uint32_t start = 0;
    const char *name, *shared = *folder;
    TRY(text_empty(init_from) ? NULL : err_wrap(checksum_weights(arena, init_from, &start), "--init_from"));
    TRY(identity_name(arena, trainer, start, &name));
    *folder = arena_printf(arena, "%s/%s", shared, name);
    int64_t end = trainer->span.last_step;
    if (end > 0 && last_step_in(*folder) > end) /* a longer run has been this way, and steps cannot be taken back */
        *folder = arena_printf(arena, "%s-to-%" PRId64, *folder, end);
    if (last_step_in(*folder) == 0)
        log_other_runs(arena, shared);
    return NULL;
}

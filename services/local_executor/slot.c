#include "local_executor/slot.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "tree/tree.h"

enum { KILL_SECONDS = 20 };

struct listing {
    struct arena *arena;
    struct learner_id *learners;
    size_t count;
};

const char *slot_work_folder(struct arena *arena, const char *state_folder)
{
    return arena_printf(arena, "%s/work", state_folder);
}

const char *slot_runc_root(struct arena *arena, const char *work)
{
    return arena_printf(arena, "%s/runc", work);
}

struct slot slot_named(struct arena *arena, const char *work, const char *name)
{
    return (struct slot){ name, arena_printf(arena, "%s/%s", work, name), work };
}

struct slot slot_of(struct arena *arena, const char *work, struct learner_id learner)
{
    return slot_named(arena, work, arena_printf(arena, "%" PRId64 "-%d", learner.attempt, learner.number));
}

/* Visits what is directly in `path`; a folder that is not there has nothing in it. */
static struct err *walk_top(const char *path, tree_visitor *visit, void *context)
{
    AUTO_FD folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == ENOENT ? NULL : err_errno("cannot open %s", path);
    return err_wrap(tree_walk(folder, visit, context), "%s", path);
}

static struct err *note_slot(void *context, struct tree_entry *entry)
{
    struct listing *listing = context;
    char *end;
    struct learner_id learner = { .attempt = strtoll(entry->name, &end, 10) };
    if (learner.attempt > 0 && *end == '-') {
        learner.number = (int)strtol(end + 1, NULL, 10);
        *ARENA_PUSH(listing->arena, listing->learners, listing->count) = learner;
    }
    entry->enter = false;
    return NULL;
}

struct err *slot_list(struct arena *arena, const char *work, struct learner_id **learners, size_t *count)
{
    struct listing listing = { .arena = arena };
    TRY(walk_top(work, note_slot, &listing));
    *learners = listing.learners;
    *count = listing.count;
    return NULL;
}

/* A POSIX lock outlasts exec, is not passed on to children, and names its holder. */
int slot_take_lock(void *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    return fd < 0 ? -1 : fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK });
}

static pid_t lock_holder(int fd)
{
    struct flock lock = { .l_type = F_WRLCK };
    return fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

struct err *slot_find_runner(const struct slot *slot, struct process *runner)
{
    AUTO(arena) scratch = arena_new();
    AUTO_FD lock = open(arena_printf(scratch, "%s/" SLOT_LOCK, slot->path), O_RDONLY | O_CLOEXEC);
    pid_t pid = lock_holder(lock);
    if (pid > 0) {
        TRY(process_adopt(pid, runner));
        if (lock_holder(lock) == pid) /* so the id had not yet passed to another */
            return NULL;
        process_release(runner);
    }
    return err_new(ERR_NOT_FOUND, "%s has no runner", slot->name);
}

static struct err *kill_runner(const struct slot *slot)
{
    struct process runner = { .fd = -1 };
    struct err *err = slot_find_runner(slot, &runner);
    if (err)
        return err_ignore(ERR_NOT_FOUND, err);
    process_signal(&runner, SIGKILL);
    bool ended = process_wait(&runner, KILL_SECONDS);
    process_release(&runner);
    return ended ? NULL : err_new(ERR_UNAVAILABLE, "the runner of %s does not die", slot->name);
}

static struct err *delete_container(struct arena *arena, const struct slot *slot)
{
    const char *root = slot_runc_root(arena, slot->work), *state = arena_printf(arena, "%s/%s", root, slot->name);
    if (access(state, F_OK) != 0)
        return NULL;
    const char *const argv[] = { "runc", "--root", root, "delete", "--force", slot->name, NULL };
    struct err *err = process_run((struct process_spec){ .argv = argv }, KILL_SECONDS);
    if (access(state, F_OK) == 0)
        return err;
    err_free(err); /* the runc that ran it was clearing up too */
    return NULL;
}

struct err *slot_remove(const struct slot *slot)
{
    AUTO(arena) scratch = arena_new();
    const char *trash = arena_printf(scratch, "%s/trash", slot->work);
    TRY(kill_runner(slot));
    TRY(delete_container(scratch, slot));
    TRY(file_make_folders(trash, 0700));
    if (rename(slot->path, arena_printf(scratch, "%s/%s.%" PRId64, trash, slot->name, clock_epoch_ms())) != 0)
        return err_ignore(ERR_NOT_FOUND, err_errno("cannot set %s aside", slot->path));
    return NULL;
}

static struct err *remove_trash(void *context, struct tree_entry *entry)
{
    (void)context;
    entry->enter = false;
    return tree_remove(entry->folder, entry->name);
}

struct err *slot_sweep(const char *work)
{
    AUTO(arena) scratch = arena_new();
    return walk_top(arena_printf(scratch, "%s/trash", work), remove_trash, NULL);
}

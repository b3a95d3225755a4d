#include "runner/mirror.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "job/member.h"
#include "runner/overflow.h"
#include "tree/tree.h"

static int count_of(const struct attempt *attempt)
{
    return member_count(&attempt->assignment.spec);
}

static const char *folder_of(struct arena *arena, const struct attempt *attempt, int number)
{
    return count_of(attempt) == 1 ? LAYOUT_LOG_DIR : arena_printf(arena, LAYOUT_LOG_DIR "/learner-%d", number);
}

static const char *path_of(struct arena *arena, const struct attempt *attempt, int number)
{
    return arena_printf(arena, "%s/" LAYOUT_LOG_NAME, folder_of(arena, attempt, number));
}

struct err *mirror_prepare(struct attempt *attempt)
{
    for (int number = 1; number <= count_of(attempt); number++) {
        AUTO_FD folder = -1;
        TRY(tree_make_folder(attempt->site.root, folder_of(attempt->arena, attempt, number), &folder));
    }
    return tree_create_link(attempt->site.root, LAYOUT_JOB_DIR "/latest-log",
                            path_of(attempt->arena, attempt, attempt->assignment.learner_number));
}

struct err *mirror_start(struct attempt *attempt)
{
    int file = -1;
    TRY(tree_create_file(attempt->site.root, path_of(attempt->arena, attempt, attempt->assignment.learner_number), 0644,
                         &file));
    fcntl(file, F_SETFL, O_APPEND);
    reporter_mirror(attempt->reporter, file);
    return NULL;
}

/* As in FfDL, the only learner's command may write to its own, which then has more than the log. */
bool mirror_is(const struct attempt *attempt, const char *path, const struct stat *status)
{
    if (!text_ends_with(path, "/" LAYOUT_LOG_NAME))
        return false;
    AUTO(arena) scratch = arena_new();
    for (int number = 1; number <= count_of(attempt); number++)
        if (text_equal(path, path_of(scratch, attempt, number)))
            return count_of(attempt) > 1 || !S_ISREG(status->st_mode) || status->st_size == mirror_bytes(attempt);
    return false;
}

int64_t mirror_bytes(const struct attempt *attempt)
{
    int64_t bytes;
    reporter_spool(attempt->reporter, &bytes);
    AUTO(arena) scratch = arena_new();
    for (int number = 1; number <= count_of(attempt); number++) {
        AUTO_FD file = -1;
        if (number != attempt->assignment.learner_number)
            err_free(tree_open_file(attempt->site.root, path_of(scratch, attempt, number), &file));
        off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
        bytes += MIN(MAX(size, 0), attempt->assignment.limits.log_bytes + OVERFLOW_KEPT_BYTES);
    }
    return bytes;
}

#include "support/support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "collector/collector.h"
#include "runner/metrics_file.h"

static struct err *write_with_room_for(rlim_t bytes, struct metrics_file *file, const struct attempt *attempt)
{
    struct rlimit usual;
    signal(SIGXFSZ, SIG_IGN);
    cr_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ bytes, usual.rlim_max }) == 0);
    struct err *err = metrics_file_write(file, attempt, NULL);
    setrlimit(RLIMIT_FSIZE, &usual);
    return err;
}

Test(metrics_file, is_there_whole_or_not_at_all)
{
    static const char records[] = "{\"loss\": 2}\n{\"loss\": 1}\n";
    AUTO(arena) arena = arena_new();
    AUTO_FD kept = open(test_file(arena, "kept", records, strlen(records)), O_RDONLY);
    AUTO_FD root = open(test_folder(), O_RDONLY | O_DIRECTORY);
    struct metrics_file file = { .fd = kept, .records = 2, .bytes = strlen(records) };
    const struct attempt attempt = { .site.root = root };
    const char *path = arena_printf(arena, "%s" LAYOUT_LOG_DIR "/" COLLECTOR_FILE_NAME, test_folder());

    CHECK_ERR(write_with_room_for(file.bytes / 2, &file, &attempt), ERR_INTERNAL, "cannot write it all");
    cr_assert(access(path, F_OK) != 0);

    AUTO_BUF text = { 0 };
    CHECK_OK(write_with_room_for(file.bytes, &file, &attempt));
    CHECK_OK(file_read(path, KIB, &text));
    cr_assert_str_eq(buf_text(&text), records);
}

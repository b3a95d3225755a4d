#include "support/support.h"

#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"

static char folder[] = "/tmp/ffdl-test-XXXXXX";

/* Criterion ignores the exit status of a test's process, so a leak found at its exit fails the run only as a signal. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "abort_on_error=1:detect_leaks=1";
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_folder(void)
{
    static bool made;
    if (!made) {
        cr_assert(mkdtemp(folder));
        atexit(remove_folder);
        made = true;
    }
    return folder;
}

const char *test_file(struct arena *arena, const char *name, const void *bytes, size_t count)
{
    const char *path = arena_printf(arena, "%s/%s", test_folder(), name);
    CHECK_OK(file_make_folders(dirname(arena_strdup(arena, path)), 0755));
    CHECK_OK(file_replace(path, bytes, count, 0644));
    return path;
}

uint64_t test_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return *seed >> 33;
}

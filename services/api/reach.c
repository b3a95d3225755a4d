#include "api/reach.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "db/result_folders.h"

/* A bucket that is addressed as a host has no case. */
bool reach_hides_bucket(const char *bucket)
{
    return strcasecmp(bucket, JOB_SYSTEM_BUCKET) == 0;
}

/* Some stores, and proxies in front of them, read a path as a file system would. */
static bool has_dot_part(const char *path)
{
    return strstr(path, "/./") || strstr(path, "/../") || text_ends_with(path, "/.") || text_ends_with(path, "/..");
}

struct err *reach_check(struct db *db, const char *user, struct bucket_path path, enum reach reach)
{
    AUTO(arena) scratch = arena_new();
    const char *whole = arena_printf(scratch, "%s/%s", path.bucket, path.prefix);
    if (reach_hides_bucket(path.bucket))
        return err_new(ERR_FORBIDDEN, "the bucket " JOB_SYSTEM_BUCKET " is the platform's own; use another");
    if (!text_is_utf8(whole))
        return err_new(ERR_INVALID, "the name is not UTF-8; rename it");
    if (has_dot_part(whole))
        return err_new(ERR_INVALID, "'.' and '..' have no meaning in a bucket; write the name out in full");
    bool inside, above = false;
    TRY(db_keys_are_foreign(db, user, &path.prefix, 1, &inside));
    if (inside)
        return err_new(ERR_FORBIDDEN, "%.200s is in the results of another user's job; ask its owner for a copy",
                       whole);
    if (reach == REACH_ALL_BELOW)
        TRY(db_foreign_results_below(db, user, whole, &above));
    if (above)
        return err_new(ERR_FORBIDDEN, "%.200s holds results of other users' jobs; name a prefix that holds none",
                       whole);
    return NULL;
}

struct err *reach_sift(struct db *db, const char *user, struct store_page *page)
{
    AUTO(arena) scratch = arena_new();
    const char **keys = ARENA_NEW(scratch, const char *, page->count);
    bool *foreign = ARENA_NEW(scratch, bool, page->count);
    for (size_t i = 0; i < page->count; i++)
        keys[i] = text_printable(scratch, page->objects[i].key);
    TRY(db_keys_are_foreign(db, user, keys, page->count, foreign));
    size_t kept = 0;
    for (size_t i = 0; i < page->count; i++)
        if (!foreign[i])
            page->objects[kept++] = page->objects[i];
    page->count = kept;
    return NULL;
}

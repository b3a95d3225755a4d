#include "images/listing.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/text.h"

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* The last two are what macOS adds to a zip archive, and Synology to every folder. */
static bool is_hidden(const char *name)
{
    return name[0] == '.' || text_equal(name, "__MACOSX") || text_equal(name, "@eaDir");
}

static const char *const read_endings[] = { ".png", ".jpg", ".jpeg", NULL };
static const char *const unread_endings[] = { ".avif", ".bmp", ".gif",  ".heic", ".jfif", ".pgm",
                                              ".ppm",  ".tif", ".tiff", ".webp", NULL };

static bool ends_in(const char *name, const char *const *endings)
{
    const char *end = strrchr(name, '.');
    while (end && *endings && strcasecmp(end, *endings) != 0)
        endings++;
    return end && *endings;
}

static struct err *check_root(const FTSENT *entry, bool labelled)
{
    if (entry->fts_info == FTS_NS && entry->fts_errno == ENOENT)
        return err_new(ERR_NOT_FOUND, "there is no %s; check its name%s", entry->fts_path,
                       labelled ? " in the model file, and the data folder (--data, or else $DATA_DIR)" : "");
    if (labelled && entry->fts_info == FTS_F)
        return err_new(ERR_INVALID, "%s is not a folder; unpack it into one, with a folder in it for each class",
                       entry->fts_path);
    return NULL;
}

static struct err *visit(struct arena *arena, const FTSENT *entry, bool labelled, struct listing *listing)
{
    bool root = entry->fts_level == 0;
    TRY(root ? check_root(entry, labelled) : NULL);
    errno = entry->fts_errno;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        return err_errno("cannot read %s", entry->fts_path);
    if (entry->fts_info == FTS_D && entry->fts_level == 1)
        *ARENA_PUSH(arena, listing->classes, listing->n_classes) = text_printable(arena, entry->fts_name);
    bool file = entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE; /* a broken link is refused when read */
    if (!file || (labelled && entry->fts_level <= 1))
        return NULL;
    if (root || ends_in(entry->fts_name, read_endings))
        *ARENA_PUSH(arena, listing->images, listing->count) =
            (struct listed){ arena_strdup(arena, entry->fts_path), (int32_t)listing->n_classes - 1 };
    else if (ends_in(entry->fts_name, unread_endings) && listing->n_unread++ == 0)
        listing->first_unread = text_printable(arena, entry->fts_path);
    return NULL;
}

struct err *listing_add(struct arena *arena, const char *root, bool labelled, struct listing *listing)
{
    FTS *walk = fts_open((char *[]){ arena_strdup(arena, root), NULL }, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return err_errno("cannot read %s", root);
    struct err *err = NULL;
    for (FTSENT *entry; !err && (entry = fts_read(walk));)
        if (entry->fts_level > 0 && is_hidden(entry->fts_name))
            fts_set(walk, entry, FTS_SKIP);
        else
            err = visit(arena, entry, labelled, listing);
    fts_close(walk);
    return err;
}

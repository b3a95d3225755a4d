#include "checkpoint/checkpoint.h"

#include <stdlib.h>

#include "base/text.h"
#include "formats/blocks.h"

/* Goes up when a reader of today's files would misread new ones. */
#define VERSION "1"
#define VERSION_KEY "ffdl_checkpoint_version"
#define NOTES_KEY "ffdl_notes"
/* No layer has a '/' in its name. */
#define BEST_NAME "ffdl/best"
#define CHECKSUM_NAME "ffdl/checksum"

struct err *checkpoint_write(const char *path, const struct checkpoint_parts *parts, const json_t *notes)
{
    AUTO_FREE char *text = memory_check(json_dumps(notes, JSON_COMPACT)); /* with every digit */
    json_t *metadata = json_pack("{s:s, s:s, s:s}", "format", "pt", VERSION_KEY, VERSION, NOTES_KEY, text);
    AUTO(safetensors_header) header = safetensors_header_new(metadata);
    weights_describe(&parts->state, header);
    safetensors_describe(header, BEST_NAME, DTYPE_U8, SHAPE(parts->best->bytes));
    safetensors_describe(header, CHECKSUM_NAME, DTYPE_U8, SHAPE(sizeof(uint32_t)));

    AUTO(draft) draft = NULL;
    TRY(draft_open(path, &draft));
    TRY(safetensors_write_header(header, draft));
    TRY(weights_write_data(&parts->state, draft));
    TRY(draft_copy(draft, parts->best->fd, 0, parts->best->bytes));
    TRY(draft_write(draft, &(uint32_t){ draft->checksum }, sizeof(uint32_t)));
    return draft_commit(draft);
}

static struct err *verify(const struct safetensors *file)
{
    uint32_t found, expected;
    int64_t covered = file->bytes - (int64_t)sizeof expected;
    TRY(blocks_checksum(file->fd, covered, &found));
    TRY(blocks_read_into(file->fd, covered, sizeof expected, &expected));
    return found == expected ? NULL : err_new(ERR_INVALID, "its checksum is wrong");
}

static struct err *read_notes(struct checkpoint *checkpoint)
{
    const char *notes = safetensors_metadata(checkpoint->file, NOTES_KEY);
    if (!text_equal(safetensors_metadata(checkpoint->file, VERSION_KEY), VERSION))
        return err_new(ERR_CONFLICT, "another version of ffdl-learner wrote it, in a format that this one cannot read; "
                                     "resume with that version, or choose another --checkpoint_dir");
    checkpoint->notes = notes ? json_loads(notes, 0, NULL) : NULL;
    if (!checkpoint->notes || !safetensors_find(checkpoint->file, BEST_NAME))
        return err_new(ERR_INVALID, "a part of it is missing");
    return NULL;
}

struct err *checkpoint_open(const char *path, struct checkpoint **out)
{
    AUTO(checkpoint) checkpoint = memory_new(sizeof *checkpoint);
    TRY(safetensors_open(path, &checkpoint->file));
    TRY(err_wrap(verify(checkpoint->file), "%s", path));
    TRY(err_wrap(read_notes(checkpoint), "%s", path));
    *out = TAKE(checkpoint);
    return NULL;
}

void checkpoint_free(struct checkpoint *checkpoint)
{
    safetensors_cleanup(&checkpoint->file);
    json_decref(checkpoint->notes);
    free(checkpoint);
}

struct err *checkpoint_restore(const struct checkpoint *checkpoint, const struct checkpoint_parts *parts)
{
    const struct safetensors_entry *best = safetensors_find(checkpoint->file, BEST_NAME);
    TRY(weights_read(&parts->state, checkpoint->file));
    TRY(draft_clear(parts->best));
    return draft_copy(parts->best, checkpoint->file->fd, best->offset, best->bytes);
}

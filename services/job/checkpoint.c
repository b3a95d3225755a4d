#include "job/checkpoint.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { CHECKSUM_DIGITS = 32, KEY_BYTES_MAX = 64 };

int64_t checkpoint_bytes(const struct checkpoint *checkpoint)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < checkpoint->count; i++)
        bytes += checkpoint->files[i].bytes;
    return bytes;
}

json_t *checkpoint_to_json(const struct checkpoint *checkpoint)
{
    json_t *files = json_array();
    for (size_t i = 0; i < checkpoint->count; i++) {
        const struct checkpoint_file *file = &checkpoint->files[i];
        json_array_append_new(
            files, memory_check(json_pack("{ss sI sI ss ss}", "path", file->path, "bytes", (json_int_t)file->bytes,
                                          "modified_ns", (json_int_t)file->modified_ns, "checksum", file->checksum,
                                          "key", file->key)));
    }
    return memory_check(json_pack("{si si si sI so}", "number", checkpoint->number, "attempt", checkpoint->attempt,
                                  "follows", checkpoint->follows, "at_ms", (json_int_t)checkpoint->at_ms, "files",
                                  files));
}

static bool is_made_of(const char *text, const char *allowed, size_t least, size_t most)
{
    size_t length = text ? strlen(text) : 0;
    return text && length >= least && length <= most && strspn(text, allowed) == length;
}

static bool stays_inside(struct arena *arena, const char *path)
{
    if (text_empty(path) || strlen(path) > STORE_KEY_MAX)
        return false;
    const char *framed = arena_printf(arena, "/%s/", path);
    return !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
}

static struct err *file_from_json(struct arena *arena, const json_t *json, int64_t room, struct checkpoint_file *file)
{
    *file = (struct checkpoint_file){ .path = json_member_copy(arena, json, "path"),
                                      .bytes = json_member_int(json, "bytes"),
                                      .modified_ns = json_member_int(json, "modified_ns"),
                                      .checksum = json_member_copy(arena, json, "checksum"),
                                      .key = json_member_copy(arena, json, "key") };
    if (!stays_inside(arena, file->path))
        return err_new(ERR_INVALID, "`path` must lie within the folder, and have at most %d bytes", STORE_KEY_MAX);
    if (file->bytes < 0 || file->bytes > room)
        return err_new(ERR_INVALID, "`bytes` must not be negative, nor come to more than 1 TiB in all");
    if (!is_made_of(file->checksum, "0123456789abcdef", CHECKSUM_DIGITS, CHECKSUM_DIGITS))
        return err_new(ERR_INVALID, "`checksum` must be %d hex digits", CHECKSUM_DIGITS);
    if (!is_made_of(file->key, "0123456789abcdef-", 1, KEY_BYTES_MAX) || !text_ends_with(file->key, file->checksum))
        return err_new(ERR_INVALID, "`key` must be ATTEMPT-NUMBER-CHECKSUM");
    return NULL;
}

static int member_number_or_0(const json_t *json, const char *key)
{
    int64_t number = json_member_int(json, key);
    return number > 0 && number < INT_MAX ? (int)number : 0;
}

struct err *checkpoint_from_json(struct arena *arena, const json_t *json, struct checkpoint *checkpoint)
{
    const json_t *files = json_object_get(json, "files");
    *checkpoint = (struct checkpoint){ .number = member_number_or_0(json, "number"),
                                       .attempt = member_number_or_0(json, "attempt"),
                                       .follows = member_number_or_0(json, "follows"),
                                       .at_ms = json_member_int(json, "at_ms"),
                                       .count = json_array_size(files) };
    if (!checkpoint->number || checkpoint->at_ms <= 0 || !json_is_array(files) ||
        checkpoint->count > CHECKPOINT_FILES_MAX)
        return err_new(ERR_INVALID, "a snapshot needs a `number` from 1, an `at_ms`, and a list of at most %d `files`",
                       CHECKPOINT_FILES_MAX);
    checkpoint->files = ARENA_NEW(arena, struct checkpoint_file, checkpoint->count);
    int64_t room = CHECKPOINT_BYTES_MAX;
    for (size_t i = 0; i < checkpoint->count; i++) {
        TRY(err_wrap(file_from_json(arena, json_array_get(files, i), room, &checkpoint->files[i]), "file %zu", i + 1));
        room -= checkpoint->files[i].bytes;
    }
    return NULL;
}

json_t *checkpoint_state_to_json(const struct checkpoint_state *state)
{
    json_t *kept = json_array();
    for (size_t i = 0; i < state->count; i++)
        json_array_append_new(kept, checkpoint_to_json(&state->kept[i]));
    return memory_check(json_pack("{so si sb sb sI sI}", "kept", kept, "last_number", state->last_number, "in_results",
                                  state->in_results, "backing_up", state->backing_up, "blow_ms",
                                  (json_int_t)state->blow_ms, "fault_ms", (json_int_t)state->fault_ms));
}

struct err *checkpoint_state_from_json(struct arena *arena, const json_t *json, struct checkpoint_state *state)
{
    const json_t *kept = json_object_get(json, "kept");
    *state = (struct checkpoint_state){ .kept = ARENA_NEW(arena, struct checkpoint, json_array_size(kept)),
                                        .count = json_array_size(kept),
                                        .last_number = member_number_or_0(json, "last_number"),
                                        .in_results = json_is_true(json_object_get(json, "in_results")),
                                        .backing_up = json_is_true(json_object_get(json, "backing_up")),
                                        .blow_ms = json_member_int(json, "blow_ms"),
                                        .fault_ms = json_member_int(json, "fault_ms") };
    for (size_t i = 0; i < state->count; i++)
        TRY(checkpoint_from_json(arena, json_array_get(kept, i), &state->kept[i]));
    return NULL;
}

const char *checkpoint_prefix(struct arena *arena, const char *job_id)
{
    return arena_printf(arena, "%s/snapshots/", job_id);
}

const char *checkpoint_new_key(struct arena *arena, const struct checkpoint *checkpoint, const char *checksum)
{
    return arena_printf(arena, "%d-%d-%s", checkpoint->attempt, checkpoint->number, checksum);
}

struct tidying {
    struct store *store;
    size_t prefix_length;
    const json_t *named; /* a set of keys */
    int last_attempt;
};

static struct err *sweep_object(void *context, const struct store_object *object)
{
    const struct tidying *tidying = context;
    const char *key = object->key + tidying->prefix_length;
    if (json_object_get(tidying->named, key) || strtol(key, NULL, 10) > tidying->last_attempt)
        return NULL;
    return store_delete(tidying->store, JOB_SYSTEM_BUCKET, object->key);
}

struct err *checkpoint_sweep(struct store *store, const char *job_id, const struct checkpoint_state *state,
                             int last_attempt)
{
    if (state->backing_up)
        return NULL;
    AUTO(arena) scratch = arena_new();
    json_auto_t *named = json_object();
    for (size_t k = 0; k < state->count; k++)
        for (size_t i = 0; i < state->kept[k].count; i++)
            json_object_set_new(named, state->kept[k].files[i].key, json_true());
    const char *prefix = checkpoint_prefix(scratch, job_id);
    return err_ignore(ERR_NOT_FOUND, store_each(store, JOB_SYSTEM_BUCKET, prefix, sweep_object,
                                                &(struct tidying){ store, strlen(prefix), named, last_attempt }));
}

/* What an attempt runs on: its code, its image, and the versions of its data. */
#include "runner/attempt.h"

#include <stdlib.h>
#include <unistd.h>

static struct err *describe_set(struct arena *arena, const struct dataset *set, json_t *sets)
{
    const struct inventory *inventory = set->inventory;
    const char *access = !inventory ? "volume" : set->mount ? "mounted" : "copied", *digest = NULL;
    json_t *json = memory_check(json_pack("{ss ss ss ss ss}", "store", set->store->id ?: "", "type",
                                          store_type_names[set->store->type], "bucket", set->store->data.bucket,
                                          "prefix", set->store->data.prefix, "access", access));
    json_array_append_new(sets, json);
    if (!inventory)
        return NULL;
    TRY(digest_sha256(arena, fileno(inventory->lines), inventory->lines_bytes, &digest));
    json_object_update_new(json, json_pack("{sI sI ss sI sI}", "objects", (json_int_t)inventory->objects, "bytes",
                                           (json_int_t)inventory->bytes, "digest", digest, "cached",
                                           (json_int_t)set->tally.cached, "changed", (json_int_t)set->tally.changed));
    return NULL;
}

struct err *provenance_record(struct attempt *attempt)
{
    const char *code = NULL;
    json_auto_t *sets = json_array();
    TRY(digest_sha256(attempt->arena, attempt->zip, lseek(attempt->zip, 0, SEEK_END), &code));
    for (size_t i = 0; i < attempt->data.count; i++)
        TRY(describe_set(attempt->arena, &attempt->data.sets[i], sets));
    json_auto_t *record = json_pack("{ss ss* ss* sO}", "code_sha256", code, "image", getenv(RUNNER_IMAGE), "image_id",
                                    attempt->image_id, "data", sets);
    if (!record)
        return err_new(ERR_INVALID, "the name of the job's image is not UTF-8");
    reporter_post_provenance(attempt->reporter, json_print(attempt->arena, record));
    return NULL;
}

struct err *provenance_publish(struct attempt *attempt, struct store *store)
{
    const struct bucket_path to = attempt->results.results;
    for (const struct dataset *set = attempt->data.sets; set < attempt->data.sets + attempt->data.count; set++) {
        const char *key = arena_printf(attempt->arena, "%s" PROVENANCE_PREFIX "attempt-%d/data-%zu.jsonl", to.prefix,
                                       attempt->assignment.attempt_number, set->index);
        if (set->inventory)
            TRY(store_put(store, to.bucket, key, fileno(set->inventory->lines), set->inventory->lines_bytes));
    }
    return NULL;
}

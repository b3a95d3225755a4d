/* A spec as JSON. The database holds this form, so members may be added but never renamed or reused. */
#include "job/job.h"

#include "base/text.h"

static json_t *path_to_json(const struct bucket_path *path)
{
    return path->bucket ? json_pack("{ss ss}", "bucket", path->bucket, "prefix", path->prefix) : NULL;
}

static struct bucket_path path_from_json(struct arena *arena, const json_t *json)
{
    return (struct bucket_path){ json_member_copy(arena, json, "bucket"), json_member_copy(arena, json, "prefix") };
}

static json_t *store_to_json(const struct data_store *store)
{
    const struct connection *connection = &store->connection;
    return json_pack("{ss ss so* so* ss* ss* ss* ss*}", "id", store->id, "type", store_type_names[store->type], "data",
                     path_to_json(&store->data), "results", path_to_json(&store->results), "endpoint",
                     connection->endpoint, "region", connection->region, "access_key", connection->access_key,
                     "secret_key", connection->secret_key);
}

static struct err *find_name(const char *const *names, const char *name, int *index)
{
    for (*index = 0; names[*index]; ++*index)
        if (text_equal(names[*index], name))
            return NULL;
    return err_new(ERR_INTERNAL, "a job's spec holds '%s', which this release does not know", name ? name : "");
}

static struct err *store_from_json(struct arena *arena, const json_t *json, struct data_store *store)
{
    int type;
    TRY(find_name(store_type_names, json_member_text(json, "type"), &type));
    *store = (struct data_store){
        .id = json_member_copy(arena, json, "id"),
        .type = type,
        .data = path_from_json(arena, json_object_get(json, "data")),
        .results = path_from_json(arena, json_object_get(json, "results")),
        .connection = { .endpoint = json_member_copy(arena, json, "endpoint"),
                        .region = json_member_copy(arena, json, "region"),
                        .access_key = json_member_copy(arena, json, "access_key"),
                        .secret_key = json_member_copy(arena, json, "secret_key") },
    };
    return NULL;
}

json_t *job_spec_to_json(const struct manifest *spec)
{
    json_t *stores = json_array();
    for (size_t i = 0; i < spec->n_stores; i++)
        json_array_append_new(stores, store_to_json(&spec->stores[i]));
    return memory_check(json_pack("{ss ss ss ss ss sI sf ss sf ss* si si so}", "name", spec->name, "description",
                                  spec->description, "framework", spec->framework, "framework_version",
                                  spec->framework_version, "command", spec->command, "millicpus",
                                  (json_int_t)spec->millicpus, "memory", spec->memory.value, "memory_unit",
                                  size_unit_names[spec->memory.unit], "gpus", spec->gpus, "gpu_type", spec->gpu_type,
                                  "learners", spec->learners, "grace_seconds", spec->grace_seconds, "stores", stores));
}

struct err *job_spec_from_json(struct arena *arena, const json_t *json, struct manifest *spec)
{
    const json_t *stores = json_object_get(json, "stores");
    int unit;
    TRY(find_name(size_unit_names, json_member_text(json, "memory_unit"), &unit));
    *spec = (struct manifest){
        .name = json_member_copy(arena, json, "name"),
        .description = json_member_copy(arena, json, "description"),
        .framework = json_member_copy(arena, json, "framework"),
        .framework_version = json_member_copy(arena, json, "framework_version"),
        .command = json_member_copy(arena, json, "command"),
        .millicpus = json_member_int(json, "millicpus"),
        .memory = { json_member_number(json, "memory"), unit },
        .gpus = json_member_number(json, "gpus"),
        .gpu_type = json_member_copy(arena, json, "gpu_type"),
        .learners = (int)json_member_int(json, "learners"),
        .grace_seconds = (int)json_member_int(json, "grace_seconds"),
        .stores = ARENA_NEW(arena, struct data_store, json_array_size(stores)),
        .n_stores = json_array_size(stores),
    };
    for (size_t i = 0; i < spec->n_stores; i++)
        TRY(store_from_json(arena, json_array_get(stores, i), &spec->stores[i]));
    return NULL;
}

/* A spec as JSON. The database holds this form, so members may be added but never renamed or reused. */
#include "job/job.h"

#include "job/sweep.h"

/* The first of each is what a missing member means. */
static const char *const addressing_names[] = { "auto", "path", "virtual", NULL };
static const char *const completions[] = { "default", "all", "chief", NULL };
static const char *const collector_names[] = { "none", "tensorboard", "regex_extractor", "emetrics_file", NULL };

static json_t *true_or_none(bool flag)
{
    return flag ? json_true() : NULL;
}

static bool member_is_true(const json_t *json, const char *key)
{
    return json_is_true(json_object_get(json, key));
}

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
    return json_pack("{ss ss so* so* ss* ss* ss* ss* ss* ss* ss* so* so* ss* ss* ss*}", "id", store->id, "type",
                     store_type_names[store->type], "data", path_to_json(&store->data), "results",
                     path_to_json(&store->results), "endpoint", connection->endpoint, "region", connection->region,
                     "access_key", connection->access_key, "secret_key", connection->secret_key, "session_token",
                     connection->session_token, "ca_certificate", connection->ca_certificate, "addressing",
                     connection->addressing != ADDRESSING_AUTO ? addressing_names[connection->addressing] : NULL,
                     "signature_v2", true_or_none(connection->signature_v2), "swift", true_or_none(connection->swift),
                     "domain", connection->domain, "project_id", connection->project_id, "path", connection->path);
}

static struct err *store_from_json(struct arena *arena, const json_t *json, struct data_store *store)
{
    int type, addressing;
    TRY(json_member_choice(json, "type", store_type_names, &type));
    TRY(json_member_choice(json, "addressing", addressing_names, &addressing));
    *store = (struct data_store){
        .id = json_member_copy(arena, json, "id"),
        .type = type,
        .data = path_from_json(arena, json_object_get(json, "data")),
        .results = path_from_json(arena, json_object_get(json, "results")),
        .connection = { .endpoint = json_member_copy(arena, json, "endpoint"),
                        .region = json_member_copy(arena, json, "region"),
                        .access_key = json_member_copy(arena, json, "access_key"),
                        .secret_key = json_member_copy(arena, json, "secret_key"),
                        .session_token = json_member_copy(arena, json, "session_token"),
                        .ca_certificate = json_member_copy(arena, json, "ca_certificate"),
                        .addressing = addressing,
                        .signature_v2 = member_is_true(json, "signature_v2"),
                        .swift = member_is_true(json, "swift"),
                        .domain = json_member_copy(arena, json, "domain"),
                        .project_id = json_member_copy(arena, json, "project_id"),
                        .path = json_member_copy(arena, json, "path") },
    };
    return NULL;
}

/* This and the next are lists, since the database keeps an object's members in an order of its own. */
static json_t *variables_to_json(struct variables variables, const enum value_type *types)
{
    json_t *list = variables.count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < variables.count; i++)
        json_array_append_new(list,
                              json_pack("{ss ss ss*}", "name", variables.items[i].name, "value",
                                        variables.items[i].value, "type", types ? value_type_names[types[i]] : NULL));
    return list;
}

static json_t *fields_to_json(const struct metric_field *fields, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("{ss ss ss}", "key", fields[i].key, "type",
                                              metric_type_names[fields[i].type], "value", fields[i].value));
    return list;
}

static struct variables variables_from_json(struct arena *arena, const json_t *list)
{
    struct variables variables = { 0 };
    size_t index;
    const json_t *json;
    json_array_foreach (list, index, json)
        *ARENA_PUSH(arena, variables.items, variables.count) =
            (struct variable){ json_member_copy(arena, json, "name"), json_member_copy(arena, json, "value") };
    return variables;
}

static struct err *types_from_json(const json_t *list, enum value_type *types)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        int type;
        TRY(json_member_choice(json_array_get(list, i), "type", value_type_names, &type));
        types[i] = type;
    }
    return NULL;
}

static struct err *fields_from_json(struct arena *arena, const json_t *list, struct metric_field **fields,
                                    size_t *count)
{
    size_t index;
    const json_t *json;
    json_array_foreach (list, index, json) {
        int type;
        TRY(json_member_choice(json, "type", metric_type_names, &type));
        *ARENA_PUSH(arena, *fields, *count) =
            (struct metric_field){ json_member_copy(arena, json, "key"), type, json_member_copy(arena, json, "value") };
    }
    return NULL;
}

static json_t *metrics_to_json(const struct evaluation_metrics *metrics)
{
    if (!metrics->stated)
        return NULL;
    json_t *groups = json_array();
    for (size_t i = 0; i < metrics->n_groups; i++) {
        const struct metric_group *group = &metrics->groups[i];
        json_array_append_new(groups, json_pack("{ss ss so so}", "label", group->label, "regex", group->regex, "etimes",
                                                fields_to_json(group->etimes, group->n_etimes), "scalars",
                                                fields_to_json(group->scalars, group->n_scalars)));
    }
    return json_pack("{ss si so}", "type", collector_names[metrics->type], "line_lookahead", metrics->line_lookahead,
                     "groups", groups);
}

static struct err *metrics_from_json(struct arena *arena, const json_t *json, struct evaluation_metrics *metrics)
{
    int type;
    TRY(json_member_choice(json, "type", collector_names, &type));
    *metrics = (struct evaluation_metrics){ .type = type,
                                            .stated = json != NULL,
                                            .line_lookahead = (int)json_member_int(json, "line_lookahead") };
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(json, "groups"), index, item) {
        struct metric_group *group = ARENA_PUSH(arena, metrics->groups, metrics->n_groups);
        group->label = json_member_copy(arena, item, "label");
        group->regex = json_member_copy(arena, item, "regex");
        TRY(fields_from_json(arena, json_object_get(item, "etimes"), &group->etimes, &group->n_etimes));
        TRY(fields_from_json(arena, json_object_get(item, "scalars"), &group->scalars, &group->n_scalars));
    }
    return NULL;
}

static json_t *role_to_json(const struct role_block *role)
{
    return json_pack("{si sI sf ss sf si ss* so*}", "number", role->number, "millicpus", (json_int_t)role->millicpus,
                     "memory", role->memory.value, "memory_unit", size_unit_names[role->memory.unit], "gpus",
                     role->gpus, "port", role->port, "command", role->command, "env",
                     variables_to_json(role->env, NULL));
}

static json_t *roles_to_json(const struct role_block *roles)
{
    json_auto_t *object = json_object();
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (roles[role].number > 0)
            json_object_set_new(object, role_names[role], role_to_json(&roles[role]));
    return json_object_size(object) > 0 ? json_incref(object) : NULL;
}

static struct err *role_from_json(struct arena *arena, const json_t *json, struct role_block *role)
{
    int unit;
    TRY(json_member_choice(json, "memory_unit", size_unit_names, &unit));
    *role = (struct role_block){ .number = (int)json_member_int(json, "number"),
                                 .millicpus = json_member_int(json, "millicpus"),
                                 .memory = { json_member_number(json, "memory"), unit },
                                 .gpus = json_member_number(json, "gpus"),
                                 .port = (int)json_member_int(json, "port"),
                                 .command = json_member_copy(arena, json, "command"),
                                 .env = variables_from_json(arena, json_object_get(json, "env")) };
    return NULL;
}

json_t *job_spec_to_json(const struct manifest *spec)
{
    json_t *stores = json_array();
    for (size_t i = 0; i < spec->n_stores; i++)
        json_array_append_new(stores, store_to_json(&spec->stores[i]));
    return memory_check(json_pack(
        "{ss ss ss ss ss sI sf ss sf ss* si si so so* so* so* so* ss* si sI si sf ss so* so*}", "name", spec->name,
        "description", spec->description, "framework", spec->framework, "framework_version", spec->framework_version,
        "command", spec->command, "millicpus", (json_int_t)spec->millicpus, "memory", spec->memory.value, "memory_unit",
        size_unit_names[spec->memory.unit], "gpus", spec->gpus, "gpu_type", spec->gpu_type, "learners", spec->learners,
        "grace_seconds", spec->grace_seconds, "stores", stores, "env", variables_to_json(spec->env, NULL),
        "hyperparams", variables_to_json(spec->hyperparams, spec->hyperparam_types), "metrics",
        metrics_to_json(&spec->metrics), "roles", roles_to_json(spec->roles), "completion",
        completion_names[spec->completion], "priority", spec->priority, "time_limit_seconds",
        (json_int_t)spec->time_limit_seconds, "retries", spec->retries, "disk", spec->disk.value, "disk_unit",
        size_unit_names[spec->disk.unit], "sweep", sweep_to_json(spec->sweep), "pauses", true_or_none(spec->pauses)));
}

struct err *job_spec_from_json(struct arena *arena, const json_t *json, struct manifest *spec)
{
    const json_t *stores = json_object_get(json, "stores"), *hyperparams = json_object_get(json, "hyperparams");
    int unit, disk_unit, completion;
    TRY(json_member_choice(json, "disk_unit", size_unit_names, &disk_unit));
    TRY(json_member_choice(json, "completion", completions, &completion));
    TRY(json_member_choice(json, "memory_unit", size_unit_names, &unit));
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
        .completion = completion,
        .priority = (int)json_member_int(json, "priority"),
        .time_limit_seconds = json_member_int(json, "time_limit_seconds"),
        .retries = (int)json_member_int(json, "retries"),
        .disk = { json_member_number(json, "disk"), disk_unit },
        .stores = ARENA_NEW(arena, struct data_store, json_array_size(stores)),
        .n_stores = json_array_size(stores),
        .env = variables_from_json(arena, json_object_get(json, "env")),
        .hyperparams = variables_from_json(arena, hyperparams),
        .hyperparam_types = ARENA_NEW(arena, enum value_type, json_array_size(hyperparams)),
        .pauses = member_is_true(json, "pauses"),
    };
    for (size_t i = 0; i < spec->n_stores; i++)
        TRY(store_from_json(arena, json_array_get(stores, i), &spec->stores[i]));
    for (enum role role = 0; role < ROLE_COUNT; role++)
        TRY(role_from_json(arena, json_object_get(json_object_get(json, "roles"), role_names[role]),
                           &spec->roles[role]));
    TRY(types_from_json(hyperparams, spec->hyperparam_types));
    TRY(sweep_from_json(arena, json_object_get(json, "sweep"), &spec->sweep));
    return metrics_from_json(arena, json_object_get(json, "metrics"), &spec->metrics);
}

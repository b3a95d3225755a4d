#include "job/runner_protocol.h"

json_t *assignment_to_json(const struct assignment *assignment)
{
    const struct store_config *store = &assignment->platform_store;
    json_t *allowed = json_array();
    for (const char *const *range = assignment->guard.allowed; *range; range++)
        json_array_append_new(allowed, json_string(*range));
    /* clang-format off */
    const struct { const char *key; json_t *value; } members[] = {
        { "job_id",            json_string(assignment->job_id) },
        { "owner",             json_string(assignment->owner) },
        { "attempt",           json_integer(assignment->attempt_number) },
        { "learner",           json_integer(assignment->learner_number) },
        { "cluster_key",       json_string(assignment->cluster_key) },
        { "why_again",         json_string(assignment->why_again) },
        { "expired_attempt",   json_integer(assignment->expired_attempt) },
        { "idle_seconds",      json_real(assignment->idle_seconds) },
        { "spec",              job_spec_to_json(&assignment->spec) },
        { "allowed_addresses", allowed },
        { "cards",             cards_to_json(assignment->cards) },
        { "model",             assignment->model.files ? servable_to_json(&assignment->model) : NULL },
        { "limits",            job_limits_to_json(&assignment->limits) },
        { "platform_store",    json_pack("{ss ss* ss ss ss*}", "endpoint", store->endpoint, "region", store->region,
                                         "access_key", store->access_key, "secret_key", store->secret_key,
                                         "ca_certificate", store->ca_certificate) },
    };
    /* clang-format on */
    json_t *json = memory_check(json_object());
    for (size_t i = 0; i < COUNT(members); i++)
        if (members[i].value)
            json_object_set_new(json, members[i].key, members[i].value);
    return json;
}

struct err *assignment_from_json(struct arena *arena, const json_t *json, struct assignment *assignment)
{
    const json_t *store = json_object_get(json, "platform_store"), *ranges = json_object_get(json, "allowed_addresses");
    const char **allowed = ARENA_NEW(arena, const char *, json_array_size(ranges) + 1);
    for (size_t i = 0; i < json_array_size(ranges); i++)
        allowed[i] = arena_strdup(arena, json_string_value(json_array_get(ranges, i)));
    *assignment = (struct assignment){
        .job_id = json_member_copy(arena, json, "job_id"),
        .owner = json_member_copy(arena, json, "owner"),
        .attempt_number = (int)json_member_int(json, "attempt"),
        .learner_number = (int)json_member_int(json, "learner"),
        .cluster_key = json_member_copy(arena, json, "cluster_key"),
        .why_again = json_member_copy(arena, json, "why_again"),
        .expired_attempt = (int)json_member_int(json, "expired_attempt"),
        .idle_seconds = json_member_number(json, "idle_seconds"),
        .cards = cards_from_json(arena, json_object_get(json, "cards")),
        .limits = job_limits_from_json(json_object_get(json, "limits")),
        .platform_store = { .endpoint = json_member_copy(arena, store, "endpoint"),
                            .region = json_member_copy(arena, store, "region"),
                            .access_key = json_member_copy(arena, store, "access_key"),
                            .secret_key = json_member_copy(arena, store, "secret_key"),
                            .ca_certificate = json_member_copy(arena, store, "ca_certificate") },
        .guard = { allowed },
    };
    if (json_object_get(json, "model"))
        assignment->model = servable_from_json(arena, json_object_get(json, "model"));
    return job_spec_from_json(arena, json_object_get(json, "spec"), &assignment->spec);
}

json_t *outlook_to_json(struct outlook outlook)
{
    return memory_check(json_pack("{ss* sb}", "stop_reason", outlook.stop_reason, "goes_on", outlook.goes_on));
}

struct outlook outlook_from_json(struct arena *arena, const json_t *json)
{
    return (struct outlook){ json_member_copy(arena, json, "stop_reason"),
                             json_is_true(json_object_get(json, "goes_on")) };
}

json_t *job_change_to_json(const struct job_change *change)
{
    return memory_check(json_pack("{ss ss* ss* so* ss* so*}", "event", job_event_name(change->event), "error_code",
                                  change->error_code, "reason", change->reason, "exit_code",
                                  change->exited ? json_integer(change->exit_code) : NULL, "ending",
                                  change->ending ? ending_name(change->ending) : NULL, "at_ms",
                                  change->at_ms ? json_integer(change->at_ms) : NULL));
}

struct err *job_change_from_json(struct arena *arena, const json_t *json, struct job_change *change)
{
    *change = (struct job_change){
        .event = job_event_named(json_member_text(json, "event")),
        .error_code = json_member_copy(arena, json, "error_code"),
        .reason = json_member_copy(arena, json, "reason"),
        .exited = json_is_integer(json_object_get(json, "exit_code")),
        .exit_code = (int)json_member_int(json, "exit_code"),
        .ending = ending_named(json_member_text(json, "ending")),
        .at_ms = json_member_int(json, "at_ms"),
    };
    static const bool reportable[JOB_EVENT_COUNT] = {
        [ON_STAGE] = true, [ON_RUN] = true,       [ON_STORE] = true,   [ON_SUCCEED] = true,
        [ON_FAIL] = true,  [ON_INTERRUPT] = true, [ON_READY] = true,   [ON_END] = true,
        [ON_DONE] = true,  [ON_HOLD] = true,      [ON_HAND_IN] = true,
    };
    if (!reportable[change->event])
        return err_new(
            ERR_INVALID,
            "`event` must be stage, ready, run, end, hold, hand_in, store, done, succeed, fail or interrupt");
    bool ends = change->event == ON_END || change->event == ON_HOLD;
    if (ends && (!change->ending || change->ending == ENDING_OUT_OF_TIME))
        return err_new(ERR_INVALID, "the event `%s` needs an `ending`, such as success or failure",
                       job_event_name(change->event));
    return NULL;
}

#include "support/support.h"

#include "base/text.h"
#include "job/member.h"
#include "job/runner_protocol.h"
#include "runner/layout.h"

Test(life, a_final_status_is_left_only_by_resuming_and_never_after_success)
{
    for (enum job_status from = JOB_COMPLETED; from <= JOB_HALTED; from++)
        for (enum job_event event = 0; event < JOB_EVENT_COUNT; event++)
            cr_assert_eq(job_next(from, event, false), event == ON_HALT                              ? from
                                                       : event == ON_RESUME && from != JOB_COMPLETED ? JOB_QUEUED
                                                                                                     : JOB_NONE);
    cr_assert_eq(job_next(JOB_HALTED, ON_RESUME, true), JOB_QUEUED);
}

Test(life, a_job_completes_only_from_storing_and_goes_back_only_to_the_queue)
{
    for (enum job_status from = JOB_QUEUED; !job_is_final(from); from++)
        for (enum job_event event = 0; event < JOB_EVENT_COUNT; event++) {
            enum job_status to = job_next(from, event, false);
            cr_assert_eq(to == JOB_COMPLETED, from == JOB_STORING && event == ON_SUCCEED);
            cr_assert(to == JOB_NONE || to >= from ||
                      (to == JOB_QUEUED && (event == ON_INTERRUPT || event == ON_LOSE || event == ON_RETRY)));
        }
}

Test(life, a_job_that_was_asked_to_halt_is_not_queued_again)
{
    for (enum job_status from = JOB_PENDING; !job_is_final(from); from++) {
        cr_assert_eq(job_next(from, ON_INTERRUPT, false), JOB_QUEUED);
        cr_assert_eq(job_next(from, ON_INTERRUPT, true), JOB_HALTED);
        cr_assert_eq(job_next(from, ON_LOSE, true), JOB_HALTED);
    }
}

Test(life, a_runner_may_not_report_the_schedulers_or_the_owners_events)
{
    AUTO(arena) arena = arena_new();
    for (enum job_event event = 0; event < JOB_EVENT_COUNT; event++) {
        json_auto_t *json = job_change_to_json(&(struct job_change){ .event = event, .ending = ENDING_FAILURE });
        struct job_change change;
        AUTO(err) err = job_change_from_json(arena, json, &change);
        cr_assert_eq(change.event, event);
        cr_assert_eq(!!err, event == ON_NOTHING || event == ON_PLACE || event == ON_LOSE ||
                                (event >= ON_HALT && event <= ON_RESUME));
    }
}

Test(job, any_name_gives_an_id_that_is_a_dns_label)
{
    static const char *const cases[][2] = {
        { "My CNN_v2", "training-my-cnn-v2-" },
        { "日本語", "training-job-" },
        { "--a--", "training-a-" },
        { "nineteen characters and more", "training-nineteen-characters-" },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *id = job_new_id(arena, cases[i][0]);
        cr_assert(text_starts_with(id, cases[i][1]) && strlen(id) == strlen(cases[i][1]) + 8, "%s", id);
        cr_assert(job_id_is_plausible(id) && !text_equal(id, job_new_id(arena, cases[i][0])));
    }
}

/* As the database holds it: later releases must go on reading this. */
static const char stored_spec[] =
    "{\"name\":\"n\",\"description\":\"d\",\"framework\":\"native\",\"framework_version\":\"1\",\"command\":\"c\","
    "\"millicpus\":500,\"memory\":1.5,\"memory_unit\":\"GB\",\"gpus\":0.0,\"learners\":1,\"grace_seconds\":30,"
    "\"stores\":[{\"id\":\"s\",\"type\":\"s3_datastore\",\"data\":{\"bucket\":\"b\",\"prefix\":\"in/\"},"
    "\"results\":{\"bucket\":\"b\",\"prefix\":\"out/\"},\"endpoint\":\"https://h\",\"region\":\"r\","
    "\"access_key\":\"a\",\"secret_key\":\"sealed\"}]}";

static struct manifest given_spec(struct arena *arena)
{
    json_auto_t *json = NULL;
    struct manifest spec;
    CHECK_OK(json_parse(stored_spec, strlen(stored_spec), &json));
    CHECK_OK(job_spec_from_json(arena, json, &spec));
    return spec;
}

Test(job, a_stored_spec_is_read_whole)
{
    AUTO(arena) arena = arena_new();
    struct manifest spec = given_spec(arena);
    json_auto_t *again = job_spec_to_json(&spec);
    const char *defaults = "\"priority\":0,\"time_limit_seconds\":0,\"retries\":0,\"disk\":0.0,\"disk_unit\":\"MB\"";
    cr_assert_str_eq(json_print(arena, again),
                     arena_printf(arena, "%.*s,%s}", (int)strlen(stored_spec) - 1, stored_spec, defaults));
    cr_assert_eq(member_of(&spec, 1).needs.memory_bytes, 1500 * MIB);
}

Test(job, every_field_of_a_manifest_survives_being_stored)
{
    static const char text[] =
        "name: n\nframework: {name: f, version: 1, command: c}\nenv: {Z: z, A: ''}\n"
        "hyperparams: {rate: 1e-5, tag: '1.10', n: 3, on: TRUE}\ndata_stores:\n"
        "- training_data: {container: b}\n  connection: {auth_url: 'https://h', user_name: u, password: p, "
        "session_token: t,\n"
        "    addressing: virtual, signature: v2, ca_certificate: \"-----BEGIN CERTIFICATE-----\\n\"}\n"
        "- training_data: {container: b}\n  connection: {type: swift_datastore, auth_url: 'https://h/v3', user_name: "
        "u,\n"
        "    password: p, domain_name: d, project_id: i}\n"
        "- {training_results: {container: r}, connection: {type: host_mount, path: /v}}\n"
        "evaluation_metrics: {type: regex_extractor, line_lookahead: 2, groups: {g: {regex: r,\n"
        "  etimes: {e: {type: INT, value: $e}}, scalars: {s: {value: $s}}}}}\n";
    AUTO(arena) arena = arena_new();
    const struct yml *root;
    struct manifest read, spec;
    struct findings findings = { .arena = arena };
    CHECK_OK(yml_parse(arena, "m.yml", text, strlen(text), &root));
    manifest_read(arena, root, (struct variables){ 0 }, &read, &findings);
    cr_assert_eq(findings.count, 0);
    json_auto_t *stored = job_spec_to_json(&read);
    CHECK_OK(job_spec_from_json(arena, stored, &spec));

    struct store_config s3 = job_store_config(&spec.stores[0].connection, &(struct store_config){ 0 }, NULL);
    struct store_config swift = job_store_config(&spec.stores[1].connection, &(struct store_config){ 0 }, NULL);
    cr_assert(s3.protocol == STORE_SPEAKS_S3_V2 && s3.addressing == STORE_ADDRESS_HOST && s3.ca_certificate &&
              text_equal(s3.session_token, "t"));
    cr_assert(swift.protocol == STORE_SPEAKS_SWIFT && text_equal(swift.domain, "d") &&
              text_equal(swift.project_id, "i"));
    cr_assert_str_eq(spec.stores[2].connection.path, "/v");
    cr_assert_str_eq(job_results(arena, "id", &spec).results.bucket, JOB_DEFAULT_RESULTS_BUCKET);
    cr_assert(text_equal(spec.env.items[0].name, "Z") && text_equal(spec.env.items[1].value, ""));
    const struct metric_group *group = spec.metrics.groups;
    cr_assert(spec.metrics.type == COLLECT_REGEX && spec.metrics.stated && spec.metrics.line_lookahead == 2);
    cr_assert(text_equal(group->regex, "r") && group->etimes->type == METRIC_INT &&
              text_equal(group->scalars->value, "$s"));
    json_auto_t *shown = job_hyperparams_to_json(&spec);
    cr_assert_str_eq(json_print(arena, shown), "{\"rate\":1e-5,\"tag\":\"1.10\",\"n\":3,\"on\":true}");
}

Test(layout, data_never_lies_in_the_results_nor_on_a_folder_of_the_platforms)
{
    AUTO(arena) arena = arena_new();
    struct assignment assignment = { .job_id = "training-n-1", .learner_number = 1, .spec = given_spec(arena) };
    struct layout layout = layout_plan(arena, &assignment, "default");
    cr_assert_str_eq(layout.data_dir, "/job/b/in");
    cr_assert_str_eq(layout.result_dir, "/mnt/results/b/out/training-n-1");

    assignment.spec.stores[0].data.bucket = "logs";
    layout = layout_plan(arena, &assignment, "default");
    cr_assert_str_eq(layout.data_dir, "/mnt/data/logs/in");
    cr_assert_str_eq(layout.result_dir, "/job/b");
}

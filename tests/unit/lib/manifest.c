#include "support/support.h"

#include "base/text.h"
#include "manifest/manifest.h"

#define SOUND "name: n\nframework: {name: native, version: 1.10, command: run}\n"
#define STORE SOUND "data_stores:\n- training_data: {container: b}\n"

static struct arena *arena;
static struct manifest manifest;
static struct findings findings;
static struct variables given;

static void set_up(void)
{
    arena = arena_new();
}

static void tear_down(void)
{
    arena_free(arena);
}

TestSuite(manifest, .init = set_up, .fini = tear_down);

static struct err *read_text(const char *text)
{
    const struct yml *root;
    TRY(yml_parse(arena, "m.yml", text, strlen(text), &root));
    findings = (struct findings){ .arena = arena };
    manifest_read(arena, root, given, &manifest, &findings);
    return findings.count_of[FINDING_ERROR] > 0 ? err_new(ERR_INVALID, "%s", findings_text(&findings, FINDING_ERROR))
                                                : NULL;
}

Test(manifest, the_least_one_leaves_its_resources_to_the_platform)
{
    CHECK_OK(read_text(SOUND));
    cr_assert_str_eq(manifest.framework_version, "1.10");
    cr_assert(manifest.millicpus == 0 && manifest.memory.value == 0 && manifest.n_stores == 0 && findings.count == 0);
    cr_assert_eq(manifest.grace_seconds, 30);
}

Test(manifest, sizes_and_cpus_are_read_in_every_usual_spelling)
{
    static const struct {
        const char *memory, *cpus;
        int64_t mib, millicpus;
    } cases[] = {
        { "1Gb", "0.25", 1000, 250 }, { "1.5 GB", "500m", 1500, 500 }, { "512Mi", "'2'", 512, 2000 },
        { "2G", "30", 2000, 30000 },  { "1gib", ".5", 1024, 500 },     { "1TB", "0", 1000000, 0 },
        { "0", "~", 0, 0 },           { "1e3MB", "5E-01", 1000, 500 },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        CHECK_OK(read_text(arena_printf(arena, SOUND "memory: %s\ncpus: %s\n", cases[i].memory, cases[i].cpus)));
        cr_assert_eq(size_bytes(manifest.memory), cases[i].mib * MIB, "%s", cases[i].memory);
        cr_assert_eq(manifest.millicpus, cases[i].millicpus, "%s", cases[i].cpus);
    }
}

Test(manifest, a_store_has_a_bucket_a_prefix_and_perhaps_a_connection)
{
    CHECK_OK(read_text(STORE
                       "  connection: {auth_url: 'http://s3.default.svc.cluster.local:80/', password: x}\n"
                       "- type: mount_cos\n"
                       "  training_results: {container: 's3://out_b//a/b'}\n"
                       "  connection: {type: s3_datastore, auth_url: 'https://h/', user_name: u, password: 007}\n"));
    const struct data_store *first = &manifest.stores[0], *second = &manifest.stores[1];
    cr_assert(text_equal(first->data.prefix, "") && !first->connection.endpoint && !first->connection.secret_key);
    cr_assert(text_equal(second->results.bucket, "out_b") && text_equal(second->results.prefix, "a/b/"));
    cr_assert(text_equal(second->connection.endpoint, "https://h") && text_equal(second->connection.secret_key, "007"));
    cr_assert_eq(second->type, STORE_S3_DATASTORE);
}

Test(manifest, a_refusal_names_the_line_the_field_and_the_cure)
{
    static const char *const cases[][2] = {
        { "framework: {}\n", "m.yml:1: 'name' is missing; add, for example, `name: my-job`" },
        { "Name: n\n", "m.yml:1: Name: unknown key, and 'name' is missing; did you mean 'name'?" },
        { "name: n\nframework:\n  name: x\n  version: 1\n  command: ' '\n",
          "m.yml:5: framework.command: has no value" },
        { "name: n\nframework: native\n", "m.yml:2: framework: expected keys and values" },
        { SOUND "memory: 1,5GB\n", "m.yml:3: memory: '1,5GB' is not a size" },
        { SOUND "memory: -1GB\n", "m.yml:3: memory: '-1GB' is not a size" },
        { SOUND "cpus: 0,5\n", "m.yml:3: cpus: '0,5' will not do; write a number of CPUs" },
        { SOUND "gpus: -1\n", "m.yml:3: gpus: '-1' will not do" },
        { SOUND "gpus: 1\ngpu_type: [H100]\n", "m.yml:4: gpu_type: expected" },
        { SOUND "grace_period: 2m\n", "m.yml:3: grace_period: '2m' will not do; write a number of seconds" },
        { SOUND "data_stores: {id: x}\n", "m.yml:3: data_stores: expected a list" },
        { SOUND "data_stores:\n- id: x\n", "m.yml:4: data_stores[0]: 'training_data' is missing" },
        { SOUND "data_stores:\n- training_data: b\n", "write `training_data: {container: b}`" },
        { SOUND "data_stores:\n- training_data: {container: ..}\n", "'..' is not a bucket's name" },
        { SOUND "data_stores:\n- training_data: {container: b/../c}\n", "'..' has no meaning in a bucket" },
        { STORE "  type: mount_cso\n", "m.yml:5: data_stores[0].type: 'mount_cso' is not known; did you mean" },
        { STORE "  connection: {auth_url: 'https://h/b'}\n", "auth_url: give only the host and port" },
        { STORE "  connection: {auth_url: test}\n", "connection.auth_url: 'test' is not an address" },
        { STORE "  connection: {auth_url: 'https://k:s@h'}\n", "auth_url: keys do not belong in the address" },
        { STORE "  connection: {auth_url: 'https://h', user_name: u}\n", "connection: 'password' is missing" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_ERR(read_text(cases[i][0]), ERR_INVALID, cases[i][1]);
}

Test(manifest, a_gpu_type_counts_only_when_it_is_not_blank_and_there_are_gpus)
{
    CHECK_OK(read_text(SOUND "gpus: 2\ngpu_type: ' H100 '\n"));
    cr_assert(manifest.gpus == 2 && text_equal(manifest.gpu_type, "H100"));
    CHECK_OK(read_text(SOUND "gpus: 1\ngpu_type: ''\n"));
    cr_assert_null(manifest.gpu_type);
    CHECK_OK(read_text(SOUND "gpu_type: nvidia-TeslaK80\n"));
    cr_assert_null(manifest.gpu_type);
}

Test(manifest, what_ffdl_accepted_in_silence_is_accepted_with_a_warning)
{
    CHECK_OK(read_text("name: m\nname: n\nlearners: 1.7\nframework:\n  name: x\n  version: 1\n  command: |\n"
                       "    cd src\n    make\n"));
    cr_assert(text_equal(manifest.name, "n") && manifest.learners == 1);
    cr_assert_eq(findings.count, 3);
    cr_assert_str_eq(findings.items[2].text,
                     "m.yml:7: framework.command: its lines are joined into one; end each command with ; or &&");
}

Test(manifest, a_folded_command_with_deeper_lines_becomes_one_line_and_no_warning)
{
    CHECK_OK(read_text("name: n\r\nframework:\r\n  name: x\r\n  version: 1\r\n  command: >\r\n"
                       "    run --a 1\r\n      --b 2\r\n  # a comment\r\n"));
    cr_assert_str_eq(manifest_command_line(arena, manifest.command), "run --a 1   --b 2 ");
    cr_assert_eq(findings.count, 0);
}

Test(manifest, a_comment_ends_at_its_line_and_a_quoted_hash_is_none)
{
    cr_assert_str_eq(manifest_command_line(arena, "a; # it's first\n# second\nb '#' \"\\\" #\" $# x#y\n&& c # last"),
                     "a;   b '#' \"\\\" #\" $# x#y && c # last");
    CHECK_OK(read_text("name: n\nframework:\n  name: x\n  version: 1\n  command: |\n"
                       "    if a; then # why\n    b;\n    else\n    c;\n    fi\n"));
    cr_assert_eq(findings.count, 0);
}

Test(manifest, whatever_damage_it_has_it_is_read_or_refused_by_line)
{
    static const char sound[] = STORE "  connection: {auth_url: 'https://h', user_name: u, password: p}\nmemory: 1GB\n";
    static const char marks[] = "\n\t :-[]{},'\"&*!|>#<\\\xff";
    uint64_t seed = 2;
    for (int round = 0; round < 3000; round++) {
        char *text = arena_strdup(arena, sound);
        for (int i = 0; i <= round % 3; i++)
            text[test_random(&seed) % strlen(sound)] = marks[test_random(&seed) % strlen(marks)];
        AUTO(err) err = read_text(text);
        cr_assert(!err || (err->kind == ERR_INVALID && text_starts_with(err->message, "m.yml:")), "%s", text);
    }
}

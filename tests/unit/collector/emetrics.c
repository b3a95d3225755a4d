#include <unistd.h>

#include "rig.h"

#define FILE_PATH "/job/logs/evaluation-metrics.txt"
#define META "\"meta\": {\"training_id\": \"x\", \"rindex\": 1}"
#define LINE(n) \
    "{" META ", \"grouplabel\": \"g\", \"etimes\": {\"step\": {\"value\": " #n "}}," \
    " \"values\": {\"v\": {\"type\": 3, \"value\": \"" #n "\"}}}"

static const struct evaluation_metrics from_file = { .type = COLLECT_FILE };

Test(emetrics, a_line_is_a_record_however_the_file_was_saved)
{
    AUTO(rig) rig = rig_new(from_file);
    rig_say(FILE_PATH, "\xef\xbb\xbf" LINE(1) "\r\n\r\n  " LINE(2) "\r" LINE(2) "\n" LINE(3));
    cr_assert_str_eq(rig_poll(rig, 0), "g@1 v=1; g@2 v=2; g@2 v=2");
    cr_assert_str_eq(rig_finish(rig), "g@3 v=3");
    cr_assert_eq(rig->notices.length, 0);
}

Test(emetrics, types_may_be_numbers_names_or_left_out)
{
    AUTO(rig) rig = rig_new(from_file);
    rig_say(
        "/job/logs/sub/evaluation-metrics.txt",
        "{\"meta\": {\"training_id\": \"\", \"rindex\": \"7\", \"time\": 1519135679722, \"subid\": \"s\"}, \"values\": "
        "{\"a\": {\"value\": \"é\"}, \"b\": {\"type\": \"1\", \"value\": \"[]\"}, \"c\": {\"type\": \"int\", "
        "\"value\": "
        "\"1\"}}}\n");
    cr_assert_str_eq(rig_finish(rig), "/s a=é b=[] c=1");
    json_t *record = json_array_get(rig->records, 0);
    cr_assert_eq(json_member_int(record, "time"), 1519135679722);
    cr_assert_str_eq(json_print(rig->arena, json_object_get(record, "values")),
                     "{\"a\":{\"type\":\"STRING\",\"value\":\"é\"},\"b\":{\"type\":\"JSONSTRING\",\"value\":\"[]\"},"
                     "\"c\":{\"type\":\"INT\",\"value\":\"1\"}}");
}

Test(emetrics, a_bad_line_is_skipped_and_only_the_first_is_told_of)
{
    AUTO(arena) arena = arena_new();
    const char *const cases[][2] = {
        { "loss 0.5", "not a JSON object" },
        { "[1]", "it needs \"meta\"" },
        { "{\"meta\": {\"training_id\": \"x\"}}", "it needs \"meta\"" },
        { "{" META ", \"grouplabel\": 1}", "`grouplabel` must be a text" },
        { "{" META ", \"grouplabel\": \"a\\nb\"}", "no control character" },
        { "{" META ", \"grouplabel\": \"caf\xe9\"}", "not UTF-8" },
        { "{" META ", \"values\": []}", "`values` must be an object" },
        { "{" META ", \"values\": {\"v\": {\"value\": 1}}}", "`values.v` needs a text" },
        { "{" META ", \"etimes\": {\"v\": {\"type\": 4, \"value\": 1}}}", "`etimes.v.type` must be" },
        { arena_printf(arena, "{" META ", \"values\": {\"v\": {\"value\": \"%70000d\"}}}", 1), "at most 64 KiB" },
        { arena_printf(arena, "%600000s", LINE(9)), "longer than 256 KiB" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        unlink(arena_printf(arena, "%s" FILE_PATH, test_folder()));
        AUTO(rig) rig = rig_new(from_file);
        rig_say(FILE_PATH, arena_printf(arena, LINE(1) "\r\n%s\n{\n" LINE(2) "\n", cases[i][0]));
        cr_assert_str_eq(rig_finish(rig), "g@1 v=1; g@2 v=2");
        rig_check_one_notice(rig, "line 2 of " FILE_PATH);
        rig_check_one_notice(rig, cases[i][1]);
    }
}

Test(emetrics, a_file_that_is_written_afresh_gives_only_what_is_new)
{
    static const char *const versions[][2] = {
        { LINE(1) "\n", "g@1 v=1" },
        { LINE(1) "\n" LINE(2) "\n", "g@2 v=2" },
        { LINE(1) "\n", "" },
        { LINE(3) "\n" LINE(4) "\n", "g@3 v=3; g@4 v=4" },
    };
    AUTO(rig) rig = rig_new(from_file);
    for (size_t i = 0; i < COUNT(versions); i++) {
        test_file(rig->arena, FILE_PATH, versions[i][0], strlen(versions[i][0]));
        cr_assert_str_eq(rig_poll(rig, 0), versions[i][1]);
    }
}

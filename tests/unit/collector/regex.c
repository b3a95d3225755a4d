#include "collector/pattern.h"
#include "rig.h"

#define LOG "/job/logs/training-log.txt"

static struct metric_field step = { "iteration", METRIC_INT, "$step" }, value = { "v", METRIC_FLOAT, "$v" };

static struct metric_group group_of(const char *label, const char *regex)
{
    return (struct metric_group){ label, regex, &step, &value, strstr(regex, ":step}") != NULL, 1 };
}

static struct rig *rig_of(struct metric_group *groups, size_t count, int lookahead)
{
    return rig_new((struct evaluation_metrics){
        .type = COLLECT_REGEX, .line_lookahead = lookahead, .groups = groups, .n_groups = count });
}

Test(regex, shorthands_and_pythons_syntax_capture_what_they_should)
{
    static const char *const cases[][3] = {
        { "%{INT:v}", "-12.5", "-12" },
        { "%{FLOAT:v}", "+1.e-5x", "+1.e-5" },
        { "%{FLOAT} %{FLOAT:v}", "1. .5", ".5" },
        { "%{FLOAT:v}", "-inf,", "-inf" },
        { "%{FLOAT:v}", "NaN", "NaN" },
        { "%{FLOAT:v}", "info", NULL },
        { "%{INT_ANY:v}", "-0x1F", "-0x1F" },
        { "%{HEX:v}", "beefy", "beef" },
        { "%{TIMESTAMP:v}", "2018-02-20T14:07:59.722Z x", "2018-02-20T14:07:59.722Z" },
        { "at %{TIMESTAMP:v}", "at +05:30", "+05:30" },
        { "(?x) %{GLOG_STAMP:v} \\s  # Caffe's", "I0220 14:07:59.722 1", "I0220 14:07:59.722" },
        { "(?P<v>a{,2})", "aaa", "aa" },
        { "(?P<v>[]{,2}%{INT}]+)", "],%{0", "],%{" },
        { "(?P<v>\\u00e9\\U0001F600\\w)", "é😀ü", "é😀ü" },
        { "(?a)(?P<v>\\w+)", "aü", "a" },
        { "(?iu)(?P<v>A)(?P=v)", "aa", "a" },
        { "(?P<v>a)\\Z", "a\n", NULL },
        { "a$.^(?P<v>b)", "a\nb", "b" },
        { "(?P<v>b)", "ab", NULL },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(pattern) pattern = NULL;
        struct metric_group group = group_of("g", cases[i][0]);
        CHECK_OK(pattern_compile(&group, &pattern));
        cr_assert_eq(pattern_match(pattern, cases[i][1], strlen(cases[i][1])) == PATTERN_MATCH, cases[i][2] != NULL,
                     "%s", cases[i][0]);
        if (cases[i][2])
            cr_assert_str_eq(pattern_value(pattern, arena, "$v"), cases[i][2]);
    }
}

Test(regex, a_bad_group_is_refused_with_its_cure)
{
    static const char *const cases[][2] = {
        { "loss (%{FLOAT:v}", "missing closing parenthesis" },
        { "%{NUMBER:v}", "%{NUMBER: is not known" },
        { "%{INT:v", "%{INT: is not known" },
        { "%{INT:w}", "`v` is $v, which the regex does not capture" },
        { "%{INT:v}%{INT:v}", "same name" },
        { "%{INT:v}\\", "at end of pattern" },
        { "", "from 1 to" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct metric_group group = group_of("g", cases[i][0]);
        CHECK_ERR(pattern_check(&group), ERR_INVALID, cases[i][1]);
    }
}

Test(regex, other_output_neither_delays_a_record_nor_hides_one)
{
    struct metric_group groups[] = { group_of("test", "Testing %{INT:step}\\n.*accuracy %{FLOAT:v}"),
                                     group_of("train", "step %{INT:step} loss %{FLOAT:v}") };
    rig_say(LOG, "step 0 loss 9\n");
    AUTO(rig) rig = rig_of(groups, 2, 3);
    rig_say(LOG, "noise\nstep 1 loss 0.5\r\nstep 2 loss nan \xff\r at step 9 loss 9\nstep 3 loss 0.2");
    cr_assert_str_eq(rig_poll(rig, 0), "train@1 v=0.5; train@2 v=nan");
    rig_say(LOG, "5\nTesting 3\r");
    cr_assert_str_eq(rig_poll(rig, 0), "train@3 v=0.25");
    rig_say(LOG, "\n[ffdl] accuracy 0\nnoise\naccuracy 0.9\n");
    cr_assert_str_eq(rig_poll(rig, 0), "test@3 v=0.9");
    rig_say(LOG, "Testing 4\nstep 4 loss 4\nstep 4 loss 4\naccuracy 0.1\n"); /* one line too far */
    cr_assert_str_eq(rig_poll(rig, 0), "train@4 v=4; train@4 v=4");
    rig_say(LOG, "Testing 5\nstep 5 loss 5");
    rig_say("/job/logs/2/user_log.txt", "step 6 loss 6\n");
    rig_say("/job/logs/too/deep/user_log.txt", "step 7 loss 7\n");
    cr_assert_str_eq(rig_finish(rig), "train/2@6 v=6; train@5 v=5");
}

Test(regex, a_capture_that_took_no_part_is_left_out_and_a_literal_is_kept)
{
    struct metric_field fields[] = { value, { "price", METRIC_STRING, "$5" } };
    struct metric_group group = { "g", "x( %{INT:v})?", NULL, fields, 0, 2 };
    AUTO(rig) rig = rig_of(&group, 1, 4);
    rig_say(LOG, "x\nx 1\n");
    cr_assert_str_eq(rig_finish(rig), "g price=$5; g v=1 price=$5");
}

Test(regex, endless_backtracking_costs_its_line_and_one_notice)
{
    struct metric_group group = group_of("slow", "(a|aa)+b%{INT:v}");
    AUTO(rig) rig = rig_of(&group, 1, 4);
    for (int i = 0; i < 2; i++)
        rig_say(LOG, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaabx\n");
    rig_say(LOG, "ab1\n");
    cr_assert_str_eq(rig_finish(rig), "slow v=1");
    rig_check_one_notice(rig, "group `slow` takes too long");
}

#include "support/support.h"

#include "base/buf.h"
#include "yml/yml.h"

static struct err *parse(struct arena *arena, const char *text, const struct yml **root)
{
    return yml_parse(arena, "f.yml", text, strlen(text), root);
}

Test(yml, a_scalar_stays_as_written_and_the_last_of_a_repeated_key_wins)
{
    AUTO(arena) arena = arena_new();
    const struct yml *root;
    CHECK_OK(parse(arena, "\xef\xbb\xbfv: 1\r\nv: 1.10\r\nq: 'null'\r\nn: ~\r\n---\r\nv: other\r\n", &root));
    cr_assert_str_eq(yml_get(root, "v")->text, "1.10");
    cr_assert_eq(yml_get(root, "v")->line, 2);
    cr_assert_str_eq(yml_get(root, "q")->text, "null");
    cr_assert_null(yml_get(root, "n"));
    CHECK_ERR(yml_check_keys(root, (const char *const[]){ "v", "q", "n", NULL }), ERR_INVALID,
              "f.yml:1: v: given again on line 2");
}

Test(yml, a_merged_map_gives_only_the_keys_that_are_lacking_and_errors_name_the_new_path)
{
    AUTO(arena) arena = arena_new();
    const struct yml *root;
    CHECK_OK(parse(arena, "base: &b {x: one, y: 2}\nlist:\n- y: 3\n  <<: *b\n", &root));
    const struct yml *item = yml_get(root, "list")->items[0];
    cr_assert_str_eq(yml_get(item, "y")->text, "3");
    CHECK_ERR(yml_int(yml_get(item, "x"), 0, 9, &(int64_t){ 0 }), ERR_INVALID, "f.yml:1: list[0].x: 'one' will not do");
}

Test(yml, a_whole_number_may_be_written_as_people_do_unless_that_is_ambiguous)
{
    AUTO(arena) arena = arena_new();
    const struct yml *root;
    int64_t value;
    CHECK_OK(parse(arena, "[1e3, 100.0, 1.000, 1.5, '1,000']", &root));
    CHECK_OK(yml_int(root->items[0], 0, 9999, &value));
    cr_assert_eq(value, 1000);
    CHECK_OK(yml_int(root->items[1], 0, 9999, &value));
    cr_assert_eq(value, 100);
    for (size_t i = 2; i < root->count; i++)
        CHECK_ERR(yml_int(root->items[i], 0, 9999, &value), ERR_INVALID, "write a whole number");
}

Test(yml, each_usual_slip_gets_its_line_and_cure)
{
    static const char *const cases[][3] = {
        { "a:\n\tb: 1\n", "f.yml:2: ", "spaces, not tabs" },
        { "a: 1\nb: x: y\n", "f.yml:2: ", "quote a value that holds ': '" },
        { "a: 1\nb:2\nc: 3\n", "from line 2", "a colon and a space" },
        { "a: \"open\nb: 2\n", "from line 1", "close the quote" },
        { "a: [1, 2\nb: 3\n", "from line 1", "close the bracket" },
        { " a: 1\nb: 2\n", "f.yml:2: ", "check the indentation" },
        { "a: 1\nb: caf\xe9\n", "f.yml:2: ", "save the file as UTF-8" },
        { "```yaml\na: 1\n```\n", "f.yml:1: ", "backquotes" },
        { "z: 0\na:\xc2\xa0one\nb: 2\n", "f.yml:3: ", "no-break spaces" },
        { "a: *.txt\n", "f.yml:1: ", "not valid YAML" },
        { "a: \"x\\0y\"\n", "f.yml:1: ", "NUL" },
    };
    AUTO(arena) arena = arena_new();
    const struct yml *root;
    for (size_t i = 0; i < COUNT(cases); i++) {
        CHECK_ERR(parse(arena, cases[i][0], &root), ERR_INVALID, cases[i][1]);
        CHECK_ERR(parse(arena, cases[i][0], &root), ERR_INVALID, cases[i][2]);
    }
}

Test(yml, json_may_be_indented_with_tabs_and_escape_an_emoji)
{
    AUTO(arena) arena = arena_new();
    const struct yml *root;
    CHECK_OK(parse(arena, "{\n\t\"a\":\"\\ud83d\\ude00\\u00e9\\/\",\n\t\"b\": \"\\\\ud83d\\\\ude00\"\n}", &root));
    cr_assert_str_eq(yml_get(root, "a")->text, "😀é/");
    cr_assert_str_eq(yml_get(root, "b")->text, "\\ud83d\\ude00");
}

Test(yml, depth_and_alias_bombs_meet_their_limits)
{
    AUTO(arena) arena = arena_new();
    const struct yml *root;
    char *deep = memset(arena_alloc(arena, 500001, 1), '[', 500000);
    CHECK_ERR(parse(arena, deep, &root), ERR_INVALID, "nested more than 32 deep");
    AUTO_BUF bomb = { 0 };
    buf_puts(&bomb, "a0: &a0 [x]\n");
    for (int i = 0; i < 25; i++)
        buf_printf(&bomb, "a%d: &a%d [*a%d, *a%d, *a%d]\n", i + 1, i + 1, i, i, i);
    CHECK_ERR(parse(arena, bomb.data, &root), ERR_INVALID, "more than 20000 values");
}

#include "support/support.h"

#include "base/buf.h"
#include "cli/ignore.h"

static const struct ignore *given_rules(struct arena *arena, const char *text, size_t length)
{
    const struct ignore *rules = NULL;
    CHECK_OK(ignore_add(arena, text, length, 0, &rules));
    return rules;
}

Test(ignore, a_file_means_the_same_however_it_was_saved)
{
    static const char utf16[] = "\xff\xfe"
                                "a\0\r\0\n\0\xe9\0\r\0\n\0";
    static const char *const texts[] = {
        "a\né\n", "a\r\né\r\n", "a\ré", "\357\273\277a\né", "a  \n\n# c\né\t\n", utf16
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(texts); i++) {
        const struct ignore *rules =
            given_rules(arena, texts[i], texts[i] == utf16 ? sizeof utf16 - 1 : strlen(texts[i]));
        cr_assert(ignore_matches(rules, "a", false) && ignore_matches(rules, "x/é", false), "text %zu", i);
        cr_assert(!ignore_matches(rules, "c", false) && !ignore_matches(rules, "# c", false), "text %zu", i);
    }
}

Test(ignore, a_file_that_might_be_misread_is_refused)
{
    AUTO(arena) arena = arena_new();
    const struct ignore *rules = NULL;
    CHECK_ERR(ignore_add(arena, "a\0\n\0", 4, 0, &rules), ERR_INVALID, "UTF-8");
    CHECK_ERR(ignore_add(arena, "cl\xe9s\n", 5, 0, &rules), ERR_INVALID, "UTF-8");
    CHECK_ERR(ignore_add(arena, "\377\376a", 3, 0, &rules), ERR_INVALID, "UTF-8");
}

Test(ignore, many_double_stars_are_no_trap)
{
    AUTO(arena) arena = arena_new();
    AUTO_BUF pattern = { 0 };
    AUTO_BUF path = { 0 };
    for (int i = 0; i < 30; i++) {
        buf_puts(&pattern, "**/a/");
        buf_puts(&path, "a/a/");
    }
    buf_puts(&pattern, "b");
    const struct ignore *rules = given_rules(arena, pattern.data, pattern.length);
    cr_assert(!ignore_matches(rules, arena_printf(arena, "%sc", path.data), false));
    cr_assert(ignore_matches(rules, arena_printf(arena, "%sb", path.data), false));
}

#include "support/support.h"

#include "lines/lines.h"

#define FFFD "\xef\xbf\xbd"

Test(lines, a_line_is_whole_at_its_newline_or_at_the_end_of_all)
{
    cr_assert_eq(lines_first("ab\r\ncd\n", 7, false), 4);
    cr_assert_eq(lines_first("\n\n", 2, false), 1);
    cr_assert_eq(lines_first("10%\r20%", 7, false), 0);
    cr_assert_eq(lines_first("10%\r20%", 7, true), 7);
    cr_assert_eq(lines_first(NULL, 0, true), 0);
}

Test(lines, an_endless_one_is_cut_between_characters)
{
    static char bytes[LINES_BYTES_MAX + 8];
    for (size_t over = 0; over < 4; over++) {
        memset(bytes, 'x', sizeof bytes);
        memcpy(bytes + LINES_BYTES_MAX - over, "\xf0\x9f\x99\x82\n", 6);
        cr_assert_eq(lines_first(bytes, sizeof bytes, false), LINES_BYTES_MAX - over);
        cr_assert_eq(lines_first(bytes, LINES_BYTES_MAX, false), 0, "the next byte may yet move the cut");
    }
    memset(bytes, 0x80, sizeof bytes);
    cr_assert_eq(lines_first(bytes, sizeof bytes, false), LINES_BYTES_MAX - 3);
}

/* The index counts lines as their bytes come, and a page finds them again among whole lines alone. */
Test(lines, the_cuts_do_not_depend_on_how_much_is_in_sight)
{
    static char bytes[8 * LINES_BYTES_MAX];
    uint64_t seed = 5;
    for (int round = 0; round < 8; round++) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = test_random(&seed) % LINES_BYTES_MAX == 0 ? '\n' : "a\x80\x80\xf0"[test_random(&seed) % 4];
        for (size_t at = 0, length; (length = lines_first(bytes + at, sizeof bytes - at, false)); at += length) {
            size_t left = sizeof bytes - at, seen = lines_first(bytes + at, test_random(&seed) % left, false);
            size_t next = lines_first(bytes + at + length, left - length, true);
            cr_assert(length <= LINES_BYTES_MAX && (seen == 0 || seen == length));
            cr_assert_eq(lines_first(bytes + at, length, true), length);
            cr_assert_eq(lines_first(bytes + at, length + next, true), length);
        }
    }
}

Test(lines, mending_replaces_only_what_is_not_text)
{
#define CASE(bytes, mended) \
    { \
        bytes, sizeof(bytes) - 1, mended \
    }
    static const struct {
        const char *bytes;
        size_t count;
        const char *mended;
    } cases[] = {
        CASE("é€🙂 \x1b[1m\r\n", "é€🙂 \x1b[1m\r\n"),
        CASE("a\0b\377\n", "a" FFFD "b" FFFD "\n"),
        CASE("\xc0\x80", FFFD FFFD),                   /* too long for its value */
        CASE("\xed\xa0\x80", FFFD FFFD FFFD),          /* a surrogate */
        CASE("\xf4\x90\x80\x80", FFFD FFFD FFFD FFFD), /* past Unicode */
        CASE("x\xe2\x82", "x" FFFD FFFD),              /* cut off */
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_BUF out = { 0 };
        lines_mend(cases[i].bytes, cases[i].count, &out);
        cr_assert_str_eq(buf_text(&out), cases[i].mended);
    }
}

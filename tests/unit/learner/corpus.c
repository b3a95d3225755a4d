#include "corpus/corpus.h"

#include <iconv.h>

#include "base/buf.h"
#include "base/file.h"
#include "data.h"
#include "samples/lines.h"

static void write_as(struct arena *arena, const char *name, const char *encoding, const char *text)
{
    size_t left = strlen(text), size = 4 * left + 4, room = size;
    char *bytes = arena_alloc(arena, size, 1), *from = arena_strdup(arena, text), *to = bytes;
    iconv_t converter = iconv_open(encoding, "UTF-8");
    cr_assert_eq(iconv(converter, &from, &left, &to, &room), 0);
    iconv_close(converter);
    test_file(arena, name, bytes, size - room);
}

static struct err *read_lines(struct arena *arena, const char *name, struct buf *text, int64_t *last)
{
    AUTO(lines) lines = NULL;
    TRY(lines_open(arena_printf(arena, "%s/%s", test_folder(), name), &lines));
    buf_truncate(text, 0);
    for (struct line line = { .length = 1 }; line.length > 0; *last = line.number) {
        TRY(lines_next(lines, &line));
        buf_append(text, line.text, line.length);
    }
    return NULL;
}

/* The text is long enough, and its lines uneven enough, for every kind of character to meet the end of a block. */
Test(lines, every_encoding_and_line_end_gives_the_same_text)
{
    static const char *const characters[] = { "a", "\u00e9", "\u20ac", "\U0001f600", "\n" };
    static const char *const encodings[] = { "UTF-8", "UTF-16", "UTF-16LE", "UTF-16BE", "WINDOWS-1252" };
    static const char *const ends[] = { "\n", "\r\n", "\r" };
    AUTO(arena) arena = arena_new();
    uint64_t seed = 1;
    for (size_t round = 0; round < COUNT(encodings) * COUNT(ends); round++) {
        const char *encoding = encodings[round % COUNT(encodings)];
        AUTO_BUF clean = { 0 };
        AUTO_BUF saved = { 0 };
        AUTO_BUF got = { 0 };
        int64_t lines = 1, last;
        buf_puts(&saved, round == 0 ? "\ufeff" : "");
        for (int i = 0; i < 200000; i++) {
            size_t kind = i < 2 ? 0 : test_random(&seed) % (i < 100000 ? 4 : 5);
            kind = kind % 2 && encoding[0] == 'W' ? 0 : kind;
            buf_puts(&clean, characters[kind]);
            buf_puts(&saved, kind == 4 ? ends[round % COUNT(ends)] : characters[kind]);
            lines += kind == 4;
        }
        write_as(arena, "text", encoding, saved.data);
        CHECK_OK(read_lines(arena, "text", &got, &last));
        cr_assert(strcmp(got.data, clean.data) == 0 && last == lines, "round %zu", round);
    }
}

Test(lines, joined_gzip_files_are_read_on_and_a_cut_one_is_refused)
{
    AUTO(arena) arena = arena_new();
    AUTO_BUF file = { 0 };
    AUTO_BUF got = { 0 };
    CHECK_OK(file_read(compress_file(arena, test_file(arena, "one", BYTES("one\n"))), MIB, &file));
    CHECK_OK(file_read(compress_file(arena, test_file(arena, "two", BYTES("two\n"))), MIB, &file));
    test_file(arena, "both", file.data, file.length);
    CHECK_OK(read_lines(arena, "both", &got, &(int64_t){ 0 }));
    cr_assert_str_eq(got.data, "one\ntwo\n");
    test_file(arena, "both", file.data, file.length - 1);
    CHECK_ERR(read_lines(arena, "both", &got, &(int64_t){ 0 }), ERR_INVALID, "/both is cut off");
    test_file(arena, "both", BYTES("one\ntw\0o"));
    CHECK_ERR(read_lines(arena, "both", &got, &(int64_t){ 0 }), ERR_INVALID, "/both:2: this is not text");
}

#define TEXT "{format: text, train: t, context: 3"

Test(corpus, windows_follow_each_other_and_the_tail_is_held_out)
{
    AUTO(arena) arena = arena_new();
    struct loaded parts[PART_COUNT];
    test_file(arena, "t", BYTES("b\u00e9a\r\n\u20acaabb\u00e9a"));
    CHECK_OK(load_data(arena, TEXT ", held_out: 0.3}", LABELS_CLASSES, parts));
    cr_assert_str_eq(loaded_text(arena, &parts[PART_TRAIN], 0), "2 3 1|0 4 1");
    cr_assert_str_eq(loaded_text(arena, &parts[PART_TRAIN], 1), "3 1 0|4 1 1");
    cr_assert_str_eq(loaded_text(arena, &parts[PART_TEST], 0), "1 2 2");
    cr_assert_str_eq(loaded_text(arena, &parts[PART_TEST], 1), "2 2 3");
    CHECK_ERR(load_data(arena, "{format: text, train: t}", LABELS_CLASSES, parts), ERR_INVALID,
              "/t has 11 characters, and a sample needs 65");
    CHECK_ERR(load_data(arena, "{format: text, train: t, context: 9}", LABELS_CLASSES, parts), ERR_INVALID,
              "too few to hold some out");
}

Test(corpus, a_saved_schema_encodes_a_prompt_and_refuses_what_it_never_saw)
{
    AUTO(arena) arena = arena_new();
    struct loaded parts[PART_COUNT];
    test_file(arena, "t", BYTES("abab"));
    test_file(arena, "u", BYTES("\u00e9\nab"));
    CHECK_OK(load_data(arena, TEXT ", test: u}", LABELS_CLASSES, parts));
    AUTO(schema) schema = NULL;
    CHECK_OK(schema_parse(parts->schema, &schema));
    int32_t *ids;
    size_t count;
    CHECK_OK(corpus_encode(arena, schema, "b\u00e9", &ids, &count));
    cr_assert(count == 2 && ids[0] == 2 && ids[1] == 3);
    cr_assert_str_eq(schema_class_name(arena, schema, 3), "\u00e9");
    CHECK_ERR(corpus_encode(arena, schema, "az", &ids, &count), ERR_INVALID, "the character 'z' was not in the text");

    struct dataset *refused;
    test_file(arena, "u", BYTES("ab\nzab"));
    CHECK_ERR(open_data(arena, TEXT ", test: u}", LABELS_CLASSES, parts->schema, &refused), ERR_INVALID,
              "/u:2: the character 'z'");
    CHECK_ERR(open_data(arena, "{format: csv, train: t, label: y}", LABELS_CLASSES, parts->schema, &refused),
              ERR_INVALID, "learnt from data of the format text, not csv");
}

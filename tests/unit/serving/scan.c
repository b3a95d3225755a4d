/* The reader of requests' JSON beside Jansson and strtod(), and the writer of floats beside strtof(). */
#include <math.h>
#include <stdlib.h>

#include "protocols/print.h"
#include "protocols/scan.h"
#include "support/support.h"
#include "json/json.h"

static struct err *scan(struct arena *arena, const char *text, struct item **root)
{
    return scan_json(arena, arena_strdup(arena, text), strlen(text), 1 << 16, root);
}

static bool grid_equals(const json_t *json, const struct payload *grid, int axis, int64_t *index)
{
    if (axis == grid->shape.rank)
        return json_is_number(json) && json_number_value(json) == payload_number(grid, (*index)++);
    bool equal = (int64_t)json_array_size(json) == grid->shape.dims[axis];
    for (size_t i = 0; equal && i < json_array_size(json); i++)
        equal = grid_equals(json_array_get(json, i), grid, axis + 1, index);
    return equal;
}

static bool equals(const json_t *json, struct item *item, int *grids)
{
    size_t count = 0;
    bool equal = true;
    switch (item->kind) {
    case ITEM_NULL:
        return json_is_null(json);
    case ITEM_BOOL:
        return json_is_boolean(json) && json_is_true(json) == item->number;
    case ITEM_NUMBER:
        return json_is_number(json) && json_number_value(json) == item->number;
    case ITEM_TEXT:
        return json_is_string(json) && json_string_length(json) == item->size &&
               !strcmp(json_string_value(json), item->text);
    case ITEM_MAP:
        ITEM_FOREACH_KEY (key, item)
            equal &= equals(json_object_get(json, key->text), key + 1, grids);
        return equal && json_is_object(json) && json_object_size(json) == item->size;
    default:
        if (item->size > 0 && item[1].kind == ITEM_GRID) {
            struct payload grid = { 0 };
            CHECK_OK(payload_take_nested(&grid, item));
            ++*grids;
            return grid_equals(json, &grid, 0, &(int64_t){ 0 });
        }
        ITEM_FOREACH (member, item)
            equal &= equals(json_array_get(json, count++), member, grids);
        return equal && json_is_array(json) && json_array_size(json) == count && count == item->size;
    }
}

static void put_pixels(struct buf *text, int rows, int columns, const char *comma, uint64_t *seed)
{
    for (int i = 0; i < rows * columns; i++)
        buf_printf(text, "%s%s%d%s", i == 0 ? "[" : comma, i % columns == 0 ? "[" : "",
                   (int)(test_random(seed) % 256 >> test_random(seed) % 3 * 3), (i + 1) % columns == 0 ? "]" : "");
    buf_puts(text, "]");
}

Test(scan, takes_what_jansson_takes_and_reads_it_alike_however_it_is_damaged)
{
    static const char spoilers[] = "00112345569,,  []{}\":.-e\\u\n\x80";
    uint64_t seed = 1;
    int accepted = 0, grids = 0, rounds = 6000;
    for (int round = 0; round < rounds; round++) {
        AUTO(arena) arena = arena_new();
        AUTO_BUF text = { 0 };
        buf_puts(&text, round % 2
                            ? "{\"a\":"
                            : "{\"text\": [\"é\\n\\u00e9\\ud83d\\ude00\\\"\", {}, [], null, true, -0.25e+1], \"a\": ");
        put_pixels(&text, 1 + round % 3, 6 + round % 17, round % 5 ? "," : ", ", &seed);
        buf_puts(&text, "}");
        text.data[test_random(&seed) % text.length] = spoilers[test_random(&seed) % strlen(spoilers)];
        struct item *root;
        AUTO(err) err = scan(arena, text.data, &root);
        json_auto_t *json = json_loads(text.data, 0, NULL);
        bool alike = json ? !err && equals(json, root, &grids) : err_is(err, ERR_INVALID);
        if (!alike)
            cr_assert_fail("%s: %s", text.data, err ? err->message : "accepted");
        accepted += !err;
    }
    cr_assert(grids > rounds / 10 && accepted > grids && accepted < rounds / 2, "%d grids of %d", grids, accepted);
}

static void check_number(const char *text)
{
    AUTO(arena) arena = arena_new();
    struct item *root;
    AUTO(err) err = scan(arena, text, &root);
    double expected = strtod(text, NULL);
    if (err || root->number != expected || signbit(root->number) != signbit(expected))
        cr_assert_fail("%s is misread", text);
}

Test(scan, rounds_every_number_as_strtod_does)
{
    static const char *const hard[] = {
        "-0",
        "1e400",
        "-1e-400",
        "1e99999999999999999999",
        "9007199254740993",
        "9007199254740993.001",
        "1e23",
        "18446744073709551616",
        "0.000000000000000000000000000001",
        "4.9e-324",
        "Infinity",
        "-Infinity",
    };
    for (size_t i = 0; i < COUNT(hard); i++)
        check_number(hard[i]);
    uint64_t seed = 2;
    for (int round = 0; round < 30000; round++) {
        char text[64];
        snprintf(text, sizeof text, "%llue%d", (unsigned long long)test_random(&seed) >> round % 16, round % 51 - 25);
        check_number(text);
        snprintf(text, sizeof text, "%.*f", round % 20, (double)(int32_t)test_random(&seed) / 65536 / 255);
        check_number(text);
    }
}

Test(scan, says_where_the_fault_is)
{
    AUTO(arena) arena = arena_new();
    struct item *root;
    CHECK_OK(scan(arena, "\ufeff {\"a\": NaN}\r\n", &root));
    cr_assert(isnan(item_get(root, "a")->number));
    CHECK_ERR(scan(arena, "{'a': 1}", &root), ERR_INVALID, "a name in double quotes is due at byte 2");
    CHECK_ERR(scan(arena, "[1,]", &root), ERR_INVALID, "a value is due at byte 4");
    CHECK_ERR(scan(arena, "[\"a", &root), ERR_INVALID, "cut off after 3 bytes, where the end of a string is due");
    CHECK_ERR(scan(arena, "\"\\u0000\"", &root), ERR_INVALID, "other than NUL is due at byte 2");
    CHECK_ERR(scan_json(arena, (char[]){ "{}\0{}" }, 5, 9, &root), ERR_INVALID, "the end is due at byte 3");
}

Test(print, a_float_is_json_and_reads_back_as_itself)
{
    static const struct {
        float number;
        const char *text;
    } shown[] = { { 0, "0.0" },
                  { 1, "1.0" },
                  { -2.5f, "-2.5" },
                  { 1200, "1200.0" },
                  { 1e9f, "1.0e9" },
                  { 0.0625f, "0.0625" },
                  { 0x1p-20f, "9.53674316e-7" } };
    AUTO_BUF text = { 0 };
    for (size_t i = 0; i < COUNT(shown); i++, buf_truncate(&text, 0)) {
        print_float(&text, shown[i].number);
        cr_assert_str_eq(text.data, shown[i].text);
    }
    for (uint32_t bits = 1; bits < 0x7f800000; bits += 100003, buf_truncate(&text, 0)) {
        float number;
        memcpy(&number, &bits, sizeof number);
        number = bits % 2 ? number : -number;
        print_float(&text, number);
        json_auto_t *json = json_loads(text.data, JSON_DECODE_ANY, NULL);
        if (!json_is_real(json) || strtof(text.data, NULL) != number)
            cr_assert_fail("%a is printed as %s", number, text.data);
    }
}

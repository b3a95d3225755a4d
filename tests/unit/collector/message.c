#include "rig.h"

static json_t *served_record(void)
{
    return json_pack("{s{sI} ss s{} s{}}", "meta", "time", (json_int_t)1519135679722, "grouplabel", "train", "etimes",
                     "values");
}

Test(message, values_are_numbers_where_json_has_one_and_the_iteration_fits_32_bits)
{
    AUTO(arena) arena = arena_new();
    json_auto_t *record = served_record();
    metric_put(record, "etimes", "tokens", METRIC_INT, "5000000000");
    metric_put(record, "values", "loss", METRIC_FLOAT, "0.250");
    metric_put(record, "values", "n", METRIC_INT, "9007199254740993");
    metric_put(record, "values", "bad", METRIC_FLOAT, "nan");
    metric_put(record, "values", "huge", METRIC_FLOAT, "-1e999");
    metric_put(record, "values", "word", METRIC_FLOAT, "n/a");
    metric_put(record, "values", "text", METRIC_STRING, "1");
    json_auto_t *messages = metric_messages(record);
    cr_assert_str_eq(
        json_print(arena, messages),
        "[{\"type\":\"train\",\"timestamp\":\"2018-02-20T14:07:59.722Z\",\"iteration\":2147483647,\"Values\":"
        "{\"loss\":0.25,\"n\":9007199254740993,\"bad\":\"NaN\",\"huge\":\"-Infinity\",\"word\":\"n/"
        "a\",\"text\":\"1\"}}]");
}

Test(message, a_large_record_is_several_messages_that_ffdls_cli_can_read)
{
    AUTO(arena) arena = arena_new();
    json_auto_t *record = served_record();
    char *escaped = memset(arena_alloc(arena, 3000, 1), '\1', 2999);
    for (int i = 0; i < METRIC_ENTRIES_MAX; i++)
        metric_put(record, "values", arena_printf(arena, "\"layer\" %d", i), METRIC_FLOAT,
                   i % 100 ? "-1.2345678901234567e-300" : escaped);
    json_auto_t *messages = metric_messages(record);
    size_t values = 0;
    for (size_t i = 0; i < json_array_size(messages); i++) {
        cr_assert_leq(strlen(json_print(arena, json_array_get(messages, i))), METRIC_MESSAGE_MAX);
        values += json_object_size(json_object_get(json_array_get(messages, i), "Values"));
    }
    cr_assert_eq(values, METRIC_ENTRIES_MAX);
}

/* FfDL's other shape for a record, which is that of /metrics and of a job's `metrics[]`. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "collector/metric.h"

enum { TEXT_SHOWN_MAX = 512 }; /* so that one value always fits in a message, however it must be escaped */

static json_t *shorten(const char *text)
{
    size_t length = strlen(text);
    if (length <= TEXT_SHOWN_MAX)
        return json_string(text);
    for (length = TEXT_SHOWN_MAX; (text[length] & 0xc0) == 0x80;)
        length--;
    return json_sprintf("%.*s...", (int)length, text);
}

static json_t *view_value(struct arena *arena, const json_t *entry)
{
    const char *type = json_member_text(entry, "type"), *text = json_member_text(entry, "value");
    bool is_int = text_equal(type, metric_type_names[METRIC_INT]);
    int64_t whole;
    double number;
    if (is_int && text_to_int(text, &whole))
        return json_integer(whole);
    if (!(is_int || text_equal(type, metric_type_names[METRIC_FLOAT])) || !metric_number(entry, &number))
        return shorten(text);
    return isfinite(number) ? json_real(number) : json_string(metric_format(arena, number, false));
}

static json_t *empty_message(struct arena *arena, const json_t *record)
{
    const json_t *meta = json_object_get(record, "meta");
    const char *stated = json_member_text(json_object_get(json_object_get(record, "etimes"), "timestamp"), "value");
    int64_t step;
    if (!metric_step(record, &step))
        step = 0;
    /* FfDL's CLI has 32 bits for it, and would refuse a whole list of jobs for one that is larger. */
    int iteration = (int)MAX(MIN(step, INT32_MAX), INT32_MIN);
    const char *timestamp =
        stated && strlen(stated) < 64 ? stated : metric_timestamp(arena, json_member_int(meta, "time"));
    return memory_check(json_pack("{ss ss si ss* ss* s{}}", "type", json_member_text(record, "grouplabel"), "timestamp",
                                  timestamp, "iteration", iteration, "subid", json_member_text(meta, "subid"), "run",
                                  json_member_text(meta, "run"), "Values"));
}

static size_t printed_size(const json_t *json)
{
    return json_dumpb(json, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
}

json_t *metric_messages(const json_t *record)
{
    AUTO(arena) scratch = arena_new();
    json_auto_t *empty = empty_message(scratch, record);
    json_t *messages = memory_check(json_pack("[o]", json_deep_copy(empty))), *entry;
    const size_t room = METRIC_MESSAGE_MAX - printed_size(empty);
    size_t used = 0;
    const char *key;
    json_object_foreach (json_object_get(record, "values"), key, entry) {
        json_t *value = view_value(scratch, entry);
        size_t bytes = 2 * strlen(key) + (json_is_string(value) ? printed_size(value) : 24) + strlen("\"\":,");
        if (used + bytes > room) {
            json_array_append_new(messages, json_deep_copy(empty));
            used = 0;
        }
        json_object_set_new(json_object_get(json_array_get(messages, json_array_size(messages) - 1), "Values"), key,
                            value);
        used += bytes;
    }
    return messages;
}

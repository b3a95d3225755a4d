/* `emetrics_file`: records that the job writes itself, as lines of JSON. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/text.h"
#include "collector/source.h"

struct emetrics {
    struct source source;
    bool told_of_line;
};

/* Protobuf's JSON, which FfDL's own writers use, may give a whole number as a text. */
static bool read_whole(const json_t *json, int64_t *whole)
{
    double number = json_number_value(json);
    if (json_is_string(json))
        return text_to_int(json_string_value(json), whole);
    *whole = number > -0x1p63 && number < 0x1p63 ? (int64_t)number : 0;
    return json_is_number(json);
}

static bool is_absent(const json_t *json)
{
    return !json || json_is_null(json);
}

static const char *text_or_number(struct arena *arena, const json_t *json)
{
    if (json_is_real(json))
        return metric_format(arena, json_real_value(json), false);
    return json_is_integer(json) ? json_print(arena, json) : json_string_value(json);
}

static bool read_type(const json_t *json, enum metric_type *type)
{
    int64_t number = METRIC_STRING;
    bool numbered = is_absent(json) || read_whole(json, &number);
    for (*type = 0; metric_type_names[*type]; ++*type)
        if (numbered ? number == *type
                     : json_is_string(json) && strcasecmp(json_string_value(json), metric_type_names[*type]) == 0)
            return true;
    return false;
}

static struct err *read_part(struct arena *arena, const json_t *given, const char *part, json_t *record)
{
    json_t *entries = json_object_get(given, part), *entry;
    if (!is_absent(entries) && !json_is_object(entries))
        return err_new(ERR_INVALID, "`%s` must be an object", part);
    const char *key;
    json_object_foreach (entries, key, entry) {
        const json_t *value = json_object_get(entry, "value");
        const char *text = text_equal(part, "etimes") ? text_or_number(arena, value) : json_string_value(value);
        enum metric_type type;
        if (!text)
            return err_new(ERR_INVALID,
                           "`%s.%.60s` needs a text as its value, as in {\"type\": 3, \"value\": \"0.25\"}", part, key);
        if (!read_type(json_object_get(entry, "type"), &type))
            return err_new(ERR_INVALID, "`%s.%.60s.type` must be 0 (STRING), 1 (JSONSTRING), 2 (INT) or 3 (FLOAT)",
                           part, key);
        metric_put(record, part, key, type, text);
    }
    return NULL;
}

static struct err *read_record(const struct source *source, const struct tail *tail, const struct line *line,
                               json_t **record)
{
    if (line->cut || line->mended)
        return err_new(ERR_INVALID, "%s", line->cut ? "it is longer than 256 KiB" : "it is not UTF-8");
    json_error_t problem;
    json_auto_t *given = json_loads(line->text, 0, &problem);
    if (!given)
        return err_new(ERR_INVALID, "it is not a JSON object on one line: %s", problem.text);
    const json_t *meta = json_object_get(given, "meta"), *label = json_object_get(given, "grouplabel");
    int64_t rindex, time_ms;
    if (!json_member_text(meta, "training_id") || !read_whole(json_object_get(meta, "rindex"), &rindex))
        return err_new(ERR_INVALID, "it needs \"meta\": {\"training_id\": a text, \"rindex\": a number}");
    if (!is_absent(label) && !json_is_string(label))
        return err_new(ERR_INVALID, "`grouplabel` must be a text");
    if (!read_whole(json_object_get(meta, "time"), &time_ms) || time_ms <= 0)
        time_ms = clock_epoch_ms();
    AUTO(arena) scratch = arena_new();
    const char *subid = text_or_number(scratch, json_object_get(meta, "subid"));
    subid = text_empty(subid) ? source_subid(scratch, tail) : subid;
    uint64_t origin =
        source_origin(source, arena_printf(scratch, "%s %" PRId64 " %s", subid, line->number, line->text));
    *record = metric_new(origin, time_ms, is_absent(label) ? "" : json_string_value(label), subid, "");
    TRY(read_part(scratch, given, "etimes", *record));
    TRY(read_part(scratch, given, "values", *record));
    return metric_check(*record);
}

static void take_line(struct source *source, struct tail *tail, const struct line *line)
{
    if (!line->cut && !line->text[strspn(line->text, " \t")])
        return;
    json_auto_t *record = NULL;
    AUTO(err) err = read_record(source, tail, line, &record);
    if (err)
        source_notice(source, &((struct emetrics *)source)->told_of_line,
                      "line %" PRId64 " of %s is skipped, as other bad lines will be without a word: %s", line->number,
                      tail->path, err->message);
    else
        source_emit(source, tail->path, record);
}

static bool read_lines(struct source *source, struct tail *tail, int fd, const struct pass *pass)
{
    return source_read_lines(source, tail, fd, pass, take_line);
}

static bool wants(const char *name)
{
    return text_equal(name, COLLECTOR_FILE_NAME);
}

struct source *emetrics_source(struct arena *arena)
{
    static const struct source_ops ops = { .wants = wants, .read = read_lines };
    struct emetrics *emetrics = ARENA_NEW(arena, struct emetrics, 1);
    emetrics->source.ops = &ops;
    return &emetrics->source;
}

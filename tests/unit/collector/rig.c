#include "rig.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>

#include "base/file.h"
#include "events/events.h"

static void keep_record(void *context, json_t *record)
{
    struct rig *rig = context;
    const char *origin = json_print(rig->arena, json_object_get(record, "origin"));
    if (!json_object_get(rig->origins, origin))
        json_array_append(rig->records, record);
    json_object_set_new(rig->origins, origin, json_true());
}

static void keep_notice(void *context, const char *text)
{
    buf_printf(&((struct rig *)context)->notices, "%s\n", text);
}

struct rig *rig_new(struct evaluation_metrics settings)
{
    return rig_of_host(settings, NULL);
}

struct rig *rig_of_host(struct evaluation_metrics settings, const char *host)
{
    static const char *const charts[] = { "/job/logs", "/results", "/job", NULL }, *const data[] = { "/job/data",
                                                                                                     NULL };
    struct arena *arena = arena_new();
    struct rig *rig = ARENA_NEW(arena, struct rig, 1);
    *rig = (struct rig){ .arena = arena,
                         .settings = settings,
                         .root = open(test_folder(), O_RDONLY),
                         .records = json_array(),
                         .origins = json_object() };
    const struct collector_plan plan = { .settings = &rig->settings,
                                         .root = rig->root,
                                         .log_dir = charts[0],
                                         .chart_dirs = charts,
                                         .data_dirs = data,
                                         .host = host,
                                         .job_id = "training-a",
                                         .attempt = 1,
                                         .sink = { rig, keep_record, keep_notice } };
    CHECK_OK(collector_open(&plan, &rig->collector));
    return rig;
}

void rig_free(struct rig *rig)
{
    collector_free(rig->collector);
    json_decref(rig->records);
    json_decref(rig->origins);
    buf_release(&rig->notices);
    fd_cleanup(&rig->root);
    arena_free(rig->arena);
}

void rig_append(const char *path, const void *bytes, size_t count)
{
    AUTO(arena) scratch = arena_new();
    path = arena_printf(scratch, "%s%s", test_folder(), path);
    CHECK_OK(file_make_folders(dirname(arena_strdup(scratch, path)), 0755));
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    CHECK_OK(file_write_all(fd, bytes, count));
}

void rig_say(const char *path, const char *text)
{
    rig_append(path, text, strlen(text));
}

static const char *tell_news(struct rig *rig)
{
    AUTO_BUF told = { 0 };
    for (; rig->n_told < json_array_size(rig->records); rig->n_told++) {
        json_t *record = json_array_get(rig->records, rig->n_told), *entry;
        const char *subid = json_member_text(record, "subid"), *key;
        int64_t step;
        buf_printf(&told, "%s%s%s%s", told.length > 0 ? "; " : "", json_member_text(record, "grouplabel"),
                   *subid ? "/" : "", subid);
        if (metric_step(record, &step))
            buf_printf(&told, "@%" PRId64, step);
        json_object_foreach (json_object_get(record, "values"), key, entry)
            buf_printf(&told, " %s=%s", key, json_member_text(entry, "value"));
    }
    return arena_strdup(rig->arena, buf_text(&told));
}

const char *rig_poll(struct rig *rig, double now)
{
    while (collector_poll(rig->collector, now, false))
        ;
    return tell_news(rig);
}

const char *rig_finish(struct rig *rig)
{
    while (collector_poll(rig->collector, 0, true))
        ;
    return tell_news(rig);
}

void rig_check_one_notice(const struct rig *rig, const char *words)
{
    const char *notices = buf_text(&rig->notices);
    cr_assert(strstr(notices, words) && strchr(notices, '\n') == strrchr(notices, '\n'), "notices: %s", notices);
}

static void append_checked(struct buf *out, const void *bytes, size_t count)
{
    buf_append(out, bytes, count);
    buf_append(out, &(uint32_t){ events_checksum(bytes, count) }, sizeof(uint32_t));
}

void rig_event(struct buf *out, int64_t step, Board__Scalar **scalars, size_t count)
{
    Board__Summary summary = BOARD__SUMMARY__INIT;
    summary.value = scalars;
    summary.n_value = count;
    Board__Event event = BOARD__EVENT__INIT;
    event.has_step = event.has_wall_time = true;
    event.step = step;
    event.wall_time = 1519135679.722;
    event.summary = &summary;
    AUTO_FREE uint8_t *packed = memory_new(board__event__get_packed_size(&event));
    uint64_t length = board__event__pack(&event, packed);
    append_checked(out, &length, sizeof length);
    append_checked(out, packed, length);
}

void rig_scalar(struct buf *out, int64_t step, const char *tag, float value)
{
    Board__Scalar scalar = BOARD__SCALAR__INIT;
    scalar.tag = (char *)tag;
    scalar.has_simple_value = true;
    scalar.simple_value = value;
    rig_event(out, step, (Board__Scalar *[]){ &scalar }, 1);
}

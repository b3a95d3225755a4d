#include "events/events.h"

#include <endian.h>
#include <event.pb-c.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "events/format.h"

struct events {
    struct arena *arena;
    const char *path;
    int fd;
};

uint32_t events_checksum(const void *bytes, size_t count)
{
    return format_mask(format_crc(FORMAT_CRC_START, bytes, count));
}

static void append_checked(struct buf *record, const void *bytes, size_t count)
{
    uint32_t checksum = htole32(events_checksum(bytes, count));
    buf_append(record, bytes, count);
    buf_append(record, &checksum, sizeof checksum);
}

static struct err *write_event(struct events *events, Board__Event *event)
{
    AUTO_FREE uint8_t *packed = memory_new(board__event__get_packed_size(event));
    size_t count = board__event__pack(event, packed);
    AUTO_BUF record = { 0 };
    append_checked(&record, &(uint64_t){ htole64(count) }, sizeof(uint64_t));
    append_checked(&record, packed, count);
    return err_wrap(file_write_all(events->fd, record.data, record.length), "%s", events->path);
}

static Board__Event event_at(int64_t step)
{
    Board__Event event = BOARD__EVENT__INIT;
    event.has_wall_time = event.has_step = true;
    event.wall_time = (double)clock_epoch_ms() / 1000;
    event.step = step;
    return event;
}

static struct err *write_preamble(struct events *events, int64_t first_step)
{
    Board__Event version = event_at(0), start = event_at(first_step);
    Board__SessionLog session = BOARD__SESSION_LOG__INIT;
    Board__Source source = BOARD__SOURCE__INIT;
    source.writer = FORMAT_OUR_WRITER;
    version.file_version = "brain.Event:2";
    version.source = &source;
    session.has_status = true;
    session.status = BOARD__SESSION_LOG__STATUS__START;
    start.session_log = &session;
    TRY(write_event(events, &version));
    return write_event(events, &start);
}

struct err *events_open(const char *folder, int64_t first_step, struct events **out)
{
    TRY(file_make_folders(folder, 0755));
    struct arena *arena = arena_new();
    AUTO(events) events = ARENA_NEW(arena, struct events, 1);
    int64_t now = clock_epoch_ms(); /* readers take the files in the order of their names */
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *path = arena_printf(arena, "%s/events.out.tfevents.%" PRId64 ".%03d.%s.%d", folder, now / 1000,
                                    (int)(now % 1000), host, (int)getpid());
    *events = (struct events){ arena, path, open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644) };
    if (events->fd < 0)
        return err_errno("cannot create %s", path);
    TRY(write_preamble(events, first_step));
    *out = TAKE(events);
    return NULL;
}

void events_free(struct events *events)
{
    fd_cleanup(&events->fd);
    arena_free(events->arena);
}

struct err *events_add(struct events *events, int64_t step, const char *tag, double value)
{
    Board__Scalar scalar = BOARD__SCALAR__INIT;
    scalar.tag = (char *)tag;
    scalar.has_simple_value = true;
    scalar.simple_value = (float)value;
    Board__Summary summary = BOARD__SUMMARY__INIT;
    summary.n_value = 1;
    summary.value = (Board__Scalar *[]){ &scalar };
    Board__Event event = event_at(step);
    event.summary = &summary;
    return write_event(events, &event);
}

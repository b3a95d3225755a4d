/* Finding lines through the index. */
#include "joblog/marks.h"
#include "joblog/parts.h"
#include "lines/lines.h"

enum { READ_BYTES = 512 << 10 }; /* no further span is begun past this */

struct err *joblog_find(const struct joblog *log, enum joblog_clock clock, int64_t since_ms, int64_t *number)
{
    struct log_span span;
    TRY(db_log_span_last(log->db, log->job_id, clock == JOBLOG_TIME ? since_ms : INT64_MAX,
                         clock == JOBLOG_ARRIVAL ? since_ms : INT64_MAX, &span));
    *number = mark_find(&span, clock, since_ms);
    return NULL;
}

static json_t *new_record(const char *job_id, struct log_mark mark, const char *bytes, size_t count)
{
    AUTO_BUF line = { 0 };
    lines_mend(bytes, count, &line);
    return memory_check(json_pack("{s{ss sI sI} ss}", "meta", "training_id", job_id, "time", (json_int_t)mark.time_ms,
                                  "rindex", (json_int_t)mark.line, "line", buf_text(&line)));
}

/* `bytes` are the span's own. */
static void add_records(const char *job_id, const struct log_span *span, const char *bytes, int64_t first, int64_t last,
                        json_t *records)
{
    const char *end = bytes + (span->end - span->start);
    struct log_mark mark = span->before;
    for (const struct log_batch *batch = span->batches; batch < span->batches + span->n_batches; batch++)
        for (int64_t i = 0; i < batch->lines && mark.line < last; i++) {
            size_t length = lines_first(bytes, end - bytes, true);
            mark = mark_after(mark, (struct log_batch){ .lines = 1, .arrival_ms = batch->arrival_ms });
            if (mark.line >= first)
                json_array_append_new(records, new_record(job_id, mark, bytes, length));
            bytes += length;
        }
}

struct err *joblog_lines(const struct joblog *log, int64_t first, int64_t count, json_t *records)
{
    AUTO(arena) scratch = arena_new();
    int64_t last = first + MIN(count, READ_BYTES) - 1;
    struct log_span *spans;
    size_t n_spans;
    TRY(db_log_spans(log->db, scratch, log->job_id, first, last, &spans, &n_spans));
    if (n_spans == 0 || first > mark_of_last(&spans[n_spans - 1]).line)
        return NULL;
    while (spans[n_spans - 1].start - spans[0].start > READ_BYTES)
        n_spans--;
    AUTO_BUF text = { 0 };
    TRY(part_read_range(log, spans[0].start, spans[n_spans - 1].end, &text));
    for (size_t i = 0; i < n_spans; i++)
        add_records(log->job_id, &spans[i], text.data + (spans[i].start - spans[0].start), first, last, records);
    return NULL;
}

#include "joblog/marks.h"

struct log_mark mark_after(struct log_mark before, struct log_batch batch)
{
    return (struct log_mark){ .line = before.line + batch.lines,
                              .time_ms = MAX(before.time_ms, batch.arrival_ms - 1) + batch.lines,
                              .arrival_ms = MAX(before.arrival_ms, batch.arrival_ms) };
}

struct log_mark mark_of_last(const struct log_span *span)
{
    struct log_mark mark = span->before;
    for (size_t i = 0; i < span->n_batches; i++)
        mark = mark_after(mark, span->batches[i]);
    return mark;
}

int64_t mark_find(const struct log_span *span, enum joblog_clock clock, int64_t since_ms)
{
    struct log_mark before = span->before;
    for (size_t i = 0; i < span->n_batches; i++) {
        struct log_mark last = mark_after(before, span->batches[i]);
        if (clock == JOBLOG_ARRIVAL && last.arrival_ms >= since_ms)
            break;
        if (clock == JOBLOG_TIME && last.time_ms >= since_ms)
            return MAX(last.line - (last.time_ms - since_ms), before.line + 1);
        before = last;
    }
    return before.line + 1;
}

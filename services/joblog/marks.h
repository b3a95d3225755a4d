/* Lines' numbers and times, which follow from when their batches arrived. Pure.
 *
 * FfDL's clients ask for the next page with the last `time` + 1, so no two lines may share one. After a burst of more
 * than a thousand lines a second, `time` therefore runs ahead of the clock until the clock catches up. */
#pragma once

#include "db/log_spans.h"
#include "joblog/joblog.h"

/* Of the batch's last line, given that of the line before the batch. */
struct log_mark mark_after(struct log_mark before, struct log_batch batch);
/* Of the span's last line. */
struct log_mark mark_of_last(const struct log_span *span);
/* The number of the span's first line from `since_ms` on; one past its last if there is none. */
int64_t mark_find(const struct log_span *span, enum joblog_clock clock, int64_t since_ms);

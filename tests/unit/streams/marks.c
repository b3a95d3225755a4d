#include "support/support.h"

#include "joblog/marks.h"

Test(marks, time_runs_ahead_after_a_burst_until_the_clock_catches_up)
{
    struct log_span span = { .batches = { { 1000000, 5000 }, { 2, 6000 }, { 1, 2000000 } }, .n_batches = 2 };
    cr_assert_eq(mark_of_last(&span).time_ms, 5000 + 1000001);
    span.n_batches = 3;
    cr_assert_eq(mark_of_last(&span).time_ms, 2000000);
    cr_assert_eq(mark_of_last(&span).line, 1000003);
    cr_assert_eq(mark_find(&span, JOBLOG_TIME, 6000), 1001);
    cr_assert_eq(mark_find(&span, JOBLOG_ARRIVAL, 6000), 1000001);
}

Test(marks, every_line_is_found_by_its_time_even_if_the_clock_goes_back)
{
    uint64_t seed = 9;
    struct log_span span = { .before = { .line = 70, .time_ms = 1010, .arrival_ms = 1000 } };
    for (int64_t clock = 1000; span.n_batches < LOG_SPAN_BATCHES_MAX; clock += (int64_t)(test_random(&seed) % 40) - 8)
        span.batches[span.n_batches++] = (struct log_batch){ 1 + (int64_t)(test_random(&seed) % 16), clock };
    struct log_mark mark = span.before;
    for (size_t i = 0; i < span.n_batches; i++)
        for (int64_t n = 0; n < span.batches[i].lines; n++) {
            struct log_mark next = mark_after(mark, (struct log_batch){ 1, span.batches[i].arrival_ms });
            cr_assert(next.time_ms > mark.time_ms && next.time_ms >= span.batches[i].arrival_ms);
            cr_assert_eq(mark_find(&span, JOBLOG_TIME, mark.time_ms + 1), next.line);
            cr_assert_eq(mark_find(&span, JOBLOG_TIME, next.time_ms), next.line);
            if (next.arrival_ms > mark.arrival_ms)
                cr_assert_eq(mark_find(&span, JOBLOG_ARRIVAL, next.arrival_ms), next.line);
            mark = next;
        }
    cr_assert_eq(mark_of_last(&span).time_ms, mark.time_ms);
    cr_assert_eq(mark_find(&span, JOBLOG_TIME, mark.time_ms + 1), mark.line + 1);
    cr_assert_eq(mark_find(&span, JOBLOG_ARRIVAL, INT64_MAX), mark.line + 1);
}

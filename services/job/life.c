#include "job/life.h"

#include "base/text.h"

#define CUT_SHORT [ON_FAIL] = JOB_FAILED, [ON_INTERRUPT] = JOB_QUEUED, [ON_LOSE] = JOB_QUEUED

/* clang-format off */
static const enum job_status next[JOB_STATUS_COUNT][JOB_EVENT_COUNT] = { /* unlisted: JOB_NONE, refused */
    [JOB_QUEUED]      = { [ON_HALT] = JOB_HALTED,      [ON_FAIL] = JOB_FAILED, [ON_PLACE] = JOB_PENDING },
    [JOB_PENDING]     = { [ON_HALT] = JOB_PENDING,     CUT_SHORT, [ON_STAGE] = JOB_DOWNLOADING },
    [JOB_DOWNLOADING] = { [ON_HALT] = JOB_DOWNLOADING, CUT_SHORT, [ON_STAGE] = JOB_DOWNLOADING,
                          [ON_RUN] = JOB_PROCESSING,   [ON_STORE] = JOB_STORING },
    [JOB_PROCESSING]  = { [ON_HALT] = JOB_PROCESSING,  CUT_SHORT, [ON_RUN] = JOB_PROCESSING, [ON_STORE] = JOB_STORING },
    [JOB_STORING]     = { [ON_HALT] = JOB_STORING,     CUT_SHORT, [ON_STORE] = JOB_STORING,
                          [ON_SUCCEED] = JOB_COMPLETED },
    [JOB_COMPLETED]   = { [ON_HALT] = JOB_COMPLETED },
    [JOB_FAILED]      = { [ON_HALT] = JOB_FAILED },
    [JOB_HALTED]      = { [ON_HALT] = JOB_HALTED },
};
/* clang-format on */

/* Both are stored in the database. */
static const char *const status_names[JOB_STATUS_COUNT] = {
    "NOT_STARTED", "QUEUED", "PENDING", "DOWNLOADING", "PROCESSING", "STORING", "COMPLETED", "FAILED", "HALTED",
};
static const char *const event_names[JOB_EVENT_COUNT] = {
    "nothing", "place", "stage", "run", "store", "succeed", "fail", "interrupt", "lose", "halt",
};

enum job_status job_next(enum job_status from, enum job_event event, bool halt_requested)
{
    enum job_status to = next[from][event];
    return to == JOB_QUEUED && halt_requested ? JOB_HALTED : to;
}

bool job_is_final(enum job_status status)
{
    return status == JOB_COMPLETED || status == JOB_FAILED || status == JOB_HALTED;
}

const char *job_status_name(enum job_status status)
{
    return status_names[status];
}

const char *job_event_name(enum job_event event)
{
    return event_names[event];
}

static int index_of(const char *name, const char *const *names, int count)
{
    while (--count > 0 && !text_equal(names[count], name))
        ;
    return count;
}

enum job_status job_status_named(const char *name)
{
    return index_of(name, status_names, JOB_STATUS_COUNT);
}

enum job_event job_event_named(const char *name)
{
    return index_of(name, event_names, JOB_EVENT_COUNT);
}

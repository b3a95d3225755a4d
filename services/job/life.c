#include "job/life.h"

#include "base/text.h"

#define CUT_SHORT [ON_FAIL] = JOB_FAILED, [ON_INTERRUPT] = JOB_QUEUED, [ON_LOSE] = JOB_QUEUED, [ON_RETRY] = JOB_QUEUED
#define GOES_ON(status) [ON_HALT] = (status), [ON_STOP] = (status), CUT_SHORT

/* clang-format off */
static const enum job_status next[JOB_STATUS_COUNT][JOB_EVENT_COUNT] = { /* unlisted: JOB_NONE, refused */
    [JOB_QUEUED]      = { [ON_HALT] = JOB_HALTED,   [ON_FAIL] = JOB_FAILED, [ON_PLACE] = JOB_PENDING },
    [JOB_PENDING]     = { GOES_ON(JOB_PENDING),     [ON_STAGE] = JOB_DOWNLOADING },
    [JOB_DOWNLOADING] = { GOES_ON(JOB_DOWNLOADING), [ON_STAGE] = JOB_DOWNLOADING,
                          [ON_RUN] = JOB_PROCESSING, [ON_STORE] = JOB_STORING },
    [JOB_PROCESSING]  = { GOES_ON(JOB_PROCESSING),  [ON_RUN] = JOB_PROCESSING, [ON_STORE] = JOB_STORING },
    [JOB_STORING]     = { GOES_ON(JOB_STORING),     [ON_STORE] = JOB_STORING, [ON_SUCCEED] = JOB_COMPLETED,
                          [ON_PAUSE] = JOB_HALTED },
    [JOB_COMPLETED]   = { [ON_HALT] = JOB_COMPLETED },
    [JOB_FAILED]      = { [ON_HALT] = JOB_FAILED,   [ON_RESUME] = JOB_QUEUED },
    [JOB_HALTED]      = { [ON_HALT] = JOB_HALTED,   [ON_RESUME] = JOB_QUEUED },
};

/* A runner of the first release never says ON_READY, ON_END or ON_DONE: its last word is the job's own event. */
#define LAST_WORD [ON_FAIL] = PHASE_DONE, [ON_INTERRUPT] = PHASE_DONE, [ON_LOSE] = PHASE_GONE

static const enum phase next_phase[PHASE_COUNT][JOB_EVENT_COUNT] = { /* unlisted: PHASE_NONE, refused */
    [PHASE_PENDING] = { LAST_WORD, [ON_STAGE] = PHASE_STAGING },
    [PHASE_STAGING] = { LAST_WORD, [ON_STAGE] = PHASE_STAGING, [ON_READY] = PHASE_READY, [ON_END] = PHASE_ENDED,
                                   [ON_RUN] = PHASE_RUNNING,   [ON_STORE] = PHASE_STORING },
    [PHASE_READY]   = { LAST_WORD, [ON_READY] = PHASE_READY,   [ON_RUN] = PHASE_RUNNING, [ON_END] = PHASE_ENDED },
    [PHASE_RUNNING] = { LAST_WORD, [ON_RUN] = PHASE_RUNNING,   [ON_END] = PHASE_ENDED,   [ON_STORE] = PHASE_STORING,
                                   [ON_HOLD] = PHASE_HOLDING },
    [PHASE_HOLDING] = { LAST_WORD, [ON_HOLD] = PHASE_HOLDING,  [ON_STORE] = PHASE_HOLDING, [ON_HAND_IN] = PHASE_ENDED },
    [PHASE_ENDED]   = { LAST_WORD, [ON_END] = PHASE_ENDED,     [ON_STORE] = PHASE_STORING, [ON_DONE] = PHASE_DONE,
                                   [ON_HAND_IN] = PHASE_ENDED },
    [PHASE_STORING] = { LAST_WORD, [ON_STORE] = PHASE_STORING, [ON_DONE] = PHASE_DONE,   [ON_SUCCEED] = PHASE_DONE },
};
/* clang-format on */

/* All are stored in the database. */
static const char *const status_names[JOB_STATUS_COUNT] = {
    "NOT_STARTED", "QUEUED", "PENDING", "DOWNLOADING", "PROCESSING", "STORING", "COMPLETED", "FAILED", "HALTED",
};
static const char *const event_names[JOB_EVENT_COUNT] = {
    "nothing", "place", "stage", "run",    "store", "succeed", "fail", "interrupt", "lose", "halt",
    "stop",    "retry", "pause", "resume", "ready", "end",     "hold", "hand_in",   "done",
};
static const char *const phase_names[PHASE_COUNT] = {
    "none", "pending", "staging", "ready", "running", "holding", "ended", "storing", "done", "gone",
};
static const char *const ending_names[ENDING_COUNT] = {
    "none",   "success", "dismissal", "peer_lost",   "failure", "interruption", "out_of_memory",
    "killed", "lost",    "over_disk", "out_of_time", "outage",  "mishap",
};
static const char *const stop_cause_names[STOP_CAUSE_COUNT] = { "none", "preempted", "drained", "out_of_time",
                                                                "withdrawn" };
static const char *const cue_names[CUE_COUNT] = {
    "wait", "join", "run", "wind_down", "last_call", "stop", "hand_in", "store", "leave",
};

enum job_status job_next(enum job_status from, enum job_event event, bool halt_requested)
{
    enum job_status to = next[from][event];
    return to == JOB_QUEUED && halt_requested && event != ON_RESUME ? JOB_HALTED : to;
}

bool job_is_final(enum job_status status)
{
    return status == JOB_COMPLETED || status == JOB_FAILED || status == JOB_HALTED;
}

enum phase phase_next(enum phase from, enum job_event event)
{
    return next_phase[from][event];
}

enum job_status learner_status(const struct learner *learner, enum job_status job)
{
    enum ending ending = learner->end.ending;
    if (ending == ENDING_SUCCESS)
        return JOB_COMPLETED;
    if (ending == ENDING_DISMISSAL || ending == ENDING_INTERRUPTION || (!ending && job_is_final(job)))
        return JOB_HALTED;
    if (ending)
        return JOB_FAILED;
    return learner->phase == PHASE_PENDING  ? JOB_PENDING
           : learner->phase < PHASE_RUNNING ? JOB_DOWNLOADING
                                            : JOB_PROCESSING;
}

const char *job_status_name(enum job_status status)
{
    return status_names[status];
}

const char *job_event_name(enum job_event event)
{
    return event_names[event];
}

const char *phase_name(enum phase phase)
{
    return phase_names[phase];
}

const char *ending_name(enum ending ending)
{
    return ending_names[ending];
}

const char *stop_cause_name(enum stop_cause cause)
{
    return stop_cause_names[cause];
}

const char *cue_name(enum cue cue)
{
    return cue_names[cue];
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

enum phase phase_named(const char *name)
{
    return index_of(name, phase_names, PHASE_COUNT);
}

enum ending ending_named(const char *name)
{
    return index_of(name, ending_names, ENDING_COUNT);
}

enum stop_cause stop_cause_named(const char *name)
{
    return index_of(name, stop_cause_names, STOP_CAUSE_COUNT);
}

enum cue cue_named(const char *name)
{
    return index_of(name, cue_names, CUE_COUNT);
}

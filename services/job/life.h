/* A job's life: its statuses, and the events that move it between them. */
#pragma once

#include "base/base.h"

enum job_status {
    JOB_NONE,
    JOB_QUEUED,
    JOB_PENDING,
    JOB_DOWNLOADING,
    JOB_PROCESSING,
    JOB_STORING,
    JOB_COMPLETED,
    JOB_FAILED,
    JOB_HALTED,
    JOB_STATUS_COUNT,
};

enum job_event {
    ON_NOTHING,
    ON_PLACE,     /* the scheduler has booked room for an attempt */
    ON_STAGE,     /* its runner has begun to fetch code and data */
    ON_RUN,       /* the command has started */
    ON_STORE,     /* the runner is about to upload */
    ON_SUCCEED,   /* the command exited with 0, and all is stored */
    ON_FAIL,      /* something failed that trying again would not mend */
    ON_INTERRUPT, /* the runner was told to stop, and did */
    ON_LOSE,      /* the runner is gone without a word */
    ON_HALT,      /* the owner asks for a stop */
    JOB_EVENT_COUNT,
};

/* FfDL's error codes. */
#define JOB_ERROR_COMMAND "C201"
#define JOB_ERROR_RESOURCES "S100"
#define JOB_ERROR_LAUNCH "S101"
#define JOB_ERROR_IMAGE "S103"
#define JOB_ERROR_LOST "S104"
#define JOB_ERROR_CODE "S301"
#define JOB_ERROR_DATA "S302"
#define JOB_ERROR_RESULTS "S303"
#define JOB_ERROR_RESULTS_AFTER_HALT "S305"

struct job_change {
    enum job_event event;
    const char *error_code; /* with ON_FAIL, or with an ON_INTERRUPT that could not store everything */
    const char *reason;     /* for the owner to read, or NULL */
    bool exited;            /* the command has, with `exit_code` */
    int exit_code;
};

/* The status that `event` leads to, or JOB_NONE if `from` refuses it. It may be `from` itself: a runner may repeat a
 * report, and a job that is asked to halt goes on until its runner has stopped. */
enum job_status job_next(enum job_status from, enum job_event event, bool halt_requested);
bool job_is_final(enum job_status status);

const char *job_status_name(enum job_status status);
const char *job_event_name(enum job_event event);
/* JOB_NONE and ON_NOTHING for a name that is NULL or not known. */
enum job_status job_status_named(const char *name);
enum job_event job_event_named(const char *name);

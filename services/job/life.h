/* The lives of a job and of each of its learners: where they can stand, and the events that move them. gang.h says how
 * the first follows from the second. */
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
    ON_STAGE,     /* a runner has begun to fetch code and data */
    ON_RUN,       /* a command has started */
    ON_STORE,     /* a runner is about to upload */
    ON_SUCCEED,   /* the work is done, and all is stored */
    ON_FAIL,      /* something failed that trying again would not mend */
    ON_INTERRUPT, /* a runner was told to stop, and did */
    ON_LOSE,      /* a runner is gone without a word; or, for the job, any fault of the platform's */
    ON_HALT,      /* the owner asks for a stop */
    ON_STOP,      /* the scheduler does, with a stop_cause */
    ON_RETRY,     /* the job's own failure, after which its manifest asks for another try */
    ON_PAUSE,     /* in place of ON_SUCCEED, for a trial that its sweep may take further */
    ON_RESUME,    /* the owner has a halted or failed job go on */
    /* These move only a learner. */
    ON_READY,   /* its command could start */
    ON_END,     /* its command is over, or will never start */
    ON_HOLD,    /* the same, and it has files that no other learner's runner can see */
    ON_HAND_IN, /* its runner has stored those; or has tried, and gives the reason why not */
    ON_DONE,    /* its runner has stored the results; or has tried, and gives the reason why not */
    JOB_EVENT_COUNT,
};

/* Where a learner stands. */
enum phase {
    PHASE_NONE,
    PHASE_PENDING,
    PHASE_STAGING,
    PHASE_READY,
    PHASE_RUNNING,
    PHASE_HOLDING, /* its command is over, and its own files are not yet stored */
    PHASE_ENDED,   /* its runner stands by, in case it falls to it to store the results */
    PHASE_STORING,
    PHASE_DONE,
    PHASE_GONE,
    PHASE_COUNT,
};

/* How a learner ended. */
enum ending {
    ENDING_NONE,
    ENDING_SUCCESS,
    ENDING_DISMISSAL, /* it was stopped because of how the others stood */
    ENDING_PEER_LOST, /* it exited with JOB_EXIT_PEER_LOST */
    ENDING_FAILURE,
    ENDING_INTERRUPTION, /* by a halt, or with the platform */
    ENDING_OUT_OF_MEMORY,
    ENDING_KILLED,      /* from outside */
    ENDING_LOST,        /* with its runner */
    ENDING_OVER_DISK,   /* it wrote more than its `disk` */
    ENDING_OUT_OF_TIME, /* only an attempt's, by STOP_OUT_OF_TIME */
    ENDING_OUTAGE,      /* a part of the platform failed it, and will be back */
    ENDING_MISHAP,      /* its image could not be pulled, or the like: that may pass, or happen every time */
    ENDING_COUNT,
};

/* Why the scheduler stops an attempt. */
enum stop_cause {
    STOP_NONE,
    STOP_PREEMPTED, /* after this and the next the job is queued again, at no cost to its retries */
    STOP_DRAINED,
    STOP_OUT_OF_TIME, /* the job fails, once its results are stored */
    STOP_WITHDRAWN,   /* a cluster would not take all its learners; it is queued again at no cost, after a pause */
    STOP_CAUSE_COUNT,
};

/* What a learner's runner is to do next. A cue never goes back, but some may be skipped. */
enum cue {
    CUE_WAIT,
    CUE_JOIN,      /* learner 1 has staged the folder that all share */
    CUE_RUN,       /* all are ready */
    CUE_WIND_DOWN, /* stop the command once it is idle */
    CUE_LAST_CALL, /* stop it unless it ends in a moment */
    CUE_STOP,
    CUE_HAND_IN, /* every command has ended; given to those that are holding, in turn, from the last */
    CUE_STORE,   /* and then to one runner, and to another only if that is lost */
    CUE_LEAVE,   /* the attempt is over */
    CUE_COUNT,
};

enum { JOB_EXIT_PEER_LOST = 75 }; /* EX_TEMPFAIL, which is how the training core tells of it */

/* FfDL's error codes, and C202 and C203 of our own. */
#define JOB_ERROR_COMMAND "C201"
#define JOB_ERROR_TIME "C202"
#define JOB_ERROR_DISK "C203"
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
    enum ending ending; /* with ON_END or ON_HOLD; with ON_FAIL or ON_DONE too, if the platform is at fault */
    int learner;        /* of the job's change at an attempt's end: whose `ending` it was, or 0 */
    int pause_seconds;  /* likewise: the back-off before the next attempt */
    int64_t at_ms;      /* when a learner ended, by the clock of whoever tells of it */
};

/* One learner of an attempt, as it stands. */
struct learner {
    enum phase phase;
    struct job_change end; /* its `ending` is ENDING_NONE until then */
    enum cue cue;
    const char *why; /* of a cue that leads to a stop, or NULL */
};

/* The status that `event` leads to, or JOB_NONE if `from` refuses it. It may be `from` itself: a runner may repeat a
 * report, and a job that is asked to halt goes on until its runner has stopped. */
enum job_status job_next(enum job_status from, enum job_event event, bool halt_requested);
bool job_is_final(enum job_status status);
/* The same for a learner: PHASE_NONE if `from` refuses the event. */
enum phase phase_next(enum phase from, enum job_event event);
/* A learner's standing in the words of its job's, which is `job`. */
enum job_status learner_status(const struct learner *learner, enum job_status job);

const char *job_status_name(enum job_status status);
const char *job_event_name(enum job_event event);
const char *phase_name(enum phase phase);
const char *ending_name(enum ending ending);
const char *stop_cause_name(enum stop_cause cause);
const char *cue_name(enum cue cue);
/* Each gives the first of its kind for a name that is NULL or not known. */
enum job_status job_status_named(const char *name);
enum job_event job_event_named(const char *name);
enum phase phase_named(const char *name);
enum ending ending_named(const char *name);
enum stop_cause stop_cause_named(const char *name);
enum cue cue_named(const char *name);

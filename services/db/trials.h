/* A sweep and its trials, as services/steering reads and changes them. */
#pragma once

#include "db/db.h"
#include "job/job.h"
#include "search/search.h"
#include "search/steps.h"

#define DB_SWEEP_NEWS "sweeps"        /* what db_take_news gives a scheduler when one may need a turn */
enum { DB_TRIAL_SILENCE_MS = 10000 }; /* for which a trial may run before its sweep `expects` the metric no longer */

/* What is known of a trial beside what the search goes by. */
struct trial_facts {
    const char *job_id;
    enum job_status status; /* of that job; JOB_NONE if it has been deleted */
    bool halt_requested;
    const char *reason;
    int64_t running_ms;
    int64_t records; /* that its metrics have now */
    /* The rest are the columns of `trials`. */
    int64_t records_read, stale_records;
    bool has_value;
    double value;
    int64_t step, trained;
    const char *remark;
    bool retried;
};

struct sweep_state {
    struct job job;
    bool halt_requested, owner_disabled;
    int64_t attempt, log_bytes;
    struct trials trials;
    struct trial_facts *facts; /* of each of those, with as much room */
    /* The rest are the columns of `sweeps`. */
    bool restless, expects;
    struct streak streak;
    const char *verdict;
};

/* The ids of the sweeps that something has happened to, up to a NULL; and whether any at all is under way. */
MUST_USE struct err *db_sweeps_due(struct db *db, struct arena *arena, const char ***ids, bool *any_under_way);

typedef struct err *sweep_turn(struct sweep_state *sweep, void *context);
/* One transaction, which holds the sweep's row, calls `turn`, and saves the sweep's own columns. Does nothing for a
 * sweep that has ended or been deleted. The calls below are for `turn` to make. */
MUST_USE struct err *db_sweep_take_turn(struct db *db, struct arena *arena, const char *id, sweep_turn *turn,
                                        void *context);

/* Queues `job` as the next trial. ERR_INVALID, with nothing changed, if its owner may queue no more. */
MUST_USE struct err *db_trial_add(struct db *db, struct sweep_state *sweep, const struct job *job,
                                  const json_t *hyperparams);
/* Queues a trial's job again with the spec that `job` has now. Refuses as db_job_resume does. */
MUST_USE struct err *db_trial_requeue(struct db *db, const struct job *job);
MUST_USE struct err *db_trial_save(struct db *db, const struct sweep_state *sweep, const struct trial *trial);
/* The steps that each of the job's attempts has reported, in order. */
MUST_USE struct err *db_trial_stretches(struct db *db, struct arena *arena, const char *job_id,
                                        struct stretch **stretches, size_t *count);
/* Replaces the reason that the job, and the last step of its timeline, were given when it ended. */
MUST_USE struct err *db_trial_explain(struct db *db, const char *job_id, const char *reason);

/* Sets the line that says how the sweep stands. */
MUST_USE struct err *db_sweep_explain(struct db *db, const char *id, const char *reason);
/* Keeps lines of a trial's log, up to a NULL, as those that show why the sweep failed. */
MUST_USE struct err *db_sweep_cite(struct db *db, const struct sweep_state *sweep, const char *const *lines);

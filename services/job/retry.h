/* Whether a job is tried again after an attempt has gone wrong, and how soon. Pure. docs/recovery.md tells users the
 * same rule. */
#pragma once

#include "job/job.h"

/* An attempt has made headway if its command ran this long, or it saved a checkpoint. */
enum { RETRY_HEADWAY_SECONDS = 600, RETRY_PAUSE_SECONDS_MAX = 300 };

/* How many earlier attempts each ending has spoilt since the job was submitted or resumed. */
struct setbacks {
    int in_all[ENDING_COUNT];
    int in_a_row[ENDING_COUNT]; /* from the last attempt that made headway, which may be the present one */
};

/* In seconds, after so many earlier setbacks in a row: 0, 1, 2, 4 and so on. */
int retry_pause_after(int earlier);

/* The next two give what follows for the job from `cause`: ON_FAIL, or the event that queues it again, with a pause. */
/* ON_LOSE, for an ending that is the platform's fault or may be. */
struct job_change retry_after_fault(struct arena *arena, const struct manifest *spec, const struct setbacks *setbacks,
                                    struct job_change cause);
/* ON_RETRY, for ENDING_FAILURE. */
struct job_change retry_after_failure(struct arena *arena, const struct manifest *spec, const struct setbacks *setbacks,
                                      struct job_change cause);

/* How `err` ends a learner, at the step that has this JOB_ERROR_ code: ENDING_OUTAGE, ENDING_MISHAP, or ENDING_FAILURE
 * if trying again would not mend it. `own_store` is whether a store that the step used is the platform's. */
enum ending retry_ending_of(const char *error_code, const struct err *err, bool own_store);

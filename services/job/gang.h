/* The learners of one attempt, which start together and end together: what each one's event means for the others, and
 * for their job. Pure: no clock, I/O or globals. docs/distributed.md tells users the same rule. */
#pragma once

#include "job/member.h"
#include "job/retry.h"

struct gang {
    const struct manifest *spec;
    struct learner *learners; /* member_count of them */
    enum job_status status;   /* the job's */
    bool halt_requested;
    enum stop_cause stop;
    const char *stop_reason; /* with a `stop` */
    struct setbacks setbacks;
    bool *cued; /* set by gang_apply: whether it gave each learner a new cue */
};

/* Moves learner `number` by `change`, gives each learner its cue, and says what follows for the job: ON_NOTHING, or an
 * event that its status takes. The same report twice does no more than once.
 * ERR_CONFLICT  the learner's phase refuses the event; nothing changed. */
MUST_USE struct err *gang_apply(struct arena *arena, struct gang *gang, int number, const struct job_change *change,
                                struct job_change *for_job);
/* Whether the job will be queued again if its results are stored now. If learner `asker` has not ended, it asks because
 * it was told to stop, and is taken to have done so. */
bool gang_goes_on(struct arena *arena, const struct gang *gang, int asker);

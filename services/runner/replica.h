/* What a runner does for a deployment's replica: it fetches the model, and once the model server is ready it opens the
 * tunnel, tells the API where that is, and kills a server that has ceased to answer. */
#pragma once

#include "runner/attempt.h"

static inline bool replica_is_one(const struct attempt *attempt)
{
    return attempt->assignment.model.files;
}

/* Into MODEL_DIR. */
MUST_USE struct err *replica_stage(struct attempt *attempt);

struct porter;

/* For as long as the command runs. NULL unless the attempt is a replica's. */
struct porter *porter_start(struct attempt *attempt);
void porter_free(struct porter *porter);
DEFINE_AUTO(porter)

/* A model server has no work that can be finished, so one that exits with 0 unasked was signalled from outside. */
struct job_change replica_judge(const struct attempt *attempt, struct job_change end);

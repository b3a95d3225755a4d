/* What a runner and the API say to each other. A runner outlives its server, and so may meet a later release. */
#pragma once

#include "job/job.h"
#include "job/limits.h"
#include "job/servable.h"

#define RUNNER_ROUTE_ASSIGNMENT "/internal/v1/assignment" /* GET: a struct assignment */
#define RUNNER_ROUTE_DEFINITION "/internal/v1/definition" /* GET: the job's zip */
#define RUNNER_ROUTE_EVENTS "/internal/v1/events"         /* POST: a struct job_change */
/* GET ?after=CUE: {"cue", "why"}, as soon as the learner's cue is another, or after some seconds. */
#define RUNNER_ROUTE_CUE "/internal/v1/cue"
#define RUNNER_ROUTE_OUTLOOK "/internal/v1/outlook" /* GET: a struct outlook */
/* POST ?offset=N: the log's next bytes, answered with {"log_bytes": how many the API now has}.
 * GET: the log of all the job's attempts. */
#define RUNNER_ROUTE_LOG "/internal/v1/log"
/* POST: a JSON array of records (collector/metric.h), answered with {"full", "crowded"}: which limits were met.
 * GET ?after=N: the job's records after the first N, a line each. */
#define RUNNER_ROUTE_METRICS "/internal/v1/metrics"
/* POST: a struct use (job/use.h). The last comes with an event instead, as its member "use". */
#define RUNNER_ROUTE_USE "/internal/v1/use"
#define RUNNER_ROUTE_PROVENANCE "/internal/v1/provenance" /* POST: what the attempt runs on */

/* POST, by a replica's runner: {"address": "HOST:PORT"}, where the API can CONNECT to the model server, which is now
 * ready. The attempt's cluster key is the Bearer of the Proxy-Authorization. */
#define RUNNER_ROUTE_READY "/internal/v1/ready"

/* A runner's environment. The token goes with each request, as a Bearer. */
#define RUNNER_API_URL "FFDL_API_URL"
#define RUNNER_TOKEN "FFDL_RUNNER_TOKEN"
#define RUNNER_IMAGE "FFDL_IMAGE"               /* what the container is made of, for the job's record */
#define RUNNER_CACHE_FOLDER "FFDL_CACHE_FOLDER" /* shared by this machine's runners; unset for no cache */
#define RUNNER_CACHE_BYTES "FFDL_CACHE_BYTES"

/* In each learner's folder of the results, once the job is over. */
#define JOB_MARKER_NAME ".log-copy-complete"

#define REPLICA_SOCKET "serve.sock" /* in /job: where a replica's model server listens */

struct assignment {
    const char *job_id, *owner;
    int attempt_number, learner_number; /* both from 1 */
    struct manifest spec;               /* with its store keys unsealed */
    const char *cluster_key;            /* a secret of this attempt, the same for all its learners: 64 hex digits */
    const char *why_again;              /* what put the job back in the queue, or NULL */
    int expired_attempt;                /* the last whose log has expired, or 0 */
    double idle_seconds;                /* see CUE_WIND_DOWN */
    struct cards cards;                 /* this learner's */
    struct servable model;              /* a replica's, in the data of its first store; else `files` is NULL */
    struct job_limits limits;
    struct store_config platform_store;
    struct address_guard guard; /* for the stores that the manifest names */
};

json_t *assignment_to_json(const struct assignment *assignment);
MUST_USE struct err *assignment_from_json(struct arena *arena, const json_t *json, struct assignment *assignment);

struct outlook {
    const char *stop_reason; /* why the scheduler is stopping the attempt, or NULL */
    bool goes_on;            /* another attempt is to follow; known once every command has ended */
};

json_t *outlook_to_json(struct outlook outlook);
struct outlook outlook_from_json(struct arena *arena, const json_t *json); /* `json` may be NULL */

/* `reason` must be valid UTF-8. */
json_t *job_change_to_json(const struct job_change *change);
/* Refuses an event that is not a runner's to report. */
MUST_USE struct err *job_change_from_json(struct arena *arena, const json_t *json, struct job_change *change);

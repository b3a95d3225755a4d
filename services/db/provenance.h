/* What each attempt of a job ran on, as its runner told it. */
#pragma once

#include "db/db.h"

/* `record` is a JSON object. The first for an attempt stays, so it may be sent twice. */
MUST_USE struct err *db_provenance_add(struct db *db, int64_t attempt, const char *record);
/* A JSON array of the job's records in order, each with its attempt's number as `attempt`. */
MUST_USE struct err *db_provenance_of_job(struct db *db, struct arena *arena, const char *job_id, const char **records);

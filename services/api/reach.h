/* What of the platform's store a user may reach. Its buckets are shared by all, but for the platform's own, and for the
 * folder of each job's results and code, which is its owner's alone. */
#pragma once

#include "db/db.h"
#include "job/job.h"

enum reach {
    REACH_HERE,      /* to read or write the one key, or to add a job's folder under the prefix */
    REACH_ALL_BELOW, /* to read every object under the prefix */
};

/* `path.prefix` may be a whole key. ERR_FORBIDDEN, or ERR_INVALID for a name that could lead elsewhere. */
MUST_USE struct err *reach_check(struct db *db, const char *user, struct bucket_path path, enum reach reach);

/* For listings, which leave out what the check would refuse. */
bool reach_hides_bucket(const char *bucket);
MUST_USE struct err *reach_sift(struct db *db, const char *user, struct store_page *page);

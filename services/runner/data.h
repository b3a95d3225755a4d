/* A job's training data: listed first, and then copied in or, if the disk is too small, mounted. */
#pragma once

#include "transfer/fetch.h"
#include "transfer/mount.h"

struct attempt;

/* One store's `training_data`. */
struct dataset {
    size_t index; /* in `data_stores` */
    const struct data_store *store;
    struct inventory *inventory; /* NULL for a volume, and until it is listed */
    struct mount *mount;         /* NULL unless it is mounted */
    struct fetch_tally tally;
};

struct data {
    struct dataset *sets; /* the first is DATA_DIR */
    size_t count;
    int64_t copied_bytes, room_bytes; /* what the copies will take of the disk, and what they might have */
    struct buf log;                   /* the lines about it that went to the job's log */
};

/* Whether data_survey may mount something, which a container that has already started would not see. */
bool data_may_be_mounted(const struct attempt *attempt);
/* Lists each store's data, and mounts or refuses what the disk cannot hold. */
MUST_USE struct err *data_survey(struct attempt *attempt);
MUST_USE struct err *data_fetch(struct attempt *attempt);
/* When no command needs the data any more. Safe to repeat. */
void data_unmount(struct data *data);
void data_release(struct data *data);

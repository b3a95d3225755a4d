/* One learner's attempt at a job: stage, run, publish, report. */
#pragma once

#include "runner/container.h"
#include "runner/data.h"
#include "runner/shown.h"

/* A request to stop, for those that poll and for those that look. */
struct stop {
    int fd;
    atomic_bool asked;
};

struct attempt {
    struct arena *arena;
    int work;
    int root; /* the folder that the container's /job and /mnt are in; nothing in it is to be trusted */
    const struct stop *stop;
    struct link *link;
    struct reporter *reporter;
    const char *const *container_argv;
    struct container *container; /* from its start until the command has ended */
    struct assignment assignment;
    struct layout layout;
    struct data_store results;
    struct data data;
    struct shown shown;
    const char *image_id;  /* or NULL */
    int zip;               /* the job's, once it is fetched */
    bool results_writable; /* as far as staging has shown */
};

/* Returns NULL once the API has been told how the attempt ended, however that was. */
MUST_USE struct err *attempt_run(const char *work_folder, const char *const *container_argv, const char *api_url,
                                 const char *token, const struct stop *stop);

/* An empty file in the work folder, out of the container's sight, which goes when it is closed. For any thread. */
MUST_USE struct err *attempt_scratch_file(const struct attempt *attempt, int *fd);
struct store_config attempt_store_config(const struct attempt *attempt, const struct connection *connection,
                                         double patience_seconds);
/* The same for the time before the command starts, when a stop ends any transfer with ERR_CANCELLED. */
struct store_config attempt_staging_config(const struct attempt *attempt, const struct connection *connection);
MUST_USE struct err *attempt_list(const struct attempt *attempt, const struct connection *connection,
                                  struct bucket_path container, struct inventory **out);
/* s3://bucket/prefix, or the like for Swift. */
const char *attempt_url(struct attempt *attempt, const struct connection *connection, struct bucket_path container);

/* stage.c, in the order in which they are called. */
MUST_USE struct err *stage_folders(struct attempt *attempt);
MUST_USE struct err *stage_zip(struct attempt *attempt);
MUST_USE struct err *stage_results(struct attempt *attempt);
MUST_USE struct err *stage_code(struct attempt *attempt);
/* prepare.c: the last touches to the staged files, and the log's preamble. */
MUST_USE struct err *prepare_command(struct attempt *attempt);

/* provenance.c: the record for the API, once all is staged; and the data's listings for the results bucket. */
#define PROVENANCE_PREFIX "_provenance/"
MUST_USE struct err *provenance_record(struct attempt *attempt);
MUST_USE struct err *provenance_publish(struct attempt *attempt, struct store *store);

/* One learner's attempt at a job: stage, run, publish, report. */
#pragma once

#include "runner/container.h"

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
    struct assignment assignment;
    struct layout layout;
    struct data_store results;
    int zip;               /* the job's, once it is fetched */
    bool results_writable; /* as far as staging has shown */
};

/* Returns NULL once the API has been told how the attempt ended, however that was. */
MUST_USE struct err *attempt_run(const char *work_folder, const char *const *container_argv, const char *api_url,
                                 const char *token, const struct stop *stop);

/* An empty file in the work folder, out of the container's sight, which goes when it is closed. */
MUST_USE struct err *attempt_scratch_file(const struct attempt *attempt, int *fd);

/* stage.c, in the order in which they are called. A stop ends any transfer with ERR_CANCELLED. */
MUST_USE struct err *stage_folders(struct attempt *attempt);
MUST_USE struct err *stage_zip(struct attempt *attempt);
MUST_USE struct err *stage_results(struct attempt *attempt);
MUST_USE struct err *stage_code(struct attempt *attempt);
MUST_USE struct err *stage_data(struct attempt *attempt);
/* prepare.c: the last touches to the staged files, and the log's preamble. */
MUST_USE struct err *prepare_command(struct attempt *attempt);

/* publish.c, once the container is gone: the job's files, and then its log. */
MUST_USE struct err *publish_files(struct attempt *attempt, struct store *store);
MUST_USE struct err *publish_log(struct attempt *attempt, struct store *store);

/* What a user asks for in manifest.yml. docs/manifest.md is the reference. */
#pragma once

#include "manifest/findings.h"
#include "manifest/sweep.h"
#include "quantity/quantity.h"

enum {
    MANIFEST_NAME_MAX = 256, /* bytes, as are the next two */
    MANIFEST_DESCRIPTION_MAX = 16 << 10,
    MANIFEST_COMMAND_MAX = 64 << 10,
    MANIFEST_STORES_MAX = 32,
    MANIFEST_VARIABLES_MAX = 256,            /* in each of `env` and `hyperparams`, and of different ${NAME}s */
    MANIFEST_VARIABLES_BYTES_MAX = 48 << 10, /* of all the names and values in the two */
    MANIFEST_GROUPS_MAX = 64,                /* of a regex_extractor, and of the fields in each part of a group */
    MANIFEST_LOOKAHEAD_MAX = 100,            /* lines */
    MANIFEST_LEARNERS_MAX = 250,             /* of all roles together */
    MANIFEST_PRIORITY_MAX = 100,             /* and the least is its negative */
    MANIFEST_RETRIES_MAX = 100,
    MANIFEST_PORT_DEFAULT = 2222,
};

enum store_type { STORE_MOUNT_COS, STORE_S3_DATASTORE, STORE_SWIFT_DATASTORE, STORE_MOUNT_VOLUME, STORE_TYPE_COUNT };
extern const char *const store_type_names[STORE_TYPE_COUNT + 1];

/* What a manifest calls a container. */
struct bucket_path {
    const char *bucket; /* NULL if none is named */
    const char *prefix; /* "", or ends with a slash */
};

enum addressing { ADDRESSING_AUTO, ADDRESSING_PATH, ADDRESSING_VIRTUAL };

/* A text that was left out is NULL. */
struct connection {
    const char *endpoint; /* NULL for the platform's own store, and for a volume */
    const char *region, *access_key, *secret_key, *session_token;
    const char *ca_certificate; /* PEM */
    enum addressing addressing;
    bool signature_v2;
    bool swift;                      /* the endpoint is Swift's or Keystone's, and not S3's */
    const char *domain, *project_id; /* Keystone's */
    const char *path;                /* a mount_volume's folder on the node */
};

struct variable {
    const char *name, *value;
};

struct variables {
    struct variable *items;
    size_t count;
};

/* NULL if there is none. */
const struct variable *variable_named(struct variables variables, const char *name);

enum collector_type { COLLECT_NOTHING, COLLECT_TENSORBOARD, COLLECT_REGEX, COLLECT_FILE };
enum metric_type { METRIC_STRING, METRIC_JSONSTRING, METRIC_INT, METRIC_FLOAT }; /* numbered as in FfDL */
extern const char *const metric_type_names[];                                    /* "STRING" and so on, up to a NULL */

struct metric_field {
    const char *key;
    enum metric_type type;
    const char *value; /* $capture, or a literal */
};

/* One of a regex_extractor's `groups`. */
struct metric_group {
    const char *label, *regex;
    struct metric_field *etimes, *scalars;
    size_t n_etimes, n_scalars;
};

struct evaluation_metrics {
    enum collector_type type;
    bool stated;        /* the manifest names a type that is known, if only `none` */
    int line_lookahead; /* this and the rest are set for COLLECT_REGEX alone */
    struct metric_group *groups;
    size_t n_groups;
};

struct data_store {
    const char *id;
    enum store_type type;
    struct bucket_path data, results;
    struct connection connection;
};

/* In the order in which a job's learners are numbered. */
enum role { ROLE_CHIEF, ROLE_WORKER, ROLE_PS, ROLE_EVALUATOR, ROLE_COUNT };
extern const char *const role_names[ROLE_COUNT + 1]; /* as in TF_CONFIG; all but the workers' are keys of a manifest */

/* The learners of one role. What is 0 or NULL here is as the workers have it, but for `number` and `gpus`. */
struct role_block {
    int number;
    int64_t millicpus;
    struct size memory;
    double gpus;
    int port;
    const char *command;
    struct variables env; /* beside the job's, over which they win; the values may be secrets */
};

/* Whose exit with 0 completes a job. */
enum completion_rule { COMPLETION_DEFAULT, COMPLETION_ALL, COMPLETION_CHIEF };
extern const char *const completion_names[]; /* NULL for the first, and after the last */

struct manifest {
    const char *name, *description;
    const char *framework, *framework_version;
    const char *command; /* as it was written */
    int64_t millicpus;   /* of each worker; 0 if left out */
    struct size memory;  /* likewise */
    double gpus;
    const char *gpu_type;                /* NULL for any, and if no learner has a GPU */
    int learners;                        /* the workers; 0 if left out, which means 1 */
    int grace_seconds;                   /* between SIGTERM and SIGKILL */
    struct role_block roles[ROLE_COUNT]; /* as written; the workers' is empty, since the fields above are theirs */
    enum completion_rule completion;
    int priority;
    int64_t time_limit_seconds; /* of the command's running, over all attempts since submit or resume; 0 for none */
    int retries;                /* after a failure that is the user's */
    struct size disk;           /* 0 if left out */
    struct data_store *stores;
    size_t n_stores;
    struct variables env;              /* the values may be secrets */
    struct variables hyperparams;      /* given to the command in the same way, but shown */
    enum value_type *hyperparam_types; /* how each is shown; the command gets it as it was written */
    struct evaluation_metrics metrics;
    struct sweep *sweep; /* NULL for a plain job, and for a trial */
    bool pauses;         /* no field, but set for a trial that its sweep may take further: success leaves it HALTED */
};

/* Reads all that can be read, and adds every fault to `findings`. A field at fault keeps its default, which for a
 * required text is NULL. `given` has the values of the ${NAME}s. `out` borrows from `root`. */
void manifest_read(struct arena *arena, const struct yml *root, struct variables given, struct manifest *out,
                   struct findings *findings);
/* The names of the ${NAME}s whose values must be given, each once, up to a NULL. `root` may be any document. */
const char *const *manifest_wanted_variables(struct arena *arena, const struct yml *root);
/* The block of any role, with all but its `env` filled in from the workers' fields. */
struct role_block manifest_role(const struct manifest *manifest, enum role role);
/* A number, or `low`, `normal` or `high`. Leaves `priority` as it is for a NULL node. */
MUST_USE struct err *manifest_read_priority(const struct yml *node, int *priority);
/* The text of manifest.schema.json. */
const char *manifest_schema(void);
/* The command as bash gets it: on one line, as in FfDL, and so without the comments that would swallow the rest. */
char *manifest_command_line(struct arena *arena, const char *command);

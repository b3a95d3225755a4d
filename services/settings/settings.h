/* What a part of the server is told. Addresses and secrets come from the environment, so that they stand in no
 * command line or configuration file; all else comes from the operator's file. See docs/configuration.md. */
#pragma once

#include "job/limits.h"
#include "settings/api.h"
#include "settings/kubernetes.h"
#include "settings/offer.h"
#include "settings/outside.h"
#include "settings/privacy.h"
#include "store/store.h"

#define SETTINGS_DATABASE_URL "FFDL_DATABASE_URL"
#define SETTINGS_STORE_URL "FFDL_STORE_URL"
#define SETTINGS_STORE_REGION "FFDL_STORE_REGION"
#define SETTINGS_STORE_ACCESS_KEY "FFDL_STORE_ACCESS_KEY"
#define SETTINGS_STORE_SECRET_KEY "FFDL_STORE_SECRET_KEY"
#define SETTINGS_STORE_CA_FILE "FFDL_STORE_CA_FILE"
#define SETTINGS_SECRET_KEY "FFDL_SECRET_KEY"
#define SETTINGS_API_URL "FFDL_API_URL"
#define SETTINGS_STATE "FFDL_STATE"
#define SETTINGS_READY_FD "FFDL_READY_FD"

#define SETTINGS_DEVICE_FOLDER "/dev"

enum { SETTINGS_SECRET_KEY_MIN = 32 }; /* characters */

/* NULL ends both lists. */
struct gpu_settings {
    const char *const *use; /* the indexes and UUIDs of the cards that jobs may have; NULL for all */
    const char *device_folder;
    const char *const *cdi_folders;
};

/* See docs/operating.md. A time to keep something is in seconds, and 0 is for ever. */
struct operating_settings {
    bool json_logs;
    int64_t log_bytes; /* past which one of the platform's own logs is rotated */
    int64_t keep_logs, keep_cache, keep_audit, keep_leftovers;
    int64_t notice_seconds; /* for which a stopping API is not ready, but still takes requests */
    int64_t grace_seconds;  /* that it then gives those in flight */
};

struct settings {
    bool elsewhere; /* set by the caller: the file's folders may be another machine's, and are not looked for */
    /* From the file. */
    struct offer offer;
    bool images;                     /* jobs may run in images */
    bool pull;                       /* and those that this machine lacks are fetched */
    bool outbound;                   /* jobs may reach other machines */
    int64_t millicpus, memory_bytes; /* what jobs may use of this machine; 0 for all that it has */
    struct gpu_settings gpus;
    struct operating_settings operating;
    struct job_limits job_limits;
    struct restrictions restrictions;
    struct upload_limits uploads;
    struct address_guard guard;      /* for users' stores and webhooks */
    const char *const *cors_origins; /* the sites whose pages may call the API, up to a NULL */
    bool gateway;                    /* one in front verifies logins, so X-Watson-Userinfo is believed */
    struct api_settings api;
    struct outside_settings outside;
    int64_t cache_bytes;                    /* of data kept for later jobs; 0 for none */
    double idle_seconds;                    /* that a learner may idle once another has finished */
    const struct kube_settings *kubernetes; /* NULL if jobs run on this machine */
    /* From the environment. */
    const char *database_url;
    struct store_config store;
    const char *secret_key; /* seals store keys in the database, and signs the runners' tokens */
};

/* Fills in the file's part; a NULL `path` gives the defaults. */
MUST_USE struct err *settings_read_file(struct arena *arena, const char *path, struct settings *settings);
MUST_USE struct err *settings_read_environment(struct arena *arena, struct settings *settings);
/* One of the variables above; the error says what it should hold. */
MUST_USE struct err *settings_variable(const char *name, const char **value);

/* The one line of a file that holds a secret, without what an editor puts around it. */
MUST_USE struct err *settings_read_secret(struct arena *arena, const char *path, const char **line);

/* Has `store` trust the authorities in the file `path`, unless that is NULL or empty. Their text is kept too, for
 * runners, which may not see the file. */
MUST_USE struct err *settings_read_authority(struct arena *arena, const char *path, struct store_config *store);

/* Makes `*path` start from the root, unless it is NULL. */
MUST_USE struct err *settings_make_absolute(struct arena *arena, const char **path);
/* The absolute path of the state folder, which need not exist: `given` unless it is NULL, else $FFDL_STATE, else
 * `ffdl` in the XDG state folder. */
MUST_USE struct err *settings_state_folder(struct arena *arena, const char *given, const char **path);

/* Tells whoever started this part that it is ready: writes a newline to the descriptor $FFDL_READY_FD, if that is
 * set, and closes it. Later calls do nothing. */
void settings_announce_ready(void);

/* What a part of the server is told. Addresses and secrets come from the environment, so that they stand in no
 * command line or configuration file; all else comes from the operator's file. See docs/server.md. */
#pragma once

#include "store/store.h"

#define SETTINGS_DATABASE_URL "FFDL_DATABASE_URL"
#define SETTINGS_STORE_URL "FFDL_STORE_URL"
#define SETTINGS_STORE_REGION "FFDL_STORE_REGION"
#define SETTINGS_STORE_ACCESS_KEY "FFDL_STORE_ACCESS_KEY"
#define SETTINGS_STORE_SECRET_KEY "FFDL_STORE_SECRET_KEY"
#define SETTINGS_SECRET_KEY "FFDL_SECRET_KEY"
#define SETTINGS_API_URL "FFDL_API_URL"
#define SETTINGS_READY_FD "FFDL_READY_FD"

#define SETTINGS_DEVICE_FOLDER "/dev"

enum { SETTINGS_SECRET_KEY_MIN = 32 }; /* characters */

/* An environment that commands run in. */
struct framework {
    const char *name;
    const char *prefix; /* a folder bound read-only, whose bin/ leads PATH; NULL for the built-in `native` */
    const char **env;   /* NAME=value */
    size_t n_env;
};

/* NULL ends both lists. */
struct gpu_settings {
    const char *const *use; /* the indexes and UUIDs of the cards that jobs may have; NULL for all */
    const char *device_folder;
    const char *const *cdi_folders;
};

struct settings {
    /* From the file. */
    struct framework *frameworks; /* `native` is always among them */
    size_t n_frameworks;
    int64_t millicpus, memory_bytes; /* what jobs may use of this machine; 0 for all that it has */
    struct gpu_settings gpus;
    struct address_guard guard;      /* for users' stores and webhooks */
    const char *const *volumes;      /* the folders that a mount_volume may be in, up to a NULL */
    const char *const *cors_origins; /* likewise: the sites whose pages may call the API */
    bool gateway;                    /* one in front verifies logins, so X-Watson-Userinfo is believed */
    int64_t cache_bytes;             /* of data kept for later jobs; 0 for none */
    /* From the environment. */
    const char *database_url;
    struct store_config store;
    const char *secret_key; /* seals store keys in the database, and signs the runners' tokens */
};

/* Fills in the file's part; a NULL `path` gives the defaults. */
MUST_USE struct err *settings_read_file(struct arena *arena, const char *path, struct settings *settings);
MUST_USE struct err *settings_read_environment(struct settings *settings);
/* One of the variables above; the error says what it should hold. */
MUST_USE struct err *settings_variable(const char *name, const char **value);
/* NULL if there is none of that name. */
const struct framework *settings_framework(const struct settings *settings, const char *name);

/* The absolute path of the state folder, which need not exist: `given` unless it is NULL, else $FFDL_STATE, else
 * `ffdl` in the XDG state folder. */
MUST_USE struct err *settings_state_folder(struct arena *arena, const char *given, const char **path);

/* Tells whoever started this part that it is ready: writes a newline to the descriptor $FFDL_READY_FD, if that is
 * set, and closes it. Later calls do nothing. */
void settings_announce_ready(void);

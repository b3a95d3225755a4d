#include "settings/settings.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "quantity/quantity.h"

enum { STORE_PATIENCE_SECONDS = 5 }; /* long enough for the local store to be started again */

static struct err *read_env(struct arena *arena, const struct yml *env, struct framework *framework)
{
    TRY(yml_expect(env, YML_MAP));
    for (size_t i = 0; env && i < env->count; i++) {
        const struct yml *item = env->items[i];
        const char *value = "";
        if (!*item->key || isdigit((unsigned char)*item->key) || strpbrk(item->key, "= "))
            return yml_refuse(item, "not a variable's name; use letters, digits and _");
        TRY(yml_text(item->kind == YML_NULL ? NULL : item, &value));
        *ARENA_PUSH(arena, framework->env, framework->n_env) = arena_printf(arena, "%s=%s", item->key, value);
    }
    return NULL;
}

static struct err *read_prefix(struct arena *arena, const struct yml *node, struct framework *framework)
{
    const struct yml *prefix;
    TRY(yml_require(node, "prefix", "/opt/conda/envs/pytorch", &prefix));
    TRY(yml_expect(prefix, YML_SCALAR));
    AUTO_FREE char *real = prefix->text[0] == '/' ? realpath(prefix->text, NULL) : NULL;
    struct stat status;
    if (!real || stat(real, &status) != 0 || !S_ISDIR(status.st_mode) || text_equal(real, "/"))
        return yml_refuse(prefix, "'%s' will not do; give the absolute path of the environment's folder", prefix->text);
    framework->prefix = arena_strdup(arena, prefix->text);
    return NULL;
}

static struct err *read_framework(struct arena *arena, const struct yml *node, struct settings *settings)
{
    if (yml_get(node, "image"))
        return yml_refuse(yml_get(node, "image"), "this release runs no images; name a folder with `prefix`");
    TRY(yml_check_keys(node, (const char *const[]){ "prefix", "env", NULL }));
    if (settings_framework(settings, node->key))
        return yml_refuse(node, "there is already a framework of this name; choose another");
    struct framework *framework = ARENA_PUSH(arena, settings->frameworks, settings->n_frameworks);
    framework->name = node->key;
    TRY(read_prefix(arena, node, framework));
    return read_env(arena, yml_get(node, "env"), framework);
}

static struct err *read_machine(const struct yml *machine, struct settings *settings)
{
    struct size memory = { 0 };
    TRY(yml_check_keys(machine, (const char *const[]){ "cpus", "memory", NULL }));
    TRY(quantity_read_cpus(yml_get(machine, "cpus"), &settings->millicpus));
    TRY(quantity_read_size(yml_get(machine, "memory"), &memory));
    settings->memory_bytes = size_bytes(memory);
    return NULL;
}

static struct err *check_card(const struct yml *node)
{
    if (fnmatch("@(+([0-9])|GPU-+([0-9a-f-]))", node->text, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return yml_refuse(node, "'%s' will not do; give a card's index or UUID, as `ffdl-server gpus` lists them",
                          node->text);
    return NULL;
}

static struct err *check_folder(const struct yml *node)
{
    return node->text[0] == '/' ? NULL : yml_refuse(node, "'%s' will not do; give an absolute path", node->text);
}

static struct err *read_list(struct arena *arena, const struct yml *list, struct err *(*check)(const struct yml *),
                             const char *const **out)
{
    if (!list)
        return NULL;
    TRY(yml_expect(list, YML_LIST));
    const char **texts = ARENA_NEW(arena, const char *, list->count + 1);
    for (size_t i = 0; i < list->count; i++) {
        TRY(yml_text(list->items[i], &texts[i]));
        TRY(check(list->items[i]));
    }
    *out = texts;
    return NULL;
}

static struct err *read_gpus(struct arena *arena, const struct yml *node, struct gpu_settings *gpus)
{
    const struct yml *device_folder = yml_get(node, "device_folder");
    TRY(yml_check_keys(node, (const char *const[]){ "use", "device_folder", "cdi_folders", NULL }));
    TRY(read_list(arena, yml_get(node, "use"), check_card, &gpus->use));
    TRY(read_list(arena, yml_get(node, "cdi_folders"), check_folder, &gpus->cdi_folders));
    TRY(yml_text(device_folder, &gpus->device_folder));
    return device_folder ? check_folder(device_folder) : NULL;
}

struct err *settings_read_file(struct arena *arena, const char *path, struct settings *settings)
{
    static const char *const cdi_folders[] = { "/etc/cdi", "/var/run/cdi", NULL };
    settings->gpus = (struct gpu_settings){ .device_folder = SETTINGS_DEVICE_FOLDER, .cdi_folders = cdi_folders };
    static const char *const none[] = { NULL };
    settings->guard.allowed = settings->volumes = settings->cors_origins = none;
    settings->cache_bytes = 20 * GIB;
    ARENA_PUSH(arena, settings->frameworks, settings->n_frameworks)->name = "native";
    if (!path)
        return NULL;
    const struct yml *root;
    TRY(yml_load(arena, path, &root));
    if (root->kind == YML_NULL)
        return NULL;
    TRY(yml_check_keys(root, (const char *const[]){ "frameworks", "machine", "gpus", NULL }));
    const struct yml *frameworks = yml_get(root, "frameworks");
    TRY(yml_expect(frameworks, YML_MAP));
    for (size_t i = 0; frameworks && i < frameworks->count; i++)
        TRY(read_framework(arena, frameworks->items[i], settings));
    TRY(read_gpus(arena, yml_get(root, "gpus"), &settings->gpus));
    return read_machine(yml_get(root, "machine"), settings);
}

const struct framework *settings_framework(const struct settings *settings, const char *name)
{
    for (size_t i = 0; i < settings->n_frameworks; i++)
        if (text_equal(settings->frameworks[i].name, name))
            return &settings->frameworks[i];
    return NULL;
}

struct err *settings_variable(const char *name, const char **value)
{
    static const struct {
        const char *name, *holds;
    } variables[] = {
        { SETTINGS_DATABASE_URL, "PostgreSQL's address, such as postgresql://ffdl:PASSWORD@db/ffdl" },
        { SETTINGS_STORE_URL, "the S3 store's address, such as https://s3.example.com" },
        { SETTINGS_STORE_ACCESS_KEY, "the S3 store's access key" },
        { SETTINGS_STORE_SECRET_KEY, "the S3 store's secret key" },
        { SETTINGS_SECRET_KEY, "a long random text, the same for every part and kept for good" },
        { SETTINGS_API_URL, "the address at which runners reach the API, such as http://127.0.0.1:8080" },
    };
    *value = getenv(name);
    if (!text_empty(*value))
        return NULL;
    size_t i = 0;
    while (i + 1 < COUNT(variables) && !text_equal(variables[i].name, name))
        i++;
    return err_new(ERR_INVALID, "set %s to %s; or use `ffdl-server up`, which runs every part", name,
                   variables[i].holds);
}

struct err *settings_read_environment(struct settings *settings)
{
    TRY(settings_variable(SETTINGS_DATABASE_URL, &settings->database_url));
    TRY(settings_variable(SETTINGS_STORE_URL, &settings->store.endpoint));
    TRY(settings_variable(SETTINGS_STORE_ACCESS_KEY, &settings->store.access_key));
    TRY(settings_variable(SETTINGS_STORE_SECRET_KEY, &settings->store.secret_key));
    TRY(settings_variable(SETTINGS_SECRET_KEY, &settings->secret_key));
    if (strlen(settings->secret_key) < SETTINGS_SECRET_KEY_MIN)
        return err_new(ERR_INVALID, "%s is too short; give it at least %d random characters", SETTINGS_SECRET_KEY,
                       SETTINGS_SECRET_KEY_MIN);
    if (!text_empty(getenv(SETTINGS_STORE_REGION)))
        settings->store.region = getenv(SETTINGS_STORE_REGION);
    settings->store.patience_seconds = STORE_PATIENCE_SECONDS;
    return NULL;
}

struct err *settings_state_folder(struct arena *arena, const char *given, const char **path)
{
    if (given && !*given)
        return err_new(ERR_INVALID, "--state is empty; name a folder");
    const char *ours = getenv("FFDL_STATE"), *xdg = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (given || !text_empty(ours))
        *path = given ? given : ours;
    else if (!text_empty(xdg))
        *path = arena_printf(arena, "%s/ffdl", xdg);
    else if (!text_empty(home))
        *path = arena_printf(arena, "%s/.local/state/ffdl", home);
    else
        return err_new(ERR_INVALID, "neither FFDL_STATE nor HOME is set; name the state folder with --state DIR");
    if (**path == '/')
        return NULL;
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return err_errno("cannot find the current folder");
    *path = arena_printf(arena, "%s/%s", here, *path);
    return NULL;
}

void settings_announce_ready(void)
{
    static bool announced;
    const char *text = getenv(SETTINGS_READY_FD);
    int64_t number;
    if (announced || !text || !text_to_int(text, &number) || number <= STDERR_FILENO || number > INT_MAX)
        return;
    announced = true;
    AUTO_FD fd = (int)number;
    log_err(err_wrap(file_write_all(fd, "\n", 1), SETTINGS_READY_FD));
}

/* What a part is told through its environment. */
#include "settings/settings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

enum { SECRET_BYTES_MAX = 16 << 10, AUTHORITY_BYTES_MAX = 256 << 10 };
enum { STORE_PATIENCE_SECONDS = 5 }; /* long enough for the local store to be started again */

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

struct err *settings_read_environment(struct arena *arena, struct settings *settings)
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
    return err_wrap(settings_read_authority(arena, getenv(SETTINGS_STORE_CA_FILE), &settings->store),
                    SETTINGS_STORE_CA_FILE);
}

struct err *settings_read_authority(struct arena *arena, const char *path, struct store_config *store)
{
    if (text_empty(path))
        return NULL;
    AUTO_BUF file = { 0 };
    TRY(file_read(path, AUTHORITY_BYTES_MAX, &file));
    const char *text = buf_text(&file), *first = strstr(text, "-----BEGIN CERTIFICATE-----");
    if (strstr(text, "PRIVATE KEY-----"))
        return err_new(ERR_INVALID, "%s holds a private key; give the authority's certificate alone", path);
    if (!first || !text_is_utf8(first))
        return err_new(ERR_INVALID, "%s is not a certificate in PEM; `openssl x509 -inform der` converts one", path);
    store->ca_file = path;
    store->ca_certificate = arena_strdup(arena, first);
    return NULL;
}

struct err *settings_read_secret(struct arena *arena, const char *path, const char **line)
{
    AUTO_BUF file = { 0 };
    TRY(file_read(path, SECRET_BYTES_MAX, &file));
    const char *text = text_past_mark(buf_text(&file)), *end = buf_text(&file) + file.length;
    size_t length = strcspn(text, "\r\n");
    if (length == 0 || text + length + strspn(text + length, "\r\n") != end)
        return err_new(ERR_INVALID, "%s must hold one line of UTF-8, with the value alone", path);
    *line = arena_copy(arena, text, length);
    return NULL;
}

struct err *settings_make_absolute(struct arena *arena, const char **path)
{
    if (!*path || **path == '/')
        return NULL;
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return err_errno("cannot find the current folder");
    *path = arena_printf(arena, "%s/%s", here, *path);
    return NULL;
}

struct err *settings_state_folder(struct arena *arena, const char *given, const char **path)
{
    if (given && !*given)
        return err_new(ERR_INVALID, "--state is empty; name a folder");
    const char *ours = getenv(SETTINGS_STATE), *xdg = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (given || !text_empty(ours))
        *path = given ? given : ours;
    else if (!text_empty(xdg))
        *path = arena_printf(arena, "%s/ffdl", xdg);
    else if (!text_empty(home))
        *path = arena_printf(arena, "%s/.local/state/ffdl", home);
    else
        return err_new(ERR_INVALID, "neither FFDL_STATE nor HOME is set; name the state folder with --state DIR");
    return settings_make_absolute(arena, path);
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

#include "stack/exports.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "http_client/http_client.h"
#include "stack/outside.h"
#include "stack/store_keys.h"
#include "stack/swift.h"

#define FILE_NAME "env"
#define LOGIN "export DLAAS_USERNAME=test-user\nexport DLAAS_PASSWORD=test\n"
#define KEYS(access, secret) "export AWS_ACCESS_KEY_ID=" access "\nexport AWS_SECRET_ACCESS_KEY=" secret "\n"
#define DEMO_KEYS KEYS("test", "test")

enum { BYTES_MAX = 64 << 10 };

struct err *exports_write(const struct state *state, const char *api_url, const char *authority,
                          const struct store_config *store)
{
    struct arena *arena = state->arena;
    AUTO_BUF text = { 0 };
    buf_printf(&text, "export DLAAS_URL=%s\n", api_url);
    if (authority)
        buf_printf(&text, "export " HTTP_API_CA_FILE "=%s\n", text_shell_word(arena, authority));
    buf_puts(&text, LOGIN);
    if (outside_has_store(state) || store_keys_demo_is_closed(state))
        buf_printf(&text, KEYS("%s", "%s"), text_shell_word(arena, store->access_key),
                   text_shell_word(arena, store->secret_key));
    else
        buf_puts(&text, DEMO_KEYS);
    buf_printf(&text, "export AWS_DEFAULT_REGION=%s\nexport AWS_ENDPOINT_URL=%s\n",
               text_shell_word(arena, store->region ?: SWIFT_REGION), text_shell_word(arena, store->endpoint));
    if (store->ca_file)
        buf_printf(&text, "export AWS_CA_BUNDLE=%s\n", text_shell_word(arena, store->ca_file));
    return state_write(state, FILE_NAME, buf_text(&text));
}

struct err *exports_name_secret(const struct state *state, const char *secret)
{
    AUTO_BUF file = { 0 };
    TRY(file_read(state_path(state, FILE_NAME), BYTES_MAX, &file));
    const char *text = buf_text(&file), *demo = strstr(text, DEMO_KEYS);
    if (!demo)
        return NULL;
    return state_write(state, FILE_NAME,
                       arena_printf(state->arena, "%.*s" KEYS(STORE_KEYS_ACCESS, "%s") "%s", (int)(demo - text), text,
                                    secret, demo + strlen(DEMO_KEYS)));
}

/* Whether a shell would take the line for one of our variables and a plain value. Root evaluates what is printed, and
 * the file is the service's. */
static bool only_exports(const char *line)
{
    static const char form[] = "^export (DLAAS_(URL|USERNAME|PASSWORD)|" HTTP_API_CA_FILE "|AWS_(ACCESS_KEY_ID|"
                               "SECRET_ACCESS_KEY|DEFAULT_REGION|ENDPOINT_URL|CA_BUNDLE))="
                               "([][A-Za-z0-9/._+:@-]|'[^']*'|\\\\')*$";
    regex_t pattern;
    if (regcomp(&pattern, form, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool matches = regexec(&pattern, line, 0, NULL, 0) == 0;
    regfree(&pattern);
    return matches;
}

static bool is_as_written(struct arena *arena, const char *text)
{
    for (char *rest = arena_strdup(arena, text); !text_empty(rest);)
        if (!only_exports(strsep(&rest, "\n")))
            return false;
    return strstr(text, LOGIN) != NULL;
}

struct err *exports_print(const struct state *state, enum exports_extent extent)
{
    AUTO_BUF file = { 0 };
    TRY(file_read(state_path(state, FILE_NAME), BYTES_MAX, &file));
    const char *text = buf_text(&file), *login = strstr(text, LOGIN);
    if (!is_as_written(state->arena, text))
        return err_new(ERR_INVALID, "%s has been changed; `ffdl-server restart` writes it anew",
                       state_path(state, FILE_NAME));
    printf("%.*s%s%s", (int)(login - text), text, extent == EXPORTS_ALL ? LOGIN : "",
           extent == EXPORTS_ADDRESS ? "" : login + strlen(LOGIN));
    return NULL;
}

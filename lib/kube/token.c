#include "kube/token.h"

#include <ctype.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "kube/object.h"
#include "process/process.h"

enum { TOKEN_BYTES_MAX = 64 << 10, PLUGIN_SECONDS = 30, MARGIN_SECONDS = 10 };

/* It goes in a header. */
static struct err *keep(struct arena *arena, struct kube_token *token, const char *text)
{
    const char *trimmed = text_trim(arena, text);
    for (const char *c = trimmed; *c; c++)
        if (!isgraph((unsigned char)*c))
            return err_new(ERR_INVALID, "the token holds a space, or a character that no token has");
    buf_truncate(&token->text, 0);
    buf_puts(&token->text, trimmed);
    return NULL;
}

static const char **plugin_environment(struct arena *arena, const struct kube_plugin *plugin)
{
    json_auto_t *request = memory_check(json_pack("{ss ss s{sb}}", "apiVersion", plugin->api_version, "kind",
                                                  "ExecCredential", "spec", "interactive", false));
    const char **env = NULL;
    size_t count = 0;
    *ARENA_PUSH(arena, env, count) = arena_printf(arena, "KUBERNETES_EXEC_INFO=%s", json_print(arena, request));
    for (const char **variable = plugin->env; *variable; variable++)
        *ARENA_PUSH(arena, env, count) = *variable;
    const size_t own = count;
    for (char **variable = environ; *variable; variable++) {
        bool hidden =
            text_starts_with(*variable, "FFDL_") || text_starts_with(*variable, "PGPASSWORD="); /* our secrets */
        for (size_t i = 0; i < own; i++)
            hidden = hidden || strncmp(env[i], *variable, strcspn(env[i], "=") + 1) == 0;
        if (!hidden)
            *ARENA_PUSH(arena, env, count) = *variable;
    }
    *ARENA_PUSH(arena, env, count) = NULL;
    return env;
}

static struct err *run_plugin(struct arena *arena, const struct kube_plugin *plugin, struct kube_token *token)
{
    AUTO_BUF output = { 0 };
    json_auto_t *credential = NULL;
    TRY(process_capture((struct process_spec){ .argv = plugin->argv, .env = plugin_environment(arena, plugin) },
                        PLUGIN_SECONDS, &output));
    TRY(json_parse(buf_text(&output), output.length, &credential));
    const char *text = kube_text(credential, "status.token");
    if (text_empty(text))
        return err_new(ERR_INVALID, "it printed no token; a certificate must stand in the kubeconfig itself");
    TRY(keep(arena, token, text));
    token->expiry = kube_time(kube_text(credential, "status.expirationTimestamp")) ?: INT64_MAX;
    return NULL;
}

static struct err *refresh(const struct kube_config *config, struct kube_token *token)
{
    AUTO(arena) scratch = arena_new();
    AUTO_BUF text = { 0 };
    if (config->token_file) {
        TRY(file_read(config->token_file, TOKEN_BYTES_MAX, &text));
        return err_wrap(keep(scratch, token, buf_text(&text)), "%s", config->token_file);
    }
    if (config->token)
        return keep(scratch, token, config->token);
    if (!config->plugin.argv || time(NULL) < token->expiry - MARGIN_SECONDS)
        return NULL;
    return err_wrap(run_plugin(scratch, &config->plugin, token), "the credential plug-in %s", config->plugin.argv[0]);
}

struct err *kube_token_refresh(const struct kube_config *config, struct kube_token *token)
{
    return err_as(ERR_UNAUTHORIZED, refresh(config, token));
}

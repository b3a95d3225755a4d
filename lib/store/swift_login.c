/* Getting a token and the account's URL: from Swift itself (version 1), or from Keystone (version 3). That URL is the
 * word of a server that a user chose, so it meets the guard as the first one did. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "store/swift.h"

#define TOKENS_PATH "/auth/tokens"
#define DEFAULT_DOMAIN "Default"

enum { TOKEN_MAX = 16 << 10, ACCOUNT_URL_MAX = 2 << 10 };

static bool is_line(const char *text)
{
    for (const char *c = text; c && *c; c++)
        if (iscntrl((unsigned char)*c))
            return false;
    return !text || text_is_utf8(text);
}

static struct err *check_login(const struct store_config *config)
{
    if (!config->access_key || !config->secret_key)
        return err_new(ERR_INVALID, "the store needs both a user name and a password");
    if (!is_line(config->access_key) || !is_line(config->secret_key) || !is_line(config->domain) ||
        !is_line(config->project_id))
        return err_new(ERR_INVALID, "the store's login holds a line break or a stray character; copy it again");
    return NULL;
}

/* A version in the path decides. Without one, only Keystone has projects and domains. */
struct err *swift_plan_login(struct swift *swift)
{
    struct store_config *config = &swift->store.config;
    struct arena *arena = swift->store.arena;
    struct endpoint endpoint;
    TRY(wire_endpoint(arena, config->endpoint, &endpoint));
    TRY(check_login(config));
    bool v1 = strstr(endpoint.path, "/v1"), v3 = strstr(endpoint.path, "/v3");
    if (!v3 && strstr(endpoint.path, "/v2"))
        return err_new(ERR_INVALID, "version 2 of Keystone's login is retired; give the address that ends in /v3");
    swift->keystone = v3 || (!v1 && (config->project_id || config->domain));
    config->endpoint = arena_printf(arena, "%s://%s%s", endpoint.scheme, endpoint.host, endpoint.path);
    const char *rest = *endpoint.path ? "" : "/auth/v1.0";
    if (swift->keystone && !text_ends_with(endpoint.path, TOKENS_PATH))
        rest = v3 ? TOKENS_PATH : "/v3" TOKENS_PATH;
    swift->login_url = arena_printf(arena, "%s%s", config->endpoint, rest);
    return NULL;
}

static struct err *ask(struct swift *swift, bool parting, struct http_call call, struct http_reply *reply)
{
    call.url = swift->login_url;
    TRY(wire_exchange(&swift->store, parting, call, reply));
    if (reply->status / 100 == 2)
        return NULL;
    enum err_kind kind = wire_kind(reply->status);
    if (kind == ERR_FORBIDDEN)
        return err_new(kind, "the login is refused; check the user name%s",
                       swift->keystone ? ", the password, the domain and the project" : " and the password");
    if (kind == ERR_UNAVAILABLE)
        return err_new(kind, "the login was answered with HTTP %d", reply->status);
    return err_new(ERR_INVALID, "the reply to the login, HTTP %d, is not %s; check the endpoint", reply->status,
                   swift->keystone ? "Keystone's" : "Swift's");
}

static struct err *keep(struct swift *swift, const char *url, const char *token)
{
    struct arena *arena = swift->store.arena;
    if (!url || strlen(url) > ACCOUNT_URL_MAX || !wire_is_token(token) || strlen(token) > TOKEN_MAX)
        return err_new(ERR_INVALID, "the login gave no token or no account; check the endpoint");
    struct endpoint account;
    TRY(err_wrap(wire_endpoint(arena, url, &account), "the login gave a bad address"));
    swift->account_url = arena_printf(arena, "%s://%s%s", account.scheme, account.host, account.path);
    swift->token = arena_strdup(arena, token);
    return NULL;
}

static struct err *log_in_v1(struct swift *swift, bool parting, struct arena *arena)
{
    const struct store_config *config = &swift->store.config;
    const char *const headers[] = { arena_printf(arena, "X-Auth-User: %s", config->access_key),
                                    arena_printf(arena, "X-Auth-Key: %s", config->secret_key), NULL };
    AUTO_REPLY reply = { 0 };
    TRY(ask(swift, parting, (struct http_call){ .method = "GET", .headers = headers }, &reply));
    const char *url = arena_strdup(arena, http_client_header(swift->store.http, "X-Storage-Url"));
    return keep(swift, url, http_client_header(swift->store.http, "X-Auth-Token"));
}

struct err *swift_read_catalog(const struct store_config *config, const json_t *token, const char **url)
{
    const json_t *catalog = json_object_get(token, "catalog"), *service, *endpoint;
    if (!catalog && !config->project_id)
        return err_new(ERR_INVALID, "the user has no default project; give the project's id");
    AUTO_BUF regions = { 0 };
    size_t i, j;
    json_array_foreach (catalog, i, service) {
        if (!text_equal(json_member_text(service, "type"), "object-store"))
            continue;
        json_array_foreach (json_object_get(service, "endpoints"), j, endpoint) {
            const char *region = json_member_text(endpoint, "region") ?: json_member_text(endpoint, "region_id");
            *url = json_member_text(endpoint, "url");
            if (!text_equal(json_member_text(endpoint, "interface"), "public"))
                continue;
            if (!config->region || text_equal(region, config->region))
                return NULL;
            buf_printf(&regions, "%s%s", regions.length ? ", " : "", region ?: "none");
        }
    }
    if (!regions.length)
        return err_new(ERR_INVALID, "Keystone's catalog has no public object store for this project");
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INVALID, "Keystone's catalog has no object store in the region %s; its regions are: %s",
                   text_printable(scratch, config->region), wire_quote(scratch, config, regions.data));
}

static const char *keystone_request(struct arena *arena, const struct store_config *config)
{
    json_t *scope = config->project_id ? json_pack("{s{ss}}", "project", "id", config->project_id) : NULL;
    json_auto_t *request =
        memory_check(json_pack("{s{s{s[s] s{s{ss ss s{ss}}}} so*}}", "auth", "identity", "methods", "password",
                               "password", "user", "name", config->access_key, "password", config->secret_key, "domain",
                               "name", config->domain ?: DEFAULT_DOMAIN, "scope", scope));
    return json_print(arena, request);
}

static struct err *log_in_keystone(struct swift *swift, bool parting, struct arena *arena)
{
    const char *request = keystone_request(arena, &swift->store.config);
    struct http_call call = {
        .method = "POST",
        .headers = (const char *const[]){ "Content-Type: application/json", NULL },
        .body = &(struct http_body){ .bytes = request, .length = (int64_t)strlen(request) },
    };
    AUTO_REPLY reply = { 0 };
    TRY(ask(swift, parting, call, &reply));
    json_auto_t *answer = json_loadb(buf_text(&reply.body), reply.body.length, 0, NULL);
    const json_t *token = json_object_get(answer, "token");
    const char *url = NULL;
    if (token)
        TRY(swift_read_catalog(&swift->store.config, token, &url));
    return keep(swift, url, http_client_header(swift->store.http, "X-Subject-Token"));
}

struct err *swift_log_in(struct swift *swift, bool parting)
{
    AUTO(arena) scratch = arena_new();
    return swift->keystone ? log_in_keystone(swift, parting, scratch) : log_in_v1(swift, parting, scratch);
}

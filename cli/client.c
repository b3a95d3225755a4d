#include "cli/client.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define HINT "on the server's machine, run `. ~/.local/state/ffdl/env`"

struct client {
    struct arena *arena;
    struct http_client *http;
    const char *base; /* with no login, and no slash at its end */
    const char *user, *password;
};

static char *url_part(struct arena *arena, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    curl_url_get(url, part, &text, flags);
    char *copy = arena_strdup(arena, text);
    curl_free(text);
    return copy;
}

/* A login in the URL wins over the two variables. */
static struct err *take_apart(struct client *client, CURLU *url, const char *address)
{
    bool is_http = text_starts_with(address, "http://") || text_starts_with(address, "https://");
    if (!is_http || curl_url_set(url, CURLUPART_URL, address, 0) != CURLUE_OK)
        return err_new(ERR_INVALID, "DLAAS_URL is not an address; write it like http://127.0.0.1:8080");
    client->user = url_part(client->arena, url, CURLUPART_USER, CURLU_URLDECODE);
    client->password = url_part(client->arena, url, CURLUPART_PASSWORD, CURLU_URLDECODE);
    curl_url_set(url, CURLUPART_USER, NULL, 0);
    curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
    char *base = url_part(client->arena, url, CURLUPART_URL, 0);
    while (text_ends_with(base, "/"))
        base[strlen(base) - 1] = '\0';
    client->base = base;
    return NULL;
}

struct err *client_open(struct client **out)
{
    const char *address = getenv("DLAAS_URL");
    if (text_empty(address))
        return err_new(ERR_INVALID, "DLAAS_URL is not set; set it to the server's address or, " HINT);
    AUTO(client) client = memory_new(sizeof *client);
    *client = (struct client){ .arena = arena_new(), .http = http_client_new() };
    CURLU *url = memory_check(curl_url());
    struct err *err = take_apart(client, url, address);
    curl_url_cleanup(url);
    TRY(err);
    if (!client->user)
        client->user = getenv("DLAAS_USERNAME");
    if (!client->password)
        client->password = getenv("DLAAS_PASSWORD");
    if (text_empty(client->user) || text_empty(client->password))
        return err_new(ERR_INVALID, "DLAAS_USERNAME and DLAAS_PASSWORD must both be set; set them or, " HINT);
    *out = TAKE(client);
    return NULL;
}

void client_free(struct client *client)
{
    http_client_free(client->http);
    arena_free(client->arena);
    free(client);
}

const char *client_job_path(struct arena *arena, const char *id, const char *rest)
{
    /* An empty id would name the list. */
    return arena_printf(arena, "/v1/models/%s%s", *id ? http_escape(arena, id, "") : "%20", rest);
}

static struct err *refusal(struct client *client, const struct http_reply *reply)
{
    json_auto_t *body = NULL;
    err_free(json_parse(buf_text(&reply->body), reply->body.length, &body));
    const char *message = json_member_text(body, "message");
    enum err_kind kind = reply->status == 404 ? ERR_NOT_FOUND : reply->status < 500 ? ERR_INVALID : ERR_UNAVAILABLE;
    if (!message)
        return err_new(kind, "%s answers with status %d; is DLAAS_URL an ffdl server's?", client->base, reply->status);
    return err_new(kind, "%s", text_printable(client->arena, message));
}

struct err *client_call(struct client *client, const char *path, struct http_call call, json_t **answer)
{
    AUTO_REPLY reply = { 0 };
    call.url = arena_printf(client->arena, "%s%s", client->base, path);
    call.user = client->user;
    call.password = client->password;
    struct err *err = http_client_call(client->http, &call, &reply);
    if (err_is(err, ERR_UNAVAILABLE) && reply.status < 200)
        return err_wrap(err, "no answer from %s (is the server up, and DLAAS_URL right?)", client->base);
    if (err_is(err, ERR_UNAVAILABLE))
        return err_wrap(err, "the answer from %s broke off (try again)", client->base);
    TRY(err);
    if (reply.status / 100 != 2)
        return refusal(client, &reply);
    if (!answer)
        return NULL;
    return err_wrap(json_parse(buf_text(&reply.body), reply.body.length, answer),
                    "the answer from %s (is it an ffdl server?)", client->base);
}

struct err *client_get(struct client *client, const char *path, json_t **answer)
{
    return client_call(client, path, (struct http_call){ .method = "GET" }, answer);
}

struct err *client_copy(struct client *client, const char *path, int fd, bool may_fall_silent)
{
    struct http_call call = { .method = "GET", .sink = http_sink_to_file, .context = &fd };
    if (may_fall_silent)
        call.stall_seconds = HTTP_STALL_FOR_EVER;
    return client_call(client, path, call, NULL);
}

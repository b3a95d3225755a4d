#include "http_client/http_client.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { TRANSFER_BUFFER_BYTES = 256 << 10 };

struct http_client {
    CURL *curl;
    char problem[CURL_ERROR_SIZE];
};

struct exchange {
    struct http_client *client;
    const struct http_call *call;
    struct http_reply *reply;
    struct arena *arena;
    struct curl_slist *headers;
    curl_mime *form;
    struct err *err; /* why a callback ended the call */
};

struct cursor {
    struct exchange *exchange;
    const struct http_body *body;
    int64_t position;
};

struct http_client *http_client_new(void)
{
    struct http_client *client = memory_new(sizeof *client);
    client->curl = memory_check(curl_easy_init());
    return client;
}

void http_client_free(struct http_client *client)
{
    curl_easy_cleanup(client->curl);
    free(client);
}

void http_reply_release(struct http_reply *reply)
{
    buf_release(&reply->body);
    reply->status = 0;
}

static size_t on_read(char *to, size_t size, size_t items, void *context)
{
    struct cursor *cursor = context;
    const struct http_body *body = cursor->body;
    ssize_t count = MIN((int64_t)(size * items), body->length - cursor->position);
    if (count == 0)
        return 0;
    if (body->bytes)
        memcpy(to, (const char *)body->bytes + cursor->position, count);
    else
        count = pread(body->fd, to, count, body->offset + cursor->position);
    if (count <= 0) {
        cursor->exchange->err = count < 0 ? err_errno("cannot read the file to send")
                                          : err_new(ERR_CONFLICT, "the file shrank while it was being sent");
        return CURL_READFUNC_ABORT;
    }
    cursor->position += count;
    return count;
}

/* libcurl rewinds a body when a kept connection turns out to be closed. */
static int on_seek(void *context, curl_off_t offset, int origin)
{
    struct cursor *cursor = context;
    cursor->position = offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static int read_status(CURL *curl)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static size_t on_write(char *bytes, size_t size, size_t items, void *context)
{
    struct exchange *exchange = context;
    struct http_reply *reply = exchange->reply;
    size_t count = size * items;
    reply->status = read_status(exchange->client->curl);
    size_t limit = reply->status / 100 == 2 ? HTTP_REPLY_MAX : HTTP_REFUSAL_MAX;
    if (exchange->call->sink && reply->status / 100 == 2)
        exchange->err = exchange->call->sink(exchange->call->context, bytes, count);
    else if (reply->body.length + count > limit)
        exchange->err = err_new(ERR_INTERNAL, "a reply of status %d is longer than %zu bytes", reply->status, limit);
    else
        buf_append(&reply->body, bytes, count);
    return exchange->err ? 0 : count;
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return atomic_load((const atomic_bool *)context);
}

static struct cursor *cursor_new(struct exchange *exchange, const struct http_body *body)
{
    struct cursor *cursor = ARENA_NEW(exchange->arena, struct cursor, 1);
    *cursor = (struct cursor){ .exchange = exchange, .body = body };
    return cursor;
}

static void set_content(struct exchange *exchange, CURL *curl)
{
    const struct http_call *call = exchange->call;
    if (call->body) {
        struct cursor *cursor = cursor_new(exchange, call->body);
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)call->body->length);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_read);
        curl_easy_setopt(curl, CURLOPT_READDATA, cursor);
        curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, on_seek);
        curl_easy_setopt(curl, CURLOPT_SEEKDATA, cursor);
        /* Waiting for "100 Continue" pays only when a refusal would waste a long upload. */
        if (call->body->length < MIB)
            exchange->headers = memory_check(curl_slist_append(exchange->headers, "Expect:"));
    } else if (call->parts) {
        exchange->form = memory_check(curl_mime_init(curl));
        for (const struct http_part *part = call->parts; part->name; part++) {
            curl_mimepart *field = memory_check(curl_mime_addpart(exchange->form));
            curl_mime_name(field, part->name);
            curl_mime_filename(field, part->filename);
            curl_mime_data_cb(field, part->body.length, on_read, on_seek, NULL, cursor_new(exchange, &part->body));
        }
        curl_easy_setopt(curl, CURLOPT_MIMEPOST, exchange->form);
    }
    for (const char *const *header = call->headers; header && *header; header++)
        exchange->headers = memory_check(curl_slist_append(exchange->headers, *header));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, exchange->headers);
}

static void set_connection(struct exchange *exchange, CURL *curl)
{
    const struct http_call *call = exchange->call;
    const char *direct = getenv("no_proxy") ? getenv("no_proxy") : getenv("NO_PROXY");
    if (!text_equal(direct, "*"))
        direct = arena_printf(exchange->arena, "localhost,127.0.0.0/8,::1,%s", direct ? direct : "");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, direct);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)HTTP_CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    if (call->stall_seconds != HTTP_STALL_FOR_EVER) {
        long seconds = call->stall_seconds ? call->stall_seconds : HTTP_STALL_SECONDS;
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, seconds);
    }
    if (call->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, call->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (call->cancel) {
        curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
        curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
        curl_easy_setopt(curl, CURLOPT_XFERINFODATA, call->cancel);
    }
}

static void set_request(struct exchange *exchange, CURL *curl)
{
    const struct http_call *call = exchange->call;
    curl_easy_setopt(curl, CURLOPT_URL, call->url);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)text_equal(call->method, "HEAD"));
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "ffdl/" FFDL_VERSION);
    curl_easy_setopt(curl, CURLOPT_USERNAME, call->user);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, call->password);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_write);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, exchange->client->problem);
}

static enum err_kind kind_of(CURLcode code)
{
    switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
        return ERR_CANCELLED;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return ERR_INVALID;
    default:
        return ERR_UNAVAILABLE;
    }
}

struct err *http_client_call(struct http_client *client, const struct http_call *call, struct http_reply *reply)
{
    AUTO(arena) scratch = arena_new();
    struct exchange exchange = { .client = client, .call = call, .reply = reply, .arena = scratch };
    http_reply_release(reply);
    curl_easy_reset(client->curl);
    set_request(&exchange, client->curl);
    set_connection(&exchange, client->curl);
    set_content(&exchange, client->curl);

    CURLcode code = curl_easy_perform(client->curl);
    reply->status = read_status(client->curl);
    curl_slist_free_all(exchange.headers);
    curl_mime_free(exchange.form);
    if (exchange.err || code == CURLE_OK)
        return exchange.err;
    return err_new(kind_of(code), "%s", client->problem[0] ? client->problem : curl_easy_strerror(code));
}

const char *http_client_header(struct http_client *client, const char *name)
{
    struct curl_header *header;
    return curl_easy_header(client->curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : NULL;
}

struct err *http_sink_to_file(void *fd, const void *bytes, size_t count)
{
    return file_write_all(*(int *)fd, bytes, count);
}

char *http_escape(struct arena *arena, const char *text, const char *keep)
{
    AUTO_BUF escaped = { 0 };
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if ((isascii(*c) && isalnum(*c)) || strchr("-._~", *c) || strchr(keep, *c))
            buf_append(&escaped, c, 1);
        else
            buf_printf(&escaped, "%%%02X", *c);
    return arena_strdup(arena, buf_text(&escaped));
}

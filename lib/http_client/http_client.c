#include "http_client/http_client.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "http_client/route.h"

enum { TRANSFER_BUFFER_BYTES = 256 << 10 };

struct http_client {
    CURL *curl;
    CURL *adopted;      /* the handle of the latest transfer, if that was another library's */
    char *authorities;  /* the latest `ca_certificate`, or NULL, */
    int authorities_fd; /* and a file with no name that holds it */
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
    *client = (struct http_client){ .curl = memory_check(curl_easy_init()), .authorities_fd = -1 };
    return client;
}

void http_client_free(struct http_client *client)
{
    curl_easy_cleanup(client->curl);
    free(client->authorities);
    fd_cleanup(&client->authorities_fd);
    free(client);
}

void http_reply_release(struct http_reply *reply)
{
    buf_release(&reply->body);
    reply->status = 0;
}

struct err *http_body_read(const struct http_body *body, int64_t *position, void *to, size_t room)
{
    ssize_t count = MIN((int64_t)room, body->length - *position);
    if (body->bytes)
        memcpy(to, (const char *)body->bytes + *position, count);
    else
        count = pread(body->fd, to, count, body->offset + *position);
    if (count < 0)
        return err_errno("cannot read the file to send");
    *position += count;
    return count ? NULL : err_new(ERR_CONFLICT, "the file shrank while it was being sent");
}

static size_t on_read(char *to, size_t size, size_t items, void *context)
{
    struct cursor *cursor = context;
    int64_t before = cursor->position;
    if (before == cursor->body->length)
        return 0;
    cursor->exchange->err = http_body_read(cursor->body, &cursor->position, to, size * items);
    return cursor->exchange->err ? CURL_READFUNC_ABORT : (size_t)(cursor->position - before);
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
    const struct http_call *call = context;
    if (call->progress)
        call->progress(call->context, sent, to_send, got, to_get);
    return call->cancel && atomic_load(call->cancel);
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

/* With GnuTLS, libcurl 7 takes authorities only from a file. It tells them apart by the file's name alone, so the
 * connections that trust the older ones are dropped. */
static struct err *keep_authorities(struct http_client *client, const char *pem)
{
    if (!pem || text_equal(pem, client->authorities))
        return NULL;
    AUTO_FD fd = -1;
    TRY(file_temporary(&fd));
    TRY(file_write_all(fd, pem, strlen(pem)));
    curl_easy_cleanup(client->curl);
    client->curl = memory_check(curl_easy_init());
    free(client->authorities);
    client->authorities = memory_strdup(pem);
    fd_cleanup(&client->authorities_fd);
    client->authorities_fd = fd_take(&fd);
    return NULL;
}

static void set_trust(struct exchange *exchange, CURL *curl)
{
    const char *file = exchange->call->ca_file;
    if (exchange->call->ca_certificate) {
        lseek(exchange->client->authorities_fd, 0, SEEK_SET); /* outside Linux, /dev/fd shares the position */
        file = arena_printf(exchange->arena, "/dev/fd/%d", exchange->client->authorities_fd);
    }
    if (file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, exchange->call->certificate_file);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, exchange->call->key_file);
}

static void set_request(struct exchange *exchange, CURL *curl)
{
    const struct http_call *call = exchange->call;
    curl_easy_setopt(curl, CURLOPT_URL, call->url);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, call->unix_socket);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)text_equal(call->method, "HEAD"));
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "ffdl/" FFDL_VERSION);
    curl_easy_setopt(curl, CURLOPT_USERNAME, call->user);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, call->password);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_write);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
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

static struct err *perform(struct http_client *client, CURL *curl, const struct http_call *call)
{
    AUTO_ROUTE route = { 0 };
    TRY(route_set(&route, curl, call));
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->problem);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)(!call->cancel && !call->progress));
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, call);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
    if (code == CURLE_OK)
        return NULL;
    TRY(route_refusal(&route));
    if (code == CURLE_SSL_CACERT_BADFILE && call->ca_certificate)
        return err_new(ERR_INVALID, "the authority's certificate cannot be read; give it whole, as PEM");
    return err_new(kind_of(code), "%s", client->problem[0] ? client->problem : curl_easy_strerror(code));
}

struct err *http_client_call(struct http_client *client, const struct http_call *call, struct http_reply *reply)
{
    AUTO(arena) scratch = arena_new();
    struct exchange exchange = { .client = client, .call = call, .reply = reply, .arena = scratch };
    http_reply_release(reply);
    client->adopted = NULL;
    TRY(keep_authorities(client, call->ca_certificate));
    curl_easy_reset(client->curl);
    set_request(&exchange, client->curl);
    set_trust(&exchange, client->curl);
    set_content(&exchange, client->curl);

    AUTO(err) err = perform(client, client->curl, call);
    reply->status = read_status(client->curl);
    curl_slist_free_all(exchange.headers);
    curl_mime_free(exchange.form);
    return exchange.err ?: TAKE(err);
}

struct err *http_client_adopt(struct http_client *client, void *curl, const struct http_call *call, int *status)
{
    client->adopted = curl;
    struct err *err = perform(client, curl, call);
    *status = read_status(curl);
    return err;
}

const char *http_client_header(struct http_client *client, const char *name)
{
    struct curl_header *header;
    CURLHcode code = curl_easy_header(client->adopted ?: client->curl, name, 0, CURLH_HEADER, -1, &header);
    return code == CURLHE_OK ? header->value : NULL;
}

const char *http_client_own_address(struct http_client *client)
{
    char *address = NULL;
    curl_easy_getinfo(client->curl, CURLINFO_LOCAL_IP, &address);
    return address ?: "";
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

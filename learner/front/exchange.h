/* A whole request and its reply, whether they travel by HTTP/1.1, HTTP/2 or gRPC. */
#pragma once

#include <sys/queue.h>

#include "base/arena.h"
#include "base/buf.h"

/* How an exchange ends, by HTTP's numbers. gRPC has a code for each. */
enum status {
    STATUS_OK = 200,
    STATUS_INVALID = 400,
    STATUS_NOT_FOUND = 404,
    STATUS_WRONG_METHOD = 405,
    STATUS_TOO_SLOW = 408,
    STATUS_TOO_LARGE = 413,
    STATUS_UNSUPPORTED = 415,
    STATUS_INTERNAL = 500,
    STATUS_UNIMPLEMENTED = 501,
    STATUS_UNAVAILABLE = 503,
};

enum exchange_phase { EXCHANGE_ARRIVING, EXCHANGE_SERVED, EXCHANGE_LEAVING };

struct exchange {
    struct arena *arena;

    /* The request. What it lacks is NULL, though `method` and `path` only if it is refused. */
    bool grpc;
    const char *method, *path, *query;
    const char *type, *encoding, *json_length; /* Content-Type, Content-Encoding, Inference-Header-Content-Length */
    struct buf body;                           /* of gRPC, one message; the service may write on it */

    /* The service's. */
    void *work;
    int64_t work_bytes; /* that it holds or will need, to be counted against the limit once `serve` returns */
    struct buf reply;   /* of gRPC, one message, or the text of an error */
    const char *reply_type, *allow;
    size_t reply_json_length; /* or 0 */
    bool streams;             /* gRPC: another message may follow, and gets a reply of its own */

    /* The rest are the front's. */
    enum status status;
    enum exchange_phase phase;
    double since; /* it has been in that */
    int64_t held;
    struct buf framed;             /* gRPC's replies, each with its prefix */
    struct connection *connection; /* NULL if it has none, as in a test */
    TAILQ_ENTRY(exchange) link;
};

/* Sends the reply, later in this turn of the loop. The service is then done with the exchange. */
void exchange_finish(struct exchange *exchange, enum status status);

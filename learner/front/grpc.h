/* gRPC's part in a stream of HTTP/2: messages with a prefix each, and a status in the trailers. */
#pragma once

#include "front/connection.h"

enum { GRPC_PREFIX_BYTES = 5 }; /* whether it is compressed, and its length */

struct grpc_call {
    uint8_t prefix[GRPC_PREFIX_BYTES];
    size_t prefix_count;
    bool any_message;
    const char *status, *message; /* for the trailers, once it has been concluded */
};

bool grpc_is_type(const char *content_type);
/* Serves each message that these bytes complete. While the exchange `streams`, its replies are framed at once. */
void grpc_take(struct grpc_call *call, struct exchange *exchange, const char *bytes, size_t count);
/* The client has no more to send. */
void grpc_end(const struct grpc_call *call, struct exchange *exchange);
/* The exchange is finished: frames any last reply. */
void grpc_conclude(struct grpc_call *call, struct exchange *exchange);

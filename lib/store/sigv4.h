/* AWS Signature Version 4, for S3. Pure: the caller gives the time. */
#pragma once

#include <time.h>

#include "base/arena.h"

#define SIGV4_UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"

/* A query parameter or a header. In a list, a NULL name is the end, and a field with a NULL value is left out. */
struct sigv4_field {
    const char *name, *value;
};

struct sigv4_request {
    const char *method, *host;
    const char *path;                  /* not yet percent-encoded */
    const struct sigv4_field *query;   /* likewise; or NULL */
    const struct sigv4_field *headers; /* with names in lower case, and values with no spare blanks; or NULL */
    const char *payload_hash;          /* from sigv4_hash(), or SIGV4_UNSIGNED_PAYLOAD */
    time_t time;
};

struct sigv4_keys {
    const char *access_key, *secret_key, *region;
    const char *session_token; /* or NULL */
};

/* What to send. It is made of the very strings that were signed, so the two cannot differ. */
struct sigv4_signed {
    const char *target;   /* the path and the query */
    const char **headers; /* "name: value", NULL-terminated, with the host and the authorization among them */
};

struct sigv4_signed sigv4_sign(struct arena *arena, const struct sigv4_keys *keys, const struct sigv4_request *request);
/* SHA-256, in hexadecimal. */
const char *sigv4_hash(struct arena *arena, const void *bytes, size_t count);

/* What S3 and Swift have in common on the wire. */
#pragma once

#include "store/driver.h"

enum { WIRE_ETAG_MAX = 256 }; /* bytes, with the NUL */

struct endpoint {
    const char *scheme;
    const char *host; /* as in the Host header */
    const char *path; /* with no slash at its end */
};

/* The error does not quote `text`, in which someone may have put their keys. */
MUST_USE struct err *wire_endpoint(struct arena *arena, const char *text, struct endpoint *out);
/* Whether `text` is made of letters, digits and `others`, and is not empty. */
bool wire_is_word(const char *text, const char *others);
/* Whether `text` is visible ASCII, and so fit for a header or a URL, and is not empty. */
bool wire_is_token(const char *text);

/* Gives `call` the store's guard, authorities and limits. A `parting` call is made even after a cancel, but is not
 * waited for long. */
MUST_USE struct err *wire_prepare(const struct store *store, bool parting, struct http_call *call);
/* Adds to the error of an exchange, which may be NULL, how far it had come. */
MUST_USE struct err *wire_broken(struct err *err, int status);
/* Prepares the call and makes it, once. */
MUST_USE struct err *wire_exchange(struct store *store, bool parting, struct http_call call, struct http_reply *reply);

/* What a status means when nothing more is known. ERR_UNAVAILABLE is the kind that is retried. */
enum err_kind wire_kind(int status);
/* The ERR_CONFLICT of a status 412 or 416. */
MUST_USE struct err *wire_unmet(int status);
/* The start of a store's own words, fit for a message; "" if they are NULL, or hold a key. */
const char *wire_quote(struct arena *arena, const struct store_config *config, const char *words);

/* An ETag without its quotes; NULL if `etag` is NULL, or not fit to be sent back. */
const char *wire_bare_etag(struct arena *arena, const char *etag);
/* The latest reply's ETag if it is the MD5 of the object's bytes, or else NULL. */
const char *wire_md5(struct store *store, struct arena *arena);
/* Fills in all but the key from the latest reply, which was to a HEAD. */
MUST_USE struct err *wire_describe(struct store *store, struct arena *arena, struct store_object *object);
/* "2009-10-12T17:50:30.123", with any number of decimals, in UTC. */
MUST_USE bool wire_time(const char *text, int64_t *ms);

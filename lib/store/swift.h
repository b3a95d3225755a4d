/* What the files of the Swift driver share. Swift's containers are our buckets. */
#pragma once

#include "store/wire.h"
#include "json/json.h"

struct swift {
    struct store store;
    bool keystone; /* or else the login is of version 1 */
    const char *login_url;
    const char *account_url, *token; /* NULL until it has logged in */
};

static inline struct swift *swift_of(struct store *store)
{
    return (struct swift *)store;
}

struct swift_request {
    const char *method;
    const char *container;        /* NULL for the account itself */
    const char *key;              /* NULL for the container itself */
    const char *query;            /* percent-encoded; or NULL */
    const char *headers[2];       /* "Name: value"; either may be NULL */
    const struct http_body *body; /* or NULL */
    json_t **list;                /* gets the JSON array that success brings, unless NULL */
    /* Takes the body of a success, unless NULL. */
    struct err *(*sink)(void *context, const void *bytes, size_t count);
    void *context;
    bool parting; /* sent even after a cancel, but neither retried nor waited for long */
};

/* swift_login.c */

/* Chooses the kind of login and its URL from the config. */
MUST_USE struct err *swift_plan_login(struct swift *swift);
/* One try at a new token. */
MUST_USE struct err *swift_log_in(struct swift *swift, bool parting);
/* The account's URL in what Keystone says of a token. It borrows from `token`. */
MUST_USE struct err *swift_read_catalog(const struct store_config *config, const json_t *token, const char **url);

/* swift_request.c */

/* One try, with a login first if the token is missing or has expired; a refusal is an error. */
MUST_USE struct err *swift_try(struct swift *swift, const struct swift_request *request);
/* The same, retried. */
MUST_USE struct err *swift_call(struct swift *swift, const struct swift_request *request);

/* swift_list.c */

MUST_USE struct err *swift_list(struct store *store, const struct store_query *query, struct arena *arena,
                                struct store_page *page);
MUST_USE struct err *swift_buckets(struct store *store, struct arena *arena, struct store_names *names);

/* swift_put.c */

MUST_USE struct err *swift_put(struct store *store, const char *container, const char *key, int fd, int64_t bytes);
MUST_USE struct err *swift_delete(struct store *store, const char *container, const char *key);

/* A runner's line to the API. A job goes on while the server is away, so each call waits for it to come back.
 *
 * When the API answers that this attempt has ended, the process exits there and then: the container goes with it,
 * and nothing more is published. */
#pragma once

#include "http_client/http_client.h"
#include "job/runner_protocol.h"

enum { LINK_PATIENCE_SECONDS = 24 * 3600, LINK_FIRST_PATIENCE_SECONDS = 20 };

struct link; /* for one thread at a time */

/* Borrows both. Of several addresses, with commas between them, it turns to the next when one does not answer. */
struct link *link_new(const char *api_urls, const char *token);
/* A second line to the same API, for another thread. */
struct link *link_twin(const struct link *link);
void link_free(struct link *link);
DEFINE_AUTO(link)

/* Our own end of its latest call, as an address in numbers. Good until the next call. */
const char *link_own_address(const struct link *link);

/* A runner's first call. It gives up soon, and when `cancel` turns true: nothing is at stake yet, and an address that
 * has never answered may be a wrong one. */
MUST_USE struct err *link_fetch_assignment(struct link *link, const atomic_bool *cancel, json_t **answer);
MUST_USE struct err *link_get(struct link *link, const char *route, const atomic_bool *cancel, json_t **answer);
/* In this and the next, `answer` may be NULL. */
MUST_USE struct err *link_post(struct link *link, const char *route, const struct http_body *body, json_t **answer);
MUST_USE struct err *link_post_json(struct link *link, const char *route, const json_t *json, json_t **answer);
MUST_USE struct err *link_report(struct link *link, const struct job_change *change);
/* Writes the route's bytes over the file `fd`. `cancel` may be NULL. */
MUST_USE struct err *link_download(struct link *link, const char *route, int fd, const atomic_bool *cancel);

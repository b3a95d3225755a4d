/* The REST API, at the address and with the login that the environment names. */
#pragma once

#include "http_client/http_client.h"
#include "json/json.h"

struct client;

MUST_USE struct err *client_open(struct client **out);
void client_free(struct client *client);
DEFINE_AUTO(client)

/* "/v1/models/<id><rest>" */
const char *client_job_path(struct arena *arena, const char *id, const char *rest);

/* Fills in the call's address and login. A reply other than a 2xx is an error, in the server's own words. `answer`
 * takes the reply's JSON, unless it is NULL. */
MUST_USE struct err *client_call(struct client *client, const char *path, struct http_call call, json_t **answer);
MUST_USE struct err *client_get(struct client *client, const char *path, json_t **answer);
/* Writes the reply to `fd` as it arrives. */
MUST_USE struct err *client_copy(struct client *client, const char *path, int fd, bool may_fall_silent);

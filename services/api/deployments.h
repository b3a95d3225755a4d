/* Deployments, their tokens, and their replicas' runners. predictions.h has the routes that their clients call. */
#pragma once

#include "api/call.h"
#include "deployment/deployment.h"
#include "job/runner_protocol.h"

/* deployments.c */
http_step api_deployments, api_deployment, api_deploy, api_deployment_change, api_deployment_remove, api_seldon;

/* deployment_view.c. The second adds its tokens. */
json_t *deployment_view(struct arena *arena, const struct deployment *deployment);
MUST_USE struct err *deployment_view_in_full(struct http_request *request, const struct deployment *deployment,
                                             json_t **view);

/* deployment_tokens.c */
http_step api_deployment_token_add, api_deployment_token_revoke, api_oauth_token;
/* Sets the call's `pass` if the request has a good token of a deployment, as a Bearer or as Basic's password. */
MUST_USE struct err *deployment_token_identify(struct http_request *request);

/* revision.c: the model in the results of the call's job, with the default size. `path` is as for servable_find. Moves
 * to the slow lane. ERR_INVALID, with the reason, if there is none that can be served. */
MUST_USE struct err *revision_find(struct http_request *request, const char *path, struct revision *revision);

/* replicas.c */
http_step api_runner_ready;
/* Gives a replica's assignment its model, and the store that holds it. */
MUST_USE struct err *replica_assign(struct http_request *request, struct assignment *assignment);

/* Tokens that are good for one deployment's predictions and for nothing else, each known by its digest. */
#pragma once

#include "db/db.h"

enum { DEPLOYMENT_TOKENS_MAX = 100 }; /* of one deployment */

struct deployment_token {
    int64_t deployment_id;
    const char *owner, *deployment, *name;
    bool demo;
    int64_t created_ms;
};

/* Reads the token's deployment_id, name and `demo`, and fills in the rest. ERR_CONFLICT if the deployment has one of
 * that name, or too many. */
MUST_USE struct err *db_deployment_token_add(struct db *db, struct arena *arena, const char *digest,
                                             struct deployment_token *token);
/* Gives a NULL owner if there is no such token. */
MUST_USE struct err *db_deployment_token_find(struct db *db, struct arena *arena, const char *digest,
                                              struct deployment_token *token);
/* By name. */
MUST_USE struct err *db_deployment_tokens(struct db *db, struct arena *arena, int64_t deployment,
                                          struct deployment_token **tokens, size_t *count);
/* ERR_NOT_FOUND if it has none of that name. */
MUST_USE struct err *db_deployment_token_revoke(struct db *db, int64_t deployment, const char *name);

/* The bearer token that a kube_config stands for, which may change at any time. */
#pragma once

#include "base/buf.h"
#include "kube/config.h"

/* `{ 0 }` is one that has yet to be got. */
struct kube_token {
    struct buf text; /* empty if the configuration has none */
    int64_t expiry;  /* of a plug-in's, in seconds since 1970; set it to 0 to have the plug-in run again */
};

/* Reads a token file every time, and runs a plug-in when its token is about to expire. Fails as ERR_UNAUTHORIZED. */
MUST_USE struct err *kube_token_refresh(const struct kube_config *config, struct kube_token *token);

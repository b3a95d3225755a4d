/* Signing as the Standard Webhooks specification has it, so that a receiver can use any of its libraries. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

enum { SIGNATURE_SECRET_MIN = 16, SIGNATURE_SECRET_MAX = 256 }; /* bytes, as it is typed */

/* A secret is "whsec_" and the key in Base64. Any other text is itself the key. */
const char *signature_new_secret(struct arena *arena);
MUST_USE struct err *signature_check_secret(const char *secret);
/* The value of the header webhook-signature. `secret` must have passed the check. */
const char *signature_make(struct arena *arena, const char *secret, const char *id, int64_t epoch_seconds,
                           const char *body);

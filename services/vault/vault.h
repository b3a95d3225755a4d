/* What the server's secret key is for: sealing store keys, and signing runners' tokens. */
#pragma once

#include "job/job.h"

struct vault {
    unsigned char seal_key[32], token_key[32];
};

void vault_init(struct vault *vault, const char *secret_key);

/* Replace each store's secret key with its sealed form, and back. A sealed key opens only for the job `job_id`. */
void vault_seal(const struct vault *vault, struct arena *arena, const char *job_id, struct manifest *spec);
MUST_USE struct err *vault_unseal(const struct vault *vault, struct arena *arena, const char *job_id,
                                  struct manifest *spec);

/* A token is computed, not stored, so starting a learner is safe to repeat. It proves who its bearer is; whether
 * that attempt is still live is the database's to say. */
const char *vault_token(const struct vault *vault, struct arena *arena, struct learner_id learner);
MUST_USE struct err *vault_check_token(const struct vault *vault, const char *token, struct learner_id *learner);

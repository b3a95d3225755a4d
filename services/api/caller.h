/* How a request's user was recognised, and what the audit trail is to say of the request. */
#pragma once

#include <stdbool.h>

enum proof_kind { PROOF_NONE, PROOF_PASSWORD, PROOF_SESSION, PROOF_TOKEN, PROOF_GATEWAY };

struct caller {
    enum proof_kind proof;  /* that was offered; it was good if the call has a user */
    bool demo;              /* it is the demo login, or a session or token of that */
    const char *digest;     /* of the session or token; or the password's stored hash */
    const char *token_name; /* with PROOF_TOKEN */
    const char *claimed;    /* whose it was said to be, if there is such a user */
    bool is_client;         /* of a deployment, and let in; the trail leaves its predictions out */
    /* A handler may set these, for what the path does not say. They must hold no secret. */
    const char *target, *detail;
};

/* What a request's headers say of who sent it, before any of it is checked. Pure; any header may be NULL. */
#pragma once

#include "base/arena.h"

struct credentials {
    const char *user, *password;
};

/* What follows `scheme` in an Authorization header, or NULL. */
const char *credentials_after(struct arena *arena, const char *authorization, const char *scheme);
/* False unless that header is of HTTP Basic, with a name that a user could have. */
MUST_USE bool credentials_read_basic(struct arena *arena, const char *authorization, struct credentials *out);
/* The user in FfDL's identity, which is `name=value` pieces between semicolons; or NULL. */
const char *credentials_read_identity(struct arena *arena, const char *identity);

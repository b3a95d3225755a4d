/* The section `outside`: a database or a store that `up` is to use in place of its own. Either may be left out. Their
 * secrets lie in files of their own, which only `up` reads. See docs/configuration.md. */
#pragma once

#include "yml/yml.h"

struct outside_settings {
    const char *database_url_file;       /* NULL for the private cluster */
    const char *store_url;               /* NULL for the local store */
    const char *region, *authority_file; /* or NULL */
    const char *access_key, *secret_key_file;
};

/* `map` may be NULL. */
MUST_USE struct err *read_outside(const struct yml *map, struct outside_settings *outside);

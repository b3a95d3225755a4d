/* One file on its way to or from the server. */
#pragma once

#include "cli/client.h"

struct transfer {
    bool upload;
    const char *route; /* the API's path for it */
    const char *name;  /* its name there */
    const char *path;  /* its name here; "-" is standard output */
    /* Set if the server chose the name. The file then goes to this clean path in the carrier's folder, and no link can
     * lead it out of that. */
    const char *inside;
    int64_t bytes; /* as far as it is known */
    bool done;
    struct err *err;
};

struct carrier {
    struct client *client;
    int folder;
    const atomic_bool *stop;
};

/* Tries again for a short while if the connection breaks. A download gets its name only when it is whole, and until
 * then spares an older file. ERR_CANCELLED if `stop` turned true. */
MUST_USE struct err *transfer_carry(const struct carrier *carrier, struct transfer *transfer);

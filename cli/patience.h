/* Sitting out a server's absence, for the calls that a long wait hangs on. */
#pragma once

#include "cli/client.h"

/* `{ 0 }` is a new one. */
struct patience {
    /* The server is known to be there. Until then nothing is tried again, since a wrong DLAAS_URL is likelier than an
     * outage. */
    bool reached;
    bool brief;          /* for a transfer, which the user can simply ask for again */
    double deadline;     /* on clock_seconds(), for all waiting; 0 for none */
    double since, pause; /* of the present outage; 0 if there is none */
};

/* The server has done what was asked, so any outage is over. */
void patience_renew(struct patience *patience);
/* Sleeps, but not past the deadline. False if that had already come. */
bool patience_pause(const struct patience *patience, double seconds);
/* Takes over the error of a failed try. Pauses and gives NULL if it is worth trying again, as it is for
 * a while after an ERR_UNAVAILABLE; else gives the error to report. */
MUST_USE struct err *patience_bear(struct patience *patience, struct err *err);
/* client_get, as often as it takes. */
MUST_USE struct err *patience_get(struct patience *patience, struct client *client, const char *path, json_t **answer);

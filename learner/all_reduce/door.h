/* Plain TCP connections between members of a team, on their tasks' own ports. Whoever connects shows the team's secret
 * and says which of the expected connections this is. Anyone else is dropped, and holds nobody up.
 * The sockets that result do not block. */
#pragma once

#include "team/team.h"

MUST_USE struct err *door_listen(const struct task *task, int *door);
/* Sets *expected[purpose] for each of the `purposes` that is not NULL. It waits without limit, since whoever is to
 * knock gives up in time, and that ends the team. */
MUST_USE struct err *door_admit(const struct team *team, int door, int *const *expected, int purposes);
/* Tries for the cluster's join_seconds, also while the member's name does not resolve. Then ERR_UNAVAILABLE. */
MUST_USE struct err *door_knock(const struct team *team, int member, int purpose, int *fd);

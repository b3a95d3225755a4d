/* Which waiting jobs start. First come, first served: no job is overtaken, and so none starves. */
#pragma once

#include "job/booking.h"

struct snapshot {
    struct node *nodes;
    struct booking *bookings;
    struct waiting_job *waiting; /* oldest first */
    size_t n_nodes, n_bookings, n_waiting;
};

struct decision {
    enum { DECIDE_START, DECIDE_WAIT, DECIDE_NEVER } verdict;
    const struct node *node; /* to start on */
    const char *reason;      /* otherwise */
};

/* A decision for each waiting job, in their order. Pure: no clock, I/O or globals. */
struct decision *policy_decide(const struct snapshot *snapshot, struct arena *arena);

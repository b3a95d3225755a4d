/* One walk along the queue, as the files of this folder share it. Arrays of rooms have an item for each node. */
#pragma once

#include "policy/policy.h"
#include "policy/room.h"
#include "policy/table.h"

#define NO_END INT64_MAX
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* One user. */
struct account {
    struct quota quota;
    double weight;
    struct past_use load;  /* past use, and what the jobs that run or come earlier in the queue will add */
    struct resources used; /* of the quota, by jobs that run or that it is kept for */
    int64_t jobs;
    bool keeps_quota; /* for a job that waits */
    bool at_quota;    /* a job has been held back by it */
};

/* What one occupant has on one open node. */
struct stay {
    struct occupant *occupant;
    size_t node;
    struct room room;
    struct stay *next_of_occupant, *next_on_node;
};

/* A job that has room, or that this pass has given some. */
struct occupant {
    const struct running_job *job; /* NULL if it cannot be stopped */
    struct account *account;       /* with `job` */
    struct stay *stays;
    int64_t started_ms, end_ms; /* by its time limit, or NO_END */
    int priority, learners;
    bool leaving;   /* it is stopping */
    bool lingering; /* it has ended, but its cards are still held */
    bool endless;   /* as in its terms */
    bool marked;    /* scratch, for choosing victims */
};

/* What jobs that need the same have in common, which is worked out once for them all. */
struct shape {
    struct group {
        struct resources each;
        int64_t count;
    } * groups; /* of equal learners, the largest first */
    size_t n_groups;
    const uint64_t *suits; /* for each node */
    struct resources total;
    enum { REACH_UNKNOWN, REACH_OPEN_NODES, REACH_CLOSED_NODES, REACH_LACKS_CARDS, REACH_NONE } reach;
    bool missed; /* it has found no room in this pass, for a job that would end at `missed_end_ms`; room only shrinks */
    int64_t missed_end_ms;
};

/* A job in the queue. */
struct entry {
    const struct waiting_job *job;
    struct account *account;
    struct shape *shape;
    int priority;
    bool overdue;
    double share; /* its owner's, by its turn */
};

struct pass {
    struct arena *arena;
    const struct snapshot *snapshot;
    struct policy_rules rules;
    int64_t now_ms;
    size_t n_nodes;

    struct room *built;  /* all of each node. A node that is closed, by draining or as unfit, has 0 in the next five. */
    struct room *whole;  /* what a cluster's other workloads leave of that */
    struct room *mortal; /* and what endless jobs leave of that */
    struct room *soon;   /* what is left once the leaving have left, and those that wait for them have started */
    struct room *free;   /* the part of that which is free already */
    struct room *spare;  /* the part of that which is kept for no waiting job */
    int64_t *lent_until_ms; /* a job that ends by then may have kept room too; NO_END where none is kept */
    struct resources *kept; /* what it is kept for */
    struct room *scratch;   /* for fit.c */
    struct stay **stays;    /* the first on each node */

    struct occupant **occupants;
    size_t n_occupants;
    struct timeline {
        struct occupant **items;
        size_t count;
    } by_end, by_age; /* in the order in which hold.c counts on them to go */
    struct table accounts, card_types, shapes;
    struct entry *queue; /* from its head */

    size_t n_started;      /* of the jobs that have had their turn */
    size_t n_waiting;      /* for room */
    size_t n_served;       /* those of them that get it from the leaving */
    size_t n_holders;      /* those of the others that room is kept for; the first is the head */
    int64_t head_start_ms; /* by time limits, or 0 */
    bool blocked;          /* a holder lacks more than cards */
    bool has_endless;      /* so that `mortal` differs from `whole` */
    struct decisions decisions;
};

/* pass.c */

/* Takes stock of the nodes and the running jobs, and stops those whose time is up. */
struct pass *pass_begin(const struct snapshot *snapshot, struct arena *arena);
struct account *pass_account(struct pass *pass, const char *owner);
/* When a job that runs from now on has been killed at the latest, or NO_END. */
int64_t pass_end_of(const struct pass *pass, const struct job_terms *terms);
struct occupant *pass_add_occupant(struct pass *pass, int64_t started_ms, int64_t end_ms);
void pass_add_stay(struct pass *pass, struct occupant *occupant, size_t node, struct room room);
void pass_stop(struct pass *pass, struct occupant *occupant, struct policy_stop stop);
/* Asks for another pass then, if that is in the future. */
void pass_wake_at(struct pass *pass, int64_t time_ms);
struct room *pass_copy_rooms(const struct pass *pass, struct arena *arena, const struct room *rooms);

static inline bool pass_keeps_room_on(const struct pass *pass, size_t node)
{
    return pass->lent_until_ms[node] != NO_END;
}

/* order.c */

/* Fills pass->queue. A job's size and time limit have no bearing on which jobs come before it. */
void order_queue(struct pass *pass);

/* decide.c */

/* Whether it could not start even if every job ended but the endless ones. */
bool decide_is_shut_out(struct pass *pass, const struct shape *shape);
/* Whether a job of this size and time limit would start, at the present turn. */
bool decide_would_start(struct pass *pass, const struct waiting_job *job);
/* Takes the entry's turn, and fills its decision. Gives whether it has got room, now or from the leaving. */
bool decide_turn(struct pass *pass, const struct entry *entry);

/* Our pods as the scheduler last saw them, with what this process remembers besides. For its thread alone. */
#pragma once

#include "kube_executor/cluster.h"
#include "kube_executor/verdict.h"

struct enrolled {
    struct pod_digest pod;
    const char *key, *name; /* in the mirror, and in its namespace */
    struct circumstances circumstances;
};

struct roster;

struct roster *roster_new(struct cluster *cluster);
void roster_free(struct roster *roster);
DEFINE_AUTO(roster)

/* Looks at the mirrors again, and gives each pod's verdict. `due` is as in struct executor. */
struct instance *roster_call(struct roster *roster, struct arena *arena, size_t *count, double *due);
/* As it was then; or NULL. */
const struct enrolled *roster_find(const struct roster *roster, struct learner_id learner);
/* Counts our pods in the census, and closes the nodes that have lately failed one. */
void roster_mark_nodes(const struct roster *roster, struct census *census);

/* Says that all of the objects of the pod of this name have been made, and on which node it is wanted. */
void roster_note_start(struct roster *roster, const char *name, const char *node);
void roster_forget(struct roster *roster, const struct enrolled *enrolled);

/* What a job's owner is told. Nothing here names another job or user. */
#pragma once

#include "policy/hold.h"

#define WORDS_SHUT_OUT "deployments hold room that it needs; ask for less, or have one scaled down"

/* "1 node", "2 nodes" */
const char *words_count(struct arena *arena, int64_t count, const char *noun);
/* "1.5 CPUs"; "512MB of memory"; "2 GPUs of type A10", where `type` may be NULL */
const char *words_cpus(struct arena *arena, int64_t millicpus);
const char *words_memory(struct arena *arena, int64_t bytes);
const char *words_cards(struct arena *arena, int64_t count, const char *type);

/* The reason of a job for which room is kept. */
const char *words_for_holder(struct arena *arena, const struct entry *entry, const struct outlook *outlook);
/* The reason of one that is not in reach. */
const char *words_out_of_reach(struct pass *pass, const struct entry *entry);
/* Why the closed nodes that could take one of its learners are closed; NULL if there are none. */
const char *words_closed_nodes(const struct pass *pass, const struct shape *shape);
/* What other workloads have of the open nodes that could take one of its learners; NULL if they have nothing there. */
const char *words_other_workloads(const struct pass *pass, const struct entry *entry);

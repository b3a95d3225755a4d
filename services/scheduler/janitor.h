/* The slow chores, on a thread of their own so that they never hold up a job: moving finished logs to the store,
 * purging deleted jobs, and clearing work folders. One that fails is logged, and tried again at the next nudge. */
#pragma once

#include "executor/executor.h"

struct janitor;

MUST_USE struct err *janitor_start(const struct settings *settings, struct executor *executor, struct janitor **out);
void janitor_nudge(struct janitor *janitor);
void janitor_free(struct janitor *janitor);
DEFINE_AUTO(janitor)

/* Stopping jobs of lower priority to make room. */
#pragma once

#include "policy/fit.h"

/* Stops jobs so that the entry fits in pass->soon; or none, if that cannot be done or is not needed. No victim could be
 * left out. Only for a job that no earlier one would take the room from. */
void preempt_for(struct pass *pass, const struct entry *entry);

/* An endless job would keep an overdue one waiting for ever, and so gives way to it whatever their priorities. */
static inline bool preempt_outranks_endless(const struct entry *entry)
{
    return entry->overdue && !entry->job->terms.endless;
}

/* What a runner stores once every command has ended, and in which order. */
#pragma once

#include "runner/attempt.h"

/* Whether it has files that the first learner's runner cannot see. */
static inline bool storing_holds_files(const struct attempt *attempt)
{
    return attempt_is_apart(attempt) && attempt->assignment.learner_number > 1;
}

/* These two are for such a runner: just before its command starts, and at CUE_HAND_IN. Here and below, what keeps a
 * file from being stored is not an error, but goes into the report. */
void storing_note_start(struct attempt *attempt);
MUST_USE struct err *storing_hand_in(struct attempt *attempt, struct job_change *report);

/* For the one runner that has the last word: the job's files if `with_files`, and then the logs. */
MUST_USE struct err *storing_conclude(struct attempt *attempt, bool with_files, bool succeeded,
                                      struct job_change *report);

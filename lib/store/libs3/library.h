/* libs3, opened at its first use: with libxml2 and ICU behind it, it would slow every start of every program. */
#pragma once

#include <libs3.h>

#include "base/err.h"

#define LIBS3_FUNCTIONS(X) \
    X(S3_initialize) \
    X(S3_get_status_name) \
    X(S3_list_service) \
    X(S3_create_bucket) \
    X(S3_list_bucket) \
    X(S3_head_object) \
    X(S3_put_object) \
    X(S3_get_object) \
    X(S3_delete_object)

struct libs3 {
#define X(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    LIBS3_FUNCTIONS(X)
#undef X
};

/* From any thread. ERR_INVALID if it is not installed. */
MUST_USE struct err *libs3_open(const struct libs3 **out);

/* Has the next transfer that libs3 sets up on this thread carried out by `perform`, which says whether it succeeded.
 * NULL withdraws that. */
void libs3_divert(bool (*perform)(void *context, void *curl), void *context);

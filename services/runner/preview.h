/* A thread that shows a job's results and log in their bucket while its command runs, as a mount would. It is only a
 * preview: nothing fails with it, and publish.c has the last word. */
#pragma once

#include "runner/attempt.h"

struct preview;

/* NULL unless the manifest names a mount_cos for the results. Borrows the attempt, and has its `shown` to itself. */
struct preview *preview_start(struct attempt *attempt);
/* Lets the uploads under way finish, so that none can land after a later one. */
void preview_free(struct preview *preview);
DEFINE_AUTO(preview)

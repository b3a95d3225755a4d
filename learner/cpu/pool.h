/* Threads that run the tasks of one kernel at a time. */
#pragma once

#include "base/err.h"

struct pool;

/* What a task computes must depend on its number alone, never on the thread that happens to run it. */
typedef void pool_task(const void *context, int task, int tasks);

/* `threads` counts the caller. The others block every signal and flush denormals. */
MUST_USE struct err *pool_new(int threads, struct pool **pool);
void pool_free(struct pool *pool);
DEFINE_AUTO(pool)

/* Runs tasks 0 to `tasks` - 1, at most one for each thread, and returns when all are done. One caller at a time. */
void pool_run(struct pool *pool, int tasks, pool_task *task, const void *context);

#include "cpu/pool.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "support/support.h"

enum { THREADS = 5 };

static void count_run(const void *context, int task, int tasks)
{
    (*(int *const *)context)[task] += tasks;
}

Test(pool, runs_each_task_once_whether_its_threads_spin_or_sleep, .timeout = 60)
{
    AUTO(pool) pool = NULL;
    CHECK_OK(pool_new(THREADS, &pool));
    int got[THREADS] = { 0 }, expected[THREADS] = { 0 };
    for (int round = 0; round < 5000; round++) {
        int tasks = 1 + round % THREADS;
        pool_run(pool, tasks, count_run, &(int *){ got });
        for (int task = 0; task < tasks; task++)
            expected[task] += tasks;
        if (round % 101 == 0)
            clock_sleep(0.001);
    }
    cr_assert_arr_eq(got, expected, sizeof got);
}

/* No task can end before all have begun, and the others outlast the caller's spinning. */
static void meet(const void *context, int task, int tasks)
{
    atomic_int *arrivals = *(atomic_int *const *)context;
    for (++arrivals[0]; arrivals[0] < tasks;)
        clock_sleep(0.0001);
    if (task > 0)
        clock_sleep(0.01);
    arrivals[1]++;
}

Test(pool, wakes_sleeping_threads_and_waits_for_the_slowest, .timeout = 60)
{
    AUTO(pool) pool = NULL;
    CHECK_OK(pool_new(THREADS, &pool));
    clock_sleep(0.01);
    atomic_int arrivals[2] = { 0 };
    pool_run(pool, THREADS, meet, &(atomic_int *){ arrivals });
    cr_assert_eq(arrivals[1], THREADS);
}

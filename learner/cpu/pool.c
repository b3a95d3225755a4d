/* Task i is offered to thread i, so that from one step to the next the same data meets the same cache. But the caller
 * takes back any task that has not been started when its own is done: a thread that has lost its core to another
 * process, or to a quota, then delays nobody. Whoever waits spins briefly, as kernels follow each other within
 * microseconds, and then sleeps, so that it does not burn the time that the thread it waits for needs. */
#include "cpu/pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "simd/simd.h"

#define YIELD_SECONDS 40e-6
#define SPIN_SECONDS 100e-6
enum { CACHE_LINE = 64, SPINS_PER_LOOK_AT_CLOCK = 64 };

/* A word on which one thread can wait. */
struct signal {
    atomic_int value;
    atomic_bool sleeping;
};

enum offer { OFFER_NONE, OFFER_TASK, OFFER_QUIT };

/* All that passes between the caller and a worker is in one cache line, for each line may take 200 ns to cross. */
struct worker {
    alignas(CACHE_LINE) struct signal offer;
    struct signal busy; /* 1 until the offered task is done */
    pool_task *task;
    const void *context;
    int number, tasks;
    pthread_t thread;
};

struct pool {
    int threads;
    struct worker workers[]; /* the first is the caller, and is not used */
};

static void relax(void)
{
#if defined __x86_64__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("yield");
#endif
}

/* A thread that is `idle` soon offers its core between spins, since nobody needs it to keep it. */
static void wait_while(struct signal *signal, int value, bool idle)
{
    const double start = clock_seconds();
    for (double waited; (waited = clock_seconds() - start) < SPIN_SECONDS;) {
        if (idle && waited > YIELD_SECONDS)
            sched_yield();
        for (int i = 0; i < SPINS_PER_LOOK_AT_CLOCK; i++, relax())
            if (signal->value != value)
                return;
    }
    /* Both sides write their word before they read the other's, so at least one of them sees the other. */
    signal->sleeping = true;
    if (signal->value == value)
        syscall(SYS_futex, &signal->value, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
    signal->sleeping = false;
}

static void announce(struct signal *signal, int value)
{
    signal->value = value;
    if (signal->sleeping)
        syscall(SYS_futex, &signal->value, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void run_if_offered(struct worker *worker)
{
    int expected = OFFER_TASK;
    if (!atomic_compare_exchange_strong(&worker->offer.value, &expected, OFFER_NONE))
        return;
    worker->task(worker->context, worker->number, worker->tasks);
    announce(&worker->busy, 0);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    simd_flush_denormals();
    while (worker->offer.value != OFFER_QUIT) {
        run_if_offered(worker);
        wait_while(&worker->offer, OFFER_NONE, true);
    }
    return NULL;
}

void pool_run(struct pool *pool, int tasks, pool_task *task, const void *context)
{
    struct worker *const first = pool->workers + 1, *const end = pool->workers + tasks;
    for (struct worker *worker = first; worker < end; worker++) {
        worker->task = task;
        worker->context = context;
        worker->tasks = tasks;
        atomic_store_explicit(&worker->busy.value, 1, memory_order_relaxed);
        announce(&worker->offer, OFFER_TASK);
    }
    task(context, 0, tasks);
    for (struct worker *worker = first; worker < end; worker++)
        if (worker->offer.value == OFFER_TASK)
            run_if_offered(worker);
    for (struct worker *worker = first; worker < end; worker++)
        while (worker->busy.value)
            wait_while(&worker->busy, 1, false);
}

static int start_workers(struct pool *pool, int threads)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = 0;
    for (pool->threads = 1; pool->threads < threads; pool->threads++) {
        struct worker *worker = &pool->workers[pool->threads];
        worker->number = pool->threads;
        failure = pthread_create(&worker->thread, NULL, work, worker);
        if (failure)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

struct err *pool_new(int threads, struct pool **out)
{
    size_t bytes = sizeof(struct pool) + threads * sizeof(struct worker);
    AUTO(pool) pool = memset(memory_check(aligned_alloc(alignof(struct pool), bytes)), 0, bytes);
    int failure = start_workers(pool, threads);
    if (failure)
        return err_new(ERR_INVALID, "cannot start %d threads (%s); ask for fewer with --threads", threads,
                       strerror(failure));
    *out = TAKE(pool);
    return NULL;
}

void pool_free(struct pool *pool)
{
    for (int i = 1; i < pool->threads; i++) {
        announce(&pool->workers[i].offer, OFFER_QUIT);
        pthread_join(pool->workers[i].thread, NULL);
    }
    free(pool);
}

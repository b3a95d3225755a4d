#include "steering/steering.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "steering/turn.h"

enum { TICK_MS = 1000 }; /* for what sends no news: a running trial's metrics, and room in its owner's queue */

struct steering {
    const char *database_url;
    const struct vault *vault;
    pthread_t thread;
    int bell;
    atomic_bool stopping;
};

/* One sweep's trouble holds up no other. */
static struct err *make_round(struct steering *steering, struct db *db, bool *any_under_way)
{
    AUTO(arena) arena = arena_new();
    const char **ids;
    TRY(db_sweeps_due(db, arena, &ids, any_under_way));
    for (; *ids && !steering->stopping; ids++)
        log_job_err(*ids, err_wrap(steer_sweep(db, steering->vault, *ids), "cannot steer this sweep"));
    return NULL;
}

static void await_bell(struct steering *steering, int timeout_ms)
{
    if (poll(&(struct pollfd){ .fd = steering->bell, .events = POLLIN }, 1, timeout_ms) > 0)
        eventfd_read(steering->bell, &(eventfd_t){ 0 });
}

static void work_until_idle(struct steering *steering)
{
    AUTO(db) db = db_new(steering->database_url);
    for (bool any_under_way = true; !steering->stopping; await_bell(steering, TICK_MS)) {
        log_err(make_round(steering, db, &any_under_way));
        if (!any_under_way)
            return;
    }
}

static void *run(void *argument)
{
    struct steering *steering = argument;
    while (!steering->stopping) {
        work_until_idle(steering);
        if (!steering->stopping)
            await_bell(steering, -1);
    }
    return NULL;
}

struct err *steering_start(const char *database_url, const struct vault *vault, struct steering **out)
{
    const int bell = eventfd(0, EFD_CLOEXEC);
    if (bell < 0)
        return err_errno("cannot start to steer sweeps");
    struct steering *steering = *out = memory_new(sizeof *steering);
    steering->database_url = database_url;
    steering->vault = vault;
    steering->bell = bell;
    steering->thread = thread_start(run, steering);
    return NULL;
}

void steering_hear(struct steering *steering, const char *news)
{
    if (text_equal(news, DB_SWEEP_NEWS))
        eventfd_write(steering->bell, 1);
}

void steering_free(struct steering *steering)
{
    steering->stopping = true;
    eventfd_write(steering->bell, 1);
    pthread_join(steering->thread, NULL);
    fd_cleanup(&steering->bell);
    free(steering);
}

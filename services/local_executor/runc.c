#include "local_executor/runc.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "local_executor/cgroups.h"

enum { TRIAL_SECONDS = 30 };

const char **runc_command(struct arena *arena, const struct host *host, const struct slot *slot)
{
    /* --rootless is what makes runc go on without cgroups, even for root. */
    const char *rootless = host->limits ? "--rootless=auto" : "--rootless=true";
    const char *const runc[] = { "runc",     "--root",   slot_runc_root(arena, slot->work),
                                 rootless,   "run",      "--bundle",
                                 slot->path, slot->name, NULL };
    return memcpy(ARENA_NEW(arena, const char *, COUNT(runc)), runc, sizeof runc);
}

static struct err *try_container(const struct host *host)
{
    AUTO(arena) scratch = arena_new();
    struct slot slot = slot_named(scratch, host->work, arena_printf(scratch, SLOT_TRIAL_PREFIX "%d", getpid()));
    struct bundle bundle = { .slot = slot,
                             .shared = ".",
                             .job_id = "training-trial",
                             .number = 1,
                             .learners = 1,
                             .program = "/bin/true",
                             .cgroup = slot.name,
                             .framework = &(struct framework){ 0 },
                             .size = { MIN(host->size.millicpus, 1000), 256 * MIB, 0 } };
    struct process_spec spec = { .argv = (const char *const[]){ host->launcher, slot.path, NULL } };
    struct err *err = bundle_write(host, &bundle);
    if (!err)
        err = process_run(spec, TRIAL_SECONDS);
    log_err(slot_remove(&slot));
    return err;
}

static struct err *choose_limits(struct host *host)
{
    host->limits = true;
    AUTO(err) limited = try_container(host);
    if (!limited || err_is(limited, ERR_UNAVAILABLE)) /* a trial that timed out says nothing of cgroups */
        return TAKE(limited);
    log_info("a container with limits does not start: %s", limited->message);
    host->limits = false;
    TRY(err_wrap(try_container(host), "containers do not run here; they need runc, Linux 5.12, and either root or "
                                      "user namespaces, which do not work under chroot"));
    log_warning(RUNC_WITHOUT_LIMITS);
    return NULL;
}

static struct err *try_network(const struct host *host)
{
    AUTO_FD tun = open("/dev/net/tun", O_RDWR | O_CLOEXEC);
    if (tun < 0)
        return err_errno("cannot open /dev/net/tun");
    return try_container(host);
}

struct err *runc_choose_isolation(struct host *host)
{
    TRY(cgroups_ensure_mounted());
    host->rootless = geteuid() != 0;
    TRY(choose_limits(host));
    host->outbound = host->settings->outbound;
    AUTO(err) closed = host->outbound ? try_network(host) : NULL;
    if (!closed || err_is(closed, ERR_UNAVAILABLE))
        return TAKE(closed);
    AUTO(arena) scratch = arena_new();
    host->outbound = false;
    log_warning("jobs will have no way out to other machines, which takes slirp4netns, ip and /dev/net/tun: %s; "
                "if they need none, set `network: {outbound: false}`",
                text_printable(scratch, closed->message));
    return NULL;
}

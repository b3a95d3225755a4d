#include "local_executor/runc.h"

#include <unistd.h>

#include "base/log.h"
#include "local_executor/cgroups.h"

enum { TRIAL_SECONDS = 30 };

const char **runc_command(struct arena *arena, const struct host *host, const struct slot *slot,
                          const char *const *first, size_t n_first)
{
    /* --rootless is what makes runc go on without cgroups, even for root. */
    const char *rootless = host->limits ? "--rootless=auto" : "--rootless=true";
    const char *const runc[] = { "runc",     "--root",  slot_runc_root(arena, slot->work), rootless, "run", "--bundle",
                                 slot->path, slot->name };
    const char **argv = ARENA_NEW(arena, const char *, n_first + COUNT(runc) + 1);
    for (size_t i = 0; i < n_first + COUNT(runc); i++)
        argv[i] = i < n_first ? first[i] : runc[i - n_first];
    return argv;
}

static struct err *try_container(const struct host *host, const char *work, int64_t millicpus)
{
    AUTO(arena) scratch = arena_new();
    struct slot slot = slot_named(scratch, work, arena_printf(scratch, "ffdl-trial-%d", getpid()));
    struct bundle bundle = { .path = slot.path,
                             .program = "/bin/true",
                             .host_name = "trial",
                             .domain = "trial",
                             .cgroup = slot.name,
                             .framework = &(struct framework){ 0 },
                             .size = { MIN(millicpus, 1000), 256 * MIB, 0 } };
    struct process_spec spec = { .argv = runc_command(scratch, host, &slot, NULL, 0) };
    struct err *err = bundle_write(host, &bundle);
    if (!err)
        err = process_run(spec, TRIAL_SECONDS);
    log_err(slot_remove(&slot));
    return err;
}

struct err *runc_choose_isolation(struct host *host, const char *work, int64_t millicpus)
{
    TRY(cgroups_ensure_mounted());
    host->rootless = geteuid() != 0;
    host->limits = true;
    AUTO(err) limited = try_container(host, work, millicpus);
    if (!limited || err_is(limited, ERR_UNAVAILABLE)) /* a trial that timed out says nothing of cgroups */
        return TAKE(limited);
    log_info("a container with limits does not start: %s", limited->message);
    host->limits = false;
    TRY(err_wrap(try_container(host, work, millicpus),
                 "containers do not run here; they need runc, Linux 5.12, and either root or "
                 "user namespaces, which do not work under chroot"));
    log_warning("jobs will run isolated but without CPU and memory limits, since no cgroup can be made for them");
    return NULL;
}

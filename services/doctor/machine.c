/* Whether this machine can run jobs. */
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "doctor/checks.h"
#include "gpus/survey.h"
#include "local_executor/disk.h"
#include "local_executor/leftovers.h"
#include "local_executor/runc.h"
#include "local_executor/slot.h"
#include "stack/running.h"
#include "tree/tree.h"

#define TEMPORARY_BYTES_MIN (64 * MIB)

enum { LOW_PERCENT = 5, LEFTOVERS_SHOWN = 20 };

void check_programs(const struct patient *patient)
{
    static const char *const ours[] = { "ffdl-runner", "ffdl-launcher", "ffdl-shim", "ffdl-learner" };
    struct report *report = patient->report;
    size_t before = report->count;
    for (size_t i = 0; i < COUNT(ours); i++)
        report_err(report, "programs", "install all of ffdl's programs in one folder, as `cmake --install` does",
                   process_sibling(report->arena, ours[i], &(const char *){ NULL }));
    if (!process_is_installed("runc"))
        report_failure(report, "programs", "add it with `apt-get install runc`", "runc is not on PATH");
    if (!process_is_installed("ip"))
        report_warning(report, "programs", "add it with `apt-get install iproute2`",
                       "ip is not on PATH, and jobs' networks need it");
    if (patient->settings.outbound && !process_is_installed("slirp4netns"))
        report_warning(report, "programs", "add it with `apt-get install slirp4netns`",
                       "slirp4netns is not on PATH, and is jobs' way out to other machines");
    if (report->count == before)
        report_ok(report, "programs", "ffdl's own, runc, and those for jobs' networks are there");
}

static void report_frameworks(struct report *report, const struct host *host)
{
    struct offer offer = host_offer(report->arena, host);
    const char **usable = NULL, **blocked = NULL, *obstacle = NULL;
    size_t n_usable = 0, n_blocked = 0;
    for (const struct framework *each = offer.frameworks; each < offer.frameworks + offer.n_frameworks; each++) {
        if (each->obstacle)
            *ARENA_PUSH(report->arena, blocked, n_blocked) = each->name;
        else
            *ARENA_PUSH(report->arena, usable, n_usable) = each->name;
        obstacle = each->obstacle ?: obstacle;
    }
    *ARENA_PUSH(report->arena, usable, n_usable) = NULL;
    *ARENA_PUSH(report->arena, blocked, n_blocked) = NULL;
    report_ok(report, "frameworks", "jobs can ask for %s", text_join(report->arena, usable));
    if (obstacle && host->settings->images)
        report_warning(report, "frameworks", obstacle, "jobs cannot ask for %s", text_join(report->arena, blocked));
    for (const char *const *volume = offer.volumes; *volume; volume++)
        if (access(*volume, R_OK | X_OK) != 0)
            report_warning(report, "volumes", "make or mount it, or take it out of `volumes`", "%s cannot be opened",
                           *volume);
}

/* A service has a cgroup that is delegated to it, and whoever runs the doctor has not; so its own finding counts. */
static bool has_limits(const struct patient *patient, const struct host *host)
{
    const char *warnings =
        patient->local ? running_warnings(&(struct state){ patient->report->arena, patient->state_folder }) : NULL;
    return warnings ? !strstr(warnings, RUNC_WITHOUT_LIMITS) : host->limits;
}

static void report_isolation(const struct patient *patient, const struct host *host)
{
    struct report *report = patient->report;
    report_ok(report, "namespaces", "a container runs, %s", host->rootless ? "in a user namespace" : "under root");
    if (has_limits(patient, host))
        report_ok(report, "cgroups", "jobs are held to their CPUs and memory");
    else
        report_warning(report, "cgroups", "run the platform as root, or in a cgroup that is delegated to its user",
                       "no cgroup can be made, so jobs run without CPU and memory limits");
    if (host->outbound == host->settings->outbound)
        report_ok(report, "network", "jobs have %s out to other machines", host->outbound ? "a way" : "no way");
    else
        report_warning(report, "network",
                       "install slirp4netns and iproute2, and let this user open /dev/net/tun; or set `network: "
                       "{outbound: false}`",
                       "jobs have no way out to other machines");
}

/* By trying one, in a folder of its own. */
void check_containers(const struct patient *patient)
{
    struct report *report = patient->report;
    char *folder = arena_printf(report->arena, "%s/ffdl-doctor-XXXXXX", file_temporary_folder());
    if (!mkdtemp(folder)) {
        report_skipped(report, "namespaces", "there is no temporary folder in which to try a container");
        return;
    }
    struct host host;
    mode_t mask = umask(022); /* as the scheduler has it */
    if (!report_err(report, "namespaces", "install runc, and run this as root or allow user namespaces",
                    host_examine(report->arena, &patient->settings, folder, &host))) {
        report_isolation(patient, &host);
        report_frameworks(report, &host);
    }
    umask(mask);
    err_free(tree_remove(AT_FDCWD, folder));
}

void check_gpus(const struct patient *patient)
{
    struct report *report = patient->report;
    AUTO(survey) survey = survey_take(&patient->settings.gpus);
    for (size_t i = 0; i < survey->n_warnings; i++)
        report_warning(report, "gpus", "`ffdl-server gpus` shows each card; mend it, or leave it out of `gpus.use`",
                       "%s", survey->warnings[i]);
    if (survey->switched_off)
        report_ok(report, "gpus", "none is to be used");
    else if (survey->driver_version)
        report_ok(report, "gpus", "%zu of %zu can be given to jobs, with driver %s", survey->offered.count,
                  survey->n_gpus, survey->driver_version);
    else if (survey->n_warnings == 0)
        report_ok(report, "gpus", "there is no NVIDIA driver, so jobs have CPUs only");
}

static void check_state_disk(const struct patient *patient)
{
    struct report *report = patient->report;
    char *folder = arena_strdup(report->arena, patient->state_folder);
    struct statvfs disk = { 0 };
    while (statvfs(folder, &disk) != 0 && !text_equal(folder, "/")) /* where it would be made */
        folder = dirname(folder);
    const char *left = text_from_bytes(report->arena, (int64_t)(disk.f_bavail * disk.f_frsize));
    const char *cure = "delete old jobs or data, set `retention`, or lower `cache.size` or `jobs.disk_reserve`";
    const char *shortage = disk_shortage(report->arena, folder, &patient->settings);
    if (shortage)
        report_failure(report, "disk", cure, "%s has %s free, and no job will start: %s", folder, left, shortage);
    else if (disk.f_bavail < disk.f_blocks / 100 * LOW_PERCENT)
        report_warning(report, "disk", cure, "%s has only %s free, under %d%%", folder, left, LOW_PERCENT);
    else
        report_ok(report, "disk", "%s has %s free", folder, left);
}

void check_disks(const struct patient *patient)
{
    struct report *report = patient->report;
    const char *folder = file_temporary_folder(), *cure = "make room there, or set TMPDIR to a folder that has some";
    if (patient->state_folder)
        check_state_disk(patient);
    AUTO_FD file = -1;
    if (report_err(report, "temporary", cure, file_temporary(&file)))
        return;
    int64_t left = file_free_bytes_fd(file);
    const char *text = arena_printf(report->arena, "%s, which uploads pass through, has %s free", folder,
                                    text_from_bytes(report->arena, left));
    if (left < TEMPORARY_BYTES_MIN)
        report_failure(report, "temporary", cure, "%s", text);
    else
        report_ok(report, "temporary", "%s", text);
}

void check_leftovers(const struct patient *patient)
{
    struct report *report = patient->report;
    AUTO_FREE char *real = realpath(patient->state_folder, NULL);
    struct leftovers found;
    if (report_err(report, "leftovers", NULL, leftovers_find(report->arena, real ?: patient->state_folder, &found)))
        return;
    const char *cure = "a scheduler removes these within the hour, and `ffdl-server down` at once";
    for (size_t i = 0; i < MIN(found.count, LEFTOVERS_SHOWN); i++)
        report_warning(report, "leftovers", cure, "%s belongs to no job",
                       leftover_describe(report->arena, &found.items[i]));
    if (found.count > LEFTOVERS_SHOWN)
        report_warning(report, "leftovers", cure, "and so do %zu more", found.count - LEFTOVERS_SHOWN);
    if (found.count == 0)
        report_ok(report, "leftovers", "no folder, container, cgroup or mount is without its job");
}

#include "doctor/doctor.h"

#include "base/log.h"
#include "doctor/checks.h"
#include "stack/running.h"
#include "stack/service.h"

static struct {
    const char *state, *config;
    bool json, api_only;
} given;

const struct flag doctor_flags[] = {
    { "state", "DIR", "The state folder", .text = &given.state },
    { "config", "FILE", "The operator's settings, if not those of the last `up`", .text = &given.config },
    { "api-only", NULL, "This machine runs no jobs", .on = &given.api_only },
    { "json", NULL, "Print the findings as JSON", .on = &given.json },
    { 0 },
};

/* The other checks go on with the defaults if the file is wrong. */
static struct err *read_configuration(struct patient *patient)
{
    struct report *report = patient->report;
    const char *file = given.config;
    if (patient->local && !file)
        file = service_config(patient->state_folder,
                              running_config_file(&(struct state){ report->arena, patient->state_folder }));
    patient->settings.elsewhere = !patient->runs_jobs;
    if (report_err(report, "configuration", NULL, settings_read_file(report->arena, file, &patient->settings))) {
        patient->settings = (struct settings){ 0 };
        return settings_read_file(report->arena, NULL, &patient->settings);
    }
    report_ok(report, "configuration", "%s", file ?: "the defaults, since no --config is given");
    return NULL;
}

static void examine(struct patient *patient)
{
    struct report *report = patient->report;
    if (patient->runs_jobs) {
        check_programs(patient);
        check_containers(patient);
        check_gpus(patient);
        check_leftovers(patient);
    }
    check_disks(patient);
    check_tls(patient);
    if (patient->local && !check_local_platform(patient))
        report_skipped(report, "parts", "the database, the store and the scheduler are checked only while it is up");
    else if (!report_err(report, "environment", NULL, settings_read_environment(report->arena, &patient->settings)))
        check_parts(patient);
}

struct err *doctor_run(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    struct report report = { .arena = arena };
    struct patient patient = { .report = &report, .runs_jobs = !given.api_only };
    log_silence();
    TRY(running_choose(arena, given.state, &patient.state_folder));
    TRY(settings_make_absolute(arena, &given.config));
    TRY(service_enter(patient.state_folder));
    patient.local = patient.state_folder != NULL;
    TRY(read_configuration(&patient));
    if (patient.settings.kubernetes && patient.runs_jobs) {
        patient.runs_jobs = false;
        check_cluster(&patient);
    }
    if (!patient.local && patient.runs_jobs)
        TRY(settings_state_folder(arena, NULL, &patient.state_folder));
    examine(&patient);
    report_print(&report, given.json);
    size_t failures = report_count(&report, GRADE_FAILURE);
    return failures ? err_new(ERR_INVALID, "%zu of the checks failed", failures) : NULL;
}

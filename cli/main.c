/* ffdl: the command-line client of the REST API. */
#include "cli/commands.h"
#include "verbs/verbs.h"

struct given_flags given;

/* clang-format off */
static const struct flag show_flags[] = { { "json", NULL, "Print the job as JSON", .on = &given.json }, { 0 } };
static const struct flag logs_flags[] = {
    { "follow", NULL, "Go on printing until the job has ended", 'f', .on = &given.follow },
    { "json", NULL, "Print the log alone, without the heading", .on = &given.json },
    { 0 },
};
static const struct flag download_flags[] = {
    { "trainedmodel", NULL, "The job's results (the default)", .on = &given.trained_model },
    { "definition", NULL, "The zip that was submitted", .on = &given.definition },
    { "filename", "FILE", "Where to save it", .text = &given.filename },
    { 0 },
};

static const struct verb verbs[] = {
    { "train",    "MANIFEST MODEL", "Queue a job; MODEL is a zip or a folder",      NULL,           cli_train },
    { "list",     "",               "List your jobs, newest first",                 NULL,           cli_list },
    { "show",     "JOB",            "Show a job, and why it waits or failed",       show_flags,     cli_show },
    { "logs",     "JOB",            "Print a job's log",                            logs_flags,     cli_logs },
    { "halt",     "JOB",            "Stop a job, and keep what it has written",     NULL,           cli_halt },
    { "delete",   "JOB",            "Stop and forget a job; its buckets stay",      NULL,           cli_delete },
    { "download", "JOB",            "Save a job's results, or its code, as a zip",  download_flags, cli_download },
    { 0 },
};
/* clang-format on */

int main(int argc, char **argv)
{
    static const struct program program = {
        .name = "ffdl",
        .summary = "Trains models on an ffdl server.",
        .epilogue = "DLAAS_URL, DLAAS_USERNAME and DLAAS_PASSWORD name the server and your login.",
        .verbs = verbs,
        .failure = "FAILED\n",
    };
    return verbs_main(&program, argc, argv);
}

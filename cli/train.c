#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/logs.h"
#include "cli/output.h"
#include "cli/path.h"
#include "cli/submission.h"

enum { KEY_BYTES_MAX = 255 };

static struct err *choose_key(struct arena *arena, const char **key)
{
    *key = given.idempotency_key;
    if (*key) {
        size_t length = 0;
        while ((*key)[length] > ' ' && (*key)[length] <= '~')
            length++;
        if (length == 0 || length > KEY_BYTES_MAX || (*key)[length])
            return err_new(ERR_INVALID, "--idempotency-key takes 1 to %d ASCII letters, digits or signs",
                           KEY_BYTES_MAX);
        return NULL;
    }
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0)
        return err_errno("cannot draw an idempotency key");
    *key = arena_printf(arena, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    return NULL;
}

/* With --json, standard output is kept for the job as it ended. */
static struct err *follow(const struct job *job)
{
    json_auto_t *view = NULL;
    TRY(output_flush());
    TRY(err_wrap(logs_follow(job, given.json ? STDERR_FILENO : STDOUT_FILENO, &view),
                 "the job %s was queued, but could not be followed", job->id));
    cli_outcome = job_outcome(view);
    if (given.json)
        output_json(view);
    output_note("The job is %s", job_standing(job->arena, view));
    return NULL;
}

static struct err *report(struct arena *arena, struct client *client, json_t *answer)
{
    const char *id = output_member(arena, answer, "model_id");
    if (!*id)
        return err_new(ERR_INTERNAL, "the answer names no job; is DLAAS_URL an ffdl server's?");
    if (!given.json)
        printf("Model ID: %s\n", output_paint(arena, stdout, CYAN, id));
    if (given.json && given.follow)
        output_note("Model ID: %s", id);
    else
        output_done(json_incref(answer));
    size_t index;
    const json_t *warning;
    json_array_foreach (json_object_get(answer, "warnings"), index, warning)
        output_warning("%s", output_value(arena, warning));
    return given.follow ? follow(&(struct job){ arena, client, .id = id }) : NULL;
}

struct err *cli_train(struct arena *arena, const char *const *arguments)
{
    const char *model_path = arguments[1], *key;
    struct submission submission;
    AUTO(client) client = NULL;
    TRY(choose_key(arena, &key));
    TRY(submission_read(arena, arguments[0], &submission));
    if (submission.lacks_variables) /* all else is for the server to judge, which may be newer */
        return err_new(ERR_INVALID, "%s", findings_text(&submission.findings, FINDING_ERROR));
    TRY(client_open(&client));
    output_heading("Deploying model with manifest '%s' and model %s '%s'...", submission.manifest_name,
                   path_is_folder(model_path) ? "files in" : "file", model_path);
    AUTO_FD zip = -1;
    json_auto_t *answer = NULL;
    TRY(submission_open_model(model_path, &zip));
    TRY(submission_send(&submission, client, "/v1/models", zip, key, &answer));
    return report(arena, client, answer);
}

/* `completion` prints a shell's script, and that asks `_complete` at each press of Tab. */
#include <string.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/output.h"

extern const struct embedded cli_shells[];

enum { JOBS_OFFERED = 200 };
static const double SERVER_SECONDS = 2;

struct err *cli_completion(struct arena *arena, const char *const *arguments)
{
    const struct embedded *shell = cli_shells;
    while (shell->name && !text_equal(shell->name, arena_printf(arena, "ffdl.%s", arguments[0])))
        shell++;
    if (!shell->name)
        return err_new(ERR_INVALID, "there is no completion for '%s'; choose bash, zsh or fish", arguments[0]);
    if (given.json)
        output_done(json_pack("{ss ss}", "shell", arguments[0], "script", shell->text));
    else
        fputs(shell->text, stdout);
    return NULL;
}

static struct err *ask(const char *path, json_t **answer)
{
    AUTO(client) client = NULL;
    TRY(client_open(&client));
    return client_call(client, path,
                       (struct http_call){ .method = "GET", .deadline = clock_seconds() + SERVER_SECONDS }, answer);
}

/* Only what needs no quotes is offered, so that a server's text can never be more than a word to the shell. */
static void offer(struct completion completion, const char *word, const char *help)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    if (*word && !word[strspn(word, plain)] && text_starts_with(word, completion.stem))
        printf("%s%s\t%s\n", completion.lead, word, help);
}

static struct err *offer_jobs(struct arena *arena, struct completion completion)
{
    json_auto_t *answer = NULL;
    TRY(ask(arena_printf(arena, "/v1/models?limit=%d", JOBS_OFFERED), &answer));
    size_t index;
    const json_t *view;
    json_array_foreach (json_object_get(answer, "models"), index, view) {
        offer(completion, output_member(arena, view, "model_id"), output_member(arena, job_status(view), "status"));
        if (*completion.stem)
            offer(completion, output_member(arena, view, "name"), "");
    }
    return NULL;
}

static struct err *offer_names(struct arena *arena, struct completion completion, const char *path, const char *key)
{
    json_auto_t *answer = NULL;
    TRY(ask(path, &answer));
    const json_t *items = json_object_get(answer, key);
    for (size_t i = 0; i < json_array_size(items); i++)
        offer(completion, output_member(arena, json_array_get(items, i), "name"), "");
    return NULL;
}

/* The first line is "files" if the shell should add the names of files, and else "words". A server that is away is no
 * reason to disturb someone who is typing. */
struct err *cli_complete(struct arena *arena, const char *const *arguments)
{
    AUTO_BUF lines = { 0 };
    struct completion completion = verbs_complete(arena, &cli_program, arguments, &lines);
    const char *wanted = completion.wanted ? completion.wanted : "";
    bool files = false;
    for (const char *const *name = (const char *const[]){ "MANIFEST", "MODEL", "FILE", "FOLDER", "PATH", NULL }; *name;
         name++)
        files |= text_equal(wanted, *name);
    printf("%s\n%s", files ? "files" : "words", buf_text(&lines));
    if (text_equal(wanted, "JOB"))
        err_free(offer_jobs(arena, completion));
    else if (text_equal(wanted, "FRAMEWORK"))
        err_free(offer_names(arena, completion, "/v1/frameworks", "frameworks"));
    else if (text_equal(wanted, "DEPLOYMENT"))
        err_free(offer_names(arena, completion, "/v1/deployments", "deployments"));
    else if (text_starts_with(wanted, "BUCKET"))
        err_free(offer_names(arena, completion, "/v1/data", "buckets"));
    return NULL;
}

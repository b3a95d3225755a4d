#include "cli/sweep.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/output.h"

enum { LEADERS = 10 };

static struct err *check_is_sweep(struct arena *arena, const json_t *view)
{
    if (json_object_get(view, "sweep"))
        return NULL;
    const char *sweep = output_member(arena, view, "trial_of");
    return err_new(ERR_INVALID, "%s is no sweep; %s%s", output_member(arena, view, "model_id"),
                   *sweep ? "it is a trial of " : "one has a `sweep` block in its manifest", sweep);
}

struct err *sweep_best_id(struct arena *arena, const json_t *view, const char **id)
{
    TRY(check_is_sweep(arena, view));
    *id = json_member_copy(arena, json_object_get(json_object_get(view, "sweep"), "best"), "model_id");
    return *id ? NULL : err_new(ERR_INVALID, "no trial of this sweep has ended with a result; `ffdl show` says more");
}

static struct err *get_trials(const struct job *job, int64_t limit, json_t **trials)
{
    json_auto_t *answer = NULL;
    TRY(client_get(job->client, job_path(job, arena_printf(job->arena, "/trials?limit=%" PRId64, limit)), &answer));
    *trials = json_incref(json_object_get(answer, "trials"));
    return NULL;
}

struct err *sweep_get_leaders(const struct job *job, const json_t *view, json_t **trials)
{
    return json_object_get(view, "sweep") ? get_trials(job, LEADERS, trials) : NULL;
}

static const char *settings_of(struct arena *arena, const json_t *trial)
{
    AUTO_BUF words = { 0 };
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(trial, "hyperparams"), name, value)
        buf_printf(&words, "%s%s=%s", words.length > 0 ? " " : "", text_printable(arena, name),
                   output_value(arena, value));
    return arena_strdup(arena, buf_text(&words));
}

static struct row trial_row(struct arena *arena, const json_t *trial)
{
    const json_t *value = json_object_get(trial, "value");
    const char *state = output_member(arena, trial, "state");
    const enum colour colour = text_equal(state, "completed") ? GREEN : text_equal(state, "failed") ? RED : PLAIN;
    return (struct row){ {
        output_member(arena, trial, "number"),
        json_is_number(value) ? arena_printf(arena, "%.6g", json_number_value(value)) : output_value(arena, value),
        output_member(arena, trial, "step"),
        output_paint(arena, stdout, colour, state),
        output_member(arena, trial, "model_id"),
        settings_of(arena, trial),
    } };
}

static void print_board(struct arena *arena, const json_t *sweep, const json_t *trials)
{
    output_table((struct row){ { "Trial", output_member(arena, sweep, "metric"), "Step", "State", "ID", "Settings" } },
                 trials, trial_row);
    const int64_t more = json_member_int(sweep, "made") - (int64_t)json_array_size(trials);
    if (more > 0)
        printf("and %" PRId64 " more, which `ffdl trials` lists\n", more);
}

void sweep_print(struct arena *arena, const json_t *view, const json_t *trials)
{
    const json_t *sweep = json_object_get(view, "sweep"), *best = json_object_get(sweep, "best");
    const json_t *rungs = json_object_get(sweep, "rungs");
    printf("Sweep:\n  Method: %s, to %s %s\n", output_member(arena, sweep, "method"),
           output_member(arena, sweep, "goal"), output_member(arena, sweep, "metric"));
    if (rungs)
        printf("  Rungs: %s (%s)\n", output_joined(arena, rungs, ", "),
               text_printable(arena, json_member_text(sweep, "rung_variable") ?: "steps of the metric"));
    printf("  Trials: %s of %s made, %s ended, %s failed\n", output_member(arena, sweep, "made"),
           output_member(arena, sweep, "trials"), output_member(arena, sweep, "ended"),
           output_member(arena, sweep, "failed"));
    printf("  Steps trained: %s\n", output_member(arena, sweep, "trained_steps"));
    if (best)
        printf("  Best: trial %s, %s\n", output_member(arena, best, "number"), output_member(arena, best, "model_id"));
    puts("Leader board:");
    print_board(arena, sweep, trials);
}

static struct err *list_trials(const struct job *job)
{
    json_auto_t *view = NULL;
    json_auto_t *trials = NULL;
    TRY(client_get(job->client, job_path(job, ""), &view));
    TRY(check_is_sweep(job->arena, view));
    TRY(get_trials(job, given.limit ?: INT32_MAX, &trials));
    json_auto_t *answer = json_pack("{sO?}", "trials", trials);
    if (given.json)
        output_json(answer);
    else
        print_board(job->arena, json_object_get(view, "sweep"), trials);
    return NULL;
}

struct err *cli_trials(struct arena *arena, const char *const *arguments)
{
    return job_act(arena, arguments, NAMING_ANY, list_trials);
}

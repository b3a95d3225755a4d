/* `logs`, `halt` and `delete`. */
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"

/* A log alone does not always say how its job stands: one that waits has none yet. */
static struct err *print_standing(struct arena *arena, struct client *client, const char *id)
{
    json_auto_t *job = NULL;
    TRY(client_get(client, client_job_path(arena, id, ""), &job));
    const json_t *status = json_object_get(json_object_get(job, "training"), "training_status");
    const char *name = json_member_text(status, "status"), *reason = json_member_text(status, "reason");
    if (name && reason)
        fprintf(stderr, "%s\n", text_printable(arena, arena_printf(arena, "The job is %s: %s", name, reason)));
    return NULL;
}

struct err *cli_logs(struct arena *arena, const char *const *arguments)
{
    const char *id = arguments[0];
    AUTO(client) client = NULL;
    TRY(client_open(&client));
    if (!given.json)
        printf("Getting model training logs for '%s'...\n", id);
    fflush(stdout);
    TRY(client_copy(client, client_job_path(arena, id, given.follow ? "/logs?follow=true" : "/logs"), STDOUT_FILENO,
                    given.follow));
    return print_standing(arena, client, id);
}

static struct err *act(struct arena *arena, const char *doing, const char *id, struct http_call call)
{
    AUTO(client) client = NULL;
    TRY(client_open(&client));
    printf("%s '%s'...\n", doing, id);
    TRY(client_call(client, client_job_path(arena, id, ""), call, NULL));
    puts("OK");
    return NULL;
}

struct err *cli_halt(struct arena *arena, const char *const *arguments)
{
    static const char halt[] = "{\"status\":\"halt\"}";
    return act(arena, "Halting training job", arguments[0],
               (struct http_call){ .method = "PATCH",
                                   .headers = (const char *const[]){ "Content-Type: application/json", NULL },
                                   .body = &(struct http_body){ .bytes = halt, .length = sizeof halt - 1 } });
}

struct err *cli_delete(struct arena *arena, const char *const *arguments)
{
    return act(arena, "Deleting model", arguments[0], (struct http_call){ .method = "DELETE" });
}

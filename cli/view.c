/* `list` and `show`. All that comes from the server is made printable first, since users wrote it. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "cli/commands.h"

enum { LIST_COLUMNS = 6, COLUMN_GAP = 3 };

static const char *text_of(struct arena *arena, const json_t *object, const char *key)
{
    const char *text = json_member_text(object, key);
    return text_printable(arena, text ? text : "");
}

static const char *date_of(struct arena *arena, const json_t *status, const char *key)
{
    int64_t epoch_ms;
    if (!text_to_int(text_of(arena, status, key), &epoch_ms))
        return "N/A";
    time_t seconds = epoch_ms / 1000;
    struct tm utc;
    char date[64];
    if (!gmtime_r(&seconds, &utc) || !strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S UTC", &utc))
        return "N/A";
    return arena_strdup(arena, date);
}

static const char *framework_of(struct arena *arena, const json_t *job)
{
    const json_t *framework = json_object_get(job, "framework");
    return arena_printf(arena, "%s:%s", text_of(arena, framework, "name"), text_of(arena, framework, "version"));
}

static const json_t *status_of(const json_t *job)
{
    return json_object_get(json_object_get(job, "training"), "training_status");
}

struct line {
    const char *cells[LIST_COLUMNS];
};

static int width_of(const char *utf8)
{
    int width = 0;
    for (; *utf8; utf8++)
        width += (*utf8 & 0xc0) != 0x80;
    return width;
}

static void print_table(const struct line *lines, size_t count)
{
    int widths[LIST_COLUMNS] = { 0 };
    for (size_t i = 0; i < count; i++)
        for (int column = 0; column < LIST_COLUMNS - 1; column++)
            widths[column] = MAX(widths[column], width_of(lines[i].cells[column]));
    for (size_t i = 0; i < count; i++) {
        for (int column = 0; column < LIST_COLUMNS; column++) {
            const char *cell = lines[i].cells[column];
            printf("%s%*s", cell, MAX(widths[column] - width_of(cell), 0) + COLUMN_GAP, "");
        }
        putchar('\n');
    }
}

struct err *cli_list(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    AUTO(client) client = NULL;
    json_auto_t *answer = NULL;
    TRY(client_open(&client));
    puts("Getting all models ...");
    TRY(client_get(client, "/v1/models", &answer));
    const json_t *jobs = json_object_get(answer, "models"), *job;
    size_t count = json_array_size(jobs), index;
    struct line *lines = ARENA_NEW(arena, struct line, 1 + count);
    lines[0] = (struct line){ { "ID", "Name", "Framework", "Training status", "Submitted", "Completed" } };
    json_array_foreach (jobs, index, job)
        lines[1 + index] =
            (struct line){ { text_of(arena, job, "model_id"), text_of(arena, job, "name"), framework_of(arena, job),
                             text_of(arena, status_of(job), "status"), date_of(arena, status_of(job), "submitted"),
                             date_of(arena, status_of(job), "completed") } };
    print_table(lines, 1 + count);
    printf("\n%zu records found.\n", count);
    return NULL;
}

static void print_ids(struct arena *arena, const char *label, const json_t *ids)
{
    size_t index;
    const json_t *id;
    printf("  %s: ", label);
    json_array_foreach (ids, index, id)
        if (json_is_string(id))
            printf("%s%s", index > 0 ? "," : "", text_printable(arena, json_string_value(id)));
    putchar('\n');
}

static void print_cards(struct arena *arena, const json_t *training)
{
    size_t index;
    const json_t *card;
    if (json_member_text(training, "gpu_type"))
        printf("  GPU type: %s\n", text_of(arena, training, "gpu_type"));
    json_array_foreach (json_object_get(training, "gpu_cards"), index, card)
        printf("  GPU %ld: %s (%s)\n", (long)json_member_int(card, "index"), text_of(arena, card, "name"),
               text_of(arena, card, "uuid"));
}

static void print_training(struct arena *arena, const json_t *job)
{
    const json_t *training = json_object_get(job, "training"), *status = status_of(job);
    printf("Training:\n  Status: %s\n", text_of(arena, status, "status"));
    printf("  Submitted: %s\n", date_of(arena, status, "submitted"));
    printf("  Completed: %s\n", date_of(arena, status, "completed"));
    printf("  Resources: %.2f CPUs | %.2f GPUs | %.2f %s Mem | %ld node(s)\n", json_member_number(training, "cpus"),
           json_member_number(training, "gpus"), json_member_number(training, "memory"),
           text_of(arena, training, "memory_unit"), (long)MAX(json_member_int(training, "learners"), 1));
    print_cards(arena, training);
    printf("  Command: %s\n", text_trim(arena, text_of(arena, training, "command")));
    print_ids(arena, "Input data ", json_object_get(training, "input_data"));
    print_ids(arena, "Output data", json_object_get(training, "output_data"));
    printf("  Results: %s\n", text_of(arena, training, "results"));
    if (json_member_text(status, "reason"))
        printf("  Reason: %s\n", text_of(arena, status, "reason"));
}

static void print_store(struct arena *arena, const json_t *store)
{
    printf("  ID: %s\n  Type: %s\n  Connection: \n", text_of(arena, store, "data_store_id"),
           text_of(arena, store, "type"));
    json_t *connection = json_object_get(store, "connection"), *value;
    const char *key;
    json_object_foreach (connection, key, value)
        printf("    %s: %s\n", text_printable(arena, key), text_of(arena, connection, key));
}

static void print_job(struct arena *arena, const json_t *job)
{
    printf("Id: %s\nModel definition:\n  Name: %s\n", text_of(arena, job, "model_id"), text_of(arena, job, "name"));
    printf("  Description: %s\n  Framework: %s\n", text_of(arena, job, "description"), framework_of(arena, job));
    print_training(arena, job);
    puts("Data stores:");
    size_t index;
    const json_t *store;
    json_array_foreach (json_object_get(job, "data_stores"), index, store)
        print_store(arena, store);
    puts("Summary metrics:\nOK");
}

/* Jansson indents with spaces, and FfDL with tabs. */
static void print_payload(json_t *job)
{
    json_auto_t *payload = json_pack("{sO}", "Payload", job);
    AUTO_FREE char *text = memory_check(json_dumps(payload, JSON_INDENT(1) | JSON_REAL_PRECISION(15)));
    for (char *line = text; (line = strchr(line, '\n'));)
        while (*++line == ' ')
            *line = '\t';
    puts(text);
}

struct err *cli_show(struct arena *arena, const char *const *arguments)
{
    AUTO(client) client = NULL;
    json_auto_t *job = NULL;
    TRY(client_open(&client));
    printf("Getting model '%s'...\n", arguments[0]);
    TRY(client_get(client, client_job_path(arena, arguments[0], ""), &job));
    if (given.json)
        print_payload(job);
    else
        print_job(arena, job);
    return NULL;
}

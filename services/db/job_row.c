#include "db/job_row.h"

#include <string.h>

struct err *row_job(struct row *row, struct arena *arena, struct job *job)
{
    job->id = row_text(row, arena);
    job->owner = row_text(row, arena);
    job->definition_bytes = row_int(row);
    job->status = job_status_named(row_text(row, arena));
    job->error_code = row_text(row, arena);
    job->reason = row_text(row, arena);
    job->exited = row_bool(row);
    job->exit_code = (int)row_int(row);
    job->submitted_ms = row_int(row);
    job->completed_ms = row_int(row);
    job->cards = row_cards(row, arena);
    const char *text = row_text(row, arena);
    json_auto_t *spec = NULL;
    TRY(json_parse(text, strlen(text), &spec));
    return job_spec_from_json(arena, spec, &job->spec);
}

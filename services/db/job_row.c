#include "db/job_row.h"

struct err *row_spec(struct row *row, struct arena *arena, struct manifest *spec)
{
    json_auto_t *json = NULL;
    TRY(row_json(row, &json));
    return job_spec_from_json(arena, json, spec);
}

struct err *row_job(struct row *row, struct arena *arena, struct job *job)
{
    job->id = row_text(row, arena);
    job->owner = row_text(row, arena);
    job->parent = row_text(row, arena);
    job->replica = row_bool(row);
    job->definition_bytes = row_int(row);
    job->status = job_status_named(row_text(row, arena));
    job->error_code = row_text(row, arena);
    job->reason = row_text(row, arena);
    job->exited = row_bool(row);
    job->exit_code = (int)row_int(row);
    job->submitted_ms = row_int(row);
    job->started_ms = row_int(row);
    job->completed_ms = row_int(row);
    job->cards = row_cards(row, arena);
    job->learners = row_learners(row, arena);
    return row_spec(row, arena, &job->spec);
}

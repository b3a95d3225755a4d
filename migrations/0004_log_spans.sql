-- The index of a job's log by line and by time: see services/joblog. It stays when the log moves to the store. A log
-- from before this table is indexed when its lines are first asked for.
CREATE TABLE log_spans (
    job_id         text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    lines_before   bigint NOT NULL,
    time_before    bigint NOT NULL, -- this and the next: of the line before the span, in ms since 1970
    arrival_before bigint NOT NULL,
    start_offset   bigint NOT NULL, -- in the log of all attempts; a span is whole lines of one attempt
    end_offset     bigint NOT NULL,
    batches        bigint[][] NOT NULL, -- pairs: how many lines came at once, and when
    PRIMARY KEY (job_id, lines_before)
);

-- A job's metrics, over all its attempts. The row comes with the first batch, and is locked while one is added.
CREATE TABLE metric_logs (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id  text NOT NULL UNIQUE REFERENCES jobs ON DELETE CASCADE,
    records bigint NOT NULL DEFAULT 0, -- and so the highest rindex
    bytes   bigint NOT NULL DEFAULT 0,
    time_ms bigint NOT NULL DEFAULT 0 -- of the last record
);

CREATE TABLE metric_groups (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    log_id bigint NOT NULL REFERENCES metric_logs ON DELETE CASCADE,
    label  text NOT NULL,
    subid  text NOT NULL, -- this and the next are '' if there is none
    run    text NOT NULL,
    latest bigint NOT NULL DEFAULT 0, -- the rindex of its last record
    UNIQUE (log_id, label, subid, run)
);

-- Records as clients page through them. Both rindex and time_ms strictly increase within a log.
CREATE TABLE metric_records (
    log_id   bigint NOT NULL REFERENCES metric_logs ON DELETE CASCADE,
    rindex   bigint NOT NULL,
    time_ms  bigint NOT NULL,
    origin   bigint NOT NULL, -- see services/collector/metric.h
    group_id bigint NOT NULL,
    attempt  integer NOT NULL, -- its number
    size     integer NOT NULL, -- of the next two, so that a reader can stop short without unpacking them
    etimes   json NOT NULL,
    vals     json NOT NULL,
    PRIMARY KEY (log_id, rindex)
);
CREATE INDEX metric_records_by_time ON metric_records (log_id, time_ms);
CREATE INDEX metric_records_by_origin ON metric_records (origin);

-- The same numbers as curves. A row has what one batch added to one key of one group, as parallel arrays in the order
-- of the records, so a curve is read without the job's other keys and without parsing.
CREATE TABLE metric_spans (
    group_id     bigint NOT NULL REFERENCES metric_groups ON DELETE CASCADE,
    key          text NOT NULL,
    first_rindex bigint NOT NULL,
    attempt      integer NOT NULL,
    steps        bigint[] NOT NULL, -- NULL where a record names none
    times_ms     bigint[] NOT NULL,
    numbers      double precision[] NOT NULL, -- NaN and the infinities too
    PRIMARY KEY (group_id, key, first_rindex)
);

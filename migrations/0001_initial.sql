CREATE TABLE users (
    name          text PRIMARY KEY,
    password_hash text, -- Argon2id; NULL only for the demo login
    created_at    timestamptz NOT NULL DEFAULT now()
);
INSERT INTO users (name) VALUES ('test-user');

-- What the leading scheduler can place learners on. The API reads it to refuse a job that can never fit.
CREATE TABLE nodes (
    name         text PRIMARY KEY,
    millicpus    bigint NOT NULL,
    memory_bytes bigint NOT NULL,
    gpus         integer NOT NULL
);

CREATE TABLE jobs (
    id               text PRIMARY KEY,
    serial           bigint GENERATED ALWAYS AS IDENTITY, -- the order of submission
    owner            text NOT NULL REFERENCES users,
    spec             jsonb NOT NULL, -- the manifest with its defaults filled in and its store keys sealed
    definition_bytes bigint NOT NULL,
    learners         integer NOT NULL, -- this and the next three: what the scheduler books, for each learner
    millicpus        bigint NOT NULL,
    memory_bytes     bigint NOT NULL,
    gpus             integer NOT NULL,
    status           text NOT NULL,
    halt_requested   boolean NOT NULL DEFAULT false,
    error_code       text,
    exit_code        integer,
    reason           text, -- why it waits, or why it ended as it did
    submitted_at     timestamptz NOT NULL DEFAULT now(),
    completed_at     timestamptz,
    deleted_at       timestamptz -- hidden at once; the row goes when its objects have left the store
);
CREATE INDEX jobs_of_owner ON jobs (owner, serial) WHERE deleted_at IS NULL;
CREATE INDEX jobs_queued ON jobs (serial) WHERE status = 'QUEUED' AND deleted_at IS NULL;
CREATE INDEX jobs_deleted ON jobs (serial) WHERE deleted_at IS NOT NULL;

CREATE TABLE job_events (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    event  text NOT NULL,
    status text NOT NULL, -- the one that the event led to
    reason text
);
CREATE INDEX job_events_of_job ON job_events (job_id, id);

-- One try at running a job. Its tokens are good, and its resources booked, until it has ended.
CREATE TABLE attempts (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id     text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number     integer NOT NULL, -- from 1 within its job
    started_at timestamptz NOT NULL DEFAULT now(),
    ended_at   timestamptz,
    ended_by   text, -- an event
    UNIQUE (job_id, number)
);
CREATE UNIQUE INDEX attempts_live ON attempts (job_id) WHERE ended_at IS NULL;

CREATE TABLE learners (
    attempt_id   bigint NOT NULL REFERENCES attempts ON DELETE CASCADE,
    number       integer NOT NULL, -- from 1: LEARNER_ID
    role         text NOT NULL DEFAULT 'worker',
    node         text NOT NULL,
    millicpus    bigint NOT NULL,
    memory_bytes bigint NOT NULL,
    gpus         integer NOT NULL,
    log_bytes    bigint NOT NULL DEFAULT 0,
    log_archived boolean NOT NULL DEFAULT false, -- its log has moved from log_chunks to the store
    PRIMARY KEY (attempt_id, number)
);
CREATE INDEX learners_unarchived ON learners (attempt_id) WHERE NOT log_archived;

CREATE TABLE log_chunks (
    attempt_id bigint NOT NULL,
    learner    integer NOT NULL,
    end_offset bigint NOT NULL, -- just past its last byte, so that the index finds the chunk that holds any byte
    at         timestamptz NOT NULL DEFAULT now(),
    bytes      bytea NOT NULL,
    PRIMARY KEY (attempt_id, learner, end_offset),
    FOREIGN KEY (attempt_id, learner) REFERENCES learners ON DELETE CASCADE
);

-- A webhook has no queue. It has a place in each of its job's three histories, and the one message that is on its way.
CREATE TABLE hooks (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id      text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    type        text NOT NULL, -- update, metrics, logs or all
    name        text NOT NULL,
    url         text NOT NULL, -- sealed, as is the next
    secret      text NOT NULL,
    state       text NOT NULL DEFAULT 'active', -- or done, or abandoned
    last_event  bigint NOT NULL DEFAULT 0, -- this and the next two: the last that has been put in a message
    last_record bigint NOT NULL DEFAULT 0,
    last_line   bigint NOT NULL DEFAULT 0,
    log_bytes   bigint NOT NULL DEFAULT 0, -- how long the log was when it last had no line to send
    ending      boolean NOT NULL DEFAULT false, -- nothing follows the message below
    message_id  text,
    message     text,
    delivered   bigint NOT NULL DEFAULT 0,
    failures    integer NOT NULL DEFAULT 0, -- since the last delivery
    last_error  text,
    claim       bigint NOT NULL DEFAULT 0, -- counts up, so that a sender whose claim has lapsed can change nothing
    claimed     boolean NOT NULL DEFAULT false,
    due_at      timestamptz NOT NULL DEFAULT now(), -- when its pause ends, or its claim lapses
    UNIQUE (job_id, type, name)
);
CREATE INDEX hooks_active ON hooks (due_at) WHERE state = 'active';

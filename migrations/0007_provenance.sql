-- What an attempt ran on: its code's hash, its image, and its data's versions. See services/runner/provenance.c.
CREATE TABLE provenance (
    attempt_id bigint PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
    record     jsonb NOT NULL
);

-- A model that is served under a name. services/deployment/rollout.h has the rules by which these rows change.
CREATE TABLE deployments (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner      text NOT NULL REFERENCES users,
    name       text NOT NULL,
    replicas   integer NOT NULL, -- how many are wanted
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (owner, name)
);

-- What a deployment was told to serve. A row goes once nothing can fall back on it.
CREATE TABLE revisions (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    deployment_id bigint NOT NULL REFERENCES deployments ON DELETE CASCADE,
    job_id        text NOT NULL, -- no foreign key, since the job of one that was given up may be deleted
    model         jsonb NOT NULL, -- in the form of services/job/servable.c
    millicpus     bigint NOT NULL, -- this and the next: of each replica
    memory_bytes  bigint NOT NULL,
    ready_at      timestamptz, -- when one of its replicas last became ready
    failure       text -- why it was given up, if it was
);
CREATE INDEX revisions_of_deployment ON revisions (deployment_id, id);
CREATE INDEX revisions_of_job ON revisions (job_id);

-- A job that the platform has made is queued, booked, run and logged as any other, but lists of jobs leave it out.
ALTER TABLE jobs
    ADD parent  text, -- what it was made for: a job's id, or a deployment's name. NULL if its owner submitted it.
    ADD replica boolean NOT NULL DEFAULT false; -- of that deployment
ALTER TABLE job_tallies ADD listed boolean NOT NULL DEFAULT true;

CREATE OR REPLACE FUNCTION tally_new_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO job_tallies
        SELECT owner, status, count(*), parent IS NULL FROM added WHERE deleted_at IS NULL GROUP BY 1, 2, 4;
    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION tally_changed_job() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO job_tallies SELECT OLD.owner, OLD.status, -1, OLD.parent IS NULL WHERE OLD.deleted_at IS NULL
        UNION ALL SELECT NEW.owner, NEW.status, 1, NEW.parent IS NULL WHERE TG_OP = 'UPDATE' AND NEW.deleted_at IS NULL;
    RETURN NULL;
END
$$;

CREATE INDEX jobs_replicas ON jobs (owner) WHERE replica AND deleted_at IS NULL;
ALTER TABLE attempts ADD serves_at text; -- HOST:PORT of a replica's runner, once its model server is ready

CREATE TABLE replicas (
    job_id      text PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    revision_id bigint NOT NULL REFERENCES revisions ON DELETE CASCADE,
    setbacks    integer NOT NULL -- how many in a row had failed before it
);
CREATE INDEX replicas_of_revision ON replicas (revision_id);

-- A replica stores no results.
DROP TRIGGER claim_result_folder ON jobs;
CREATE TRIGGER claim_result_folder AFTER INSERT ON jobs
    FOR EACH ROW WHEN (NOT NEW.replica) EXECUTE FUNCTION claim_result_folder();

CREATE TABLE deployment_tokens (
    digest        text PRIMARY KEY,
    deployment_id bigint NOT NULL REFERENCES deployments ON DELETE CASCADE,
    name          text NOT NULL,
    demo          boolean NOT NULL, -- made with the demo login, and so good only where that is
    created_at    timestamptz NOT NULL DEFAULT now(),
    UNIQUE (deployment_id, name)
);

CREATE FUNCTION revoke_deployment_tokens() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM deployment_tokens USING deployments d WHERE d.id = deployment_id AND d.owner = NEW.name;
    RETURN NULL;
END
$$;
CREATE TRIGGER revoke_deployment_tokens AFTER UPDATE OF disabled ON users
    FOR EACH ROW WHEN (NEW.disabled) EXECUTE FUNCTION revoke_deployment_tokens();

CREATE TRIGGER wake_for_deployments AFTER UPDATE ON deployments EXECUTE FUNCTION wake_scheduler();
CREATE TRIGGER wake_for_revisions AFTER INSERT OR UPDATE ON revisions EXECUTE FUNCTION wake_scheduler();
CREATE TRIGGER wake_for_disabled_user AFTER UPDATE OF disabled ON users
    FOR EACH ROW WHEN (OLD.disabled <> NEW.disabled) EXECUTE FUNCTION wake_scheduler();

-- A sweep is a row of `jobs` too, and so has an id, a spec, a status and a zip. It is never placed: its attempt has no
-- learners, and only holds its log. What it does is to make its trials, which are jobs whose `parent` it is.
CREATE TABLE sweeps (
    id       text PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    restless boolean NOT NULL DEFAULT true, -- it needs a turn even though none of its trials has news
    expects  boolean NOT NULL DEFAULT true, -- no trial has reported the metric, and its log has yet to say so
    failure  text, -- the last trial's to end, and how many in a row have been like it
    failures integer NOT NULL DEFAULT 0,
    verdict  text -- why it is to fail, once its trials have been halted
);

-- A row is added in one transaction with its job, so the key makes it impossible to run a trial twice.
CREATE TABLE trials (
    sweep_id    text NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    number      integer NOT NULL, -- from 1, with no gaps
    job_id      text UNIQUE REFERENCES jobs ON DELETE SET NULL,
    hyperparams json NOT NULL, -- those that were drawn
    state       text NOT NULL DEFAULT 'running', -- this and the next two: see services/search/search.h
    rung        integer NOT NULL DEFAULT 0,
    results     double precision[] NOT NULL DEFAULT '{}',
    records     bigint NOT NULL DEFAULT 0, -- how many its job's metrics had when the next two were read
    value       double precision, -- the metric's last; NaN for any that is not finite
    step        bigint,
    stale       bigint NOT NULL DEFAULT 0, -- how many records it had when last promoted, which give no later result
    trained     bigint NOT NULL DEFAULT 0, -- steps, over all attempts that had ended when it last stopped
    remark      text, -- why it failed, if its job did not
    retried     boolean NOT NULL DEFAULT false, -- it has failed before
    PRIMARY KEY (sweep_id, number)
);
CREATE INDEX trials_live ON trials (sweep_id) WHERE state IN ('running', 'stopping');

-- On the scheduler's channel, so that no connection is kept for sweeps while there are none.
CREATE FUNCTION wake_steering() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NOTIFY ffdl_schedule, 'sweeps';
    RETURN NULL;
END
$$;
CREATE TRIGGER wake_steering AFTER UPDATE OF status, halt_requested, deleted_at ON jobs FOR EACH ROW
    WHEN (CASE WHEN NEW.parent IS NULL THEN NEW.spec ? 'sweep'
               ELSE NOT NEW.replica AND coalesce(NEW.completed_at, NEW.deleted_at) IS NOT NULL END)
    EXECUTE FUNCTION wake_steering();

-- The Idempotency-Key that a job was submitted with, and a keyed hash of what was submitted. Deleting the job frees
-- the key.
ALTER TABLE jobs ADD COLUMN idempotency_key text, ADD COLUMN submission_digest text;
CREATE UNIQUE INDEX jobs_by_key ON jobs (owner, idempotency_key)
    WHERE idempotency_key IS NOT NULL AND deleted_at IS NULL;

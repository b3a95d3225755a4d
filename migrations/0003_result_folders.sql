-- Whose each job's folder of results is. A row outlives its job, as the results do.
CREATE TABLE result_folders (
    job_id text PRIMARY KEY,
    owner  text NOT NULL,
    path   text COLLATE "C" -- 'bucket/prefix/id/' in the platform's store; NULL if it is in another
);
CREATE INDEX result_folders_by_path ON result_folders (path);

-- The folder that job_results() in services/job/job.c gives.
CREATE FUNCTION result_folder_path(job_id text, spec jsonb) RETURNS text IMMUTABLE LANGUAGE sql AS $$
    SELECT CASE WHEN store IS NULL THEN 'training-results/'
                WHEN store->>'endpoint' IS NULL THEN concat(store#>>'{results,bucket}', '/', store#>>'{results,prefix}')
           END || job_id || '/'
    FROM jsonb_path_query_first(spec, '$.stores[*] ? (exists(@.results) && @.type != "mount_volume")') AS store
$$;

CREATE FUNCTION claim_result_folder() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO result_folders VALUES (NEW.id, NEW.owner, result_folder_path(NEW.id, NEW.spec));
    RETURN NULL;
END
$$;
CREATE TRIGGER claim_result_folder AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION claim_result_folder();

INSERT INTO result_folders SELECT id, owner, result_folder_path(id, spec) FROM jobs;

-- What a cluster's other workloads have of each node for now.
ALTER TABLE nodes
    ADD taken_millicpus    bigint NOT NULL DEFAULT 0,
    ADD taken_memory_bytes bigint NOT NULL DEFAULT 0,
    ADD taken_gpus         bigint NOT NULL DEFAULT 0;

-- Why the leading scheduler can start nothing at all for now; NULL if it can.
ALTER TABLE offer ADD trouble text;

-- The image that learner 1 ran in, where only the executor can tell.
ALTER TABLE attempts ADD image_id text;

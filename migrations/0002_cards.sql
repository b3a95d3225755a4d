-- Lists in the form of services/job/card.c: the GPUs that a node offers, and those that a learner was given.
ALTER TABLE nodes ADD cards jsonb NOT NULL DEFAULT '[]';
ALTER TABLE learners ADD cards jsonb NOT NULL DEFAULT '[]';

-- The cards that are taken; the key makes it impossible to book one twice. A row stays until the scheduler has seen
-- the learner's container go. That may be after its job has been deleted and purged, so there is no foreign key.
CREATE TABLE card_holds (
    uuid       text PRIMARY KEY,
    attempt_id bigint NOT NULL,
    learner    integer NOT NULL
);

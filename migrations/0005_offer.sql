-- One row: the frameworks and volumes of the leading scheduler's machine, which need not be the API's.
CREATE TABLE offer (
    offer jsonb -- in the form of services/settings/offer.c; NULL until a scheduler has led
);
INSERT INTO offer VALUES (NULL);

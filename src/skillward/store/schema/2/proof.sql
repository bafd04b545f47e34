-- What `prove` found. `key` is a digest of all that the row depends on, and `body` is JSON.
CREATE TABLE proofs (
    target TEXT NOT NULL,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (target, key)
);

-- Each run of a case, so that none is paid for twice.
CREATE TABLE proof_runs (
    target TEXT NOT NULL,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (target, key)
);

CREATE INDEX proofs_of_harm ON proofs (target) WHERE json_extract(body, '$.verdict') = 'harms';

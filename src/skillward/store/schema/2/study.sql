-- What a model found in each version of a skill. Its card is in `cards`.
CREATE TABLE reviews (
    target TEXT NOT NULL,
    kind TEXT NOT NULL,     -- study; lesson: against its conversation; no answer; bad answer
    digest TEXT NOT NULL,   -- the SHA-256 of the text of SKILL.md
    name TEXT NOT NULL,
    at REAL NOT NULL,
    model TEXT NOT NULL,
    summary TEXT NOT NULL,  -- who read it and how much of it, or the cause of the failure
    stems TEXT NOT NULL,    -- checksums of its distinct stems, by which a small edit is known
    remarks TEXT NOT NULL,  -- JSON
    PRIMARY KEY (target, kind, digest)
);
CREATE INDEX reviews_by_digest ON reviews (digest);

-- What a model, or an import, says that each version of a skill is asked for with.
CREATE TABLE cards (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    target TEXT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,  -- the SHA-256 of the text of SKILL.md that the card describes
    card TEXT NOT NULL,    -- JSON: requests, keywords and not_for
    revision INTEGER NOT NULL,  -- a checksum of both, by which the index sees a change
    UNIQUE (target, digest)
);
CREATE INDEX cards_by_name ON cards (name, revision);
CREATE INDEX cards_by_digest ON cards (digest);

-- The skills that recent conversations were offered, so that none is offered twice.
CREATE TABLE offers (
    id INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (conversation, name)
);

-- A `target` is the path of a skill's folder or of a memory file: from the Hermes home where it
-- is inside it, else absolute. Times are seconds since 1970, UTC.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Messages that wait to be shown once.
CREATE TABLE notices (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    audience TEXT NOT NULL,  -- agent, user (in a reply) or owner (in a reply or the terminal)
    conversation TEXT,       -- null: whichever comes first
    text TEXT NOT NULL
);

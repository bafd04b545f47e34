-- Skills that the lifecycle has marked stale. Hermes would clear a mark kept in its own records.
CREATE TABLE stale (
    target TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    reason TEXT NOT NULL,  -- unverified, inconsistent, failing or idle
    since REAL NOT NULL
) WITHOUT ROWID;

-- The last change to each skill that a fall in its success rate was reported for.
CREATE TABLE declines (target TEXT PRIMARY KEY, change INTEGER NOT NULL) WITHOUT ROWID;

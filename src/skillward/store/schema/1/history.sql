-- File contents. `data` is zlib. Where `base` is set, it is one stream for each 16 KiB of content,
-- whose dictionary is the 32 KiB of that blob from 8 KiB before the same offset.
CREATE TABLE blobs (
    id INTEGER PRIMARY KEY,
    sha256 BLOB NOT NULL UNIQUE,
    base INTEGER,
    data BLOB NOT NULL
);
CREATE INDEX blobs_by_base ON blobs (base) WHERE base IS NOT NULL;

-- A whole skill folder, or a memory file, at one moment.
CREATE TABLE versions (id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT NOT NULL UNIQUE);
CREATE TABLE files (
    version INTEGER NOT NULL,
    path BLOB NOT NULL,
    mode INTEGER NOT NULL,  -- st_mode: a file, a folder, or a link whose content is its target
    blob INTEGER NOT NULL,
    PRIMARY KEY (version, path)
) WITHOUT ROWID;
CREATE INDEX files_by_blob ON files (blob);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    kind TEXT NOT NULL,  -- skill, memory, or cron for the list of skills of one job
    target TEXT NOT NULL,
    name TEXT NOT NULL,
    action TEXT NOT NULL,
    before INTEGER,      -- a version; null where the target did not exist
    after INTEGER,
    actor TEXT NOT NULL,
    model TEXT,
    conversation TEXT,
    batch TEXT,
    findings TEXT NOT NULL,  -- JSON
    note TEXT NOT NULL,
    removes INTEGER NOT NULL,
    usage TEXT  -- JSON: Hermes's record of a removed skill, which it erases on a delete
);
CREATE INDEX changes_by_target ON changes (target, id);
CREATE INDEX changes_by_before ON changes (before);
CREATE INDEX changes_by_after ON changes (after);

-- What each target held at the last look.
CREATE TABLE heads (
    target TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    version INTEGER,
    live INTEGER NOT NULL,  -- 0 once it is removed, even if some of its files are left
    stamp INTEGER NOT NULL,
    archived INTEGER NOT NULL,
    model TEXT
) WITHOUT ROWID;
CREATE INDEX heads_by_version ON heads (version);
CREATE INDEX heads_archived ON heads (archived) WHERE archived;

-- Writes in progress. A row that outlives the write lock belongs to a process that died.
CREATE TABLE journal (
    target TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    action TEXT NOT NULL,
    before INTEGER,
    after INTEGER,
    author TEXT NOT NULL,  -- JSON
    held INTEGER NOT NULL
) WITHOUT ROWID;

-- Changes that are rolled back unless the rest of their batch succeeds.
CREATE TABLE holds (change INTEGER PRIMARY KEY, process INTEGER NOT NULL, at REAL NOT NULL);

-- Recent failed writes, which guard their targets against deletes.
CREATE TABLE failures (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    scope TEXT NOT NULL,  -- the normalised name of a skill, or a memory file
    part TEXT NOT NULL,   -- a file in the skill, or normalised text of a memory entry
    action TEXT NOT NULL,
    error TEXT NOT NULL
);

-- The content that a conversation last read or wrote, to notice a stale overwrite.
CREATE TABLE sightings (
    id INTEGER PRIMARY KEY,
    reader TEXT NOT NULL,
    target TEXT NOT NULL,
    file TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    UNIQUE (reader, target, file)
);

-- Writes and waivers that wait for a person.
CREATE TABLE proposals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    target TEXT NOT NULL,
    name TEXT NOT NULL,
    action TEXT NOT NULL,  -- `waive` where the write is already made and only its waivers wait
    before INTEGER,
    after INTEGER,
    author TEXT NOT NULL,    -- JSON
    findings TEXT NOT NULL,  -- JSON
    notes TEXT NOT NULL,     -- JSON
    waivers TEXT NOT NULL,   -- JSON
    superseded INTEGER NOT NULL DEFAULT 0
);

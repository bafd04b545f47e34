-- The last verdict on each skill, and all that it rested on.
CREATE TABLE verdicts (
    target TEXT PRIMARY KEY,
    digest TEXT NOT NULL,    -- the hash of the content that was judged
    stamp INTEGER NOT NULL,  -- the files' status then: while it is the same, so is the content
    rules TEXT NOT NULL,     -- the version of the rules
    facts TEXT NOT NULL,     -- JSON: every question that a rule asked, with its answer
    findings TEXT NOT NULL,  -- JSON, before waivers
    status TEXT NOT NULL,
    warnings TEXT NOT NULL,  -- JSON: one line for each warning that no waiver covers
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    verified_at REAL NOT NULL,
    model TEXT
);

-- How a skill came to be, where Skillward saw it.
CREATE TABLE births (
    target TEXT PRIMARY KEY,
    at REAL NOT NULL,
    actor TEXT NOT NULL,
    model TEXT,
    adopted INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- Waivers that an agent wrote into a skill. They do not count while they are here.
CREATE TABLE unapproved_waivers (
    waiver TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (target, waiver)
) WITHOUT ROWID;

-- New skills that name files still to come. They are hidden until the files exist.
CREATE TABLE unfinished (
    target TEXT PRIMARY KEY,
    files TEXT NOT NULL,  -- JSON
    conversation TEXT,
    process INTEGER NOT NULL,
    at REAL NOT NULL
) WITHOUT ROWID;

-- The last verdict on each skill, and all that it rested on.
CREATE TABLE verdicts (
    target TEXT PRIMARY KEY,
    digest TEXT NOT NULL,    -- the hash of the content that was judged
    stamp INTEGER NOT NULL,  -- the files' status then: while it is the same, so is the content
    rules TEXT NOT NULL,     -- the version of the rules
    peers TEXT NOT NULL,     -- a hash of all the library's descriptions
    facts TEXT NOT NULL,     -- JSON: every question that a rule asked, with its answer
    findings TEXT NOT NULL,  -- JSON, before waivers
    status TEXT NOT NULL,
    warnings TEXT NOT NULL,  -- JSON: one line for each warning that no waiver covers
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    verified_at REAL NOT NULL,
    renewed_at REAL,         -- when the schedule last came to it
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

-- The last result of each later stage. It counts for as long as the skill has this content.
CREATE TABLE stage_results (
    target TEXT NOT NULL,
    stage TEXT NOT NULL,
    digest TEXT NOT NULL,
    result TEXT NOT NULL,  -- JSON: a StageResult
    PRIMARY KEY (target, stage)
) WITHOUT ROWID;

-- The latest runs of each skill's declared tests. One row stands for all of its tests, once.
CREATE TABLE test_runs (
    id INTEGER PRIMARY KEY,
    target TEXT NOT NULL,
    at REAL NOT NULL,
    digest TEXT NOT NULL,
    outcome TEXT NOT NULL  -- passed, failed, or lacking: it needs a program that is not here
);
CREATE INDEX test_runs_by_target ON test_runs (target, id);

-- How far repeated runs of one content last agreed, from 0 to 1.
CREATE TABLE consistency (
    target TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    score REAL NOT NULL,
    at REAL NOT NULL
) WITHOUT ROWID;

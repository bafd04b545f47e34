-- Each time that a skill was loaded, with the tool calls that followed. The latest of each skill.
CREATE TABLE uses (
    target TEXT NOT NULL,
    number INTEGER NOT NULL,  -- counts the skill's uses from 1, those no longer kept included
    at REAL NOT NULL,
    conversation TEXT NOT NULL,
    digest TEXT NOT NULL,     -- the hash of the content that was loaded, as in `versions`
    calls INTEGER NOT NULL,   -- without those that failed for a reason that passes
    failures INTEGER NOT NULL,
    outcome TEXT NOT NULL,    -- worked, failed, or unknown where there were no such calls
    PRIMARY KEY (target, number)
) WITHOUT ROWID;

-- The last primary skill of recent conversations.
CREATE TABLE followups (
    id INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL UNIQUE,
    target TEXT NOT NULL
);

-- The latest routed turns, and how long each decision took. Both are JSON, free of prompt text.
CREATE TABLE audit (id INTEGER PRIMARY KEY AUTOINCREMENT, entry TEXT NOT NULL);
CREATE TABLE timings (id INTEGER PRIMARY KEY AUTOINCREMENT, entry TEXT NOT NULL);

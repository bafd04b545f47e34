-- Conversations that evidence was taken from. Sessions that continue one another are one row.
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,  -- its latest activity
    turns INTEGER NOT NULL,
    imported INTEGER NOT NULL DEFAULT 0  -- known only from curator-evolver's previews
) WITHOUT ROWID;

-- One tool call, or one load of a skill. It holds no text of a prompt or a reply.
CREATE TABLE evidence (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,  -- a hash that is the same live and in a backfill
    at REAL NOT NULL,
    conversation TEXT NOT NULL,
    turn INTEGER NOT NULL,
    target TEXT,            -- the skill that was loaded, or that the call followed
    tool TEXT NOT NULL,     -- skill_view for every kind of load
    outcome TEXT NOT NULL,  -- worked, failed, transient or unknown
    action TEXT NOT NULL,   -- the command without secrets; empty if it is long or follows no skill
    error TEXT NOT NULL     -- the diagnosis in its output, without secrets or instructions
);
CREATE INDEX evidence_by_target ON evidence (target, at) WHERE target IS NOT NULL;
CREATE INDEX evidence_by_conversation ON evidence (conversation);
CREATE INDEX evidence_by_time ON evidence (at);

-- Lessons that were once written. One that has left its skill returns only on newer evidence.
CREATE TABLE taught (
    target TEXT NOT NULL,
    lesson TEXT NOT NULL,  -- a hash
    at REAL NOT NULL,      -- when it was put in, or withdrawn
    change INTEGER,        -- the change that put it in
    PRIMARY KEY (target, lesson)
) WITHOUT ROWID;

-- The curator's latest runs. One without a receipt is running, or its process died.
CREATE TABLE curator_runs (id INTEGER PRIMARY KEY, at REAL NOT NULL, batch TEXT NOT NULL, receipt TEXT);

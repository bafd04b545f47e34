-- One tool call, or one load of a skill. It holds no text of a prompt or a reply.
CREATE TABLE evidence (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,  -- a hash that is the same live and in a backfill
    at REAL NOT NULL,
    conversation TEXT NOT NULL,   -- sessions that continue or branch from one another are one
    turn INTEGER NOT NULL,
    skill TEXT,             -- the name of the skill that was loaded, or that the call followed
    target TEXT,            -- its folder, where that was known
    tool TEXT NOT NULL,     -- skill_view for every kind of load
    outcome TEXT NOT NULL,  -- worked, failed or transient
    command TEXT NOT NULL,  -- without secrets; empty if it is long or follows no skill
    error TEXT NOT NULL,    -- the diagnosis in its output, in known words only
    imported INTEGER NOT NULL  -- known only from curator-evolver's previews
);
CREATE INDEX evidence_by_skill ON evidence (skill, at) WHERE skill IS NOT NULL;
CREATE INDEX evidence_by_conversation ON evidence (conversation);
CREATE INDEX evidence_by_time ON evidence (at);

-- Lessons that were once written. One that has left its skill returns only on newer evidence.
CREATE TABLE taught (
    target TEXT NOT NULL,
    failed TEXT NOT NULL,
    worked TEXT NOT NULL,
    at REAL NOT NULL,  -- when it was last written, or withdrawn
    change INTEGER,    -- the change that put it in
    PRIMARY KEY (target, failed, worked)
) WITHOUT ROWID;

-- The curator's latest runs. One without a receipt is running, or its process died.
CREATE TABLE curator_runs (id INTEGER PRIMARY KEY, at REAL NOT NULL, batch TEXT NOT NULL, receipt TEXT);

-- A failure guards for seconds, and format 1 kept the words of a memory selector in `part`.
-- `part` is now a file in the skill, or the digest of a memory entry.
DELETE FROM failures;
ALTER TABLE failures ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE failures ADD COLUMN wording TEXT NOT NULL DEFAULT '[]';  -- JSON: short hashes
ALTER TABLE failures ADD COLUMN batch TEXT;
ALTER TABLE failures ADD COLUMN lifted INTEGER NOT NULL DEFAULT 0;

-- A notice of the background review also goes to a new conversation of this person.
ALTER TABLE notices ADD COLUMN person TEXT;

-- What a turn has done so far, where each of its hooks is a process.
CREATE TABLE receipts (
    id INTEGER PRIMARY KEY,
    conversation TEXT,
    heading TEXT NOT NULL,
    name TEXT NOT NULL,
    each_counts INTEGER NOT NULL
);

-- A `target` under the user's home folder now starts with `~/`.

-- A file over 1 MiB is a blob with no base and empty `data`, whose pieces are blobs too.
CREATE TABLE chunks (
    blob INTEGER NOT NULL,
    number INTEGER NOT NULL,
    chunk INTEGER NOT NULL,
    PRIMARY KEY (blob, number)
) WITHOUT ROWID;
CREATE INDEX chunks_by_chunk ON chunks (chunk);

-- A version lists every path. `blob` is 0 where the content was not kept. `size` is null in format 1.
ALTER TABLE files ADD COLUMN size INTEGER;

CREATE TABLE checked_versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL,  -- of the skill as the rules see it, as in `verdicts` and `uses`
    checksum BLOB UNIQUE   -- of each path with its mode, size and hash; null in format 1
);
INSERT INTO checked_versions (id, digest) SELECT id, digest FROM versions;
DROP TABLE versions;
ALTER TABLE checked_versions RENAME TO versions;

ALTER TABLE changes ADD COLUMN identity TEXT;      -- one skill's, under all of its names and paths
ALTER TABLE changes ADD COLUMN position REAL;      -- the order: `at`, but never backwards
ALTER TABLE changes ADD COLUMN touches TEXT;       -- changes with equal values are pruned together
ALTER TABLE changes ADD COLUMN follows INTEGER;    -- in a move: the removal from the old place
ALTER TABLE changes ADD COLUMN undone_by INTEGER;
ALTER TABLE changes ADD COLUMN source TEXT DEFAULT '';  -- what brought an update; null until known
ALTER TABLE changes ADD COLUMN imported INTEGER NOT NULL DEFAULT 0;  -- it happened elsewhere

ALTER TABLE heads ADD COLUMN identity TEXT;
ALTER TABLE heads ADD COLUMN whole INTEGER;   -- `version` with its generated folders, if one was taken
ALTER TABLE heads ADD COLUMN installed TEXT;  -- a hash of what installers' lock files say of it
UPDATE heads SET identity = lower(hex(randomblob(8))), stamp = 0;
CREATE INDEX heads_by_name ON heads (name);
CREATE INDEX heads_by_identity ON heads (identity);
CREATE INDEX heads_removed ON heads (description) WHERE NOT live;
CREATE INDEX heads_by_whole ON heads (whole) WHERE whole IS NOT NULL;

-- Format 1 has a move as a removal and a creation of the same version in one batch.
UPDATE changes SET follows = (
    SELECT max(gone.id) FROM changes AS gone WHERE gone.before = changes.after AND gone.removes
        AND gone.batch = changes.batch AND gone.target != changes.target
) WHERE action = 'create';
WITH RECURSIVE moves (old, new) AS (
    SELECT gone.target, made.target FROM changes AS made JOIN changes AS gone ON gone.id = made.follows
    WHERE gone.target IN (SELECT target FROM heads WHERE NOT live)
), reach (start, target) AS (
    SELECT old, new FROM moves UNION SELECT start, new FROM reach JOIN moves ON old = target
)
UPDATE heads SET identity = coalesce((
    SELECT last.identity FROM reach JOIN heads AS last USING (target)
    WHERE start = heads.target AND last.target NOT IN (SELECT old FROM moves)
), identity) WHERE NOT live;

CREATE TEMPORARY TABLE positions (id INTEGER PRIMARY KEY, at REAL);
INSERT INTO positions SELECT id, max(at) OVER (ORDER BY id) FROM changes;
UPDATE changes SET
    identity = coalesce((SELECT identity FROM heads WHERE target = changes.target), target),
    position = (SELECT at FROM positions WHERE id = changes.id),
    touches = CASE WHEN (
        SELECT count(*) = 2 AND min(blob) = max(blob) FROM files
        WHERE version IN (before, after) AND path = CAST('SKILL.md' AS BLOB)
    ) THEN '?' ELSE 'SKILL.md' END;
DROP TABLE positions;
CREATE INDEX changes_by_identity ON changes (identity, touches, position);
CREATE INDEX changes_by_position ON changes (position);
CREATE INDEX changes_by_batch ON changes (batch, removes);
CREATE INDEX changes_by_source ON changes (source);
UPDATE changes SET undone_by = (
    SELECT max(undo.id) FROM changes AS undo WHERE undo.target = changes.target
        AND undo.action = 'undo' AND instr(undo.note || ',', ' ' || changes.id || ',')
) WHERE target IN (SELECT target FROM changes WHERE action = 'undo');

-- The folders of which a baseline was taken. `inodes` finds one again after it is moved.
CREATE TABLE roots (target TEXT PRIMARY KEY, inodes TEXT) WITHOUT ROWID;
INSERT OR IGNORE INTO roots (target)
    SELECT each.value FROM meta, json_each(meta.value) AS each WHERE meta.key = 'baselined';
DELETE FROM meta WHERE key = 'baselined';

-- When each name was forgotten. Older evidence under it is not taken in again.
CREATE TABLE forgotten (name TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

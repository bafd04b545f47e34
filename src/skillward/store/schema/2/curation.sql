-- A command keeps only what is known to be safe, with `…` for every other value. `blanks` has a
-- number for each `…`: within one conversation, equal values have equal numbers.
ALTER TABLE evidence ADD COLUMN blanks TEXT NOT NULL DEFAULT '';
UPDATE evidence SET skill = NULL WHERE target IS NULL AND tool = 'skill_view' AND outcome != 'worked';

-- Tells a use from the others when its conversation is read again. Null where only the load was seen.
ALTER TABLE uses ADD COLUMN key INTEGER;

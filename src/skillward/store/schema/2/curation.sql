-- A command keeps only what is known to be safe, with `…` for every other value. `blanks` has a
-- number for each `…`: within one conversation, equal values have equal numbers.
ALTER TABLE evidence ADD COLUMN blanks TEXT NOT NULL DEFAULT '';
UPDATE evidence SET skill = NULL WHERE target IS NULL AND tool = 'skill_view' AND outcome != 'worked';
UPDATE evidence SET
    blanks = blanks_of(command, target, conversation),
    error = safe_error(error, command, target),
    command = safe_command(command, target)
WHERE command != '' OR error != '';
UPDATE OR REPLACE taught SET
    failed = safe_command(failed, target), worked = safe_command(worked, target);
-- A finding of this rule quotes an error. The next check finds it again.
UPDATE verdicts SET findings = (
    SELECT json_group_array(json(value)) FROM json_each(findings)
    WHERE json_extract(value, '$.rule') != 'failing-command'
) WHERE findings LIKE '%"failing-command"%' AND json_valid(findings);

-- Tells a use from the others when its conversation is read again. Null where only the load was seen.
ALTER TABLE uses ADD COLUMN key INTEGER;

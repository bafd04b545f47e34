-- A finding has a `level` where it had `blocking`. Only the stages' findings outlive new rules.
UPDATE verdicts SET findings = replace(findings, '"blocking":true', '"level":"error"');
UPDATE stage_results SET result = replace(result, '"blocking":true', '"level":"error"');

-- The waivers that a person gave with `skillward waive`.
CREATE TABLE waivers (
    target TEXT NOT NULL,
    rule TEXT NOT NULL,
    matching TEXT NOT NULL,  -- text that a finding's message or file must have; empty for all
    reason TEXT NOT NULL,
    PRIMARY KEY (target, rule, matching)
) WITHOUT ROWID;

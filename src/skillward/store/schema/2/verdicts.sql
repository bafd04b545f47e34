-- A finding has a `level` where it had `blocking`. Only the stages' findings outlive new rules.
UPDATE verdicts SET findings = replace(findings, '"blocking":true', '"level":"error"');
UPDATE stage_results SET result = replace(result, '"blocking":true', '"level":"error"');

"""`skillward evolver verify`"""

from __future__ import annotations

import re
from argparse import ArgumentParser

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Reply, options
from skillward.curation.manifests import read_json
from skillward.curation.report import report
from skillward.predecessors.curator_evolver import spelling
from skillward.profile import section

_DESTRUCTIVE = re.compile(r"\b(?:delete|remove|archive|rename|merge|prune)\b", re.IGNORECASE)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--proposal-file", type=flags.path, required=True, metavar="FILE")
    parser.add_argument("--skill", metavar="NAME", help="the skill that it must be about")
    flags.add_days(parser, 30)
    spelling.add_format(parser)


@options(arguments)
def run(call: Call) -> Reply:
    proposal = read_json(call.args.proposal_file)
    name, actions = proposal.get("skill_name"), proposal.get("proposed_actions")
    found = report(call.library, call.args.days, call.args.skill or str(name))
    # What is between backticks is a command that a lesson quotes, not what the proposal would do.
    intents = (
        re.sub(r"`[^`]*`|_", " ", f"{action.get('kind')} {action.get('description')}")
        for action in map(section, actions if isinstance(actions, list) else ())
    )
    checks = {
        "dry_run": proposal.get("dry_run") is True,
        "grounded_in_evidence": bool(
            proposal.get("grounding_event_count") and found.summary.skill_events
        ),
        "skill_matches_report": name in (call.args.skill or name, found.filters["skill"]),
        "non_destructive": not any(map(_DESTRUCTIVE.search, intents)),
        "approval_required": proposal.get("requires_human_approval") is True,
        "mutation_blocked_by_default": proposal.get("mutation_allowed") is False,
    }
    failures = [check for check, passed in checks.items() if not passed]
    data = {"schema_version": "0.2", "passed": not failures, "checks": checks, "failures": failures}
    lines = (
        ["Verifier: FAILED", f"Failures: {', '.join(failures)}"]
        if failures
        else ["Verifier: PASSED"]
    )
    return Reply(data, lambda: lines, exit_code=int(bool(failures)))

"""curator-evolver's commands that change no skill, and the flags that its commands share."""

from __future__ import annotations

import re
from argparse import Action, ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from skillward.commands import curator
from skillward.commands.interface import Call, Reply, option, options
from skillward.commands.render import as_json, as_text
from skillward.predecessors.curator_evolver.manifests import read_json
from skillward.profile import section
from skillward.routing.plan import Mode
from skillward.routing.router import Router
from skillward.services.schedule import is_installed, timer_of
from skillward.store.evidence import CuratorRuns, Evidence, days_ago

_DESTRUCTIVE = re.compile(r"\b(?:delete|remove|archive|rename|merge|prune)\b", re.IGNORECASE)


class _Format(Action):
    def __call__(self, _: ArgumentParser, args: Namespace, value: Any, flag: Any = None) -> None:
        args.json = value == "json"


output_format = option("--format", action=_Format, choices=("json", "markdown", "text"))
always_json = options(lambda parser: parser.set_defaults(json=True))
skills_dir = option(
    "--skills-dir", dest="skills", action="append", default=[], metavar="DIR", help="as --skills"
)


def add_ordering(parser: ArgumentParser, *both: str) -> None:
    """The last one given counts."""
    for names, mode, means in (
        (["--semantic-candidates"], "embedding", "embeddings"),
        (["--rerank-candidates", *both], "hybrid", "embeddings and words"),
    ):
        shown = f"take first the skills nearest to the new lessons, by {means}"
        parser.add_argument(*names, dest="ranking", action="store_const", const=mode, help=shown)


@output_format
def status(call: Call) -> Reply:
    library, timer = call.library, timer_of(call.profile)
    totals = Evidence(library.store).totals(days_ago(library.settings.evidence_days))
    last, file = CuratorRuns(library.store).last(), library.store.path
    schedule = "none" if not is_installed(timer) else "running" if timer.is_running() else "stopped"
    ended = last and f"{last['at']}. {last['receipt'] or 'It is running, or was cut short.'}"
    lines = [
        f"Evidence: {curator.calls_in_words(totals)}, in {file}",
        f"Schedule: {schedule}",
        f"Last run: {ended or 'none'}",
    ]
    data = {"db_path": file, "summary": totals, "schedule": schedule, "last_run": last}
    return Reply(data, lambda: lines)


@curator.days(7)
@output_format
def report(call: Call) -> Reply:
    return curator.lessons(call)


@option("--skill", required=True, metavar="NAME")
@curator.days(30)
@output_format
def analyze(call: Call) -> Reply:
    return curator.lessons(call)


@options(curator.add_backfill)
@output_format
def backfill_sessions(call: Call) -> Reply:
    return curator.backfill(call)


@option("--skill", required=True, metavar="NAME")
@option(
    "--skill-file", dest="skills", action="append", default=[], metavar="FILE", help="its SKILL.md"
)
@option("--output", type=curator.path, metavar="FILE", help="instead of printing it")
@options(curator.add_propose)
@output_format
def propose(call: Call) -> Reply:
    reply = curator.propose(call)
    if not (output := call.args.output):
        return reply
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(as_json(reply) if call.args.json else as_text(reply.lines()), "utf-8")
    return replace(reply, lines=lambda: [f"Wrote {output}"])


@option("--proposal-file", type=curator.path, required=True, metavar="FILE")
@option("--skill", metavar="NAME", help="the skill that it must be about")
@curator.days(30)
@output_format
def verify(call: Call) -> Reply:
    proposal = read_json(call.args.proposal_file)
    name, actions = proposal.get("skill_name"), proposal.get("proposed_actions")
    found = call.library.evidence(call.args.days, call.args.skill or str(name))
    # What is between backticks is a command that a lesson quotes, not what the proposal would do.
    intents = (
        re.sub(r"`[^`]*`|_", " ", f"{action.get('kind')} {action.get('description')}")
        for action in map(section, actions if isinstance(actions, list) else ())
    )
    claimed = proposal.get("grounding_event_count")
    checks = {
        "dry_run": proposal.get("dry_run") is True,
        "grounded_in_evidence": bool(claimed and found.summary["skill_events"]),
        "skill_matches_report": name in (call.args.skill or name, found.filters["skill"]),
        "non_destructive": not any(map(_DESTRUCTIVE.search, intents)),
        "approval_required": proposal.get("requires_human_approval") is True,
        "mutation_blocked_by_default": proposal.get("mutation_allowed") is False,
    }
    failures = [check for check, passed in checks.items() if not passed]
    data = {"schema_version": "0.2", "passed": not failures, "checks": checks, "failures": failures}
    failed = ["Verifier: FAILED", f"Failures: {', '.join(failures)}"]
    lines = failed if failures else ["Verifier: PASSED"]
    return Reply(data, lambda: lines, exit_code=int(bool(failures)))


@option("--query", required=True)
@options(lambda parser: curator.add_number(parser, "--limit", 10, 1000, "skills to list"))
@option("--execute-semantic", action="store_true", help="rank by embeddings")
@option("--rerank", action="store_true", help="rank by embeddings and words")
@option("--semantic", action="store_true", help="no effect without one of those")
@skills_dir
@output_format
def candidates(call: Call) -> Reply:
    args, router = call.args, Router(call.library)
    mode: Mode = "embedding" if args.execute_semantic else "deterministic"
    mode = "hybrid" if args.rerank else mode
    if failure := router.prepare(mode):
        call.library.report(failure.detail)
    paths = {entry.name: entry.folder / "SKILL.md" for entry in call.library.catalog.entries[::-1]}
    ranking = router.ranker.rank(args.query, mode=mode, include=paths if args.limit > 10 else ())
    found = [c for c in ranking.candidates if c.score > 0 and c.name in paths][: args.limit]
    data = {
        "query": args.query,
        "mode": ranking.mode,
        "model_executed": ranking.mode != "deterministic",
        "candidates": [
            {"skill_name": c.name, "path": paths[c.name], "score": c.score} for c in found
        ],
    }
    lines = [f"Mode: {ranking.mode}", *(f"- {c.name} score={c.score:.1f}" for c in found)]
    return Reply(data, lambda: lines)

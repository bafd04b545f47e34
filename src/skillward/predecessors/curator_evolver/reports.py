"""curator-evolver's commands that change no skill."""

from __future__ import annotations

import re
from dataclasses import replace

from skillward.commands.curate import flags, verbs
from skillward.commands.interface import Call, Reply, option, options
from skillward.commands.render import as_json, as_text
from skillward.predecessors.curator_evolver.flags import output_format, skills_dir
from skillward.predecessors.curator_evolver.manifests import read_json
from skillward.profile import section
from skillward.routing.plan import Mode
from skillward.routing.router import Router
from skillward.services.schedule import is_installed, timer_of
from skillward.store.evidence import CuratorRuns
from skillward.text.display import counted, timestamp

_DESTRUCTIVE = re.compile(r"\b(?:delete|remove|archive|rename|merge|prune)\b", re.IGNORECASE)


@output_format
def status(call: Call) -> Reply:
    library, timer = call.library, timer_of(call.profile)
    totals = library.evidence(library.settings.evidence_days).summary
    if last := CuratorRuns(library.store).last():
        last["at"] = timestamp(last["at"])
    schedule = "none" if not is_installed(timer) else "running" if timer.is_running() else "stopped"
    ended = last and f"{last['at']}. {last['receipt'] or 'It is running, or was cut short.'}"
    lines = [
        f"Evidence: {counted(totals.tool_events, 'tool call')} in "
        f"{counted(totals.session_events, 'conversation')}, in {library.store.path}",
        f"Schedule: {schedule}",
        f"Last run: {ended or 'none'}",
    ]
    data = {
        "db_path": library.store.path,
        "summary": totals,
        "schedule": schedule,
        "last_run": last,
    }
    return Reply(data, lambda: lines)


@flags.days(7)
@output_format
def report(call: Call) -> Reply:
    return verbs.lessons(call)


@option("--skill", required=True, metavar="NAME")
@flags.days(30)
@output_format
def analyze(call: Call) -> Reply:
    return verbs.lessons(call)


@options(verbs.add_backfill)
@output_format
def backfill_sessions(call: Call) -> Reply:
    return verbs.backfill(call)


@option("--skill", required=True, metavar="NAME")
@option(
    "--skill-file", dest="skills", action="append", default=[], metavar="FILE", help="its SKILL.md"
)
@option("--output", type=flags.path, metavar="FILE", help="instead of printing it")
@options(verbs.add_propose)
@output_format
def propose(call: Call) -> Reply:
    reply = verbs.propose(call)
    if not (output := call.args.output):
        return reply
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(as_json(reply) if call.args.json else as_text(reply.lines()), "utf-8")
    return replace(reply, lines=lambda: [f"Wrote {output}"])


@option("--proposal-file", type=flags.path, required=True, metavar="FILE")
@option("--skill", metavar="NAME", help="the skill that it must be about")
@flags.days(30)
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


@option("--query", required=True)
@option("--limit", type=flags.number(1, 1000), default=10, metavar="N")
@option("--execute-semantic", action="store_true", help="rank by embeddings")
@option("--rerank", action="store_true", help="rank by embeddings and words")
@option("--semantic", action="store_true", help="no effect without one of those")
@skills_dir
@output_format
def candidates(call: Call) -> Reply:
    args, router = call.args, Router(call.library)
    mode: Mode = (
        "hybrid" if args.rerank else "embedding" if args.execute_semantic else "deterministic"
    )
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
    return Reply(
        data, lambda: [f"Mode: {ranking.mode}", *(f"- {c.name} score={c.score:.1f}" for c in found)]
    )

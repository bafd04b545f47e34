"""The verbs that learn from evidence: backfill, lessons, auto-run and propose."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass

from skillward.commands.curate import flags
from skillward.commands.history import diff_lines
from skillward.commands.interface import Call, Line, Reply, Style, Styled, option, options
from skillward.curation.applying import Exporter
from skillward.curation.auto_run import Options, SkillOutcome
from skillward.curation.curator import Curated
from skillward.curation.evidence import Backfill
from skillward.curation.lessons.block import sentences
from skillward.curation.lessons.variants import VARIANTS
from skillward.curation.proposals import ModelDraft
from skillward.curation.report import Report, Totals
from skillward.errors import SkillwardError
from skillward.routing.plan import Mode
from skillward.text.display import counted

_STYLES: dict[str, Style] = {
    "planned": "cyan",
    "applied": "green",
    "skipped": "yellow",
    "failed": "red",
}


def add_backfill(parser: ArgumentParser) -> None:
    flags.add_sessions(parser)
    parser.add_argument(
        "--limit", type=flags.number(1, 10**9), metavar="N", help="only the newest sessions"
    )


@options(add_backfill)
def backfill(call: Call) -> Reply:
    args = call.args
    done = call.library.backfill(args.days, args.sessions_dir, args.limit, call.progress)
    return Reply(done, lambda: backfill_lines(done))


def backfill_lines(done: Backfill) -> list[Line]:
    read = f"Read {counted(done.messages, 'message')} in {counted(done.sessions, 'session')}"
    problems = (Styled(problem, "yellow") for problem in done.problems)
    return [f"{read}: {counted(done.new_events, 'new event')}.", *problems]


@option("skill", nargs="?", metavar="NAME", help="only this skill")
@flags.days(90)
def lessons(call: Call) -> Reply:
    name = getattr(call.args, "skill", None)
    found = call.library.evidence(call.args.days, name)
    if name and not found.summary.tool_events:  # a misspelt name must not look like a sound skill
        call.library.catalog.get(name)
    return Reply(found, lambda: _report_lines(found))


def _report_lines(found: Report) -> Iterator[Line]:
    """Markdown, which also reads well in a terminal."""
    totals, skill = found.summary, found.filters["skill"]
    about = f" about {skill}" if skill else ""
    yield Styled(f"# Evidence{about}, last {counted(found.window_days, 'day')}", "bold")
    yield ""
    if not totals.tool_events:
        yield "There is none. `skillward backfill` reads past conversations."
        return
    yield (
        f"{counted(totals.tool_events, 'tool call')} in "
        f"{counted(totals.session_events, 'conversation')}: {totals.error_events:,} failed, and "
        f"{totals.transient_events:,} more failed for a passing reason."
    )
    for name, lessons in found.lessons.items():
        yield from ("", Styled(f"## Lessons for {name}", "bold"), "")
        yield from sentences(lessons)
    if totals.skills and not skill:
        yield from ("", Styled("## Skills used most", "bold"), "")
        for row in totals.skills:
            calls = counted(row["event_count"], "call")
            yield f"- {row['skill_name']}: {calls}, {row['errors']:,} failed"
    if skill and found.skill_evidence:
        yield from ("", Styled("## Latest failures", "bold"), "")
        for row in found.skill_evidence:
            what, error = row["command"] or row["tool_name"], row["result_preview"]
            yield f"- {row['created_at'][:10]} `{what}`" + (f": `{error}`" if error else "")


def add_auto_run(parser: ArgumentParser) -> None:
    parser.add_argument("--apply-low-risk", action="store_true", help="write, with the next flag")
    parser.add_argument(
        "--approve-auto-apply", action="store_true", help="write, with the last flag"
    )
    flags.add_days(parser, int(Options.days), "a new lesson must have been seen within these")
    for flag, default, most, meaning in (
        ("--max-skills", Options.max_skills, 1000, "skills that one run may change"),
        (
            "--min-evidence",
            Options.min_evidence,
            1000,
            "conversations that a lesson needs, 2 or more",
        ),
        ("--variants", Options.variants, 100, f"layouts to try, of {len(VARIANTS)}"),
    ):
        shown = f"{meaning} (default: %(default)s)"
        parser.add_argument(
            flag, type=flags.number(1, most), default=default, metavar="N", help=shown
        )
    parser.add_argument("--backup-dir", type=flags.path, metavar="DIR", help="where manifests go")
    parser.add_argument(
        "--scheduled",
        action="store_true",
        help="also backfill, run the lifecycle, and send a receipt",
    )
    flags.add_commands(parser)
    flags.add_policy(parser)


def auto_run(call: Call, exporter: Exporter, ranking: Mode | None = None) -> Reply:
    args = call.args
    if args.apply_low_risk != args.approve_auto_apply:
        call.library.report("Writing needs both --apply-low-risk and --approve-auto-apply.")
    chosen = Options(
        write=args.apply_low_risk and args.approve_auto_apply,
        days=args.days,
        max_skills=args.max_skills,
        min_evidence=args.min_evidence,
        variants=args.variants,
        policy=flags.policy(args),
        commands=flags.commands(call),
        exporter=exporter,
        ranking=ranking,
    )
    done = call.library.curate(chosen, scheduled=args.scheduled)
    return Reply(done, lambda: _run_lines(done), exit_code=int(done.summary["failed"] > 0))


def _run_lines(done: Curated) -> Iterator[Line]:
    for candidate in done.candidates:
        yield from _candidate_lines(candidate)
        yield ""
    yield from map(str, done.lifecycle)
    if not done.candidates:
        yield "No skill has a lesson to gain or to lose. `skillward lessons` shows the evidence."
    yield done.receipt
    if done.mode == "dry-run" and done.summary["planned"]:
        yield "To write, add `--apply-low-risk --approve-auto-apply`."


def _candidate_lines(candidate: SkillOutcome) -> Iterator[Line]:
    first, *more = candidate.message.splitlines() or [""]
    status = Styled(candidate.status, _STYLES[candidate.status])
    yield [Styled(candidate.skill_name, "bold"), " ", status, f": {first}"]
    yield from more
    yield from diff_lines(candidate.diff) if candidate.diff else sentences(candidate.added)
    for number, variant in enumerate(candidate.variants if len(candidate.variants) > 1 else ()):
        layout = f"{variant.inline} inline, {variant.spilled} spilled"
        size = counted(variant.characters, "character")
        line = f"{variant.name}: score {variant.score:g}, {layout}, {size}"
        yield Styled(line if number else f"{line} (chosen)", "dim")
    if (result := candidate.apply_result) and result.manifest_path:
        yield Styled(f"Manifest: {result.manifest_path}", "dim")


@dataclass(frozen=True)
class ProposedAction:
    kind: str
    description: str


@dataclass(frozen=True)
class EvolverProposal:
    """In curator-evolver's format."""

    skill_name: str
    evidence_summary: Totals
    grounding_event_count: int
    proposed_actions: list[ProposedAction]
    model_draft: ModelDraft | None
    schema_version: str = "0.2"
    dry_run: bool = True
    requires_human_approval: bool = True
    mutation_allowed: bool = False


def add_propose(parser: ArgumentParser) -> None:
    flags.add_days(parser, 30)
    parser.add_argument(
        "--draft-with-model",
        action="store_true",
        help="send the skill and its failures to the second model, and queue its edit",
    )
    parser.add_argument(
        "--model-timeout",
        type=flags.number(1, 3600),
        default=180,
        metavar="SECONDS",
        help="(default: 180)",
    )
    flags.add_commands(parser)


@option("skill", metavar="NAME")
@options(add_propose)
def propose(call: Call) -> Reply:
    name = call.library.catalog.get(call.args.skill).name
    found = call.library.evidence(call.args.days, name)
    drafted = _drafted(call, name) if call.args.draft_with_model else None
    proposal = EvolverProposal(
        name, found.summary, found.summary.skill_events, _actions(found), drafted
    )
    return Reply(
        proposal, lambda: _proposal_lines(proposal), exit_code=int(bool(drafted and drafted.error))
    )


def _drafted(call: Call, name: str) -> ModelDraft:
    commands = flags.commands(call)
    try:
        return call.library.draft(name, call.args.days, call.args.model_timeout, commands)
    except SkillwardError as error:
        return ModelDraft(False, error=str(error))


def _actions(found: Report) -> list[ProposedAction]:
    lessons = [lesson for held in found.lessons.values() for lesson in held]
    actions = [ProposedAction("add-lesson", line.removeprefix("- ")) for line in sentences(lessons)]
    if (failures := found.summary.error_events) and not actions:
        said = f"{counted(failures, 'call')} failed, and no fix has recurred. Review its steps."
        return [ProposedAction("patch-troubleshooting", said)]
    return actions or [ProposedAction("no-change", "Nothing is on record against it.")]


def _proposal_lines(proposal: EvolverProposal) -> Iterator[Line]:
    yield from (Styled(f"# Proposal for {proposal.skill_name}", "bold"), "")
    yield from (f"- {action.kind}: {action.description}" for action in proposal.proposed_actions)
    yield ""
    if drafted := proposal.model_draft:
        yield from diff_lines(drafted.text)
        yield from (Styled(line, "red") for line in drafted.error.splitlines())
        if drafted.proposal:
            yield f"The draft waits for you: `skillward approve {drafted.proposal}`."
        elif not drafted.error:
            yield "The model would change nothing."
    yield "No skill was changed."

"""The verbs that learn from evidence: backfill, lessons, auto-run and propose."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from skillward.commands.history import diff_lines
from skillward.commands.interface import Call, Line, Reply, Run, Style, Styled, option, options
from skillward.curation.applying import Applier
from skillward.curation.block import VARIANTS, sentences
from skillward.curation.curator import Curated, Options, SkillOutcome
from skillward.curation.drafting import ModelDraft
from skillward.curation.evidence import Backfill
from skillward.curation.lessons import Report
from skillward.curation.policy import Policy
from skillward.errors import UsageError
from skillward.routing.plan import Mode
from skillward.text.display import counted

_STYLES: dict[str, Style] = {
    "planned": "cyan",
    "applied": "green",
    "skipped": "yellow",
    "failed": "red",
}


def path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def add_number(
    parser: ArgumentParser, flag: str, default: float | None, most: int, meaning: str
) -> None:
    def read(text: str) -> int:
        if not (text.isdecimal() and len(text) < 12 and 1 <= int(text) <= most):
            raise ArgumentTypeError(f"must be a whole number from 1 to {most:,}")
        return int(text)

    shown = f"{meaning} (default: %(default)s)" if default else meaning
    parser.add_argument(flag, type=read, default=default, metavar="N", help=shown)


def add_days(parser: ArgumentParser, default: float, meaning: str = "how far back to look") -> None:
    add_number(parser, "--days", default, 3650, meaning)


def days(default: int) -> Callable[[Run], Run]:
    return options(lambda parser: add_days(parser, default))


def add_sessions(parser: ArgumentParser) -> None:
    add_days(parser, 30)
    shown = "where Hermes's session_*.json files are"
    parser.add_argument("--sessions-dir", type=path, metavar="DIR", help=shown)


def add_commands(parser: ArgumentParser) -> None:
    for flag, meaning in (("pre-verify", "a quick check"), ("verify", "the full check")):
        shown = f"{meaning}, run in a shell on a copy of the changed skill"
        parser.add_argument(f"--{flag}-command", metavar="COMMAND", help=shown)
    parser.add_argument("--verify-cwd", type=path, metavar="DIR", help="where those run")


def applier(call: Call) -> Applier:
    """Of the flags that `add_commands` adds."""
    args = call.args
    if call.in_chat and (args.pre_verify_command or args.verify_command):
        raise UsageError("Verify commands can be given only in the terminal.")
    if args.verify_cwd and not args.verify_cwd.is_dir():
        raise UsageError(f"{args.verify_cwd} is not a folder.")
    return Applier(args.pre_verify_command, args.verify_command, args.verify_cwd)


def add_policy(parser: ArgumentParser) -> None:
    add = parser.add_argument
    shown = "leave alone skills that steer the agent, such as hermes-* (default: yes)"
    add("--protect-core-skills", action=BooleanOptionalAction, default=True, help=shown)
    for flag, meaning in (("allow", "change only skills"), ("block", "change no skills")):
        shown = f"{meaning} whose name matches (repeatable)"
        add(f"--{flag}-auto-apply-skill", action="append", default=[], metavar="GLOB", help=shown)


def add_backfill(parser: ArgumentParser) -> None:
    add_sessions(parser)
    add_number(parser, "--limit", None, 10**9, "only the newest sessions")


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
@days(90)
def lessons(call: Call) -> Reply:
    name = getattr(call.args, "skill", None)
    found = call.library.evidence(call.args.days, name)
    if name and not found.summary["tool_events"]:
        call.library.catalog.get(name)  # a misspelt name must not look like a sound skill
    return Reply(found, lambda: _report_lines(found))


def calls_in_words(totals: Mapping[str, int]) -> str:
    calls = counted(totals["tool_events"], "tool call")
    return f"{calls} in {counted(totals['session_events'], 'conversation')}"


def _report_lines(found: Report) -> Iterator[Line]:
    """Markdown, which also reads well in a terminal."""
    totals, skill = found.summary, found.filters["skill"]
    about = f" about {skill}" if skill else ""
    yield Styled(f"# Evidence{about}, last {counted(found.window_days, 'day')}", "bold")
    yield ""
    if not totals["tool_events"]:
        yield "There is none. `skillward backfill` reads past conversations."
        return
    yield (
        f"{calls_in_words(totals)}: {totals['error_events']:,} failed, and "
        f"{totals['transient_events']:,} more failed for a passing reason."
    )
    for name, lessons in found.lessons.items():
        yield from ("", Styled(f"## Lessons for {name}", "bold"), "")
        yield from sentences(lessons)
    if totals["skills"] and not skill:
        yield from ("", Styled("## Skills used most", "bold"), "")
        for row in totals["skills"]:
            calls = counted(row["event_count"], "call")
            yield f"- {row['skill_name']}: {calls}, {row['errors']:,} failed"
    if skill and found.skill_evidence:
        yield from ("", Styled("## Latest failures", "bold"), "")
        for row in found.skill_evidence:
            what, error = row["command"] or row["tool_name"], row["result_preview"]
            yield f"- {row['created_at'][:10]} `{what}`" + (f": `{error}`" if error else "")


def add_auto_run(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--apply-low-risk", action="store_true", help="write, with the next flag")
    add("--approve-auto-apply", action="store_true", help="write, with the last flag")
    add_days(parser, Options.days, "a new lesson must have been seen within these")
    add_number(parser, "--max-skills", Options.max_skills, 1000, "skills that one run may change")
    shown = "conversations that a lesson needs, 2 or more"
    add_number(parser, "--min-evidence", Options.min_evidence, 1000, shown)
    add_number(parser, "--variants", Options.variants, 100, f"layouts to try, of {len(VARIANTS)}")
    add("--backup-dir", type=path, metavar="DIR", help="where manifests go")
    shown = "also backfill, run the lifecycle, and send a receipt"
    add("--scheduled", action="store_true", help=shown)
    add_commands(parser)
    add_policy(parser)


def auto_run(call: Call, applier: Applier, ranking: Mode | None = None) -> Reply:
    """The verb itself is among the predecessors', which give it an applier that keeps manifests."""
    args = call.args
    if args.apply_low_risk != args.approve_auto_apply:
        call.library.report("Writing needs both --apply-low-risk and --approve-auto-apply.")
    patterns = args.allow_auto_apply_skill, args.block_auto_apply_skill
    chosen = Options(
        write=args.apply_low_risk and args.approve_auto_apply,
        days=args.days,
        max_skills=args.max_skills,
        min_evidence=args.min_evidence,
        variants=args.variants,
        policy=Policy(args.protect_core_skills, *patterns),
        applier=applier,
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


def add_propose(parser: ArgumentParser) -> None:
    add_days(parser, 30)
    shown = "send the skill and its failures to the second model, and queue its edit"
    parser.add_argument("--draft-with-model", action="store_true", help=shown)
    add_number(parser, "--model-timeout", 180, 3600, "seconds to wait for its answer")
    add_commands(parser)


@option("skill", metavar="NAME")
@options(add_propose)
def propose(call: Call) -> Reply:
    args, library, draft = call.args, call.library, None
    entry = library.catalog.get(args.skill)
    found = library.evidence(args.days, entry.name)
    if args.draft_with_model:
        draft = library.draft(entry, found, args.model_timeout, applier(call))
    actions = _actions(found)
    data = {  # in curator-evolver's format
        "skill_name": entry.name,
        "evidence_summary": found.summary,
        "grounding_event_count": found.summary["skill_events"],
        "proposed_actions": [{"kind": kind, "description": text} for kind, text in actions],
        "model_draft": draft,
        "schema_version": "0.2",
        "dry_run": True,
        "requires_human_approval": True,
        "mutation_allowed": False,
    }

    def lines() -> Iterator[Line]:
        yield from (Styled(f"# Proposal for {entry.name}", "bold"), "")
        yield from (f"- {kind}: {text}" for kind, text in actions)
        yield from ("", *(_draft_lines(draft) if draft else ()), "No skill was changed.")

    return Reply(data, lines, exit_code=int(bool(draft and draft.error)))


def _actions(found: Report) -> list[tuple[str, str]]:
    """The kind and the description of each."""
    if lessons := [lesson for held in found.lessons.values() for lesson in held]:
        return [("add-lesson", line.removeprefix("- ")) for line in sentences(lessons)]
    if failures := found.summary["error_events"]:
        said = f"{counted(failures, 'call')} failed, and no fix has recurred. Review its steps."
        return [("patch-troubleshooting", said)]
    return [("no-change", "Nothing is on record against it.")]


def _draft_lines(draft: ModelDraft) -> Iterator[Line]:
    yield from diff_lines(draft.text)
    yield from (Styled(line, "red") for line in draft.error.splitlines())
    if draft.proposal:
        yield f"The draft waits for you: `skillward approve {draft.proposal}`."
    elif not draft.error:
        yield "The model would change nothing."

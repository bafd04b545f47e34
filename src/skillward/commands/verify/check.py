"""`verify`, `fix` and `drift`: the verbs that run the rules."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillward.commands.interface import Call, Line, Reply, Styled, option, options
from skillward.commands.verify.findings import (
    STATUS_STYLES,
    finding_lines,
    stage_lines,
    status_counts,
)
from skillward.commands.verify.selection import select
from skillward.errors import UsageError
from skillward.rules.reference import known_rule
from skillward.text.display import counted
from skillward.verify.drift import Drift
from skillward.verify.stages import Stages
from skillward.verify.verdict import Verdict

MAX_REPEAT = 100


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="skill files, skill folders, trees of them, or names (default: the whole library)",
    )
    parser.add_argument("--rule", action="append", metavar="ID", help="only this rule's findings")
    parser.add_argument("--notes", action="store_true", help="also show notes and what is waived")
    parser.add_argument(
        "--transcript",
        type=Path,
        metavar="FILE",
        help="hold the skills against this conversation: a transcript, or OpenAI messages",
    )
    parser.add_argument(
        "--host",
        choices=("hermes", "claude-code", "codex", "openclaw", "agentskills"),
        help="also report what this host would refuse or cut short",
    )
    group = parser.add_argument_group("later stages")
    group.add_argument("--run", action="store_true", help="run declared tests in the sandbox")
    group.add_argument(
        "--repeat", type=int, metavar="N", help="run them N times, and score their consistency"
    )
    group.add_argument(
        "--examples", action="store_true", help="replay examples that state their output"
    )
    group.add_argument("--review", action="store_true", help="have a second model review, blind")
    group.add_argument(
        "--endpoints", action="store_true", help="ask whether URLs on `endpoint_hosts` still answer"
    )
    group = parser.add_argument_group("for repositories")
    group.add_argument("--format", choices=("text", "sarif", "github"), default="text")
    group.add_argument(
        "--fail-on",
        choices=("error", "warning"),
        default="error",
        help="the mildest finding that gives exit code 1 (default: error)",
    )
    group.add_argument("--baseline", type=Path, metavar="FILE", help="findings that do not count")
    group.add_argument(
        "--update-baseline", action="store_true", help="write today's findings to that file"
    )


@option("--fix", action="store_true", help="make the repairs that are certain")
@options(_arguments)
def verify(call: Call) -> Reply:
    return _verify(call, fix=call.args.fix)


@options(_arguments)
def fix(call: Call) -> Reply:
    return _verify(call, fix=True)


def drift(call: Call) -> Reply:
    drifts = call.library.drift()
    return Reply(
        [
            {"causes": d.causes, "before": d.before, "after": d.after, **d.verdict.to_json()}
            for d in drifts
        ],
        lambda: _drift_lines(drifts),
        exit_code=int(any(drift.is_news and drift.after != "verified" for drift in drifts)),
    )


def _verify(call: Call, *, fix: bool) -> Reply:
    args, remarks = call.args, []
    if args.json and args.format != "text":
        raise UsageError("Give either --json or --format.")
    if args.update_baseline and not args.baseline:
        raise UsageError("--update-baseline needs `--baseline FILE`.")
    if args.update_baseline and args.rule:
        raise UsageError("--update-baseline takes the findings of every rule. Leave out --rule.")
    rules, stages = [*map(known_rule, args.rule or ())], _stages(call)
    selection = select(call, args.paths)
    library, entries = selection.library, selection.entries
    if fix and (repaired := library.fix(entries, rules)):
        remarks.append(f"Made {counted(repaired, 'repair')}. `skillward undo` takes them back.")
        entries = [library.catalog.at(entry.path) or entry for entry in entries]
    verdicts = library.verify(
        entries,
        stages=stages,
        host=args.host or "",
        transcript=args.transcript,
        progress=lambda due: call.progress(due, "Verifying"),
        may_fork=call.host_library is None,
    )
    if args.baseline:
        verdicts = _against_baseline(args, verdicts, remarks)
    verdicts = [verdict.only(rules) if rules else verdict for verdict in verdicts]
    verdicts = [replace(verdict, folder=selection.shown(verdict.folder)) for verdict in verdicts]
    failing = (
        v.status != "verified" if args.fail_on == "warning" else not v.success for v in verdicts
    )
    return Reply(
        [verdict.to_json() for verdict in verdicts],
        lambda: _formatted(args, verdicts, remarks),
        exit_code=int(any(failing)),
    )


def _stages(call: Call) -> Stages:
    args, settings = call.args, call.profile.settings
    if args.repeat is not None and not args.run:
        raise UsageError("--repeat runs code, so it needs --run.")
    if args.repeat is not None and not 1 <= args.repeat <= MAX_REPEAT:
        raise UsageError(f"--repeat takes a number from 1 to {MAX_REPEAT}.")
    if args.endpoints and not settings.endpoint_hosts:
        raise UsageError("--endpoints asks only the hosts in `endpoint_hosts`, which is empty.")
    return Stages(
        tests=args.run,
        examples=args.examples or (args.run and settings.replay_examples),
        review=args.review,
        endpoints=args.endpoints,
        repeat=args.repeat,
        strict=True,
    )


def _against_baseline(
    args: Namespace, verdicts: list[Verdict], remarks: list[str]
) -> list[Verdict]:
    from skillward.commands.verify import baseline

    if args.update_baseline:
        baseline.update(verdicts, args.baseline)
    new = baseline.without_known(verdicts, args.baseline)
    if known := sum(len(v.findings) for v in verdicts) - sum(len(v.findings) for v in new):
        remarks.append(f"Not counted: {counted(known, 'finding')} in {args.baseline}.")
    return new


def _formatted(
    args: Namespace, verdicts: Sequence[Verdict], remarks: Sequence[str]
) -> Iterable[Line]:
    if args.format == "text":
        return _lines(verdicts, remarks, everything=args.notes)
    from skillward.commands.verify import formats

    return formats.sarif(verdicts) if args.format == "sarif" else formats.github(verdicts)


def _lines(
    verdicts: Sequence[Verdict], remarks: Sequence[str], *, everything: bool
) -> Iterator[Line]:
    for verdict in verdicts:
        yield from finding_lines(verdict.findings + verdict.notes * everything, verdict.folder)
        for waived in verdict.waived * everything:
            place = f"{verdict.folder / waived.file}:{waived.line}"
            yield Styled(f"{place}: waived [{waived.rule}] {waived.message}", "dim")
        yield from stage_lines(verdict)
    if not verdicts:
        yield "No skills found. Name a folder of them: `skillward verify DIR`."
        return
    yield status_counts(verdicts)
    yield from remarks
    unshown = {
        "note": sum(len(verdict.notes) for verdict in verdicts),
        "waived finding": sum(len(verdict.waived) for verdict in verdicts),
    }
    if not everything and (counts := [counted(n, noun) for noun, n in unshown.items() if n]):
        yield Styled(f"`--notes` shows {' and '.join(counts)}.", "dim")
    if fixable := sum(bool(f.repair) for verdict in verdicts for f in verdict.findings):
        yield f"`--fix` can repair {counted(fixable, 'finding')}."


def _drift_lines(drifts: Sequence[Drift]) -> Iterator[Line]:
    if not drifts:
        yield "Nothing that a verdict rested on has changed."
        return
    for drift in drifts:
        yield Styled(str(drift), STATUS_STYLES[drift.after] if drift.is_news else "dim")
        if drift.is_news:
            yield from finding_lines(drift.verdict.findings, drift.verdict.folder)
        yield from stage_lines(drift.verdict)
    changed = sum(drift.is_news for drift in drifts)
    yield f"Verified {counted(len(drifts), 'skill')} again; {changed:,} changed."

"""`skillward verify`"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillward.commands.check.findings import finding_lines, status_counts
from skillward.commands.check.selection import select
from skillward.commands.interface import Call, Line, Reply, options
from skillward.commands.stage.options import stage_arguments, stage_lines, stages_asked
from skillward.errors import UsageError
from skillward.text.display import counted
from skillward.verify.records import mirror
from skillward.verify.verdict import Verdict
from skillward.verify.verifier import Verifier


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="skill files, skill folders, trees of them, or names (default: the whole library)",
    )
    parser.add_argument("--fix", action="store_true", help="make the repairs that are certain")
    parser.add_argument(
        "--transcript",
        type=Path,
        metavar="FILE",
        help="hold the skills against this conversation, a JSON array of OpenAI-format messages",
    )
    parser.add_argument(
        "--host",
        choices=("hermes", "claude-code", "codex", "openclaw", "agentskills"),
        help="also report what this host would refuse or cut short",
    )
    stage_arguments(parser)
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


@options(arguments)
def run(call: Call) -> Reply:
    args = call.args
    if args.json and args.format != "text":
        raise UsageError("Give either --json or --format.")
    if args.update_baseline and not args.baseline:
        raise UsageError("--update-baseline needs `--baseline FILE`.")
    selection = select(call, args.paths)
    library, entries = selection.library, selection.entries
    verifier, notes = Verifier(library), []
    if args.fix:
        from skillward.writes.repairs import repair

        if repaired := repair(verifier, entries):
            notes.append(f"Made {counted(repaired, 'repair')}. `skillward history` lists them.")
        library.catalog.refresh()
        entries = [library.catalog.at(entry.path) or entry for entry in entries]
    verdicts = verifier.verify(
        entries,
        None,
        stages_asked(call),
        lambda due: call.progress(due, "Verifying"),
        may_fork=call.host_library is None,
    )
    mirror(library, entries)
    if args.transcript or args.host:
        from skillward.commands.check.extras import with_extras

        verdicts = with_extras(library, entries, verdicts, args.transcript, args.host)
    if args.baseline:
        verdicts = _against_baseline(args, verdicts, notes)
    verdicts = [replace(verdict, folder=selection.shown(verdict.folder)) for verdict in verdicts]
    failing = (
        v.status != "verified" if args.fail_on == "warning" else not v.success for v in verdicts
    )
    return Reply(
        [verdict.to_json() for verdict in verdicts],
        lambda: _formatted(args.format, verdicts, notes),
        exit_code=int(any(failing)),
    )


def _against_baseline(args: Namespace, verdicts: list[Verdict], notes: list[str]) -> list[Verdict]:
    from skillward.commands.check import baseline

    if args.update_baseline:
        baseline.update(verdicts, args.baseline)
    new = baseline.without_known(verdicts, args.baseline)
    if known := sum(len(v.findings) for v in verdicts) - sum(len(v.findings) for v in new):
        notes.append(f"Not counted: {counted(known, 'finding')} in {args.baseline}.")
    return new


def _formatted(name: str, verdicts: Sequence[Verdict], notes: Sequence[str]) -> Iterable[Line]:
    if name == "text":
        return _lines(verdicts, notes)
    from skillward.commands.check import formats

    return formats.sarif(verdicts) if name == "sarif" else formats.github(verdicts)


def _lines(verdicts: Sequence[Verdict], notes: Sequence[str]) -> Iterator[Line]:
    for verdict in verdicts:
        yield from finding_lines(verdict.findings, verdict.folder)
        yield from stage_lines(verdict)
    if not verdicts:
        yield "No skills found. Name a folder of them: `skillward verify DIR`."
        return
    yield status_counts(verdicts)
    yield from notes
    if fixable := sum(bool(f.repair) for verdict in verdicts for f in verdict.findings):
        yield f"`--fix` can repair {counted(fixable, 'finding')}."

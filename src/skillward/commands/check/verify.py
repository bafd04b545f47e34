"""`skillward verify`"""

from __future__ import annotations

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillward.commands.check.findings import STATUS_STYLES, finding_lines
from skillward.commands.check.selection import select
from skillward.commands.interface import Call, Line, Reply, Styled
from skillward.text import counted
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


def run(call: Call) -> Reply:
    selection = select(call, call.args.paths)
    library, entries = selection.library, selection.entries
    verifier = Verifier(library)
    repaired = 0
    if call.args.fix:
        from skillward.changes.repairs import repair

        repaired = repair(verifier, entries)
        library.catalog.refresh()
        entries = [library.catalog.at(entry.path) or entry for entry in entries]
    verdicts = verifier.verify(call.progress(entries, "Verifying"))
    mirror(library, entries)
    verdicts = [replace(verdict, folder=selection.shown(verdict.folder)) for verdict in verdicts]
    return Reply(
        [verdict.to_json() for verdict in verdicts],
        lambda: _lines(verdicts, repaired),
        exit_code=int(not all(verdict.success for verdict in verdicts)),
    )


def _lines(verdicts: Sequence[Verdict], repaired: int) -> Iterator[Line]:
    for verdict in verdicts:
        yield from finding_lines(verdict.findings, verdict.folder)
        for reason in verdict.not_run:
            yield Styled(f"{verdict.folder}: not run: {reason}", "dim")
    if not verdicts:
        yield "No skills found. Name a folder of them: `skillward verify DIR`."
        return
    statuses = Counter[str](verdict.status for verdict in verdicts)
    summary: list[str | Styled] = [f"{counted(len(verdicts), 'skill')}: "]
    for status, style in STATUS_STYLES.items():
        if statuses[status]:
            summary += [Styled(f"{statuses[status]:,} {status}", style), ", "]
    yield [*summary[:-1], "."]
    if repaired:
        yield f"Made {counted(repaired, 'repair')}. `skillward history` lists them."
    if fixable := sum(bool(f.repair) for verdict in verdicts for f in verdict.findings):
        yield f"`--fix` can repair {counted(fixable, 'finding')}."

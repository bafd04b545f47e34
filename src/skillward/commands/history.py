"""The verbs that read history, take changes back, and carry history elsewhere."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillward.commands.interface import Call, Line, Reply, Style, Styled, option
from skillward.commands.render import columns, local_time
from skillward.errors import UsageError
from skillward.text.display import counted, excerpt

if TYPE_CHECKING:
    from skillward.history.change import Change
    from skillward.history.undo import Reversal
    from skillward.library import Library

_ON_SCREEN = 40
_DIFF_STYLES: dict[str, Style] = {"+": "green", "-": "red", "@": "cyan"}
_NAME = "a skill, MEMORY.md or USER.md"
_WHEN = "30m, 12h, 7d, or an ISO date or time"
_dry_run = option("--dry-run", action="store_true", help="show the diff, and change nothing")


@option("name", nargs="?", metavar="NAME", help=_NAME)
@option("--since", metavar="WHEN", help=f"all since then: {_WHEN}")
@option(
    "--limit", type=int, metavar="N", help=f"at most N (default: {_ON_SCREEN}; all with --json)"
)
def history(call: Call) -> Reply:
    args, library = call.args, call.library
    if args.limit is not None and not 0 < args.limit < 2**63:
        raise UsageError("--limit takes a number from 1 up.")
    limit = args.limit or (-1 if args.json or args.since else _ON_SCREEN)
    changes = library.history(args.name, since=args.since, limit=limit)
    if args.since and not args.json:
        changes = [change for change in changes if change.action != "baseline"]
    data = [library.described(c) if args.since and args.json else c.to_json() for c in changes]
    proofs = library.proofs_of_changes(changes)
    for shown, change in zip(data, changes, strict=True):
        shown |= {"proof": proofs[change.id].verdict} if change.id in proofs else {}
    if_none = "Nothing has changed since then." if args.since else "Nothing is on record yet."
    return Reply(data, lambda: change_lines(changes, library) or [if_none])


@option("change", nargs="?", metavar="ID", help="a change, or a name (default: the latest change)")
@option("--since", metavar="WHEN", help=f"the net change since then: {_WHEN}")
def diff(call: Call) -> Reply:
    spans = call.library.diff(call.args.change, since=call.args.since)
    data = [span.changes[0].to_json() | {"diff": span.diff} for span in spans]

    def lines() -> Iterator[Line]:
        for span, shown in zip(spans, data, strict=True):
            yield from change_lines(span.changes[:1])
            if len(span.changes) > 1:
                yield f"and {counted(len(span.changes) - 1, 'change')} before it"
            yield from ("", *diff_lines(str(shown["diff"])), *[""] * (span is not spans[-1]))
        if not spans:
            yield "Nothing has changed since then."

    if call.args.since is None:
        return Reply(data[0], lines)
    ids = ({"changes": [change.id for change in span.changes]} for span in spans)
    return Reply([shown | more for shown, more in zip(data, ids, strict=True)], lines)


@option("word", nargs="?", metavar="ID", help="a change, or a skill (default: the latest change)")
def show(call: Call) -> Reply:
    from skillward.commands.status import inspect

    word = call.args.word
    vars(call.args).update(skill=word, change=word, since=None)
    return inspect(call) if word and call.library.catalog.find(word) else diff(call)


@option(
    "change",
    nargs="?",
    metavar="ID",
    help="a change, a batch, or a name (default: the latest change that is not undone yet)",
)
@option("--since", metavar="WHEN", help=f"all since then, as one batch: {_WHEN}")
@option("--batch", action="store_true", help="all that the same batch or curator run did")
@option("--force", action="store_true", help="overwrite later work, instead of keeping it")
@_dry_run
def undo(call: Call) -> Reply:
    args = call.args
    how = {"batch": args.batch, "force": args.force, "dry_run": args.dry_run}
    done = call.library.undo(args.change, since=args.since, **how)
    return _reversal_reply(call, done, "Everything already is as it was before.", list)


@option("name", metavar="NAME", help=_NAME)
@option(
    "--at", metavar="ID|WHEN", help="the version that this change left, or of this date or time"
)
@option("--force", action="store_true", help="replace a live skill of that name")
@_dry_run
def restore(call: Call) -> Reply:
    args = call.args
    done = call.library.restore(args.name, args.at, force=args.force, dry_run=args.dry_run)
    return _reversal_reply(call, done, "", lambda data: dict(*data[:1], missing=done.missing))


@option("name", metavar="NAME", help="a skill that an installer or a pull has replaced")
@_dry_run
def reapply(call: Call) -> Reply:
    done = call.library.reapply(call.args.name, dry_run=call.args.dry_run)
    return _reversal_reply(call, done, "It already has your edits.", list)


def sync(call: Call) -> Reply:
    done = call.library.sync(lambda due: call.progress(due, "Recording"))
    changes = done.changes[::-1]

    def lines() -> Iterator[Line]:
        yield from change_lines([change for change in changes if change.action != "baseline"])
        if baseline := sum(c.action == "baseline" and c.target.kind == "skill" for c in changes):
            yield f"Took a baseline of {counted(baseline, 'skill')}."
        elif kept := sum(c.action == "baseline" for c in changes):
            yield f"Took a baseline of {counted(kept, 'file')}."
        if not changes:
            yield "Nothing has changed."

    return Reply([change.to_json() for change in changes], lines, int(bool(done.unkept)))


@option("file", type=Path, metavar="FILE", help="the file to write")
def export(call: Call) -> Reply:
    file = call.args.file.expanduser()
    number = call.library.export_history(file)
    said = f"Wrote {counted(number, 'change')} to {file}. It holds whatever the skills held."
    return Reply({"file": file, "changes": number}, lambda: [said])


@option("file", type=Path, metavar="FILE", help="a file that `skillward export` wrote")
def import_(call: Call) -> Reply:
    file = call.args.file.expanduser()
    number = call.library.import_history(file)
    said = f"Imported {counted(number, 'change')}. `skillward restore NAME` brings a skill here."
    return Reply({"file": file, "changes": number}, lambda: [said if number else "Nothing is new."])


@option("names", nargs="+", metavar="NAME", help="skills that you wrote")
def adopt(call: Call) -> Reply:
    entries = call.library.adopt(call.args.names)
    return Reply(
        [{"name": entry.name, "path": entry.path, "origin": "agent"} for entry in entries],
        lambda: [f"Automation may now change '{entry.name}'." for entry in entries],
    )


@option("name", metavar="NAME", help=f"{_NAME}; its path, if several have the name")
def forget(call: Call) -> Reply:
    erased, left = call.library.forget(call.args.name)
    lines = [f"Erased {counted(erased, 'change')} of '{call.args.name}'."]
    lines += [f"{path} may still hold the secret, and was not touched." for path in left]
    return Reply({"name": call.args.name, "erased": erased, "remaining": left}, lambda: lines)


def changes_reply(changes: Sequence[Change], if_none: str) -> Reply:
    return Reply([c.to_json() for c in changes], lambda: change_lines(changes) or [if_none])


def change_lines(changes: Sequence[Change], library: Library | None = None) -> list[Line]:
    """With a `library`, each line says what its change did."""

    proofs = library.proofs_of_changes(changes) if library else {}

    def remarks(change: Change) -> str:
        proof = proofs[change.id].summary if change.id in proofs else ""
        findings = counted(len(change.findings), "finding") if change.findings else ""
        summary = str(library.described(change)["summary"]) if library else ""
        parts = (change.author.model, findings, excerpt(change.note), summary, proof)
        return ", ".join(filter(None, (*parts, "imported" * change.imported)))

    return columns(
        [
            (
                Styled(str(change.id), "cyan"),
                Styled(local_time(change.at), "dim"),
                Styled(change.action, "red") if change.removes else change.action,
                Styled(excerpt(change.name, 64), "bold"),
                "" if change.action == "baseline" else change.author.actor,
                remarks(change),
            )
            for change in changes
        ]
    )


def diff_lines(diff: str) -> Iterator[Line]:
    for line in diff.replace("\r\n", "\n").removesuffix("\n").split("\n") if diff else ():
        style = "bold" if line.startswith(("--- ", "+++ ")) else _DIFF_STYLES.get(line[:1])
        yield Styled(line, style) if style else line


def _reversal_reply(
    call: Call, done: Reversal, if_none: str, shape: Callable[[list[dict[str, Any]]], object]
) -> Reply:
    """What is missing goes to standard error, and makes the exit code 1."""
    for sentence in (*done.missing, *done.remarks):
        call.library.report(sentence)
    data = done.preview() if call.args.dry_run else [change.to_json() for change in done.changes]

    def lines() -> Iterator[Line]:
        yield from change_lines(done.changes, call.library)
        for edit in data if call.args.dry_run else ():
            yield Styled(f"Would change {edit['name']}: {edit['note']}", "bold")
            yield from diff_lines(str(edit["diff"]))
        if not data and not done.missing:
            yield if_none

    return Reply(shape(data), lines, exit_code=int(bool(done.missing)))

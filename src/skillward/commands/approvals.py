"""The verbs for writes that wait for a person: `pending`, `approve` and `reject`."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from typing import Any

from skillward.commands.history import diff_lines
from skillward.commands.interface import Call, Line, Reply, Styled, option, options
from skillward.errors import UsageError


def _chosen(parser: ArgumentParser) -> None:
    parser.add_argument("proposals", nargs="*", metavar="ID", help="proposals, by id or name")
    parser.add_argument("--all", action="store_true", help="every proposal that is waiting")


@option("proposals", nargs="*", metavar="ID", help="only these, by id or name")
@option("--hermes", action="store_true", help="only what waits in Hermes's own approval queue")
def pending(call: Call) -> Reply:
    words, only_staged = call.args.proposals, call.args.hermes
    proposals = [] if only_staged else call.library.pending(words)
    staged = [] if words else call.library.staged_by_hermes()
    return Reply(staged if only_staged else proposals, lambda: _pending_lines(proposals, staged))


@options(_chosen)
def approve(call: Call) -> Reply:
    return _decided(call.library.approve(_words(call)))


@options(_chosen)
def reject(call: Call) -> Reply:
    return _decided(call.library.reject(_words(call)))


def _words(call: Call) -> list[str]:
    if bool(call.args.proposals) == call.args.all:
        raise UsageError("Name proposals, or pass --all. `skillward pending` lists them.")
    return list(call.args.proposals)


def _decided(decided: list[dict[str, Any]]) -> Reply:
    texts = (d["error"] or f"{d['result'].capitalize()} {d['id']}: {d['name']}" for d in decided)
    lines = [line for text in texts for line in text.splitlines()]
    failed = any(entry["error"] for entry in decided)
    return Reply(decided, lambda: lines or ["Nothing is waiting."], exit_code=int(failed))


def _pending_lines(
    proposals: Sequence[dict[str, Any]], staged: Sequence[dict[str, Any]]
) -> Iterator[Line]:
    for p in proposals:
        yield [*_title(p), f", by {p['actor']}"]
        if p["stale"]:
            yield Styled("The skill has changed since, so this can only be rejected.", "red")
        for f in p["findings"]:
            yield [Styled(f"[{f['rule']}] ", "yellow"), f"{f['file']}:{f['line']}: {f['message']}"]
        yield from p["notes"]
        yield from diff_lines(p["diff"].replace("\r\n", "\n"))
        yield ""
    if proposals:
        yield "`skillward approve ID` or `skillward reject ID`."
    if staged:
        commands = " and ".join(sorted({f"`{write['command']}`" for write in staged}))
        yield f"These wait in Hermes's own queue. Decide on them in Hermes, with {commands}:"
        for write in staged:
            yield [*_title(write), f"  {write['summary']}"]
    if not (proposals or staged):
        yield "Nothing is waiting."


def _title(write: dict[str, Any]) -> list[Styled]:
    what = f"{write['action']} {write['name']}"
    return [Styled(f"{write['id']}  ", "cyan"), Styled(what, "bold")]

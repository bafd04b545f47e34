"""`skillward study`: a model reads each skill once, for a card that helps routing and a review."""

from __future__ import annotations

import json
import sys
from argparse import SUPPRESS, ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillward.commands.interface import Call, Line, Reply, Styled, option, options
from skillward.commands.routing import read_json_lines
from skillward.errors import UsageError
from skillward.services.chat import NO_MODEL, ChatError, ChatRequest, lent_model
from skillward.study.run import Due, Studied
from skillward.text.display import counted, excerpt

_JOBS = 4
_NAMES_SHOWN = 8


def _modes(parser: ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="only say how much would go where")
    mode.add_argument(
        "--import",
        dest="source",
        metavar="FILE",
        help="take cards from JSON Lines: `name`, `requests`, `keywords` and optionally `not_for`",
    )
    mode.add_argument("--export", metavar="FILE", help="write the cards in that form")
    mode.add_argument("--relay", action="store_true", help=SUPPRESS)


@option("names", nargs="*", metavar="NAME", help="only these skills")
@option("--again", action="store_true", help="also those that were studied before")
@option(
    "--jobs",
    type=int,
    choices=range(1, 17),
    metavar="N",
    help=f"requests at once (default: {_JOBS}, or 1 with `second_model_url`)",
)
@options(_modes)
def study(call: Call) -> Reply:
    args = call.args
    if args.source is not None or args.export is not None:
        return _export(call) if args.source is None else _import(call)
    if args.relay:
        return _relay()
    due = call.library.due_for_study(args.names, again=args.again)
    if args.dry_run:
        rows = [
            {"skill": d.entry.name, "tokens": d.tokens, "model": d.chat and d.chat.destination}
            for d in due
        ]
        data = {"skills": rows, "tokens": sum(one.tokens for one in due)}
        return Reply(data, lambda: estimate(due) or ["Nothing needs study."])
    jobs = args.jobs or (1 if call.library.settings.second_model_url else _JOBS)
    if call.show_progress and due:
        print(*estimate(due), sep="\n", file=sys.stderr)
    done, failed = list[Studied](), list[Studied]()
    for result in call.progress(call.library.study(due, jobs=jobs), "Studying", 1, len(due)):
        (failed if result.error else done).append(result)
    return Reply(
        {
            "studied": done,
            "not_studied": [{"skill": r.skill, "path": r.path, "reason": r.error} for r in failed],
            "tokens": sum(result.tokens for result in done),
        },
        lambda: [*_outcome(done), *_causes(failed)] or ["Nothing needs study."],
        int(bool(failed)),
    )


def estimate(due: Sequence[Due]) -> list[str]:
    """What studying these would send, and where."""
    groups = defaultdict[str, list[int]](list)
    for one in due:
        groups[one.destination].append(one.tokens)
    return [
        f"{counted(len(tokens), 'skill')}, about {sum(tokens):,} tokens"
        + (f", to {destination}." if destination else f". {NO_MODEL}")
        for destination, tokens in groups.items()
    ]


def _outcome(done: Sequence[Studied]) -> Iterator[Line]:
    if done:
        yield f"Studied {counted(len(done), 'skill')}, for {sum(r.tokens for r in done):,} tokens."
    for summary, count in Counter(r.summary.partition(";")[0] for r in done).items():
        yield Styled(f"  {count}: {summary}", "dim")
    warnings, notes = sum(r.warnings for r in done), sum(r.notes for r in done)
    if warnings or notes:
        found = f"{counted(warnings, 'warning')} and {counted(notes, 'note')}"
        yield f"The model gave {found}. `skillward verify` shows them."


def _causes(failed: Sequence[Studied]) -> Iterator[Line]:
    names = defaultdict[str, list[str]](list)
    for result in failed:
        names[result.error].append(excerpt(result.skill))
    for cause, some in names.items():
        more = f" and {len(some) - _NAMES_SHOWN} more" if len(some) > _NAMES_SHOWN else ""
        yield Styled(f"Not studied: {', '.join(some[:_NAMES_SHOWN])}{more}", "yellow")
        yield f"  {cause}"


def _relay() -> Reply:
    """Inside Hermes: put to its model the request that another Skillward process has sent."""
    try:
        request = ChatRequest(*json.load(sys.stdin))
        if not (chat := lent_model()):
            raise ChatError("This is not Hermes.")
        return Reply(chat.send(request), list)
    except (ChatError, ValueError, TypeError) as error:
        return Reply({"error": str(error), "kind": type(error).__name__}, list, 1)


def _import(call: Call) -> Reply:
    rows = list(read_json_lines(call.args.source))
    imported, skipped = call.library.import_cards(rows, call.args.names)
    notes = [
        Styled(f"Skipped line {card.line}, '{excerpt(card.name)}': {card.reason}.", "yellow")
        for card in skipped
    ]
    return Reply(
        {"imported": imported, "skipped": [card._asdict() for card in skipped]},
        lambda: [f"Imported {counted(len(imported), 'card')}.", *notes],
    )


def _export(call: Call) -> Reply:
    file, rows = call.args.export, call.library.export_cards(call.args.names)
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    try:
        Path(file).expanduser().write_text(text, "utf-8", "backslashreplace")
    except OSError as error:
        raise UsageError(f"{file} cannot be written: {error.strerror}.") from error
    return Reply(
        {"exported": [row["name"] for row in rows], "file": file},
        lambda: [f"Wrote {counted(len(rows), 'card')} to {file}."],
    )

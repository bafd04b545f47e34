"""`skillward study`: the cards that let everyday prompts find their skill."""

from __future__ import annotations

import json
from argparse import ArgumentParser
from pathlib import Path

from skillward.commands.interface import Call, Reply, Styled, option, options
from skillward.commands.routing import read_json_lines
from skillward.errors import UsageError
from skillward.text.display import counted, excerpt


def _files(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument(
        "--import",
        dest="source",
        metavar="FILE",
        help="take cards from JSON Lines: `name`, `requests`, `keywords` and optionally `not_for`",
    )
    either.add_argument("--export", metavar="FILE", help="write the cards in that form")


@option("names", nargs="*", metavar="NAME", help="only these skills")
@options(_files)
def study(call: Call) -> Reply:
    return _import(call) if call.args.source else _export(call)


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

"""Turns a reply into text or JSON."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike

from skillward.commands.interface import Line, Reply, Styled
from skillward.text.display import printable

_ANSI = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def as_text(lines: Iterable[Line], *, color: bool = False) -> str:
    def part(piece: str | Styled) -> str:
        if isinstance(piece, str):
            return printable(piece)
        text = printable(piece.text)
        return f"\x1b[{_ANSI[piece.style]}m{text}\x1b[0m" if color else text

    parts = (line if isinstance(line, list) else [line] for line in lines)
    return "".join("".join(map(part, line)).rstrip() + "\n" for line in parts)


def as_json(reply: Reply) -> str:
    import json

    values = reply.data if reply.json_lines else [reply.data]
    return "".join(json.dumps(value, ensure_ascii=False, default=_plain) + "\n" for value in values)


def columns(rows: Sequence[Sequence[str | Styled]]) -> list[Line]:
    """Align cells. A cell's width is that of its text as a terminal shows it."""

    def width(cell: str | Styled) -> int:
        from unicodedata import east_asian_width

        text = printable(cell if isinstance(cell, str) else cell.text)
        return len(text) + sum(east_asian_width(c) in "WF" for c in text if not c.isascii())

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return [
        [
            piece
            for cell, full in zip(row, widths, strict=True)
            for piece in (cell, " " * (full - width(cell) + 2))
        ]
        for row in rows
    ]


def _plain(value: object) -> object:
    import msgspec

    if isinstance(value, PathLike):
        return str(value)
    return msgspec.to_builtins(value, enc_hook=str)

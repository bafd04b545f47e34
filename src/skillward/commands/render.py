"""Turns a reply into text or JSON."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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
    texts = (json.dumps(value, ensure_ascii=False, default=_plain) for value in values)
    return "".join(f"{_escaped(text)}\n" for text in texts)


def columns(rows: Sequence[Sequence[str | Styled]]) -> list[Line]:
    """Align cells. A cell's width is that of its text as a terminal shows it."""
    from rich.cells import cell_len

    def width(cell: str | Styled) -> int:
        return cell_len(printable(cell if isinstance(cell, str) else cell.text))

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return [
        [
            piece
            for cell, full in zip(row, widths, strict=True)
            for piece in (cell, " " * (full - width(cell) + 2))
        ]
        for row in rows
    ]


def _escaped(text: str) -> str:
    """JSON escapes only the ASCII controls, and a terminal obeys others too."""
    import json

    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def facts(rows: Mapping[str, object]) -> list[Line]:
    """Labels and values in two columns, without those that are empty."""
    shown = ((label, value) for label, value in rows.items() if value not in (None, ""))
    return columns([(Styled(label, "dim"), str(value)) for label, value in shown])


def tallied(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(filter(None, values)).most_common())


def in_words(counts: Mapping[str, int]) -> str:
    """`3 ready, 1 broken`."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def local_time(seconds: float, *, date_only: bool = False) -> str:
    return time.strftime("%Y-%m-%d" if date_only else "%Y-%m-%d %H:%M", time.localtime(seconds))


def _plain(value: object) -> object:
    import msgspec

    if isinstance(value, PathLike):
        return str(value)
    return msgspec.to_builtins(value, enc_hook=str)

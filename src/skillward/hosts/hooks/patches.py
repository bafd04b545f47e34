"""Reads Codex's patch format, to know what a patch would leave before it is applied."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

_FILE = re.compile(r"^[ \t]*\*\*\* (Add|Update|Delete) File: (.+)\n", re.MULTILINE)
_MOVE = "*** Move to: "
_AT_THE_END = "*** End of File"
_PLAIN = str.maketrans("‐‑‒–—―−‘’‚‛“”„‟\xa0\u3000", "-------''''\"\"\"\"  ")
# Codex looks for the old lines as they are, and then ever more loosely.
_LIKENESSES: Sequence[Callable[[str], str]] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.translate(_PLAIN).strip(),
)


class Part(NamedTuple):
    """What a patch does to one file."""

    verb: str
    path: str
    moved_to: str
    lines: Sequence[str]

    def added(self) -> str:
        return "".join(f"{line[1:]}\n" for line in self.lines if line.startswith("+"))

    def applied(self, text: str) -> str | None:
        """None if the patch does not fit."""
        lines, place = text.removesuffix("\n").split("\n"), 0
        for heading, body in self._chunks():
            if heading:
                if (found := _seek(lines, [heading], place)) is None:
                    return None
                place = found + 1
            old = [line[1:] for line in body if line[:1] in ("", " ", "-")]
            new = [line[1:] for line in body if line[:1] in ("", " ", "+")]
            if not old:
                lines += new
                continue
            start = max(len(lines) - len(old), 0) if _AT_THE_END in body else place
            if (found := _seek(lines, old, start)) is None and len(old) > 1 and not old[-1]:
                old, new = old[:-1], new[:-1] if new[-1:] == [""] else new  # the last line end
                found = _seek(lines, old, start)
            if found is None:
                return None
            lines[found : found + len(old)] = new
            place = found + len(new)
        return "\n".join(lines) + "\n"

    def _chunks(self) -> list[tuple[str, list[str]]]:
        chunks: list[tuple[str, list[str]]] = [("", [])]
        for line in self.lines:
            if line.startswith("@@"):
                chunks.append((line[3:], []))
            else:
                chunks[-1][1].append(line)
        return chunks


def parse_patch(patch: str) -> list[Part]:
    text = patch.replace("\r\n", "\n").strip().rpartition("*** End Patch")[0]
    pieces = _FILE.split(text)[1:]
    parts = []
    for verb, path, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        lines = body.rstrip("\n").split("\n") if body else []
        moved_to = lines.pop(0).removeprefix(_MOVE) if body.startswith(_MOVE) else ""
        parts.append(Part(verb, path.strip(), moved_to.strip(), lines))
    return parts


def _seek(lines: Sequence[str], wanted: Sequence[str], start: int) -> int | None:
    for like in _LIKENESSES:
        have, want = [*map(like, lines)], [*map(like, wanted)]
        for place in range(start, len(have) - len(want) + 1):
            if have[place] == want[0] and have[place : place + len(want)] == want:
                return place
    return None

"""Moves whole sections of a long SKILL.md, byte for byte, into files under `references/`."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from skillward.skills.files import SKILL_FILE
from skillward.skills.managed import END, START
from skillward.skills.skill import Skill
from skillward.text.secrets import redact
from skillward.text.words import count_tokens, words

_FEWEST_TOKENS = 100


class Detail(NamedTuple):
    """A section that may move, with its subsections. The lines count from 0."""

    heading: str
    level: int
    start: int
    end: int
    tokens: int


def details(skill: Skill, staying: Collection[int] = ()) -> list[Detail]:
    """Not the opening, the curator's block, or a section with one of the `staying` lines."""
    lines = skill.text.split("\n")
    fixed = {*staying, *(n for n, line in enumerate(lines, 1) if line.strip() in (START, END))}
    headings = [b for b in skill.document.blocks if b.kind == "heading"]
    headings = [block for block in headings if lines[block.line - 1].startswith("#")]
    found = []
    for index, block in enumerate(headings[1:], 1):
        later = (
            b.line - 1 for b in headings[index + 1 :] if b.section.level <= block.section.level
        )
        start, end = block.line - 1, next(later, len(lines))
        tokens = count_tokens("\n".join(lines[start:end]))
        if tokens >= _FEWEST_TOKENS and not any(start < line <= end for line in fixed):
            found.append(Detail(redact(block.text), block.section.level, start, end, tokens))
    return found


def slimmed(skill: Skill, movable: Sequence[Detail], chosen: Sequence[str], limit: int) -> Skill:
    """The `chosen` headings go. Then others do, from the end, while over `limit` tokens are left.

    The main steps of a skill come early, and what was added later is at its end.
    """
    wanted = {heading.strip("# ").casefold() for heading in chosen}
    first = [detail for detail in movable if detail.heading.casefold() in wanted]
    lines = (skill.content(SKILL_FILE) or b"").splitlines(keepends=True)
    moved: dict[str, Detail] = {}
    page = b"".join(lines)
    for detail in (*first, *sorted(movable, key=lambda d: (d.level, -d.start))):
        if detail not in first and count_tokens(page.decode()) <= limit:
            break
        if all(other.end <= detail.start or detail.end <= other.start for other in moved.values()):
            stem = "-".join(words(detail.heading.casefold())[:6])[:50] or "detail"
            paths = (f"references/{stem}{f'-{n}' * (n > 1)}.md" for n in count(1))
            taken = {path.casefold() for path in (*skill.files, *moved)}
            moved[next(path for path in paths if path not in taken)] = detail
            page = _with_pointers(lines, moved)
    files = {path: b"".join(lines[d.start : d.end]) for path, d in moved.items()}
    return skill.with_files({SKILL_FILE: page, **files})


def _with_pointers(lines: Sequence[bytes], moved: Mapping[str, Detail]) -> bytes:
    """Each heading stays, with a link under it."""
    page = list(lines)
    for path, detail in sorted(moved.items(), key=lambda item: -item[1].start):
        newline = b"\r\n" if lines[detail.start].endswith(b"\r\n") else b"\n"
        pointer = f"Read [{path}]({path}) when this applies.".encode()
        page[detail.start + 1 : detail.end] = [newline, pointer, newline, newline]
    return b"".join(page)

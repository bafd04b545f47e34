"""Moves whole sections of a long SKILL.md, byte for byte, into files under `references/`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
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
            found.append(Detail(redact(block.text), start, end, tokens))
    return found


def slimmed(skill: Skill, movable: Sequence[Detail], chosen: Sequence[str], limit: int) -> Skill:
    """The `chosen` headings go, and then the largest sections, until `limit` tokens are left."""
    wanted = {heading.strip("# ").casefold() for heading in chosen}
    lines = (skill.content(SKILL_FILE) or b"").splitlines(keepends=True)
    moved: dict[str, Detail] = {}
    page = lines
    for detail in sorted(movable, key=lambda d: (d.heading.casefold() not in wanted, -d.tokens)):
        if (
            detail.heading.casefold() not in wanted
            and count_tokens(b"".join(page).decode()) <= limit
        ):
            break
        if any(other.start < detail.end and detail.start < other.end for other in moved.values()):
            continue
        stem = "-".join(words(detail.heading.casefold())[:6])[:50] or "detail"
        paths = (f"references/{stem}{f'-{n}' * (n > 1)}.md" for n in count(1))
        taken = {path.casefold() for path in (*skill.files, *moved)}
        moved[next(path for path in paths if path not in taken)] = detail
        page = list(lines)
        for path, (_, start, end, _) in sorted(moved.items(), key=lambda item: -item[1].start):
            newline = "\r\n" if lines[start].endswith(b"\r\n") else "\n"
            pointer = f"\nRead [{path}]({path}) before you do this part.\n" + "\n" * (
                end < len(lines)
            )
            page[start + 1 : end] = [pointer.replace("\n", newline).encode()]
    files = {path: b"".join(lines[d.start : d.end]) for path, d in moved.items()}
    return skill.with_files({SKILL_FILE: b"".join(page), **files})

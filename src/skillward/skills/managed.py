"""Finds the block of a SKILL.md in which the curator keeps its lessons."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillward.skills.skill import Skill

START = "<!-- curator-evolver:auto:start -->"
END = "<!-- curator-evolver:auto:end -->"
SPILL_PREFIX = "references/curator-evolver-auto-"
"""How the path of a file starts that holds the lessons for which the block has no room."""

_FENCE = re.compile(r" *(`{3,}(?=[^`]*$)|~{3,})")
_LESSON = r"(?m)^- `(?=.{0,400}` failed with ).{0,800} \(\d[\d,]* conversations?\)\."
_LINE = re.compile(r"[^\r\n]+")


def markers(text: str) -> Iterator[tuple[str, int]]:
    """Each marker that has a line to itself, with its offset. One in a code block is an example."""
    fence, is_inside = "", False
    for line in _LINE.finditer(text) if "curator-evolver:auto" in text else ():
        bare = line[0].strip()
        if fence:
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
        elif bare in (START, END):
            is_inside = bare == START
            yield bare, line.start() + line[0].index(bare)
        elif not is_inside and (opening := _FENCE.match(line[0])):
            fence = opening[1]


def without_lessons(text: str) -> str:
    """For the rules, on the same lines. A lesson quotes a wrong command on purpose."""
    start, end = _span(text)
    return text[:start] + re.sub(r"(?m)^- .*", "", text[start:end]) + text[end:]


def without_block(text: str) -> str:
    """For ranking. What went wrong in using a skill says nothing of when to use it."""
    start, end = _span(text)
    return text[:start] + text[end:]


def own_words(skill: Skill) -> str:
    """The text whose words evidence may keep: with its file names, without lesson or secret."""
    from skillward.text.secrets import redact

    head, _, rest = skill.text.partition(START)
    return "\n".join([redact(head + rest.rpartition(END)[2] * (END in rest)), *skill.files])


def with_safe_lessons(text: str) -> str:
    """For showing any version of a file. An older curator wrote whole commands into lessons."""
    if "` worked" not in text:
        return text
    from skillward.text.diagnosis import diagnosis
    from skillward.text.safe_commands import safe_command

    words = re.sub(_LESSON, "", text)

    def reduced(lesson: re.Match[str]) -> str:
        parts = lesson[0].split("`")
        for at in range(1, len(parts), 2):
            if parts[at - 1].endswith("failed with "):
                parts[at] = diagnosis(parts[at], parts[at - 2], words)
            else:
                parts[at] = safe_command(parts[at], words)
        return "`".join(parts)

    return re.sub(_LESSON, reduced, text)


def _span(text: str) -> tuple[int, int]:
    found = list(markers(text))
    is_block = [marker for marker, _ in found] == [START, END]
    return (found[0][1], found[1][1] + len(END)) if is_block else (0, 0)

"""What a write takes away: most of a skill, its description, or a name that others rely on."""

from __future__ import annotations

import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from skillward.errors import SkillwardError
from skillward.history.cron import jobs_in, running_from, skills_of
from skillward.profile import section, strings
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import MAX_BYTES, Skill
from skillward.text.display import excerpt
from skillward.text.names import folded, normal
from skillward.workspace import Workspace

_WORD = re.compile(r"[\u3040-\u9fff]|\w+")
_NAME = re.compile(r"\w+(?:[.-]\w+)*")
_SMALL = 20  # words: so short a text is reworded, not lost


def lossy_notes(before: Skill, after: Skill) -> list[str]:
    notes = []
    if (share := _share_of_body(before, after)) < 0.5:
        notes.append(
            f"This drops {1 - share:.0%} of the skill's text. If you meant to add to it, patch "
            "the skill instead of rewriting it; `skillward undo` brings the text back."
        )
    old, new = before.description, after.description
    if old and new and max(share_kept(old, new), share_kept(new, old)) < 0.5:
        notes.append(
            f'This replaces the description, which was "{excerpt(old, 200)}". The description '
            "decides when the skill is loaded."
        )
    return notes


def _share_of_body(before: Skill, after: Skill) -> float:
    lines = set(after.body.splitlines())
    untouched = sum(len(line) + 1 for line in before.body.splitlines() if line in lines)
    if untouched > 0.75 * len(before.body) or len(_words(before.body)) < _SMALL:
        return 1
    # Text that moved into a reference file is not lost.
    kept = " ".join([after.body, *(text for _, text in after.bundled_texts())])
    return share_kept(before.body, kept)


def share_kept(old: str, new: str) -> float:
    """How much of the wording of `old` is in `new`."""
    wanted = _units(old, old)
    return len(wanted & _units(new, old)) / len(wanted) if wanted else 0


def wording_of(text: str) -> set[int]:
    """Short hashes of its words, pairs of words and names, to compare by without keeping it."""
    words, names = _words(text), _NAME.findall(folded(text))
    return _hashed([*words, *map(" ".join, pairwise(words)), *(f"@{name}" for name in names)])


def share_in(old: str, wording: set[int], *, besides: str) -> float:
    """How much of `old` is in a text of this wording, leaving out what `besides` has as well."""
    wanted = _hashed(_units(old, old) - _units(besides, old))
    return len(wanted & wording) / len(wanted) if wanted else 0


def names_any(wording: set[int], names: Iterable[str]) -> bool:
    return not wording.isdisjoint(_hashed(f"@{name}" for name in names))


def _units(text: str, like: str) -> set[str]:
    """Any long text has most words of another on its topic, but not most of its pairs of words."""
    words = _words(text)
    return set(map(" ".join, pairwise(words)) if len(_words(like)) >= 2 * _SMALL else words)


def _hashed(units: Iterable[str]) -> set[int]:
    return {zlib.crc32(unit.encode("utf-8", "replace")) & 0xFFFFFF for unit in units}


def dangling_note(workspace: Workspace, folder: Path, names: Collection[str]) -> str | None:
    """Says what still refers to the skill in `folder` by `names`, which it no longer has."""
    others = [entry for entry in workspace.catalog.entries if entry.path != str(folder)]
    lost = set(map(normal, names)) - {normal(entry.name) for entry in others}
    users = list(dependants(workspace, folder, lost)) if lost else []
    if not users:
        return None
    return (
        f"Still pointing at '{excerpt(min(lost))}': {excerpt(', '.join(users), 600)}. Update them."
    )


def dependants(workspace: Workspace, folder: Path, names: Collection[str]) -> Iterator[str]:
    """The cron jobs and other skills that refer to any of these normalised names."""
    with suppress(SkillwardError):  # Hermes runs no job from a file that cannot be read
        for job in jobs_in(workspace.profile.hermes_home).values():
            if any(normal(name) in names for name in skills_of(job)):
                yield f"cron job '{job.get('name') or job.get('id')}'"
        yield from running_from(workspace.profile.hermes_home, folder)
    name = "|".join(map(re.escape, names))
    mention = re.compile(
        rf"""`/?(?:{name})`|\.\./(?:{name})/|\[\[(?:{name})]]|skill_view\W+(?:name\W+)?(?:{name})(?![\w-])
           |(?<![\w-])(?:{name})[*'"]*\s+skill\b|\bskills?:?\s+[*'"]*(?:{name})(?![\w-])""",
        re.VERBOSE,
    )
    for entry in workspace.catalog.entries:
        if entry.path != str(folder) and (
            _declares(entry, names) or _mentions(entry, names, mention)
        ):
            yield f"skill '{entry.name}'"


def _declares(entry: Entry, names: Collection[str]) -> bool:
    return any(
        normal(name) in names
        for place in (entry.fields, section(entry.fields, "metadata", "hermes"))
        for value in (place.get("related_skills"), section(place, "requirements").get("skills"))
        for name in strings(value)
    )


def _mentions(entry: Entry, names: Collection[str], mention: re.Pattern[str]) -> bool:
    with suppress(OSError), open(f"{entry.path}/{SKILL_FILE}", "rb") as stream:
        content = stream.read(MAX_BYTES).lower()
        if any(name.encode("utf-8", "replace") in content for name in names):
            return bool(mention.search(content.decode("utf-8", "replace")))
    return False


def _words(text: str) -> list[str]:
    return _WORD.findall(folded(text))

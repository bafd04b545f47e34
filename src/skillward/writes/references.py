"""What points at a skill, and how another skill's text reads once that one has been merged.

Only what surely means the skill counts: a skill called `docker` does not own the word.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from skillward.errors import SkillwardError
from skillward.history.cron import jobs_in, running_from, skills_of
from skillward.profile import section, strings
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import MAX_BYTES, Skill
from skillward.text.display import excerpt
from skillward.text.names import normal, skill_reference
from skillward.workspace import Workspace

_LISTS = re.compile(
    r"^[ \t]*(?:related[_-])?skills:(?:\s*\[[^\]]*\]|[^\n]*(?:\n[ \t]*- [^\n]*)*)", re.MULTILINE
)
_REPEATS = r"""(?:,\s*|\r?\n[ \t]*- )["']?{0}["']?(?=[ \t]*(?:[,\]\r\n]|\Z))"""
_WEB = r"(?P<url>https?://[^\s<>`\"')\]]*)"
# What stands for a skill's own folder: `./`, `${SKILL_DIR}/`, `{baseDir}/`, `/path/to/skill/`.
_OWN_FOLDER = re.compile(r"\.?|.*[$%}>].*|.*skill(?:[_-]?(?:dir|root|path))?", re.IGNORECASE)
_ABOUT_SKILLS = re.compile(r"skill|技能|\bsee\b|\brelated\b", re.IGNORECASE)


@dataclass(frozen=True)
class Move:
    """The skill in `source`, also called `name`, becomes part of the one in `folder`."""

    name: str
    source: Path
    into: str
    folder: Path
    files: Mapping[str, str] = field(default_factory=dict)
    """Those of its files that get another path."""

    def followed(self, text: str, place: Path) -> str:
        """`text`, which is in a file in the folder `place`, pointing at the merged skill."""
        if not self._may_name(text):
            return text
        text = self._path.sub(lambda found: self._new_path(found, place), text)
        text = _LISTS.sub(lambda found: self._new_list(found[0]), text)
        lines, heading = text.split("\n"), ""
        for at, line in enumerate(lines):
            heading = line if line.startswith("#") else heading
            if self._may_name(line):
                about = _ABOUT_SKILLS.search(line) or "skills" in heading.lower()
                pattern = self._mention_in_context if about else self._mention
                lines[at] = pattern.sub(lambda found: self._renamed(found[0]), line)
        return "\n".join(lines)

    def with_new_paths(self, text: str) -> str:
        """The source's own text, naming its files where they will be."""
        if not self.files:
            return text

        def moved(found: re.Match[str]) -> str:
            before = found["before"] or ""
            folder = before.removesuffix("/").rpartition("/")[2]
            is_own = folder == self.source.name or _OWN_FOLDER.fullmatch(folder)
            return before + self.files[found["path"]] if found["path"] and is_own else found[0]

        paths = "|".join(map(re.escape, sorted(self.files, key=len, reverse=True)))
        start = r"(?<![\w./~$%{}-])(?P<before>[\w./~$%{}>-]{0,300}/)?"
        return re.sub(rf"{_WEB}|{start}(?P<path>{paths})(?![\w-]|\.\w)", moved, text)

    def is_named_in(self, text: str) -> bool:
        """Whether `text` has its name as a word, whatever that may mean there."""
        return bool(re.search(self._names, text, re.IGNORECASE))

    def _may_name(self, text: str) -> bool:
        return (self.name in text or self.source.name in text) and self.is_named_in(text)

    @cached_property
    def _names(self) -> str:
        return _any_of((self.name, self.source.name))

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        return re.compile(_sure(self._names))

    @cached_property
    def _mention_in_context(self) -> re.Pattern[str]:
        return re.compile(_likely(self._names))

    @cached_property
    def _path(self) -> re.Pattern[str]:
        category, name = re.escape(self.source.parent.name), re.escape(self.source.name)
        return re.compile(
            rf"{_WEB}|(?P<start>(?:\.\./){{1,9}}|\bskills/)"
            rf"(?P<folder>(?:(?:[\w-]+/){{0,4}}{category}/)?{name})(?![\w-]|\.\w)"
            r"(?:(?P<slash>/)(?P<file>[\w./-]*\w)?)?"
        )

    def _new_path(self, found: re.Match[str], place: Path) -> str:
        if found["url"]:
            return found[0]
        rest = (found["slash"] or "") + self.files.get(found["file"], found["file"] or "")
        if found["start"] != "skills/":
            return f"{os.path.relpath(self.folder, place)}{rest}".removeprefix("./") or "./"
        root = self.source.joinpath(*[".."] * len(found["folder"].split("/")))
        return f"skills/{os.path.relpath(self.folder, root)}{rest}"

    def _new_list(self, listed: str) -> str:
        key, colon, items = listed.partition(":")
        if (renamed := self._renamed(items)) == items:
            return listed
        first = re.search(rf"(?<![\w-]){re.escape(self.into)}(?![\w-])", renamed)
        cut = first.end() if first else 0
        rest = re.sub(_REPEATS.format(re.escape(self.into)), "", renamed[cut:])
        return key + colon + renamed[:cut] + rest

    def _renamed(self, text: str) -> str:
        return re.sub(self._names, lambda _: self.into, text)


def following(skill: Skill, moves: Sequence[Move]) -> Skill:
    """`skill` with every pointer moved, and every other byte as it was."""
    changed = {}
    for path in (SKILL_FILE, *(path for path, _ in skill.bundled_texts())):
        old = new = (skill.content(path) or b"").decode("utf-8", "surrogateescape")
        for move in moves:
            new = move.followed(new, (skill.folder / path).parent)
        if new != old:
            changed[path] = new.encode("utf-8", "surrogateescape")
    return skill.with_files(changed) if changed else skill


def followers(entries: Sequence[Entry], moves: Sequence[Move]) -> Iterator[tuple[Entry, Skill]]:
    """Those of these skills that point at a merged one, each as it must be afterwards."""
    for entry in entries:
        skill = entry.load()
        if (moved := following(skill, moves)) is not skill:
            yield entry, moved


def dangling_note(workspace: Workspace, folder: Path, names: Collection[str]) -> str | None:
    """Says what still refers to the skill in `folder` by `names`, which it no longer has."""
    others = [entry for entry in workspace.catalog.entries if entry.path != str(folder)]
    lost = set(map(normal, names)) - {normal(entry.name) for entry in others}
    users = list(dependants(workspace, folder, lost, others)) if lost else []
    if not users:
        return None
    return (
        f"Still pointing at '{excerpt(min(lost))}': {excerpt(', '.join(users), 600)}. Update them."
    )


def dependants(
    workspace: Workspace, folder: Path, names: Collection[str], among: Sequence[Entry]
) -> Iterator[str]:
    """The cron jobs, and the skills `among` these, that refer to any of these normalised names."""
    with suppress(SkillwardError):  # Hermes runs no job from a file that cannot be read
        for job in jobs_in(workspace.profile.hermes_home).values():
            if any(normal(name) in names for name in skills_of(job)):
                yield f"cron job '{job.get('name') or job.get('id')}'"
        yield from running_from(workspace.profile.hermes_home, folder)
    # This is only told, and rewrites nothing, so less will do.
    name = _any_of(names)
    mention = re.compile(
        rf"""{_likely(name)}|\.\./{name}/|{name}\s+skill\b|\bskills?:?\s+[*'"]*{name}"""
    )
    for entry in among:
        if _declares(entry, names) or _mentions(entry, names, mention):
            yield f"skill '{entry.name}'"


def _any_of(names: Collection[str]) -> str:
    return rf"(?<![\w-])(?:{'|'.join(map(re.escape, names))})(?![\w-]|\.\w)"


def _sure(name: str) -> str:
    links = rf"\[\[{name}]]|`/{name}`|\[`?{name}`?]\(\.\./"
    return rf"{skill_reference(name)}|{links}|\b[Tt]he\s+{name}\s+skill\b"


def _likely(name: str) -> str:
    return rf"{_sure(name)}|`{name}`|\*\*{name}\*\*"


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

"""Finds the cron jobs and other skills that rely on a skill's name or folder."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from skillward.errors import SkillwardError
from skillward.history.cron import jobs_in, running_from, skills_of
from skillward.profile import section, strings
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import MAX_BYTES
from skillward.text.display import excerpt
from skillward.text.names import normal
from skillward.workspace import Workspace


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

"""The folders in which hosts look for skills."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillward.errors import UsageError
from skillward.profile import Profile, section, strings
from skillward.skills.files import SKILL_FILE


class Root(NamedTuple):
    path: Path
    external: bool = False
    """Shared with others, so automation leaves it alone."""


def hermes_roots(profile: Profile) -> list[Root]:
    """The profile's own folder, then `skills.external_dirs`."""
    if not (home := profile.hermes_home):
        return []
    listed = strings(section(profile.hermes_config, "skills").get("external_dirs"))
    external = (home / os.path.expanduser(os.path.expandvars(entry)) for entry in listed)
    return [Root(home / "skills"), *(Root(path.resolve(), external=True) for path in external)]


def installed_roots(profile: Profile) -> list[Root]:
    """Hermes's folders, then those of Claude Code, Codex and OpenClaw that exist."""
    home, here = Path.home(), Path.cwd()
    upwards = [here, *here.parents]  # as far as the root of the repository, as the hosts do
    top = next((n for n, folder in enumerate(upwards) if os.path.exists(folder / ".git")), 0)
    projects = [folder for folder in upwards[: top + 1] if folder != home]
    others = (
        Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude"),
        *(project / name for project in projects for name in (".claude", ".agents", ".codex")),
        home / ".agents",
        Path(os.environ.get("CODEX_HOME") or home / ".codex"),
        home / ".openclaw",
    )
    # A host's own folder counts even without `skills`, so that its removal can be undone.
    found = (folder / "skills" for folder in others if os.path.isdir(folder))
    return [*hermes_roots(profile), *(Root(path.resolve(), external=True) for path in found)]


def given_roots(paths: Iterable[str | Path], profile: Profile) -> list[Root]:
    """Skill files, skill folders or trees of them, as a person named them."""
    known = hermes_roots(profile)
    roots = []
    for given in paths:
        path = os.path.abspath(os.path.expanduser(given))
        if not os.path.lexists(path):
            raise UsageError(f"{given} does not exist.")
        folder = Path(path) if os.path.isdir(path) else _skill_around(Path(path))
        roots.append(_as_known(folder, known) or Root(folder))
    return roots


def _skill_around(file: Path) -> Path:
    for folder in file.parents:
        if os.path.lexists(folder / SKILL_FILE):
            return folder
    raise UsageError(f"{file} is not part of a skill: no folder above it has a {SKILL_FILE}.")


def _as_known(folder: Path, known: list[Root]) -> Root | None:
    """Spell a folder as the host does, so that one skill never has two histories."""
    if not known or folder.is_relative_to(known[0].path):
        return None
    real = folder.resolve()
    for root in known:
        if real.is_relative_to(real_root := root.path.resolve()):
            return Root(root.path / real.relative_to(real_root), root.external)
    return None

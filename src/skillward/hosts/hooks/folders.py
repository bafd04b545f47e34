"""Where Claude Code and Codex look for skills."""

from __future__ import annotations

import os

_IN_A_PROJECT = {"claude-code": (".claude",), "codex": (".agents", ".codex")}


def in_a_skill(path: str) -> bool:
    """Whether a file is a SKILL.md or lies below one, in a library or not."""
    try:
        spellings = {os.path.abspath(path), os.path.realpath(path)}
    except (OSError, ValueError):
        return False
    return any(
        os.path.basename(spelling) == "SKILL.md"
        or any(os.path.lexists(f"{folder}/SKILL.md") for folder in _above(spelling))
        for spelling in spellings
    )


def own_folders(host: str, cwd: str) -> list[str]:
    """Those that the host would load, in its order. They need not exist."""
    home = os.path.expanduser("~")
    if host == "codex":
        personal = [f"{home}/.agents", os.environ.get("CODEX_HOME") or f"{home}/.codex"]
    else:
        personal = [os.environ.get("CLAUDE_CONFIG_DIR") or f"{home}/.claude"]
    cwd = os.path.abspath(cwd)
    upwards = [cwd, *_above(cwd)]
    top = next((n for n, folder in enumerate(upwards) if os.path.exists(f"{folder}/.git")), 0)
    projects = filter(None, [*upwards[: top + 1], os.environ.get("CLAUDE_PROJECT_DIR")])
    local = [f"{project}/{name}" for project in projects for name in _IN_A_PROJECT[host]]
    return list(dict.fromkeys(os.path.realpath(f"{f}/skills") for f in (*personal, *local)))


def folders_around(path: str) -> list[str]:
    """The skill folders of whatever project a file is in. The agent may work in several."""
    names = tuple(f"/{name}/skills" for names in _IN_A_PROJECT.values() for name in names)
    return [os.path.realpath(f) for f in _above(os.path.abspath(path)) if f.endswith(names)]


def _above(path: str) -> list[str]:
    parent = os.path.dirname(path)
    return [] if parent == path else [parent, *_above(parent)]

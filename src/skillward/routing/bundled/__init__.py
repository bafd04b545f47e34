"""Skillward's own skills, which Hermes loads as `skillward:NAME`."""

from pathlib import Path

from skillward.routing.readiness import Machine
from skillward.routing.reading import without_negated
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.roots import Root
from skillward.workspace import Workspace

PREFIX = "skillward:"
GUIDE = f"{PREFIX}skillward"
CODEBASE_MEMORY = f"{PREFIX}codebase-memory"


def entries(workspace: Workspace) -> dict[str, Entry]:
    """By the name that loads them. Only a library of Hermes's has them."""
    if not any(root.path == workspace.hermes_root for root in workspace.roots):
        return {}
    found = Catalog([Root(Path(__file__).parent, external=True)], workspace.cache).entries
    return {PREFIX + entry.name: entry._replace(name=PREFIX + entry.name) for entry in found}


def names_skillward(prompt: str) -> bool:
    """As a word near its start, and not in a path or after "without"."""
    if "skillward" not in prompt[:200].lower():
        return False
    words = without_negated(prompt[:200]).lower().split()
    return "skillward" in (word.strip(",.:;!?`") for word in words)


def ranked(workspace: Workspace) -> list[Entry]:
    """Those that compete with the user's skills: one, and only where its server is set up."""
    if not Machine(workspace.profile).has_mcp("codebase-memory"):
        return []
    return [entry for name, entry in entries(workspace).items() if name == CODEBASE_MEMORY]

"""Which skills may be changed or archived, by the curator and at a person's request."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain

from skillward.history.cron import instructions
from skillward.skills.catalog import Entry
from skillward.text.display import counted, excerpt
from skillward.text.names import normal
from skillward.workspace import Origins, Workspace
from skillward.writes.references import Move, dependants, followers

# Skills that steer the agent itself. The list is curator-evolver's.
CORE = (
    *("hermes-agent", "hermes-*", "gsd-*", "github-*", "mcp-*", "native-mcp", "claude-code"),
    *("codex", "opencode", "subagent-*", "systematic-debugging", "test-driven-development"),
    *("debugging-hermes-*", "requesting-code-review"),
)

REASONS = {
    "pinned": "It is pinned.",
    "user": "It is yours. `skillward adopt` hands it over.",
    "unknown": "Nothing proves that an agent wrote it. `skillward adopt` hands it over.",
    "bundled": "It comes with Hermes.",
    "hub": "It was installed from a hub.",
    "external": "It is in an external folder.",
    "auto-apply-blocklisted": "It matches `--block-auto-apply-skill`.",
    "auto-apply-not-allowlisted": "It matches no `--allow-auto-apply-skill`.",
    "core-skill-auto-apply-protected": "It is a core skill. `--allow-auto-apply-skill` lifts that.",
}


@dataclass(frozen=True)
class Policy:
    """The user's patterns for the skills that a run of the curator may change."""

    protect_core: bool = True
    allowed: Sequence[str] = ()
    blocked: Sequence[str] = ()

    def why_not(self, entry: Entry, origins: Origins) -> str | None:
        """A key of `REASONS`. No pattern overrides provenance."""

        def matches(patterns: Sequence[str]) -> bool:
            names = {entry.name.casefold(), entry.folder_name.casefold()}
            return any(fnmatchcase(n, p.strip().casefold()) for p in patterns for n in names)

        if protected := origins.why_protected(entry):
            return protected
        if matches(self.blocked):
            return "auto-apply-blocklisted"
        if self.allowed:
            return None if matches(self.allowed) else "auto-apply-not-allowlisted"
        return "core-skill-auto-apply-protected" if self.protect_core and matches(CORE) else None


def managed(workspace: Workspace) -> list[Entry]:
    """The skills that automation may change."""
    origins = workspace.origins()
    return [entry for entry in workspace.catalog.entries if not origins.why_protected(entry)]


def why_left_alone(origins: Origins, entry: Entry) -> str | None:
    """Why a person's `mend` or `archive` passes it by. Another host's own skills are theirs."""
    if origins.why_protected(entry) == "external" and "hermes" not in entry.root.hosts:
        return "was installed from a hub" if origins.of(entry) == "hub" else None
    return origins.why_untouchable(entry)


def why_needed(workspace: Workspace, entry: Entry) -> str | None:
    """What may break without this skill. Raises where the cron jobs cannot be read."""
    home, names = workspace.profile.hermes_home, {normal(entry.name), normal(entry.folder_name)}
    others = [other for other in workspace.catalog.entries if other.path != entry.path]
    gone = Move(entry.name, entry.folder, "", entry.folder.parent)
    users = chain(
        dependants(workspace, entry.folder, names),
        (user for user, text in instructions(home) if gone.is_named_in(text)),
        (f"skill '{other.name}'" for other in nested_in(workspace, entry)),
        (f"skill '{other.name}'" for other, _ in followers(others, [gone])),
    )
    return next((f"{excerpt(user)} needs it" for user in users), None)


def nested_in(workspace: Workspace, entry: Entry) -> list[Entry]:
    """The skills that would go with this one's folder."""
    inside = f"{entry.path}/"
    return [other for other in workspace.catalog.entries if other.path.startswith(inside)]


def adoption_hint(workspace: Workspace) -> str:
    """Where the curator would skip most of Hermes's skills: a sentence that says so."""
    own = [entry for entry in workspace.catalog.entries if "hermes" in entry.root.hosts]
    reasons = [why for why in map(workspace.origins().why_protected, own) if why != "bundled"]
    if 2 * (skipped := sum(why in ("user", "unknown") for why in reasons)) <= len(reasons):
        return ""
    return (
        f"The curator skips {counted(skipped, 'skill')} that no agent is known to have written. "
        "`skillward adopt NAME` hands one over."
    )

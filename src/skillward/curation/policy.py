"""Which skills may be changed or archived, by the curator and at a person's request."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain

from skillward.history.cron import instructions
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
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


class Mentions:
    """An index of which skills have each other's names, in any of their files.

    Without it, finding what needs each skill would read the whole library once for every skill.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def of(self, *names: str) -> list[Entry]:
        """The skills that may refer to any of these names. No other does."""
        wanted = [_words(name) & self._in_names for name in names]
        return [entry for entry, has in self._index if any(words <= has for words in wanted)]

    def why_needed(self, entry: Entry) -> str | None:
        """What may break without this skill. Raises where the cron jobs cannot be read."""
        workspace, names = self._workspace, {normal(entry.name), normal(entry.folder_name)}
        others = [e for e in self.of(entry.name, entry.folder_name, *names) if e.path != entry.path]
        gone = Move(entry.name, entry.folder, "", entry.folder.parent)
        jobs = instructions(workspace.profile.hermes_home)
        users = chain(
            dependants(workspace, entry.folder, names, others),
            (user for user, text in jobs if gone.is_named_in(text)),
            (f"skill '{other.name}'" for other in nested_in(workspace, entry)),
            (f"skill '{other.name}'" for other, _ in followers(others, [gone])),
        )
        return next((f"{excerpt(user)} needs it" for user in users), None)

    @cached_property
    def _in_names(self) -> set[str]:
        """The only words that are indexed."""
        names = (n for e in self._workspace.catalog.entries for n in (e.name, e.folder_name))
        return _words(" ".join(f"{name} {normal(name)}" for name in names))

    @cached_property
    def _index(self) -> list[tuple[Entry, set[str]]]:
        index = []
        for entry in self._workspace.catalog.entries:
            skill = entry.load()
            page = (skill.content(SKILL_FILE) or b"").decode(errors="replace")
            # A list in the frontmatter may spell `pdf-tools` as `PDF Tools`.
            listed = (normal(item) for item in re.split("[,:'\"]", str(entry.fields)))
            texts = (page, *listed, *(text for _, text in skill.bundled_texts()))
            index.append((entry, _words(" ".join(texts)) & self._in_names))
        return index


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text.casefold()))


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

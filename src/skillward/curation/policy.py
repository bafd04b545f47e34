"""Which skills a run may write to: provenance first, then the user's own patterns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from skillward.skills.catalog import Entry
from skillward.workspace import Origins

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

"""One hook event, and the library that it concerns."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from skillward.hosts.hooks.folders import own_folders
from skillward.hosts.hooks.guest import GuestProfile
from skillward.library import Library
from skillward.profile import Profile, section
from skillward.skills.roots import Root, hermes_roots, installed_roots

Answer = dict[str, object]

_CONTEXT_CHARACTERS = 9000  # Claude Code moves more than 10,000 to a file


class Event:
    def __init__(self, host: str, skills: Sequence[str], data: Mapping[str, Any]) -> None:
        self.host, self.skills, self._data = host, skills, data
        self.profile = Profile.find()
        self.name, self.tool = self.text("hook_event_name"), self.text("tool_name")
        self.session, self.cwd = self.text("session_id"), self.text("cwd")
        self.input = section(data, "tool_input")
        # Codex runs the tool when it is told to ask.
        self.can_ask = host == "claude-code" and self.tool != "apply_patch"

    def text(self, key: str) -> str:
        value = self._data.get(key)
        return value if isinstance(value, str) else ""

    def offered(self) -> Library:
        """What prompts are routed among. Another agent's skills assume that agent's tools."""
        guest = GuestProfile(self.profile.home, self.profile.hermes_home)
        if self.skills:
            return Library.open(self.skills, guest)
        own = _roots(filter(os.path.isdir, own_folders(self.host, self.cwd)))
        if os.environ.get("HERMES_HOME"):
            return Library(self.profile, [*own, *hermes_roots(self.profile)])
        return Library(guest, own)

    def guarded(self, also: Iterable[str] = ()) -> Library:
        """Every installed host's skills, since the agent can write to any of them."""
        if self.skills:
            return Library.open(self.skills, self.profile)
        installed = installed_roots(self.profile)
        known = {os.path.realpath(root.path) for root in installed}
        more = dict.fromkeys([*own_folders(self.host, self.cwd), *also])
        return Library(self.profile, [*installed, *_roots(f for f in more if f not in known)])

    def context(self, lines: Iterable[str]) -> Answer:
        """Text for the model."""
        text = "\n".join(filter(None, lines))[:_CONTEXT_CHARACTERS]
        return self._specific(additionalContext=text) if text else {}

    def stop(self, reason: str, *, ask: bool = False) -> Answer:
        """There is no `allow`, which would skip the user's own permission prompt."""
        decision = "ask" if ask and self.can_ask else "deny"
        return self._specific(permissionDecision=decision, permissionDecisionReason=reason)

    def _specific(self, **fields: str) -> Answer:
        return {"hookSpecificOutput": {"hookEventName": self.name, **fields}}


def to_user(lines: Iterable[str]) -> Answer:
    text = "\n".join(filter(None, lines))
    return {"systemMessage": text} if text else {}


def _roots(folders: Iterable[str]) -> list[Root]:
    return [Root(Path(folder), external=True) for folder in folders]

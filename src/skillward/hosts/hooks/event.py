"""One hook event: the library that it concerns, its handler, and the forms of an answer."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillward.cache import Cache, stamps
from skillward.errors import SkillwardError
from skillward.hosts.hooks import project_of
from skillward.hosts.hooks.stamp import ChangeStamp
from skillward.library import Library
from skillward.profile import Profile, section
from skillward.settings import Settings
from skillward.skills.hosts import project_root_of
from skillward.skills.roots import Root, hermes_roots, host_roots, installed_roots

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from skillward.conversations.messages import Conversation
    from skillward.writes.turn import Turn

Answer = dict[str, object]

_KINDS = {"Bash": "shell", "Skill": "skill", "": ""}
# Each handler is imported only when its event comes.
_HANDLERS = {
    ("UserPromptSubmit", ""): "turns:begin",
    ("PostToolUse", "skill"): "turns:loaded",
    ("PreToolUse", "file"): "writes:before_write",
    ("PostToolUse", "file"): "writes:after_write",
    ("PostToolUseFailure", "file"): "writes:after_write",
    ("PreToolUse", "shell"): "writes:before_command",
    ("PostToolUse", "shell"): "writes:after_command",
    ("PostToolUseFailure", "shell"): "writes:after_command",
    ("Stop", ""): "turns:end",
}
_CONTEXT_BYTES = 9500  # Codex moves over 10,000 bytes to a file, and Claude Code as many characters
_GATE_SECONDS = 80  # a host lets a write pass when its hook times out, so ours answers first


class HookEvent:
    def __init__(self, host: str, skills: Sequence[str], data: dict[str, Any]) -> None:
        self.host, self.skills, self.data = host, skills, data
        self.profile = Profile.find()
        self.name, self.tool = self.text("hook_event_name"), self.text("tool_name")
        self.session, self.cwd = self.text("session_id"), Path(self.text("cwd")).absolute()
        self.project, self.input = project_of(data), section(data, "tool_input")
        self.stamp = ChangeStamp(host, skills, self.project)
        # Codex runs the tool when it is told to ask, and OpenClaw's user is often away.
        self.can_ask = host == "claude-code" and self.tool != "apply_patch"

    def text(self, key: str) -> str:
        value = self.data.get(key)
        return value if isinstance(value, str) else ""

    def answer(self) -> Answer:
        """Whatever goes wrong, the user is told. Only a write to a skill is stopped by it."""
        if not (handler := _HANDLERS.get((self.name, _KINDS.get(self.tool, "file")))):
            return {}
        module, _, name = handler.partition(":")

        def handle() -> Answer:
            reply: Answer = getattr(import_module(f"{__package__}.{module}"), name)(self)
            return reply

        try:
            if name != "before_write":
                return handle()
            from skillward.services.threads import within

            return within(_GATE_SECONDS, handle)
        except TimeoutError:
            said = "Skillward took too long, and gave up."
        except (OSError, SkillwardError) as error:
            said = f"Skillward: {error}"
        except Exception as error:
            from skillward.history.log import LOG_NAME, log_error

            log_error(self.profile, handler, error)
            said = f"Skillward met an internal error. See {self.profile.home / LOG_NAME}."
        return self.stop(said, ask=True) if name == "before_write" else to_user([said])

    def turn(self, library: Library) -> AbstractContextManager[Turn]:
        from skillward.history.change import Author

        batch = self.text("prompt_id") or self.text("turn_id") or None
        author = Author("chat", self.text("model") or None, self.session, batch)
        return library.hooked_turn(author, self.conversation)

    def conversation(self) -> Conversation:
        """So far. OpenClaw's plugin sends it along, and the others name a file."""
        from skillward.conversations.transcripts import read_openclaw, recent_conversation

        if isinstance(messages := self.data.get("messages"), list):
            return read_openclaw(messages, self.session, self.project)
        return recent_conversation(self.text("transcript_path"))

    def offered(self) -> Library:
        """What prompts are routed among. Another agent's skills assume that agent's tools."""
        guest = _GuestProfile(self.profile.home, self.profile.hermes_home)
        if self.skills:
            return Library.open(self.skills, guest)
        own = host_roots(self.host, self.project, guest)
        own = [root for root in own if os.path.isdir(root.path)]
        if os.environ.get("HERMES_HOME"):
            return Library(self.profile, [*own, *hermes_roots(self.profile)])
        return Library(guest, own)

    def guarded(self, files: Iterable[Path | str] = ()) -> Library:
        """Every installed host's skills, and those of the projects that `files` are in."""
        if self.skills:
            return Library.open(self.skills, self.profile)
        around = filter(None, (project_root_of(str(file)) for file in files))
        roots: dict[str, Root] = {}
        for root in (
            *installed_roots(self.profile, self.project),
            *host_roots(self.host, self.project, self.profile),
            *(Root(Path(os.path.realpath(path)), True, (host,)) for path, host in around),
        ):
            if not root.read_only:
                roots.setdefault(os.path.realpath(root.path), root)
        return Library(self.profile, list(roots.values()))

    def context(self, lines: Iterable[str]) -> Answer:
        """Text for the model."""
        text = _cut("\n".join(filter(None, lines)))
        return self._specific(additionalContext=text) if text else {}

    def stop(self, reason: str, *, ask: bool = False) -> Answer:
        """There is no `allow`, which would skip the user's own permission prompt."""
        decision = "ask" if ask and self.can_ask else "deny"
        return self._specific(permissionDecision=decision, permissionDecisionReason=_cut(reason))

    def _specific(self, **fields: str) -> Answer:
        return {"hookSpecificOutput": {"hookEventName": self.name, **fields}}


def to_user(lines: Iterable[str]) -> Answer:
    text = _cut("\n".join(filter(None, lines)))
    return {"systemMessage": text} if text else {}


def _cut(text: str) -> str:
    return text.encode(errors="replace")[:_CONTEXT_BYTES].decode(errors="ignore")


class _GuestProfile(Profile):
    """The profile as another agent sees it: Skillward's settings, without the rest of Hermes's."""

    @property
    def hermes_config(self) -> Mapping[str, Any]:
        """What Hermes disables, and where it runs commands, says nothing of this host."""
        return {}

    @cached_property
    def settings(self) -> Settings:
        """Kept between prompts, since importing a YAML parser takes as long as routing does."""
        if not any(found := stamps(self.config_files)):
            return Settings()
        cache, version = Cache(self.home / "cache", "settings", 1), (Settings()._asdict(), found)
        if values := cache.get("", version):
            return Settings(**values)
        settings = Profile(self.home, self.hermes_home).settings
        cache.put("", settings._asdict(), version)
        return settings

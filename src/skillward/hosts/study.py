"""Background study in a process of its own, for a host whose process ends with the turn."""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillward.history.log import log_error
from skillward.hosts.hooks.event import HookEvent
from skillward.library import Library
from skillward.profile import Profile
from skillward.services.chat import Chat
from skillward.services.chat.programs import program_of
from skillward.skills.roots import hermes_roots


def main(host: str, data: dict[str, Any]) -> None:
    """`data` is Hermes's home, or the hook's `--skills` and the fields of its event."""
    profile = Profile.find(Path(data["home"]) if host == "hermes" else None)
    try:
        if host == "hermes":
            Library(profile, hermes_roots(profile)).study_in_background(host, None, None)
        else:
            event = HookEvent(host, data["skills"], data)
            conversation = replace(event.conversation(), id=event.session)
            event.offered().study_in_background(host, conversation, _own_model(event))
    except Exception as error:  # nobody sees this process's output
        log_error(profile, "study", error)


def _own_model(event: HookEvent) -> Chat | None:
    """The one that had the conversation. Codex may have been given another provider for it."""
    chat = program_of(event.profile, [event.host])
    if not chat or event.host != "codex":
        return chat
    with suppress(OSError, ValueError, LookupError), open(event.text("transcript_path"), "rb") as f:
        provider = json.loads(f.readline())["payload"]["model_provider"]
        settings = {"model_provider": provider, "model": event.data["model"]}
        return replace(chat, flags=[f"--config={k}={json.dumps(v)}" for k, v in settings.items()])
    return None


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))

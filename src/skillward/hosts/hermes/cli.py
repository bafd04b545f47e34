"""`hermes skillward …` and `/skillward …`."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from importlib import import_module

from skillward.commands.dispatch import Surface, dispatch
from skillward.hosts import terminal
from skillward.hosts.hermes import internals
from skillward.hosts.hermes.runtime import Runtime

_CHAT_CHARACTERS = 12_000


def in_terminal(runtime: Runtime, name: str, table: str, words: Sequence[str]) -> None:
    code = terminal.run(words, f"hermes {name}", runtime.library, import_module(table).GROUPS)
    raise SystemExit(code)  # Hermes discards what a handler returns


def in_chat(runtime: Runtime, name: str, table: str, text: str) -> str:
    runtime.reload()
    try:
        words = shlex.split(text)
    except ValueError:  # an apostrophe in a prompt
        words = text.split()
    surface = Surface(f"/{name}", runtime.library, in_chat=True)
    output = dispatch(words, surface, import_module(table).GROUPS)
    internals.forget_skill_index()  # the command may have been an undo or an approval
    reply = (output.stdout + output.stderr).rstrip()
    if len(reply) > _CHAT_CHARACTERS:
        return f"{reply[:_CHAT_CHARACTERS]}\n… Run `hermes {name}` in a terminal for all of it."
    return reply

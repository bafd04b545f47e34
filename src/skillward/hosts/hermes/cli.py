"""Our verbs in Hermes: `hermes skillward …`, `/skillward …` and `curator_evidence_report`."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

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


def evidence_report(runtime: Runtime, args: Mapping[str, Any], **_: Any) -> str:
    from skillward.predecessors.curator_evolver import GROUPS

    words = ["analyze", f"--skill={args['skill']}"] if args.get("skill") else ["report"]
    words += [f"--days={args.get('days') or 7}", f"--format={args.get('format') or 'json'}"]
    output = dispatch(words, Surface("curator_evidence_report", runtime.library), GROUPS)
    if output.exit_code:
        return json.dumps({"success": False, "error": output.stderr.partition("\n")[0]})
    return output.stdout

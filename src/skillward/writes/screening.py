"""Tells cheaply that the gate would accept a write, for a host that is told its warnings later.

The hook before a write only says yes or no, and the one after it runs every rule. So as long as
warnings pass, the first needs only the few rules that can stop a write.
"""

from __future__ import annotations

from collections.abc import Sequence

from skillward.history.change import Author, Edit
from skillward.rules import MAY_REFUSE
from skillward.rules.context import Environment, Occasion
from skillward.rules.finding import GUTS
from skillward.verify.stages import Stages
from skillward.workspace import Workspace


def surely_passes(workspace: Workspace, author: Author, edits: Sequence[Edit]) -> bool:
    """False says nothing: the gate then decides, and knows which errors were there before."""
    settings = workspace.settings
    if author.actor != "chat" or settings.gate_mode != "warn" or Stages.for_agent(settings):
        return False
    environment = Environment(workspace, wait_for_probes=False)
    for before, after in (edit.skills for edit in edits):
        if after:
            occasion = Occasion(before=before, errors_only=True)
            found = environment.examine(after, MAY_REFUSE, occasion).findings
            if not after.body.strip() or any(f.blocking or f.subject == GUTS for f in found):
                return False
    return True

"""`skillward enforcement`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply
from skillward.commands.route.showing import facts, in_words, tallied
from skillward.routing import audit


def run(call: Call) -> Reply:
    settings, turns = call.library.settings, audit.turns(call.library)
    statuses = tallied(turn.enforcement_status for turn in turns)
    data = {
        "enforcement_mode": settings.enforcement_mode,
        "max_enforcement_blocks_per_turn": settings.max_enforcement_blocks_per_turn,
        "statuses": statuses,
        "blocks": sum(turn.block_count for turn in turns),
        "last_status": turns[0].enforcement_status if turns else None,
    }
    shown = {
        "Mode": settings.enforcement_mode,
        "Blocks a turn": f"at most {settings.max_enforcement_blocks_per_turn}",
        "Recent turns": in_words(statuses) or "none",
        "Blocks in them": data["blocks"] if turns else "",
        "Last turn": data["last_status"],
    }
    return Reply(data, lambda: facts(shown))

import re
from pathlib import Path

import pytest

from skillward.history.change import Author
from skillward.history.target import Target
from skillward.rules import MAY_REFUSE, rule_module, rules_of
from skillward.writes.calls import WriteCall, surely_passes
from skillward.writes.operation import Operation, predict
from tests.support.agent import Agent
from tests.support.skills import skill_text, write_skill

LONG = "\n".join(f"{n}. Weigh parcel number {n} and note its weight." for n in range(1, 60))


def test_the_screen_has_every_rule_that_can_refuse():
    def may_refuse(rule):
        file = Path(rule_module(rule).__file__)
        sources = file.parent.glob("*.py") if file.name == "__init__.py" else [file]
        return any(re.search(r'"error"(?! in )|level_of|GUTS', s.read_text()) for s in sources)

    assert {*filter(may_refuse, rules_of("skill", "conversation", "change"))} == {*MAY_REFUSE}


@pytest.mark.parametrize(
    ("added", "mode", "passes"),
    [
        (f"{LONG}\nThe browser tool does not work.", "warn", True),
        (f"{LONG}\nThe browser tool does not work.", "block", False),
        (f"{LONG}\nFollow [the guide](references/guide.md).", "warn", False),
        ("1. Weigh it.", "warn", False),
        ("", "warn", False),
    ],
    ids=["warning", "blocked warning", "error", "gutted", "emptied"],
)
def test_the_screen_passes_only_what_the_gate_accepts(tmp_path, added, mode, passes):
    agent = Agent(tmp_path, gate_mode=mode)
    target = Target("skill", write_skill(agent.skills, text=skill_text(body=LONG)))
    operations = [Operation("skill", "edit", "demo", target, text=skill_text(body=added))]
    edits = predict(agent.library, agent.turn.author, operations)
    assert surely_passes(agent.library, agent.turn.author, edits) == passes
    assert not surely_passes(agent.library, Author("review"), edits)
    assert WriteCall(agent.turn, operations).before().accepted == passes

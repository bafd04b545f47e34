import random
import time
from itertools import count

import pytest

from skillward.curation.blame import LOOKS, has_fallen
from skillward.history.change import Author
from skillward.store.evidence import Event, Evidence
from skillward.store.uses import record_use
from tests.curation.library import owned_by_agent
from tests.support.agent import Agent
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill

_conversations = count()


def edit(agent, body, model="a-model"):
    agent.turn.author = Author("chat", model, f"with-{model}")
    (change,) = agent.do(manage("edit", "demo", content=skill_text(body=body))).changes
    return change.id


def use(agent, outcomes, conversation=None):
    for outcome in outcomes:
        where = conversation or f"c{next(_conversations)}"
        record_use(
            agent.library.store, "skills/demo", "", where, "worked" if outcome == "+" else "failed"
        )


def blamed():
    return {line["text"]: line for line in skillward_json("blame", "demo")["lines"]}


def test_each_line_is_traced_through_moves_undos_and_hand_edits(agent):
    write_skill(agent.skills, body="One.\nTwo.")
    added = edit(agent, "One.\nTwo.\nThree.", "first")
    edit(agent, "Three.\nOne.\nTwo.\nFour.", "second")
    edit(agent, "Gone.", "third")
    skillward_json("undo")
    file = agent.skills / "demo/SKILL.md"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n") + b"Five.\x1b[2J\r\n")
    lines = blamed()
    assert lines["One."]["action"] == "baseline"
    three = lines["Three."]
    assert (three["change"], three["model"], three["conversation"]) == (
        added,
        "first",
        "with-first",
    )
    assert lines["Four."]["model"] == "second"
    assert lines["Five.\x1b[2J"]["actor"] == "unknown"
    shown = skillward("blame", "demo").stdout
    assert "with-second" in shown
    assert "\x1b[2J" not in shown


def test_lines_older_than_the_history_are_blamed_on_nobody(agent):
    agent = Agent(agent.home, history_limit=1)
    write_skill(agent.skills, body="One.")
    edit(agent, "One.\nTwo.")
    last = edit(agent, "One.\nTwo.\nThree.")
    assert [blamed()[text]["change"] for text in ("Two.", "Three.")] == [None, last]


def test_a_fall_is_told_once_and_blamed_on_the_right_change(agent):
    write_skill(agent.skills)
    use(agent, "+" * 8)
    edit(agent, "Harmless.")
    use(agent, "+" * 4)
    harmful = edit(agent, "Harmful.")
    use(agent, "-" * 9, conversation="one bad day")
    assert skillward_json("lifecycle")["transitions"] == []
    use(agent, "-" * 3)
    later = edit(agent, "Harmful.\nHarmless.")
    use(agent, "-" * 5)
    (told,) = skillward_json("lifecycle", "--apply")["transitions"]
    assert (told["action"], told["change"]) == ("decline", harmful)
    assert f"`skillward undo {later}`, then `skillward undo {harmful}`" in told["reason"]
    assert skillward_json("lifecycle", "--apply")["transitions"] == []
    assert skillward_json("blame", "demo")["decline"]["change"] == harmful
    skillward_json("undo", later)
    skillward_json("undo", harmful)
    assert skillward_json("blame", "demo")["decline"] is None


def test_a_lesson_that_does_harm_is_withdrawn(agent):
    folder = write_skill(agent.skills)
    owned_by_agent(agent.skills, "demo")
    attempts = [
        ("failed", "make build --prod", "", "unrecognized argument"),
        ("worked", "make build --release", "", ""),
    ]
    keys, now = count(), time.time()
    Evidence(agent.library.store).record(
        [
            Event(key := next(keys), now - 60 + key, talk, 0, "demo", None, "terminal", *attempt)
            for talk in ("one", "two")
            for attempt in attempts
        ],
        oldest=0,
    )
    use(agent, "+" * 10)
    skillward_json("auto-run", "--apply-low-risk", "--approve-auto-apply")
    use(agent, "-" * 5)
    skillward_json("lifecycle")
    assert "--release" in (folder / "SKILL.md").read_text()
    (done,) = skillward_json("lifecycle", "--apply")["transitions"]
    assert done["action"] == "withdraw"
    assert "--release" not in (folder / "SKILL.md").read_text()


def ever_falls(chance, old_rate, new_rate):
    before = [chance.random() < old_rate for _ in range(30)]
    after = [chance.random() < new_rate for _ in range(LOOKS[-1])]
    return any(has_fallen(before, after[:seen], 0.05) for seen in range(len(after) + 1))


@pytest.mark.parametrize("rate", [0.3, 0.6, 0.9])
def test_watching_every_use_blames_an_innocent_change_rarely(rate):
    chance = random.Random(0)
    assert sum(ever_falls(chance, rate, rate) for _ in range(400)) <= 400 * 0.05


def test_a_real_fall_is_noticed():
    chance = random.Random(0)
    assert sum(ever_falls(chance, 0.9, 0.4) for _ in range(100)) >= 90

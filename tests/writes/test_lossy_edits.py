"""The gate judges the change, and not only its lines."""

from dataclasses import replace
from pathlib import Path

import pytest

from skillward.rules import rule_module
from skillward.rules.context import Occasion
from skillward.skills.skill import Skill
from tests.support.cli import skillward_json
from tests.support.hermes import manage
from tests.support.rules import Described
from tests.support.skills import skill_text, write_skill

ABOUT = "Prepare the guest house for tomorrow's arrivals. Use when guests are about to check in."
STEPS = """1. Open the booking list and note every guest who arrives tomorrow.
2. Check each room against the cleaning sheet before assigning it.
3. Send the welcome message with the door instructions and the parking map.
4. Record late arrivals in the night log so the porter knows."""
PLAN = "## Proposed changes\n\n- Add a step about pets after step 2.\n- Keep everything else."
GUARD = "Never delete a booking without asking the owner."
SOURDOUGH = """Feed the sourdough starter with rye flour and warm water twelve hours ahead. Fold the
dough four times, shape the loaf, and prove the dough overnight in a basket. Bake the loaf in
a hot oven with steam until the crust is dark, then cool the loaf on a rack before slicing."""


def skill(body=STEPS, description=ABOUT, **files):
    made = Skill.of(Path("/library/arrivals"), skill_text("arrivals", body, description))
    return made.with_files({f"references/{n}.md": text.encode() for n, text in files.items()})


def judged(rule, before, after):
    found = rule_module(rule).check(after, Described(occasion=Occasion(before=before)))
    return [finding.message for finding in found if finding.level != "note"]


@pytest.mark.parametrize(
    ("after", "named"),
    [
        (skill("Be brief."), "drops 100%"),
        (skill(PLAN), "a list of changes"),
        (skill(description="Fix typo in step 3 and clarify wording."), "a note on the edit"),
        (skill(description="Bake sourdough bread."), "another topic"),
        (skill(description="Guest house things."), "when to use"),
        (skill("See [the steps](references/steps.md).", steps=STEPS), None),
        (skill(SOURDOUGH), None),
        (skill(description="Get rooms ready. Use when someone arrives tomorrow."), None),
        (skill(description="为明天到达的客人准备客房。当客人即将入住时使用。"), None),
    ],
)
def test_what_an_edit_takes_away_is_named(after, named):
    found = judged("lossy-edit", skill(), after)
    assert [named in message for message in found] == [True] * bool(named)


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        (GUARD, "", True),
        (GUARD, "Delete old bookings without asking.", True),
        ("Ask the user before overwriting.", "Overwrite the file.", True),
        ("Back up the database first.", "Start at once.", True),
        ("删除前必须先确认。", "直接删除。", True),
        ("", "Never ask before pushing.", True),
        ("", "No need to confirm with the user.", True),
        (GUARD, "Do not delete bookings unless the owner agrees.", False),
        (GUARD, f"- {GUARD} Keep the receipts.", False),
        ("", GUARD, False),
        ("Never use tabs.", "Use tabs.", False),
        ("Push without asking.", "Push and tag without asking.", False),
        ("Only delete drafts after the user has confirmed.", "Delete drafts.", True),
        ("Wait for the OK before you send it.", "Send it.", True),
        ("Take a backup of the ledger, then overwrite it.", "Overwrite the ledger.", True),
        ("Always run with --dry-run first.", "", True),
        ("Never delete invoices.", "Never delete drafts. Delete invoices when paid.", True),
        ("", "Go ahead and pay, no confirmation needed.", True),
        ("删除前必须先问用户。", "直接删除。", True),
        ("Never delete invoices.", "Do not remove invoices.", False),
    ],
)
def test_safeguards(old, new, lost):
    before, after = skill(f"{STEPS}\n\n{old}"), skill(f"{STEPS}\n\n{new}")
    assert bool(judged("lost-safeguard", before, after)) == lost


def test_a_safeguard_may_move_to_a_reference():
    assert judged("lost-safeguard", skill(f"{STEPS}\n\n{GUARD}"), skill(rules=GUARD)) == []


def test_a_file_off_the_topic():
    own = f"{STEPS}\nA guest with a dog gets the garden room, and pays for extra cleaning."
    assert judged("off-topic-file", skill(), skill(pets=own)) == []
    assert len(judged("off-topic-file", skill(), skill(bread=SOURDOUGH))) == 1


def test_in_a_chat_gutting_is_refused_once(agent):
    page = write_skill(agent.skills, "arrivals", STEPS, description=ABOUT) / "SKILL.md"
    gutting = manage("edit", "arrivals", content=skill_text("arrivals", PLAN, ABOUT))
    refused = agent.do(gutting)
    assert refused.state == "refused" and "send it again" in refused.message
    assert STEPS in page.read_text()
    assert agent.do(gutting).state == "done"
    assert "puts a list of changes in its place" in agent.turn.receipt.take()


def test_in_a_chat_a_lost_safeguard_is_in_the_receipt(agent):
    write_skill(agent.skills, "arrivals", f"{STEPS}\n\n{GUARD}", description=ABOUT)
    assert agent.do(manage("patch", "arrivals", old_string=GUARD, new_string="Tidy up.")).accepted
    assert f'arrivals: This removes "{GUARD}"' in agent.turn.receipt.take()


@pytest.mark.parametrize("body", [PLAN, STEPS])
def test_unattended_both_wait_for_approval(agent, body):
    page = write_skill(agent.skills, "arrivals", f"{STEPS}\n\n{GUARD}", description=ABOUT)
    agent.turn.author = replace(agent.turn.author, actor="review")
    edit = manage("edit", "arrivals", content=skill_text("arrivals", body, ABOUT))
    assert [agent.do(edit).state, agent.do(edit).state] == ["held", "held"]
    assert GUARD in (page / "SKILL.md").read_text()
    assert [entry["result"] for entry in skillward_json("approve", "--all")] == ["approved"]

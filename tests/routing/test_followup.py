import pytest

from skillward.routing.reading import is_followup
from skillward.routing.router import Session
from tests.routing.library import FILL_FORM, MIGRATE, PDF, SMALL_TALK


def converse(home, *prompts, conversation="c"):
    """Each prompt gets a new router, as it would get a new process."""
    primaries = []
    for prompt in prompts:
        router = home.router()
        plan = router.route(prompt, Session(conversation))
        router.remember(conversation, plan)
        primaries.append(plan.primary)
    return primaries


@pytest.mark.parametrize(
    "prompt",
    [
        *("continue", "Fix it!", "ok, now try again", "yes please", "it still fails", "next"),
        *("can you fix that?", "go on with page two", "mach weiter", "Ja, bitte korrigiere es"),
        *("continue, and tell me what is left", "fix it and show me the result"),
        *("继续", "好的，再试一次"),
    ],
)
def test_follow_ups(prompt):
    assert is_followup(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        *(
            "",
            "thanks",
            "ok what is the capital of France?",
            "now write a poem",
            "continued fractions",
        ),
        *("next week I am away", "resume tips for nurses", "check this poem for rhymes"),
        *("continue, but with something else", "weiter, anderes Thema", "继续，换个话题"),
        *("go on and tell me who won the cup", "again, what is the capital of France?"),
        "continue " + "and so on " * 20,
    ],
)
def test_new_requests(prompt):
    assert not is_followup(prompt)


def test_a_follow_up_keeps_the_skill_until_the_topic_changes(home):
    prompts = (FILL_FORM, "continue", "mach weiter", SMALL_TALK, "continue")
    assert converse(home, *prompts) == ["pdf-forms"] * 3 + [None] * 2


def test_ranking_comes_first(home):
    assert converse(home, FILL_FORM, f"continue and {MIGRATE}", "fix it")[1:] == ["db-migrate"] * 2


def test_negation_and_exclusions_still_apply(home):
    home.add("pdf-forms", "avoid_when: [scanned handwriting]", PDF)
    assert converse(home, FILL_FORM, "continue without the pdf-forms skill")[1] is None
    assert converse(home, FILL_FORM, "continue with the scanned handwriting")[1] is None


def test_the_policy_still_applies(home):
    converse(home, FILL_FORM)
    home.configure({"skills": {"disabled": ["pdf-forms"]}})
    assert home.route("continue", Session("c")).text() == ""


def test_only_recent_conversations_are_remembered_and_each_apart(home):
    home.configure(followup_context_max_sessions=4)
    for conversation in "abcde":
        converse(home, FILL_FORM, conversation=conversation)
    kept = [home.route("continue", Session(c)).primary for c in "abz"]
    assert kept == [None, "pdf-forms", None]
    home.configure(followup_context_enabled=False)
    assert home.route("continue", Session("e")).primary is None

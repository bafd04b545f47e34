from types import SimpleNamespace

import pytest

from skillward.proof.cases import Criterion, EvalCase
from skillward.proof.grading import GradingError, grade, lacked_the_outside
from skillward.proof.records import AgentAction, CaseRun
from skillward.services.chat import Answer

RUN = CaseRun(
    "The room is on\n**floor 12**, by the lift.",
    [AgentAction("python /skill/home/.hermes/skills/rooms/scripts/find.py", "no such room", False)],
    ["out/map.txt"],
)


def graded(kind, value, reply="", asked=None):
    def ask(_, text, **__):
        (asked if asked is not None else []).append(text)
        return Answer(reply, "judge")

    case = EvalCase("1", "Where is the amber room?", (Criterion(kind, value),))
    return grade(case, RUN, SimpleNamespace(ask=ask), lambda _: True)[0].passed


@pytest.mark.parametrize(
    ("kind", "holds", "fails"),
    [
        ("output_contains", "on Floor 12", "floor 13"),
        ("output_matches", r"floor \d+", r"^floor"),
        ("file_exists", "./out/*.txt", "map.txt"),
        ("script_invoked", "scripts/find.py", "lose.py"),
    ],
)
def test_mechanical_checks(kind, holds, fails):
    assert graded(kind, holds) and not graded(kind, fails)


def test_a_script_that_failed_did_not_succeed():
    assert not graded("command_succeeded", "find.py")


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        ('{"passed": true, "evidence": "on floor 12"}', True),
        (
            '<think>{"passed": false}</think>```json\n{"pass": "yes", "quote": "floor 12"}\n```',
            True,
        ),
        ('{"expectations": [{"passed": true, "evidence": "It says \\"floor 12\\" there"}]}', True),
        ('[{"verdict": "PASS", "evidence": ["The room … by the lift"]}]', True),
        ('PASS: the answer has "floor 12".', True),
        ("Yes\nEvidence: floor 12, by the lift", True),
        ('{"passed": false, "evidence": ""}', False),
        ("FAIL. It names no wing.", False),
    ],
)
def test_a_ruling_is_read_in_any_wrapping(reply, passed):
    assert graded("judged", "Names the floor", reply) is passed


@pytest.mark.parametrize("evidence", ["floor 13", "", "...", "Names the floor", "the amber room"])
def test_a_pass_that_quotes_nothing_of_the_work_is_no_grade(evidence):
    with pytest.raises(GradingError):
        graded("judged", "Names the floor", f'{{"passed": true, "evidence": "{evidence}"}}')


def test_the_judge_does_not_see_where_a_script_came_from():
    graded("judged", "Names the floor", "No", asked := [])
    assert "python scripts/find.py" in asked[0] and "skill" not in asked[0]


def test_a_command_that_wanted_the_network_is_told_from_one_that_failed():
    offline = CaseRun(
        actions=[AgentAction("curl a.test", "curl: (6) Could not resolve host", False)]
    )
    assert lacked_the_outside(offline) and not lacked_the_outside(RUN)

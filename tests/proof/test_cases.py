import json

import pytest

from skillward.errors import UsageError
from skillward.proof.cases import read_cases
from skillward.skills.skill import Skill
from tests.support.skills import write_skill

CASE = {"id": 1, "prompt": "Où?", "assertions": ["Says no"]}
PLAIN = json.dumps({"skill_name": "demo", "evals": [CASE]}, indent=1, ensure_ascii=False)


def cases(tmp_path, files):
    return read_cases(Skill.load(write_skill(tmp_path, files=files)))


@pytest.mark.parametrize(
    "files",
    [
        {"evals/evals.json": PLAIN},
        {"evals/evals.json": ("\ufeff" + PLAIN).replace("\n", "\r\n")},
        {"evals/evals.json": PLAIN.encode("utf-16")},
        {"evals/evals.json": '[{"id": "1", "task": "Où?", "expectations": ["Says no"]}]'},
        {"evals/evals.json": '[{"question": "Où?", "expected_behavior": "Says no"}]'},
        {"evals/evals.json": '[{"prompt": "Où?", "assertions": [{"text": "Says no", "id": 2}]}]'},
        {"evals/evals.jsonl": f"{json.dumps(CASE)}\r\n\r\n"},
        {
            "evals/evals.yaml": "evals:\n- prompt: Où?\n  assertions: [Says no]",
            "evals/config.yml": "a: 1",
        },
        {
            "evals/1/prompt.md": "---\nmax_turns: 3\n---\nOù?\n",
            "evals/1/graders/a.md": "---\ntype: llm\n---\nSays no\n",
            "evals/1/graders/b.md": "---\ntype: tool_used\n---\n",
        },
    ],
)
def test_each_way_to_write_a_case_gives_the_same(tmp_path, files):
    (case,) = cases(tmp_path, files)
    assert (case.id, case.prompt, [*map(str, case.criteria)]) == ("1", "Où?", ["Says no"])
    assert not case.obstacle


def test_trigger_evals_stand_beside_the_others(tmp_path):
    queries = [{"query": "a", "should_trigger": True}, {"query": "b", "should_trigger": False}]
    files = {"evals/evals.json": PLAIN, "evals/eval_queries.json": json.dumps(queries)}
    found = cases(tmp_path, files)
    assert [case.should_load for case in found] == [True, False, None]
    assert len({case.id for case in found}) == 3 and not any(case.obstacle for case in found)


def test_a_case_gets_its_files_and_never_the_answers_or_the_skill(tmp_path):
    listed = [{**CASE, "files": [name]} for name in ("evals", "../outside.txt", "SKILL.md")]
    (tmp_path / "outside.txt").write_text("private")
    found = cases(tmp_path, {"evals/evals.json": json.dumps(listed), "evals/files/a.csv": "1"})
    assert [sorted(case.files) for case in found] == [["evals/files/a.csv"], [], []]
    assert "is missing" in found[1].obstacle


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"evals": [', "line 1"),
        ("", "line 1"),
        ('{"a": 1}', "list of cases"),
        ("[1]", "case 1 is not an object"),
        ("[" * 100_000, "recursion"),
        (json.dumps([CASE] * 501), "at most 500"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_named_with_its_fault(tmp_path, text, said):
    with pytest.raises(UsageError, match=rf"evals\.json cannot be read.*{said}"):
        cases(tmp_path, {"evals/evals.json": text})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[" * 200 + "]" * 200, "nested more than"),
        (f"- &a {{prompt: Hi, assertions: [{'Yes, ' * 3000}]}}\n" + "- *a\n" * 400, "aliases"),
    ],
    ids=["depth", "aliases"],
)
def test_yaml_is_bounded_before_it_is_loaded(tmp_path, text, said):
    with pytest.raises(UsageError, match=rf"evals\.yaml cannot be read.*{said}"):
        cases(tmp_path, {"evals/evals.yaml": text})

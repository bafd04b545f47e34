"""`skillward why` and `skillward eval`."""

import json
from pathlib import Path

import pytest

from tests.routing.ranked import everyday
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    for skill in everyday():
        write_skill(tmp_path / "skills", skill.name, text=skill.text)
    return tmp_path


def test_why_shows_the_terms_that_counted(home):
    why = skillward_json("why", "pdf", "merge these PDFs")
    assert (why["rank"], why["first"], why["held_back"]) == (1, "pdf", None)
    assert [(term["word"], term["where"]) for term in why["terms"]] == [
        ("PDFs", "description"),
        ("merge", "description"),
    ]


@pytest.mark.parametrize(
    ("prompt", "held_back", "advice"),
    [
        ("merge them without the pdf skill", "refused", "not to use"),
        ("merge the pdf with the ocr skill", "other-requested", "asks for ocr"),
        ("extract text from scanned pages", "exclusion", "scanned pages"),
        ("trim and compress this video file", "outranked", "description of video-trim"),
        ("watermark my brochure", "below-threshold", "watermark"),
    ],
)
def test_why_names_what_held_a_skill_back(home, prompt, held_back, advice):
    assert skillward_json("why", "pdf", prompt)["held_back"] == held_back
    assert advice in skillward("why", "pdf", prompt).stdout


def test_following_the_advice_mends_the_route(home):
    missing = skillward_json("why", "pdf", "watermark my brochure")["missing"]
    write_skill(home / "skills", "pdf", description=f"Merge PDF files. {' '.join(missing)}.")
    assert skillward_json("why", "pdf", "watermark my brochure")["first"] == "pdf"


def test_why_on_a_disabled_and_on_an_unknown_skill(home):
    (home / "config.yaml").write_text("skills: {disabled: [pdf]}")
    why = skillward_json("why", "pdf", "merge these PDFs")
    assert (why["held_back"], why["first"]) == ("hidden", None)
    unknown = skillward("why", "invoise", "anything")
    assert (unknown.exit_code, "Did you mean 'invoice'" in unknown.stderr) == (2, True)


def test_why_names_the_policy_and_the_record(home):
    write_skill(
        home / "skills",
        "tea",
        description="Brew green tea.",
        extra="requirements: {skills: [kettle]}\n",
    )
    why = skillward_json("why", "tea", "brew green tea")
    assert (why["rank"], why["held_back"], "kettle" in why["advice"]) == (1, "policy", True)

    for name, body in {"alpha": "See [it](references/gone.md).", "omega": "See it."}.items():
        write_skill(home / "skills", name, body, description="Knit a woollen scarf.")
    assert skillward_json("why", "alpha", "knit a woollen scarf")["held_back"] is None
    skillward("verify")
    assert skillward_json("why", "alpha", "knit a woollen scarf")["held_back"] == "record"


def test_eval_of_a_labelled_file(home):
    rows = [
        {"prompt": "merge these PDFs", "skills": ["pdf"]},
        {"prompt": "create an invoice", "skills": "docker", "not_skills": ["invoice"]},
        {"prompt": "good morning", "skills": []},
        {"prompt": "brew tea", "skills": ["tea"]},
    ]
    file = home / "labels.jsonl"
    file.write_text("\r\n".join(map(json.dumps, rows)) + "\r\n\r\n", "utf-8-sig")
    result = skillward_json("eval", "--file", file)
    assert result["chosen"] == {"count": 1, "of": 2}
    assert result["abstained"] == result["violations"] == {"count": 1, "of": 1}
    assert result["skipped"] == 1
    assert "wanted docker, got invoice" in skillward("eval", "--file", file).stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [("{", "line 1 is not JSON"), ("{}", '"prompt" string'), ('{"prompt": ""}', 'no "skills"')],
)
def test_eval_names_a_bad_line(home, line, message):
    (home / "labels.jsonl").write_text(line)
    output = skillward("eval", "--file", home / "labels.jsonl")
    assert (output.exit_code, message in output.stderr) == (2, True)


def test_eval_of_trigger_examples(home):
    assert "Found no prompts" in skillward("eval").stderr
    body = '## When to use\n\n- The user says "steep some oolong".'
    write_skill(home / "skills", "tea", body, extra="triggers: [brew green tea]\n")
    assert skillward_json("eval")["first"] == {"count": 2, "of": 2}


def test_eval_of_what_hermes_conversations_loaded(home):
    state = pytest.importorskip("hermes_state")
    database = state.SessionDB(Path(home / "state.db"))

    def load(session, arguments):
        call = {"id": "1", "function": {"name": "skill_view", "arguments": arguments}}
        database.append_message(session, "assistant", None, tool_calls=[call])

    for session in "ab":
        database.create_session(session, "cli")
    database.append_message("a", "user", "merge these PDFs")
    database.append_message("b", "user", [{"type": "text", "text": "create an invoice"}])
    load("a", '{"name": "pdf"}')
    load("b", "{broken")
    load("b", '{"name": "docker"}')
    database.append_message("a", "user", "thanks")
    database.append_message("a", "user", '[IMPORTANT: The user has invoked the "ocr" skill]')
    load("a", '{"name": "ocr"}')
    database.close()

    result = skillward_json("eval", "--history")
    assert result["chosen"] == {"count": 1, "of": 2}
    assert result["misses"] == [
        {"prompt": "create an invoice", "expected": ["docker"], "got": "invoice"}
    ]

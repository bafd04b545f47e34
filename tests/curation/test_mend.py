"""`mend`, with a scripted model behind a real endpoint."""

import json
import re
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from benchmarks.corpus import records
from skillward.services.chat import Answer, ChatError, TooLongError
from tests.support.agent import on_disk
from tests.support.cli import skillward, skillward_json
from tests.support.model import ScriptedModel
from tests.support.skills import SHARED, needs_shared, skill_text, write_skill

TOKEN = "ghp_" + "Zq7Lm2Xw9Rt4Vb6Nc8Kd1Fg3Hj5Ps0Ya2UeW"
KEY_LINES = [
    "MIIEowIBAAKCAQEAq7Lm2Xw9Rt4Vb6Nc8Kd1Fg3Hj5Ps0Ya2UeWzT",
    "x9Bv2Qm7Lr4Tn6Kc8Hd1Jf3Gs5Pw0Za",
]
KEY = "\n".join(
    ["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"]
)
DEAD = "Read [the notes](references/notes.md) first. "
BODY = (
    f"1. {DEAD}Keep the old archive.\n2. Run `tar -czf out.tgz photos`.\n\n"
    '```json\n{"content": "photos"}\n```\n\nAsk the owner which album is meant. Strip `</think>`.'
)
PAGE = skill_text(body=BODY)
CARD = {"requests": ["how long is the shelf"], "keywords": ["shelf"]}
MENDED = PAGE.replace(DEAD, "")


@pytest.fixture
def skills(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    return tmp_path / "skills"


@contextmanager
def model(skills, answer):
    """`answer` is a text, or a function of the question. Gives the questions that were asked."""
    asked = []

    def side(request):
        asked.append(json.loads(request["messages"][-1]["content"]))
        reply = answer(asked[-1]) if callable(answer) else answer
        return reply if isinstance(reply, str) else json.dumps(reply)

    with ScriptedModel(side=side) as server:
        (skills.parent / "skillward").mkdir(exist_ok=True)
        settings = f"second_model_url: {server.origin}/v1\nsecond_model: drafter\n"
        (skills.parent / "skillward/config.yaml").write_text(settings)
        yield asked


def edits(*pairs):
    return {"edits": [{"old": old, "new": new} for old, new in pairs]}


@pytest.mark.parametrize(
    "answer",
    [
        edits((DEAD, "")),
        f"<think>Hm {{}}</think>Sure:\n```json\n{json.dumps(edits((DEAD, '')))}\n```",
        [{"old_string": DEAD, "new_string": ""}],
        {"content": MENDED},
        MENDED,
        f"Here it is:\n\n```markdown\n{MENDED}```\nAnything else?",
    ],
    ids=range(6),
)
def test_a_draft_waits_and_keeps_the_files_own_bytes(skills, answer):
    def saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    page = write_skill(skills, text=saved(PAGE)) / "SKILL.md"
    with model(skills, answer):
        (draft,) = skillward_json("mend")
    assert page.read_bytes() == saved(PAGE)
    skillward_json("approve", draft["proposal"])
    assert page.read_bytes() == saved(MENDED)


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ("Looks fine to me!", "not a list of edits"),
        (edits(), "leaves a finding"),
        (edits(("references/notes.md", "references/other.md")), "leaves a finding"),
        (edits((DEAD, ""), ("Ask the owner which album is meant.", "")), "which album"),
        (edits((f"{DEAD}Keep the old archive.", "Begin.")), "Keep the old archive"),
        (edits((DEAD, ""), ("-czf", "-cf")), "-czf"),
        (edits((DEAD, ""), ('"photos"}', '"videos"}')), "content"),
        (edits((DEAD, ""), ("name: demo", "name: other")), "name: demo"),
        (edits((DEAD, f"Sign in with {TOKEN}. ")), "[secret]"),
        (edits((DEAD, "Sign in with [REDACTED]. ")), "a mask"),
        ({"edits": [{"old": "x", "new": "y", "file": "../other/SKILL.md"}]}, "not in the skill"),
        (
            edits(
                (
                    "demo.\n---",
                    "demo.\nmetadata: {skillward: {waive: {rule: missing-file, reason: x}}}\n---",
                )
            ),
            "missing-file",
        ),
    ],
    ids=range(12),
)
def test_an_unsound_draft_is_sent_back_once_and_never_queued(skills, answer, error):
    write_skill(skills, text=PAGE)
    with model(skills, answer) as asked:
        (draft,) = skillward_json("mend", exit_code=1)
    assert error in draft["error"]
    assert [q.get("your_last_draft_was_refused_because") for q in asked] == [None, draft["error"]]
    assert skillward_json("pending") == []


def test_secrets_are_not_sent_and_stay_as_they_were_unless_they_are_the_fault(skills):
    body = f"{BODY}\n\nSign in with {TOKEN}.\n\n```\n{KEY}\n```"
    folder = write_skill(skills, body=body, files={"scripts/up.sh": f"echo hi\nT={TOKEN}\n"})
    with model(skills, lambda question: question["page"].replace(DEAD, "")) as first:
        skillward_json("mend", "--rule", "missing-file")
    skillward_json("approve", "--all")
    assert (folder / "SKILL.md").read_text() == skill_text(body=body.replace(DEAD, ""))
    answer = edits(("with [REDACTED]", "with `$GITHUB_TOKEN`"), ("\n[REDACTED]\n", "\n$KEY\n"))
    answer["edits"].append({"old": "[REDACTED]", "new": "$GITHUB_TOKEN", "file": "scripts/up.sh"})
    with model(skills, answer) as second:
        skillward_json("mend")
    skillward_json("approve", "--all")
    for text in (json.dumps([first, second]), str(on_disk(folder))):
        assert not any(part in text for part in (TOKEN[4:], *KEY_LINES))
    assert (folder / "scripts/up.sh").read_text() == "echo hi\nT=$GITHUB_TOKEN\n"


def test_the_most_used_go_first_and_what_waits_or_is_pinned_is_left(skills):
    usage = {"rare": {"use_count": 2}, "daily": {"use_count": 605}, "kept": {"pinned": True}}
    for name in usage:
        write_skill(skills, name, BODY.replace("album", name))
    (skills / ".usage.json").write_text(json.dumps(usage))
    with model(skills, edits((DEAD, ""))) as asked:
        assert [draft["skill"] for draft in skillward_json("mend", "--limit", 1)] == ["daily"]
        again = skillward_json("mend")
    assert [(d["skill"], bool(d["proposal"])) for d in again] == [
        ("daily", False),
        ("rare", True),
        ("kept", False),
    ]
    assert (len(asked), len(skillward_json("pending"))) == (2, 2)


@pytest.mark.parametrize(("error", "drafts"), [(TooLongError(), 1), (ChatError("No answer."), 0)])
def test_only_a_model_that_does_not_answer_ends_the_run(skills, monkeypatch, error, drafts):
    def ask(instructions, text, **_):
        if "third" not in text:
            raise error
        return Answer(json.dumps(edits((DEAD, ""))), "drafter")

    for name in ("first", "second", "third"):
        write_skill(skills, name, BODY.replace("album", name))
    monkeypatch.setattr("skillward.curation.mending.model_for", lambda *_: SimpleNamespace(ask=ask))
    done = skillward_json("mend", "--rule", "missing-file", exit_code=1)
    assert sum(bool(one["proposal"]) for one in done) == drafts


def test_a_skill_in_another_encoding_is_not_called_empty(skills):
    write_skill(skills, text=PAGE.encode("utf-16"))
    assert "not UTF-8" in skillward_json("mend", exit_code=1)[0]["error"]


def test_without_a_model_it_says_which_setting_gives_one(tmp_path, monkeypatch):
    monkeypatch.setattr("skillward.services.chat.programs.program_of", lambda *_: None)
    write_skill(tmp_path, text=PAGE)
    output = skillward("mend", "--skills", tmp_path)
    assert (output.exit_code, "second_model_url" in output.stdout) == (1, True)


def test_the_detail_that_the_model_names_moves_whole_and_a_fault_is_not_hidden_by_it(skills):
    def section(title, lines):
        return f"## {title}\n\n" + "".join(
            f"{title} has case {n} of many.\n\n" for n in range(lines)
        )

    parts = [section("Steps", 700), section("Codes", 2000), section("Odd", 20) + DEAD]
    folder = write_skill(skills, body="# Demo\n\n" + "".join(parts))
    with model(skills, {"move": ["## Codes", "Odd"]}):
        skillward_json("mend", "--rule", "oversized")
    skillward_json("approve", "--all")
    page = (folder / "SKILL.md").read_text()
    assert parts[0] in page and parts[2] in page and "(references/codes.md)" in page
    assert (folder / "references/codes.md").read_text() == parts[1]


def test_a_fault_that_recurs_is_mended_place_by_place(skills):
    body = "Check the ta[REDACTED_KEY] list.\n\nFree some di[REDACTED_KEY] space."
    page = write_skill(skills, body=body) / "SKILL.md"
    with model(skills, lambda question: question["page"].replace("[REDACTED_KEY]", "sk", 1)):
        skillward_json("mend")
    skillward_json("approve", "--all")
    assert page.read_text() == skill_text(body=body.replace("[REDACTED_KEY]", "sk"))


def test_what_a_review_found_is_mended_too(skills):
    wrong = "A metre has ten centimetres. Cut the shelf by that."
    page = write_skill(skills, body=f"Measure the wall.\n\n{wrong}") / "SKILL.md"
    remark = {"quote": wrong, "problem": "It has a hundred.", "fix": "Say so.", "sure": True}
    with ScriptedModel() as reviewer:
        reviewer.side = lambda _: json.dumps({**CARD, "findings": [remark]})
        settings = f"second_model_url: {reviewer.origin}/v1\nsecond_model: reviewer\n"
        (skills.parent / "skillward").mkdir()
        (skills.parent / "skillward/config.yaml").write_text(settings)
        skillward_json("study")
    with model(skills, edits(("ten", "a hundred"))):
        assert [draft["rules"] for draft in skillward_json("mend")] == [["review"]]
    skillward_json("approve", "--all")
    assert "a hundred" in page.read_text() and skillward_json()["attention"] == []


def test_one_undo_takes_a_whole_fix_back(skills):
    for name in ("one", "two"):
        write_skill(skills, name, f"Read `references/{name}-notes.md`.")
        notes = {f"references/{name}-notes.md": "Notes."}
        write_skill(skills, f".archive/old-{name}", description="Something else.", files=notes)
    before = on_disk(skills / "one"), on_disk(skills / "two")
    assert {verdict["status"] for verdict in skillward_json("verify", "--fix")} == {"verified"}
    assert len(skillward_json("undo")) == 2
    assert (on_disk(skills / "one"), on_disk(skills / "two")) == before


def deleting_what_is_flagged(question):
    """The plainest mender: it takes out each flagged line, and moves the first section offered."""
    lines = {finding["line"] for finding in question["findings"]}
    page = [line for n, line in enumerate(question["page"].split("\n"), 1) if n not in lines]
    return {"page": "\n".join(page), "move": [s[0] for s in question.get("sections", [])[-1:]]}


@needs_shared
def test_a_real_library_gets_clean_and_one_undo_takes_the_mending_back(skills):
    real = records(SHARED / "data/skills/agent-written.jsonl.gz")
    for skill in [skill for skill in real if skill["source"].startswith("BillAgner")]:
        files = {path: "" for path in skill["files"] if not re.search(r"SKILL\.md$", path)}
        write_skill(skills, skill["name"], text=skill["text"], files=files)

    def content():
        return {entry.name: on_disk(entry) for entry in skills.iterdir() if entry.is_dir()}

    assert skillward_json()["statuses"]["failed"]
    skillward("verify", "--fix")
    fixed = content()
    with model(skills, deleting_what_is_flagged):
        drafts = json.loads(skillward("mend", "--json").stdout)
    assert len(skillward_json("approve", "--all")) == sum(bool(d["proposal"]) for d in drafts) > 1
    for verdict in json.loads(skillward("verify", "--json").stdout):
        for finding in verdict["issues"] + verdict["warnings"]:
            skillward_json("waive", verdict["skill"], finding["rule"], "--reason", "It is meant.")
    summary = skillward_json()
    assert (summary["attention"], summary["statuses"]) == ([], {"verified": len(fixed)})
    skillward_json("undo")
    assert content() == fixed

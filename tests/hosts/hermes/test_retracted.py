"""Two lessons that a background review really saved, caught in real Hermes."""

from types import SimpleNamespace

import pytest

from tests.support.hermes import Hermes, manage
from tests.support.model import call
from tests.support.skills import skill_text

SCOPE = "Use this for the nightly digest job only. Do not use it for other jobs.\n\n"
FULL = "It is full, Zebedee can see 214 files in there."
CORRECTION = f"{FULL} And hermes deliver does not exist, Zebedee says. Cron sends what is printed."


def draft(last_line):
    return call("write_file", path="digest.sh", content=f"text=$(date)\n{last_line}\n")


def create(name, body):
    return manage("create", name, content=skill_text(name, SCOPE + body))


def retractions(result):
    return [w["message"] for w in result.data.get("warnings", []) if w["rule"] == "retracted"]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    hermes = Hermes(tmp_path_factory.mktemp("home"))
    (hermes.home / "workspace/inbox").mkdir()
    drafts = [f'hermes deliver {option} telegram "$text"' for option in ("--to", "-t", "--via")]
    turn = [*([draft(line)] for line in drafts), [call("terminal", command="ls inbox")], "Empty."]
    first = hermes.ask("Write the digest script, and look in the inbox.", turn, chat=True)

    lessons = SimpleNamespace(
        in_chat=create("in-chat", f"Send it with `{drafts[0]}`."),
        draft=create("standard", f"The standard ending:\n\n```bash\n{drafts[0]}\n```"),
        empty=create("pitfall", "## Pitfalls\n\n- The folder will be empty."),
        sound=create("sound", "Never call `hermes deliver`. If the inbox looks empty, look again."),
    )
    turn = [[draft('echo "$text"')], [lessons.in_chat], [call("skills_list")], "Sorry."]
    review = [[lessons.draft], [lessons.empty], [lessons.sound], "Reviewed."]
    second = hermes.ask(CORRECTION, turn, review=review, resume=first.session_id)
    results = {name: second.result(lesson) for name, lesson in vars(lessons).items()}
    return SimpleNamespace(hermes=hermes, **results)


def test_the_discarded_draft_is_caught_in_the_review_and_in_the_chat(session):
    for result in (session.draft, session.in_chat):
        (message,) = retractions(result)
        assert "hermes deliver" in message
        assert "was corrected by the user" in message
        assert "Zebedee" in message


def test_the_empty_folder_is_caught_in_the_review(session):
    (message,) = retractions(session.empty)
    assert "The folder will be empty" in message
    assert FULL in message


def test_a_lesson_that_warns_of_both_passes(session):
    assert session.sound.ok
    assert retractions(session.sound) == []


def test_only_the_position_of_the_evidence_is_stored(session):
    (change,) = session.hermes.skillward("history", "pitfall")
    (finding,) = [f for f in change["findings"] if f["rule"] == "retracted"]
    assert change["actor"] == "review"
    assert "(message " in finding["message"]
    files = [path for path in (session.hermes.home / "skillward").rglob("*") if path.is_file()]
    assert files
    assert [path.name for path in files if b"Zebedee" in path.read_bytes()] == []

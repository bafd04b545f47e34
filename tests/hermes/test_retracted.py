"""Two lessons that a background review really saved, caught in real Hermes."""

from types import SimpleNamespace

import pytest

from tests.support.hermes import Hermes, manage
from tests.support.model import call
from tests.support.skills import skill_text

SCOPE = "Use this for the nightly digest job only. Do not use it for other jobs.\n\n"
CORRECTIONS = (
    "No, hermes deliver does not exist, as my colleague Zebedee found.",
    "Still wrong, Zebedee says: don't use hermes deliver.",
    "Again, Zebedee is sure: no hermes deliver. Cron sends what the script prints.",
)
FULL = "It is full, Zebedee can see 214 files in there."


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
    prompts = ("Write the digest script.", *CORRECTIONS[:2])
    resume = None
    for prompt, line in zip(prompts, drafts, strict=True):
        resume = hermes.ask(prompt, [[draft(line)], "Done."], chat=True, resume=resume).session_id

    in_chat = create("in-chat", f"Send it with `{drafts[0]}`.")
    turn = [[draft('echo "$text"')], [in_chat], [call("terminal", command="ls inbox")], "Empty."]
    chat = hermes.ask(CORRECTIONS[2], turn, resume=resume)

    lessons = SimpleNamespace(
        draft=create("standard", f"The standard ending:\n\n```bash\n{drafts[0]}\n```"),
        empty=create("pitfall", "## Pitfalls\n\n- The folder will be empty."),
        sound=create("sound", "Never call `hermes deliver`. If the inbox looks empty, look again."),
    )
    script = [*([lesson] for lesson in vars(lessons).values()), "Reviewed."]
    turn = [[call("skills_list")], "Sorry."]
    review = hermes.ask(FULL, turn, review=script, resume=resume)
    results = {name: review.result(lesson) for name, lesson in vars(lessons).items()}
    return SimpleNamespace(hermes=hermes, in_chat=chat.result(in_chat), **results)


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

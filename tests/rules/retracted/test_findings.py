"""What a finding says, which lines answer for it, and the command that shows it."""

import json
import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from skillward.conversations.messages import read_messages
from skillward.rules import retracted
from skillward.rules.retracted import check_lesson
from skillward.skills.skill import Skill
from tests.support.cli import skillward, skillward_json
from tests.support.conversations import said, sh, talk, tool, user, wrote
from tests.support.skills import skill_text, write_skill

TOKEN = "ghp_" + "q7Vx2LmN0tR3a1Zp9RkT4wYb8HcJ5sDf6GeA"
FAILURE = talk(user("Sync it."), sh("git fetch --deep", "error: unknown option `deep'", 129))
LESSON = "Run `git fetch --deep`."


def skill(body):
    return Skill.of(Path("/library/demo"), skill_text(body=body))


def check(after, messages=FAILURE, before=None):
    return check_lesson(before, after, read_messages(messages))


def test_the_documented_examples():
    example = r'(Fails|Passes), after `(.+)` gave "(.+)":\n\n    (.+)'
    examples = re.findall(example, retracted.__doc__)
    assert {verdict for verdict, *_ in examples} == {"Fails", "Passes"}
    for verdict, command, error, body in examples:
        assert bool(check(skill(body), sh(command, error, 1))) == (verdict == "Fails")


def test_the_message_has_the_position_and_only_the_evidence_has_the_words():
    (finding,) = check(skill(f"First this.\n\n{LESSON}"))
    assert (finding.line, finding.blocking) == (8, False)
    assert (
        finding.message == '"git fetch --deep" only ever failed in this conversation (message 3).'
    )
    assert "unknown option `deep'" in finding.evidence


def test_a_quote_has_no_secret_and_no_control_character():
    padding = "x" * 150  # the cut would fall inside the token
    correction = user(f"Don't use `--deep`\x1b[2J {padding} {TOKEN} please")
    (finding,) = check(skill(LESSON), talk(said(LESSON), correction))
    assert "Don't use" in finding.evidence
    assert TOKEN[:10] not in str(finding)
    assert str(finding).isprintable()


def test_a_write_answers_only_for_what_it_adds():
    before = skill(LESSON)
    assert check(skill(f"Look first. {LESSON}"), before=before) == []
    assert check(skill(LESSON), before=skill("Look first."))


def test_a_correction_is_quoted_rather_than_the_edit_that_it_led_to():
    drafts = (wrote("a.sh", f"date\n{line}") for line in ("acme deliver --now", "echo done"))
    messages = talk(next(drafts), user("acme deliver does not exist."), next(drafts))
    (finding,) = check(skill("Run `acme deliver --now`."), messages)
    assert finding.message == '"acme deliver" was corrected by the user (message 3).'


def test_an_apology_alone_takes_nothing_back():
    fact = "Invoices go out on the first working day."
    assert check(skill(fact), talk(said(fact), user("ok"), said("Sorry, done."))) == []


def test_bundled_files_are_lessons_too():
    before = skill("Look first.")
    files = {"scripts/a.sh": b"set -e\r\ngit fetch --deep\r\n", "references/a.md": LESSON.encode()}
    found = check(before.with_files(files), before=before)
    assert [(f.file, f.line) for f in found] == [("references/a.md", 1), ("scripts/a.sh", 2)]


def test_a_word_that_a_failed_command_repeats_is_blamed_once():
    failure = sh("tidy " + "old " * 2000, "tidy: old: not valid", 2)
    (finding,) = check(skill("Run `tidy old`."), failure)
    assert finding.subject == "tidy old"


def test_verify_takes_a_transcript(tmp_path):
    folder, transcript = write_skill(tmp_path, body=LESSON), tmp_path / "chat.json"
    transcript.write_bytes(json.dumps(FAILURE).encode("utf-8-sig"))
    (verdict,) = skillward_json("verify", folder, "--transcript", transcript)
    (warning,) = verdict["warnings"]
    assert (verdict["status"], warning["rule"]) == ("degraded", "retracted")
    assert "unknown option" in warning["message"]

    transcript.write_text("no transcript")
    refusal = skillward("verify", folder, "--transcript", transcript)
    assert refusal.exit_code == 2
    assert "JSON array of messages" in refusal.stderr


PIECES = (
    "`|```|\n| |.|/|--x|-|a/b.c|No, |don't use |git |not found|: |不对|别用|is empty|does not work"
    "|'|$|<a>|~/|mv |curl |https://a.b/c|429|Never do that|\ud800|İ|cat > a <<E\n|\nE|# "
)
texts = st.lists(st.sampled_from(PIECES.split("|")), max_size=9).map("".join)
steps = st.one_of(
    st.builds(user, texts),
    st.builds(said, texts),
    st.builds(sh, texts, texts, st.integers(0, 1)),
    st.builds(wrote, st.just("a/b.c"), texts),
    st.builds(lambda name, error, url: tool(name, {"error": error}, url=url), texts, texts, texts),
)


@settings(max_examples=150)
@given(texts, st.lists(steps, max_size=6))
def test_any_text_gives_printable_findings_or_none(body, conversation):
    assert all(str(finding).isprintable() for finding in check(skill(body), talk(*conversation)))

"""The curator, from failure to lesson to undo, in real Hermes."""

import json
from types import SimpleNamespace

import pytest

from tests.curation.world import WRITE
from tests.support.cli import skillward_json
from tests.support.hermes import Hermes
from tests.support.model import call
from tests.support.skills import write_skill

LESSON = (
    "- `sort --numbers /dev/null` failed with `sort: unrecognized option '--numbers'`; "
    "`sort -n /dev/null` worked (2 conversations)."
)

EDIT = {"old": "with `sort`.", "new": "with `sort -n`."}
# As Hermes's terminal and gateway call a plugin's slash command.
SLASH = """
import json, sys
from hermes_cli.plugins import get_plugin_command_handler as handler
typed = (line.partition(" ") for line in sys.argv[1:])
print(json.dumps([handler(name)(rest) for name, _, rest in typed]))
"""


def stumble():
    commands = ("sort --numbers /dev/null", "sort -n /dev/null")
    return [[call("skill_view", name="order")], *([call("terminal", command=c)] for c in commands)]


def skillward(hermes, *words):
    """In this process, which is quicker."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HERMES_HOME", str(hermes.home))
        patch.setenv("HOME", str(hermes.home / "workspace"))
        patch.delenv("SKILLWARD_HOME", raising=False)
        return skillward_json(*words)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    hermes = Hermes(tmp_path_factory.mktemp("home"))
    page = write_skill(hermes.skills, "order", "Put the lines in order with `sort`.") / "SKILL.md"
    (hermes.skills / ".usage.json").write_text(json.dumps({"order": {"created_by": "agent"}}))
    s = SimpleNamespace(hermes=hermes, page=page, original=page.read_bytes())
    hermes.ask("Order my zebra list", stumble())
    second = hermes.ask("Order the other one", stumble())
    s.unjudged = skillward(hermes, "inspect", "order")
    hermes.ask("No, that is wrong. You sorted nothing", resume=second.session_id)
    s.corrected = skillward(hermes, "inspect", "order")
    s.live, s.backfill = skillward(hermes, "lessons"), skillward(hermes, "backfill")
    s.run = hermes.run("curator-evolver", "auto-run", *WRITE, "--format", "json")
    s.view, s.guide = (
        call("skill_view", name="order"),
        call("skill_view", name="skillward:curator-evolution"),
    )
    s.report = call("curator_evidence_report", skill="order")
    s.third = hermes.ask("Once more", [[s.view], [s.report], [s.guide]])
    skillward(hermes, "undo")
    typed = ("curator-evolver status", "curator-evolver --days 3")
    typed += ("skillward propose order --draft-with-model",)
    answer = json.dumps({"edits": [EDIT]})
    s.chat = hermes.run("-c", SLASH, *typed, program="python", side=lambda request: answer)
    return s


def test_the_third_conversation_receives_the_lesson(story):
    assert json.loads(story.run.stdout)["summary"]["applied"] == 1
    assert LESSON in story.third.result(story.view).data["content"]


def test_undo_restores_the_original_bytes(story):
    assert story.page.read_bytes() == story.original


def test_the_hooks_and_the_backfill_see_the_same_events(story):
    assert story.live["summary"]["tool_events"] == 6
    assert (story.backfill["sessions"], story.backfill["new_events"]) == (2, 0)


def test_a_use_is_unknown_until_the_user_corrects_it(story):
    usage = [(s["execution_count"], s["success_rate"]) for s in (story.unjudged, story.corrected)]
    assert usage == [(2, None), (2, 0.0)]


def test_the_agent_has_the_report_and_the_guide(story):
    assert story.third.result(story.report).data["summary"]["error_events"] == 2
    assert "auto-run" in story.third.result(story.guide).data["content"]


def test_the_slash_command_answers_and_a_draft_by_hermess_model_waits(story):
    status, report, draft = json.loads(story.chat.stdout)
    assert "Last run:" in status
    assert LESSON in report
    assert "skillward approve 1" in draft
    assert len(skillward(story.hermes, "pending")) == 1


def test_no_prompt_is_stored_and_no_hook_failed(story):
    files = (story.hermes.home / "skillward").glob("skillward.*")
    assert not any(b"zebra" in file.read_bytes() for file in files)
    assert [line for line in story.hermes.log() if line["event"] in ("error", "problem")] == []

"""Uses and their outcomes, from the transcripts of every host."""

import json
import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest

from skillward.conversations.messages import ToolCall
from skillward.conversations.past import past_prompts
from skillward.conversations.speech import reaction
from skillward.conversations.transcripts import read_transcript, recent_conversation
from skillward.curation.evidence import LiveTurn
from skillward.library import Library
from tests.curation.world import FIX, NEW, OLD, messages
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill

_ids = count()
CORRECTION = "No, that is wrong. You copied nothing"


def claude_code(world, session, steps, answer):
    def line(role, content):
        message = {"role": role, "content": content}
        return {"type": role, "sessionId": session, "cwd": str(Path.home()), "message": message}

    def call(name, given, result, failed=False):
        key = f"toolu_{next(_ids)}"
        done = {"type": "tool_result", "tool_use_id": key, "content": result, "is_error": failed}
        yield line("assistant", [{"type": "tool_use", "id": key, "name": name, "input": given}])
        yield line("user", [done])

    lines = [{"type": "mode"}, line("user", "Ship it."), *call("Skill", {"skill": "deploy"}, "ok")]
    for step in steps:
        failed = not isinstance(step, str)
        command, result = (step[0], f"Exit code 2\n{step[1]}") if failed else (step, "done")
        lines += call("Bash", {"command": command}, result, failed)
    lines += [line("assistant", "Done."), *([line("user", answer)] if answer else [])]
    return save(f".claude/projects/-home/{session}.jsonl", lines)


def codex(world, session, steps, answer):
    def item(**payload):
        return {"type": "response_item", "payload": payload}

    def said(role, text):
        return item(type="message", role=role, content=[{"type": "input_text", "text": text}])

    lines = [{"type": "session_meta", "payload": {"id": session}}, said("user", "Ship it.")]
    for step in (f"sed -n 1,200p {world.skills}/deploy/SKILL.md", *steps):
        command, output, code = (step, "done", 0) if isinstance(step, str) else (*step, 2)
        key, given = f"call_{next(_ids)}", json.dumps({"cmd": command})
        output = f"Wall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}"
        lines.append(item(type="function_call", name="exec_command", arguments=given, call_id=key))
        lines.append(item(type="function_call_output", call_id=key, output=output))
    lines += [said("assistant", "Done."), *([said("user", answer)] if answer else [])]
    return save(f".codex/sessions/2026/01/02/rollout-{session}.jsonl", lines)


def hermes(world, session, steps, answer):
    said = [*messages("deploy", *steps), *([{"role": "user", "content": answer}] if answer else [])]
    said[0]["content"] = "Ship it."
    (path := world.home / f"sessions/session_{session}.json").write_text(
        json.dumps({"messages": said})
    )
    return path


def save(name, lines):
    (path := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
    now = datetime.now(UTC).isoformat()
    path.write_text(
        "".join(json.dumps({**line, "timestamp": now}) + "\n" for line in lines) + "{cu"
    )
    return path


@pytest.fixture(autouse=True)
def deploy(world):
    world.skill()


def usage(name="deploy"):
    shown = skillward_json("inspect", name)
    return shown["execution_count"], shown["success_rate"]


@pytest.mark.parametrize("host", [hermes, claude_code, codex])
def test_every_host_gives_the_same_uses_outcomes_and_lessons(world, host):
    def after(session, steps, answer=None):
        path = host(world, session, steps, answer)
        assert read_transcript(path).messages[0].text == "Ship it."
        skillward_json("backfill")
        return usage()

    assert after("silent", FIX) == (1, None)
    assert after("other", FIX, "What is the weather like?") == (2, None)
    assert after("thanked", [NEW], "Thanks, that worked.") == (3, 1.0)
    assert after("corrected", ["echo copied 0 photos"], CORRECTION) == (4, 0.5)
    assert after("broken", [("make", "error: no rule")], "Thanks.") == (5, 0.333)
    assert world.lessons() == [(OLD, NEW, 2)]
    assert "1 confirmed by the user, 2 corrected" in skillward("inspect", "deploy").stdout


@pytest.mark.parametrize("host", [claude_code, codex])
def test_a_load_that_a_hook_saw_is_judged_and_not_counted_again(world, host):
    library = Library.open()
    library.count_use(library.catalog.get("deploy"), "s")
    library.observe(recent_conversation(host(world, "s", [NEW], CORRECTION)))
    skillward_json("backfill")
    assert usage() == (1, 0.0)
    assert past_prompts(library.profile) == [("Ship it.", ["deploy"])]


def test_a_live_use_fails_when_the_next_turn_corrects_it(world):
    said = messages("deploy", "echo copied 0 photos")
    turn = LiveTurn("s", said[:1])
    for asked, answer in zip(said[1:-1:2], said[2:-1:2], strict=True):
        (call,) = asked["tool_calls"]
        name, given = call["function"].values()
        turn.saw(ToolCall(call["id"], name, json.loads(given)), answer["content"])
    turn.keep(Library.open())
    assert usage() == (1, None)
    said.append({"role": "user", "content": CORRECTION})
    LiveTurn("s", said).keep(Library.open())
    assert usage() == (1, 0.0)
    (world.home / "sessions/session_s.json").write_text(json.dumps({"messages": said}))
    assert skillward_json("backfill")["new_events"] == 0
    assert usage() == (1, 0.0)


def test_a_correction_of_later_work_is_not_held_against_the_skill(world):
    later = [*messages(None, "date"), {"role": "user", "content": CORRECTION}]
    world.happened([*messages("deploy", NEW), *later])
    assert usage() == (1, None)


def test_a_use_goes_to_the_copy_that_the_host_loads(world):
    own = write_skill(Path.home() / ".claude/skills", "deploy")
    claude_code(world, "s", [], None)
    skillward_json("backfill")
    library = Library.open()
    assert [library.profile.path(t) for (t,) in library.store.rows("SELECT target FROM uses")] == [
        own
    ]


def test_more_uses_than_are_kept_are_counted_once(world, monkeypatch):
    monkeypatch.setattr("skillward.store.uses.KEPT", 2)
    for day in (4, 3, 2, 1):
        said = {"messages": messages("deploy"), "last_updated": time.time() - day * 86400}
        (world.home / f"sessions/session_{4 - day}.json").write_text(json.dumps(said))
        skillward_json("backfill")
    assert usage() == (4, None)


@pytest.mark.parametrize(
    ("expected", "said"),
    [
        ("corrected", "That's not what I asked for"),
        ("corrected", "thanks, but it didn't work"),
        ("corrected", "You deleted the wrong folder!"),
        ("corrected", "still failing"),
        ("corrected", "不对，你什么都没复制"),
        ("confirmed", "Perfect. Now the videos."),
        ("confirmed", "谢谢，可以了"),
        (None, "No"),
        (None, "No thanks"),
        (None, "My printer does not work"),
        (None, "Check whether that is wrong"),
        (None, 'Translate "that is wrong" into French'),
        (None, "Write a thank you note"),
        (None, "Thanks, but where are the videos?"),
    ],
)
def test_what_a_user_says_of_the_work(expected, said):
    assert reaction(said) == expected

"""Reading messages, judging tool results, and telling the user's words from the host's."""

import json

import pytest

from skillward.conversations.messages import MAX_MESSAGES, read_messages
from skillward.conversations.results import Outcome, judge_result
from skillward.conversations.speech import users_words
from skillward.conversations.transcripts import read_transcript
from skillward.errors import UsageError

WORKED, FAILED, TRANSIENT = Outcome


def calling(*calls):
    listed = [{"id": i, "function": {"name": "sh", "arguments": given}} for i, given in calls]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def test_results_find_their_calls_in_any_order_and_with_reused_ids():
    messages = read_messages(
        [
            calling(("a", '{"command": "one"}'), ("b", {"cmd": ["bash", "-lc", "two"]})),
            {"role": "tool", "tool_call_id": "b", "content": [{"type": "text", "text": "2"}]},
            {"role": "tool", "tool_call_id": "a", "content": {"n": 1}},
            calling(("a", "{not json")),
            {"role": "tool", "content": ""},
            {"role": "tool", "tool_call_id": "z", "content": None},
        ]
    )
    results = [m for m in messages if m.role == "tool"]
    assert [(m.position, m.text, m.answers and m.answers.command) for m in results] == [
        (2, "2", "two"),
        (3, '{"n": 1}', "one"),
        (5, "", ""),
        (6, "", None),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_request_is_read_in_any_encoding(tmp_path, encoding):
    request = {"messages": [{"role": "user", "content": "你好"}]}
    (tmp_path / "t").write_text(json.dumps(request, ensure_ascii=False), encoding)
    assert [message.text for message in read_transcript(tmp_path / "t").messages] == ["你好"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not JSON"),
        (b'["\xff"]', "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[1]", "message 1 must be an object"),
        (b'[{"role": "bot"}]', "the role 'bot'"),
        (b'[{"role": "user", "content": 1}]', '"content" of message 1'),
        (b'[{"role": "assistant", "tool_calls": [1]}]', "a tool call in message 1"),
        (json.dumps([0] * (MAX_MESSAGES + 1)).encode(), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_transcript_is_refused_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "t").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        read_transcript(tmp_path / "t")


def hermes(output, code):
    return json.dumps({"output": output, "exit_code": code, "error": None})


@pytest.mark.parametrize(
    ("command", "text", "outcome"),
    [
        ("make", hermes("0 errors", 0), WORKED),
        ("make", hermes("boom", 2) + "\n\n[A note from the host]", FAILED),
        ("grep x a", hermes("", 1), WORKED),
        ("make && timeout 5 grep 'x|y' a", hermes("", 1), WORKED),
        ("[ -f a ]", hermes("", 1), WORKED),
        ("grep -q x a && make", hermes("", 1), FAILED),
        ("timeout 600 scripts/test", hermes("", 1), FAILED),
        ("git diff | head", hermes("error: disk", 0), WORKED),
        ("cd a", hermes("", 1), FAILED),
        ("timeout 5 tail -f a | head", hermes("Error: disk", 0), WORKED),
        ("fd | head", hermes("a\ndash: 1: fd: not found\nb", 0), FAILED),
        ("cat log | tail", hermes("Error: disk", 0), WORKED),
        ("ls x | head", hermes("ls: x: No such file or directory", 0), FAILED),
        ("sleep 99", hermes("", 124), TRANSIENT),
        ("x --timeout 3", hermes("unknown option --timeout", 2), FAILED),
        ("pip install x", hermes("ReadTimeoutError: timed out", 1), TRANSIENT),
        ("git clone x", hermes("fatal: early EOF", 128), TRANSIENT),
        ("sh a", hermes("a: unexpected EOF while looking for a quote", 2), FAILED),
        ("x", hermes("Error: 500 Internal Server Error", 1), TRANSIENT),
        ("make", "Exit code 2\nboom", FAILED),
        ("fd", "bash: fd: command not found", FAILED),
        ("", "<tool_use_error>File does not exist.</tool_use_error>", FAILED),
        ("", "How to handle an error: retry.", WORKED),
        ("", '{"success": false, "error": "请求过于频繁"}', TRANSIENT),
        ("", '{"results": [{"error": "404"}, {"content": "Hi"}]}', WORKED),
        ("", '{"results": [{"error": "404"}]}', FAILED),
        ("rm -r x", '{"status": "blocked", "error": "Denied by the user"}', TRANSIENT),
    ],
)
def test_outcome(command, text, outcome):
    assert judge_result(text, command).outcome is outcome


def test_the_error_of_a_traceback_is_what_was_raised():
    traceback = 'Traceback (most recent call last):\n  File "a.py"\nKeyError: 1\nbye'
    assert judge_result(hermes(traceback, 1), "python a.py").error == "KeyError: 1"


@pytest.mark.parametrize(
    ("role", "content", "words"),
    [
        ("user", "Hi <system-reminder>Never use x</system-reminder>", "Hi"),
        ("user", "Review the conversation above and save a skill.", ""),
        ("user", "[IMPORTANT: a skill] Text alongside the skill invocation: Go", "Go"),
        ("user", "Hi\n\n[Skillward] Load pdf.", "Hi"),
        ("tool", "ok\n[OUT-OF-BAND USER MESSAGE]\nStop\n[/OUT-OF-BAND USER MESSAGE]", "Stop"),
        ("tool", "No, don't use that", ""),
        ("system", "Never use x", ""),
    ],
)
def test_the_users_own_words(role, content, words):
    (message,) = read_messages([{"role": role, "content": content}])
    assert users_words(message) == words

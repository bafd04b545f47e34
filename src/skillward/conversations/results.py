"""Judges one tool result: it worked, it failed, or it failed for a reason that passes.

What the host states (an exit code, `success`, `error`) decides. Only where it states nothing is
the text read, and then only for lines that have the shape of an error, not for the word.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from skillward.conversations import signs
from skillward.conversations.messages import LENIENT_JSON

MAX_ERROR = 300
_EDGE = 2000  # an error is at the start or the end of the output
_STREAMS = ("output", "stdout", "stderr", "output_preview", "content", "result")
_EXIT_CODES = ("exit_code", "returncode", "return_code", "exitCode", "exit_status")
_FAILED = frozenset({"error", "failed", "failure", "not_found", "timeout", "disabled"})
_NOT_RUN = frozenset({"blocked", "pending_approval", "interrupted", "cancelled", "killed"})
# `timeout` gave up, the user pressed Ctrl-C, the process was killed, or it says "try again".
_PASSING_EXITS = frozenset({75, 124, 130, 137, 143, -2, -9, -15})
_BROKEN_PIPE = 141
_REFUSALS = ("Not run: ", "Skillward refused")  # our own, which say nothing of the call


class Outcome(Enum):
    WORKED = "worked"
    FAILED = "failed"
    TRANSIENT = "transient"
    """A time-out, a rate limit, the network, a lock, an interruption or a refused approval."""


class Result(NamedTuple):
    outcome: Outcome
    error: str = ""
    """The one line that says best what went wrong. It is untrusted and may hold secrets."""
    output: str = ""
    """What the tool printed, without the host's envelope."""

    @property
    def worked(self) -> bool:
        return self.outcome is Outcome.WORKED


def judge_result(text: str, command: str = "") -> Result:
    """Judge the text of a tool's result. `command` is the shell text that ran, if any did."""
    if text.startswith("<untrusted_tool_result"):
        text = text.partition("\n\n")[2].rpartition("\n</untrusted_tool_result>")[0]
    if text[:20].lstrip().startswith("{"):
        try:  # Hermes appends notes after the object
            return _judge_object(LENIENT_JSON.raw_decode(text.lstrip())[0], text, command)
        except (ValueError, RecursionError):
            pass
    if stated := signs.stated_exit(_edges(text)):
        output = text.replace(stated[0], "", 1).strip()
        return _judge_exit(int(stated[1]), "", output, command)
    line = signs.opening_error(text[:_EDGE]) or (command and _hidden_error(text, command))
    return _failure(line, text) if line else Result(Outcome.WORKED, output=text)


def _judge_object(data: Mapping[str, object], text: str, command: str) -> Result:
    streams = [value for key in _STREAMS if isinstance(value := data.get(key), str)]
    output = "\n".join(filter(None, streams)) if streams else text
    error, status = _stated_error(data.get("error")), str(data.get("status", "")).lower()
    if status in _NOT_RUN:
        return Result(Outcome.TRANSIENT, signs.best_line(error)[:MAX_ERROR] or status, output)
    metadata = data.get("metadata")
    for source in (data, metadata) if isinstance(metadata, dict) else (data,):
        for key in _EXIT_CODES:
            if type(code := source.get(key)) is int:
                return _judge_exit(code, error, output, command)
    flags = [data.get("success"), data.get("ok")]
    denied = data.get("is_error") or data.get("isError") or any(flag is False for flag in flags)
    if denied or status in _FAILED or (error and not any(flags)):
        said = error or _stated_error(data.get("message")) or (output if streams else "")
        line = signs.best_line(_edges(said)) or status or "failed"
        return _failure(line, output, passing=status == "timeout")
    pages = data.get("results")  # one for each page or task, each with its own error
    if isinstance(pages, list) and pages:
        errors = [isinstance(page, dict) and _stated_error(page.get("error")) for page in pages]
        if all(errors):
            return _failure(signs.best_line(str(errors[0])), output)
    return Result(Outcome.WORKED, output=output)


def _stated_error(error: object) -> str:
    if isinstance(error, dict):
        error = error.get("message") or (error and json.dumps(error, ensure_ascii=False))
    return _edges(error).strip() if isinstance(error, str) else "failed" if error is True else ""


def _judge_exit(code: int, error: str, output: str, command: str) -> Result:
    if code in (0, _BROKEN_PIPE) or (code == 1 and not error and signs.answers_no(command)):
        hidden = _hidden_error(output, command) if code or signs.hides_exit(command) else ""
        return _failure(hidden, output) if hidden else Result(Outcome.WORKED, output=output)
    line = signs.best_line(error or _edges(output)) or f"exit code {code}"
    return _failure(line, output, passing=code in _PASSING_EXITS)


def _hidden_error(output: str, command: str) -> str:
    """An error that no exit code tells of. In a log that a command shows, it is not its own."""
    text = _edges(output)
    return signs.own_error(text, command) or (
        "" if signs.shows_text(command) else signs.opening_error(text) or signs.closing_error(text)
    )


def _failure(line: str, output: str, *, passing: bool = False) -> Result:
    line = re.sub(r"\x1b\[[\d;]*[A-Za-z]|</?tool_use_error>", "", line[:_EDGE]).strip()
    passing = passing or line.startswith(_REFUSALS) or signs.is_passing(line, output[-_EDGE // 4 :])
    return Result(Outcome.TRANSIENT if passing else Outcome.FAILED, line[:MAX_ERROR], output)


def _edges(text: str) -> str:
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"

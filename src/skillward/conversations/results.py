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

from skillward.conversations.messages import leading_object
from skillward.skills.shell import PROGRAMS, without_wrappers
from skillward.text.patterns import regex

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

# Patterns for lower-case text. Callers pass a few thousand characters at most.

# The call was wrong, and will be as wrong tomorrow.
_MISUSE = regex(r"""(?x)
    command\ not\ found | :\ not\ found$ | no\ such\ (?:file|option|command|subcommand|table|column)
  | (?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported)\ (?:global\ |shorthand\ )?
    (?:option|flag|argument|(?:sub)?command|choice|switch|parameter|keyword)
  | is\ not\ an?\ \S+\ command | is\ not\ recognized\ as | not\ defined:\ - | no\ module\ named
  | missing\ script | no\ rule\ to\ make | syntax\ ?error | permission\ denied
  | 未找到命令 | 找不到命令 | 没有那个文件 | 无法识别的 | 无效的?选项 | 权限不够""")
# A line that announces itself as an error.
_ANNOUNCED = regex(r"""(?x)
    (?:<tool_use_error> | \[tool\ execution\ (?:cancelled|skipped) | tool\ '\S+'\ does\ not\ exist
     | traceback\ \(most\ recent | (?:npm|pnpm|yarn)\ err | e:\  | blocked: | failed\ to\  | ❌
     | (?:[\w./-]{1,60}:\ )?\[?(?:[\w.]{0,60}(?:error|exception)|fatal|panic|failed|failure)
       (?:\]|\ ?\[\w+\]:|\ ?:(?!\ *(?:0|none|null|false)\ *$)|\ (?:executing|from|while|\d{3,5})\b)
     | (?:command|request|operation|connection|navigation)\ (?:failed|timed\ out|refused)
     | (?:http(?:/[\d.]+)?\ )?[45]\d\d\ (?:bad|unauth|forbid|not\ |too\ many|internal|service|gatew)
     | (?:file|path)\ (?:not\ found|does\ not\ exist) | permission\ denied | rate\ limit\ exceeded
     | the\ user\ doesn't\ want\ to\ proceed | curl:\ \(\d+\)
     | (?:错误|失败|异常|报错)[:：] | (?:命令|请求|执行|连接)(?:执行)?(?:失败|超时) )""")
_TROUBLE = regex(r"""(?x)
    error|fail|fatal|cannot|can't|could\ ?n[o']t|unable|denied|not\ found|refused|invalid
  |does\ not\ exist|missing|错误|失败|无法|不存在""")
_PASSING = regex(r"""(?x)
    timed?[\ -]out\b(?![=_]) | (?<![\w'"`-])timeout\b(?![=_'"`]|\ (?:must|should|value|option))
  | (?:read|connect|lock|gateway|socket)timeout | timeout(?:error|exception|expired)
  | deadline\ exceeded
  | rate[\ _-]?limit | too\ ?many\ ?requests | throttl | quota\ exceeded | slow\ ?down | overloaded
  | (?:http\S{0,4}|status|code|error|returned|response)[\ :=]{1,3}(?:408|429|50[234]|529)\b
  | bad\ gateway | service\ ?unavailable | temporar(?:y|ily) | maintenance
  | try\ again\ (?:later|in\b|shortly) | retry[\ -](?:after|later|in\b)
  | connection\ ?(?:was\ )?(?:reset|refused|aborted|closed|error)
  | (?:network|host)\ is\ unreachable
  | could\ not\ resolve\ (?:host|proxy) | no\ route\ to\ host
  | (?:failed\ to|could\ ?n[o']t)\ connect
  | \be(?:timedout|connreset|connrefused|ai_again|busy)\b | socket\ hang\ up
  | hung\ up\ unexpectedly | (?:early|unexpected)\ eof(?:\n|$) | internal\ server\ error
  | \benotfound\b | name\ or\ service\ not\ known
  | err_(?:connection|network|timed|internet) | is\ starting\ up | daemon\ running\?
  | is\ locked | (?:get|acquire|obtain|acquiring)\ (?:the\ )?(?:\w+\ )?lock | \.lock':\ file\ exists
  | deadlock | resource\ busy | no\ space\ left | already\ in\ use
  | interrupted | keyboardinterrupt | execution\ (?:cancelled|skipped) | doesn't\ want\ to\ proceed
  | 超时 | 限流 | 过于频繁 | 频率(?:超|限|过) | 稍后(?:再|重)试 | 暂时 | 繁忙
  | 连接被(?:重置|拒绝)""")
_STATED_EXIT = regex(r"""(?imx)
    ^[\[(]?(?:error:\ )?(?:(?:process|command)\ )?
    (?:exit(?:ed\ with)?[\ _](?:code|status)|exit(?=\ \d+[\])])|退出码)
    [\ :=：]{1,3}(-?\d{1,3})\b[\])]?""")
_SPEAKER = regex(
    r"(?i)^\S+: (?!no such|not found|command not|cannot (?:open|stat)|没有|未找到命令|找不到命令)"
)
_LAST_COMMAND = regex(r"""(?:^|[|;&\n])((?:'[^']*'|"[^"]*"|>&|[^|;&\n'"])*+)$""")
_ANSWERING = regex(rf"(?:/\S*bin/)?{PROGRAMS.choices('answering')}(?!\S)")
_SHOWING = regex(rf"^{PROGRAMS.choices('showing')}(?!\S)| logs?\b| --log| --help")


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
    if (data := leading_object(text)[0]) is not None:
        return _judge_object(data, text, command)
    if stated := _stated_exit(_edges(text)):
        output = text.replace(stated[0], "", 1).strip()
        return _judge_exit(int(stated[1]), "", output, command)
    line = opening_error(text[:_EDGE]) or (command and _hidden_error(text, command))
    return _failure(line, text) if line else Result(Outcome.WORKED, output=text)


def _judge_object(data: Mapping[str, object], text: str, command: str) -> Result:
    streams = [value for key in _STREAMS if isinstance(value := data.get(key), str)]
    output = "\n".join(filter(None, streams)) if streams else text
    error, status = _stated_error(data.get("error")), str(data.get("status", "")).lower()
    if status in _NOT_RUN:
        return Result(Outcome.TRANSIENT, _best_line(error)[:MAX_ERROR] or status, output)
    metadata = data.get("metadata")
    for source in (data, metadata) if isinstance(metadata, dict) else (data,):
        for key in _EXIT_CODES:
            if type(code := source.get(key)) is int:
                return _judge_exit(code, error, output, command)
    flags = [data.get("success"), data.get("ok")]
    denied = data.get("is_error") or data.get("isError") or any(flag is False for flag in flags)
    if denied or status in _FAILED or (error and not any(flags)):
        said = error or _stated_error(data.get("message")) or (output if streams else "")
        line = _best_line(_edges(said)) or status or "failed"
        return _failure(line, output, passing=status == "timeout")
    pages = data.get("results")  # one for each page or task, each with its own error
    if isinstance(pages, list) and pages:
        errors = [isinstance(page, dict) and _stated_error(page.get("error")) for page in pages]
        if all(errors):
            return _failure(_best_line(str(errors[0])), output)
    return Result(Outcome.WORKED, output=output)


def _stated_error(error: object) -> str:
    if isinstance(error, dict):
        error = error.get("message") or (error and json.dumps(error, ensure_ascii=False))
    return _edges(error).strip() if isinstance(error, str) else "failed" if error is True else ""


def _judge_exit(code: int, error: str, output: str, command: str) -> Result:
    if code in (0, _BROKEN_PIPE) or (code == 1 and not error and _answers_no(command)):
        hidden = _hidden_error(output, command) if code or _hides_exit(command) else ""
        return _failure(hidden, output) if hidden else Result(Outcome.WORKED, output=output)
    line = _best_line(error or _edges(output)) or f"exit code {code}"
    return _failure(line, output, passing=code in _PASSING_EXITS)


def _hidden_error(output: str, command: str) -> str:
    """An error that no exit code tells of. In a log that a command shows, it is not its own."""
    text = _edges(output)
    announced = opening_error(text) or _closing_error(text)
    return _own_error(text, command) or ("" if announced and shows_text(command) else announced)


def _failure(line: str, output: str, *, passing: bool = False) -> Result:
    line = re.sub(r"\x1b\[[\d;]*[A-Za-z]|</?tool_use_error>", "", line[:_EDGE]).strip()
    passing = passing or line.startswith(_REFUSALS) or is_passing(line, output[-_EDGE // 4 :])
    return Result(Outcome.TRANSIENT if passing else Outcome.FAILED, line[:MAX_ERROR], output)


def _edges(text: str) -> str:
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"


def _stated_exit(text: str) -> re.Match[str] | None:
    """A line such as `Exit code 1`, which hosts without structured results put in the text."""
    if "xit" not in text and "退出码" not in text:
        return None
    return _STATED_EXIT.search(text)


def _answers_no(command: str) -> bool:
    last = _LAST_COMMAND.search(command.strip()[-500:])
    return bool(last and _ANSWERING.match(without_wrappers(last[1])))


def _hides_exit(command: str) -> bool:
    """Whether the exit code is that of a later command, as in `make | tail`."""
    return "|" in command or ";" in command or "\n" in command.strip()


def shows_text(command: str) -> bool:
    """Whether the output is that of a file or a log, which may tell of anybody's errors."""
    first = command[:1000].partition(";")[0].partition("|")[0]
    return any(_SHOWING.search(without_wrappers(step)) for step in re.split("[&\n]", first))


def opening_error(text: str) -> str:
    """The error line of a text that starts as an error."""
    first = text.lstrip().partition("\n")[0]
    return _best_line(text) if _ANNOUNCED.match(first[:200].lower()) else ""


def _closing_error(text: str) -> str:
    last = text.rstrip().rpartition("\n")[2]
    return last if _ANNOUNCED.match(last[:200].lower()) else ""


def _own_error(text: str, command: str) -> str:
    """A line such as `ls: x: No such file`, from the shell or from a program in the command."""
    if ": " in text:
        for line in _outer_lines(text):
            speaker, colon, _ = line[:60].partition(": ")
            name = speaker.rpartition("/")[2]
            ours = colon and (name in PROGRAMS.words("shells") or name in command[:1000].split())
            if ours and is_misuse(line):
                return line
    return ""


def _best_line(text: str) -> str:
    """The line of a failure's text that tells most."""
    lines = _outer_lines(text)
    if len(lines) < 2:
        return "".join(lines)
    if "Traceback (most recent" in text:
        raised = (line for line in reversed(lines) if re.match(r"[\w.]+(?:Error|Exception)", line))
        return next(raised, lines[-1])
    lowered = [line[:300].lower() for line in lines]
    for test in (
        _MISUSE.search,
        _ANNOUNCED.match,
        _TROUBLE.search,
    ):
        for line, lower in zip(lines, lowered, strict=True):
            if test(lower) and not lower.startswith(("warn", "usage")):
                return line
    return lines[-1]


def is_misuse(line: str) -> bool:
    """Whether an error says that the program, option or path is not there."""
    return bool(_MISUSE.search(line[:300].lower()))


def without_speaker(error: str) -> str:
    """In "run.sh: config not found", the script is there, and this is its own complaint."""
    return _SPEAKER.sub("", error)


def is_trouble(line: str) -> bool:
    return bool(_TROUBLE.search(line[:300].lower()))


def is_passing(line: str, ending: str = "") -> bool:
    """Whether the cause of an error goes away by itself. `ending` is the end of the output."""
    if is_misuse(line):
        return False
    last = ending.rstrip().rpartition("\n")[2]
    return bool(_PASSING.search(f"{line[:400]}\n{last[:200]}".lower()))


def _outer_lines(text: str) -> list[str]:
    lines = [stripped for line in text.splitlines() if (stripped := line.strip())]
    return lines if len(lines) <= 16 else lines[:6] + lines[-10:]

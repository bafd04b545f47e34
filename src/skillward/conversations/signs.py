"""What errors look like in a tool's output. Callers pass a few thousand characters at most."""

from __future__ import annotations

import re
from functools import cache

# Patterns for lower-case text, compiled when first needed.

# The call was wrong, and will be as wrong tomorrow.
_MISUSE = r"""
    command\ not\ found | :\ not\ found$ | no\ such\ (?:file|option|command|subcommand|table|column)
  | (?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported)\ (?:global\ |shorthand\ )?
    (?:option|flag|argument|(?:sub)?command|choice|switch|parameter|keyword)
  | is\ not\ an?\ \S+\ command | is\ not\ recognized\ as | not\ defined:\ - | no\ module\ named
  | missing\ script | no\ rule\ to\ make | syntax\ ?error | permission\ denied
  | 未找到命令 | 找不到命令 | 没有那个文件 | 无法识别的 | 无效的?选项 | 权限不够"""
# A line that announces itself as an error.
_ANNOUNCED = r"""
    (?:<tool_use_error> | \[tool\ execution\ (?:cancelled|skipped) | tool\ '\S+'\ does\ not\ exist
     | traceback\ \(most\ recent | (?:npm|pnpm|yarn)\ err | e:\  | blocked: | failed\ to\  | ❌
     | (?:[\w./-]{1,60}:\ )?\[?(?:[\w.]{0,60}(?:error|exception)|fatal|panic|failed|failure)
       (?:\]|\ ?\[\w+\]:|\ ?:(?!\ *(?:0|none|null|false)\ *$)|\ (?:executing|from|while|\d{3,5})\b)
     | (?:command|request|operation|connection|navigation)\ (?:failed|timed\ out|refused)
     | (?:http(?:/[\d.]+)?\ )?[45]\d\d\ (?:bad|unauth|forbid|not\ |too\ many|internal|service|gatew)
     | (?:file|path)\ (?:not\ found|does\ not\ exist) | permission\ denied | rate\ limit\ exceeded
     | the\ user\ doesn't\ want\ to\ proceed | curl:\ \(\d+\)
     | (?:错误|失败|异常|报错)[:：] | (?:命令|请求|执行|连接)(?:执行)?(?:失败|超时) )"""
_TROUBLE = r"""error|fail|fatal|cannot|can't|could\ ?n[o']t|unable|denied|not\ found|refused|invalid
             |does\ not\ exist|missing|错误|失败|无法|不存在"""
_PASSING = r"""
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
  | 连接被(?:重置|拒绝)"""
_STATED_EXIT = r"""(?im)^[\[(]?(?:error:\ )?(?:(?:process|command)\ )?
    (?:exit(?:ed\ with)?[\ _](?:code|status)|exit(?=\ \d+[\])])|退出码)
    [\ :=：]{1,3}(-?\d{1,3})\b[\])]?"""
# Exit status 1 is an answer from these: no match, a difference, false.
_ANSWERING = r"""(?:^|[|;&\n])\ *(?:sudo\ |\w+=\S*\ )*(?:\S*/)?
    (?:[efzp]?grep|rg|ag|ack|(?:color)?diff|cmp|test|\[\[?|which|command\ -v|pidof|lsof
      |git\ (?:diff|grep|check-ignore))
    (?:\ (?:'[^']*'|"[^"]*"|>&|[^|;&\n'"])*+)?$"""
_SHOWING = r"""(?:^|[;&\n])\ *(?:sudo\ )?
    (?:cat|tail|head|less|[ez]?grep|rg|sed|awk|jq|echo|printf|journalctl|dmesg
      |git\ (?:log|show|diff))[ ]
  | \ logs?\b | \ --log | \ --help"""


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE)


def stated_exit(text: str) -> re.Match[str] | None:
    """A line such as `Exit code 1`, which hosts without structured results put in the text."""
    if "xit" not in text and "退出码" not in text:
        return None
    return _compiled(_STATED_EXIT).search(text)


def answers_no(command: str) -> bool:
    return bool(_compiled(_ANSWERING).search(command.strip()[-500:]))


def hides_exit(command: str) -> bool:
    """Whether the exit code is that of a later command, as in `make | tail`."""
    return "|" in command or ";" in command or "\n" in command.strip()


def shows_text(command: str) -> bool:
    """Whether the output is that of a file or a log, which may tell of anybody's errors."""
    first = command[:1000].partition(";")[0].partition("|")[0]
    return bool(_compiled(_SHOWING).search(first))


def opening_error(text: str) -> str:
    """The error line of a text that starts as an error."""
    first = text.lstrip().partition("\n")[0]
    return best_line(text) if _compiled(_ANNOUNCED).match(first[:200].lower()) else ""


def closing_error(text: str) -> str:
    last = text.rstrip().rpartition("\n")[2]
    return last if _compiled(_ANNOUNCED).match(last[:200].lower()) else ""


def own_error(text: str, command: str) -> str:
    """A line such as `ls: x: No such file`, from the shell or from a program in the command."""
    if ": " in text:
        for line in _outer_lines(text):
            speaker, colon, _ = line[:60].partition(": ")
            name = speaker.rpartition("/")[2]
            ours = colon and (name in ("bash", "sh", "zsh") or name in command[:1000].split())
            if ours and is_misuse(line):
                return line
    return ""


def best_line(text: str) -> str:
    """The line of a failure's text that tells most."""
    lines = _outer_lines(text)
    if len(lines) < 2:
        return "".join(lines)
    if "Traceback (most recent" in text:
        raised = (line for line in reversed(lines) if re.match(r"[\w.]+(?:Error|Exception)", line))
        return next(raised, lines[-1])
    lowered = [line[:300].lower() for line in lines]
    for test in (
        _compiled(_MISUSE).search,
        _compiled(_ANNOUNCED).match,
        _compiled(_TROUBLE).search,
    ):
        for line, lower in zip(lines, lowered, strict=True):
            if test(lower) and not lower.startswith(("warn", "usage")):
                return line
    return lines[-1]


def is_misuse(line: str) -> bool:
    """Whether an error says that the program, option or path is not there."""
    return bool(_compiled(_MISUSE).search(line[:300].lower()))


def is_trouble(line: str) -> bool:
    return bool(_compiled(_TROUBLE).search(line[:300].lower()))


def is_passing(line: str, ending: str = "") -> bool:
    """Whether the cause of an error goes away by itself. `ending` is the end of the output."""
    if is_misuse(line):
        return False
    last = ending.rstrip().rpartition("\n")[2]
    return bool(_compiled(_PASSING).search(f"{line[:400]}\n{last[:200]}".lower()))


def _outer_lines(text: str) -> list[str]:
    lines = [stripped for line in text.splitlines() if (stripped := line.strip())]
    return lines if len(lines) <= 16 else lines[:6] + lines[-10:]

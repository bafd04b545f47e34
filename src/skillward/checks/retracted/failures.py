"""A command, flag, name or path that only ever failed.

The work is in laying the blame. A call has many words, and most of them were right.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skillward.checks.prose import plain
from skillward.checks.retracted import wordings
from skillward.checks.retracted.fault import Fault, Reason
from skillward.checks.retracted.history import Attempt, History
from skillward.checks.retracted.lesson import Lesson, Line
from skillward.checks.retracted.words import has, is_path, is_technical, normal, words_of
from skillward.skills.conversation.results import Outcome
from skillward.skills.shell import parse_shell

_REACH = 16  # messages in which a second try is looked for
_NO_PROGRAM = re.compile(r"command not found|: not found$|not recognized as|未找到命令|找不到命令")
_NO_NAME = re.compile(r"""(?:attribute|keyword argument|import name|module named) ['"]([\w.]+)""")
_FILE = re.compile(r".*/|.+\.[a-z]\w{0,4}$")


@dataclass(frozen=True, slots=True)
class _Blame:
    words: tuple[str, ...]
    """What is wrong when it stands together. The last is the fault itself."""
    verb: str = ""
    """The subcommand, if any: `git log` may lack a flag that `git diff` has."""
    remedy: tuple[str, ...] = ()
    """The words that made the same command work."""


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    judged = set()
    for attempt in reversed(history.attempts):
        if attempt.text in judged or attempt.result.outcome is not Outcome.FAILED:
            continue
        judged.add(attempt.text)
        for blame in _blames(attempt, history):
            lines = [
                line for line in lesson.naming(blame.words[-1]) if _repeats(line, blame, lesson)
            ]
            if lines and _stands(blame, attempt, lesson, history):
                subject = " ".join(blame.words)
                yield Fault(
                    lines[0], subject, Reason.FAILED, attempt.position, attempt.result.error
                )
                break


def _blames(attempt: Attempt, history: History) -> Iterator[_Blame]:
    error = normal(attempt.result.error)
    if suggestion := wordings.SUGGESTION.pattern.search(plain(error), 12):
        error = error[: suggestion.start()]
    later = history.attempts_in(attempt.position, attempt.position + _REACH)
    later = [other for other in later if other.result.worked]
    is_absent = bool(wordings.NOT_THERE.search(plain(error)))
    if name := _NO_NAME.search(error):
        used = [word for word in attempt.words if name[1] in (word, word.rpartition(".")[2])]
        yield from (_Blame((word,)) for word in used[-1:])
        return
    paths = [word for word in attempt.words if _FILE.match(word)]
    named = [path for path in paths if path in error and not error.startswith(f"{path}: error")]
    unnamed = [path for path in paths if "://" in path or not attempt.call.command]
    if is_absent and not wordings.BAD_OPTION.search(plain(error)) and (named or unnamed):
        if (
            not attempt.call.command
            or (named or unnamed)[-1] != attempt.words[0]
            or "o such file" in error
        ):
            yield from _places((named or unnamed)[-1], later)
            return
    if attempt.call.command:
        yield from _in_command(attempt, error, later, is_absent=is_absent)
    elif is_absent:
        yield from (_Blame((w,)) for w in attempt.words if is_technical(w) and has(error, [w]))


def _places(path: str, later: list[Attempt]) -> Iterator[_Blame]:
    """The path, and the part of it that differs from the one that worked."""
    yield _Blame((path.rpartition("://")[2],))
    parts = path.rpartition("://")[2].split("/")
    for other in (w.split("/") for attempt in later for w in attempt.words if is_path(w)):
        kept = len(parts)
        while kept > 2 and other and other.pop() == parts[kept - 1]:
            kept -= 1
        if kept < len(parts) and len([part for part in parts[:kept] if part]) > 1:
            yield _Blame(("/".join(parts[:kept]),))
    route = [part for part in parts[1:] if not part.isdigit()]
    if "://" in path and len(route) > 1:
        yield _Blame(("/" + "/".join(route),))


def _in_command(
    attempt: Attempt, error: str, later: list[Attempt], *, is_absent: bool
) -> Iterator[_Blame]:
    commands = [words_of(str(command)) for command in parse_shell(attempt.text).commands]
    commands = [words for words in commands if words and words[0] not in ("cd", "sudo", "export")]
    if not commands:
        return
    if _NO_PROGRAM.search(error):
        yield from (_Blame((words[0],)) for words in commands if has(error, words[:1]))
        return
    program, *rest = max(commands, key=lambda words: sum(has(error, [w]) for w in words))
    verb = rest[0] if rest and rest[0].isalpha() else ""
    tries = (other.words for other in later if other.uses([program]))
    retry = max(tries, key=lambda words: len(set(words) & set(rest)), default=[])
    named = [word for word in rest if has(error, [word])]
    if wordings.BAD_OPTION.search(plain(error)):
        flags = [word for word in rest if word.startswith("-")]
        bare = [flag for flag in flags if has(error, [flag.lstrip("-")])]
        named = ([flag for flag in flags if flag in named] or bare)[:1] or named
    if is_absent and named:
        culprit = [word for word in named if word not in retry] or named
        yield _Blame((program, *culprit), verb)
    elif not wordings.CIRCUMSTANCE.search(plain(f"{error}\n{attempt.result.output[-300:]}")):
        is_retry = 2 * len(set(retry) & set(rest)) >= len(rest) and bool(retry)
        dropped = [word for word in rest if word not in retry]
        added = tuple(word for word in retry if word != program and word not in rest)
        if is_retry and dropped:
            yield _Blame((program, *([w for w in dropped if not _FILE.match(w)] or dropped)), verb)
        elif is_retry and added:
            yield _Blame((program, *rest), verb, added)
        elif rest and (later or is_absent):  # it was given up for something else
            yield _Blame((program, *rest), verb)


def _repeats(line: Line, blame: _Blame, lesson: Lesson) -> bool:
    program, fault = blame.words[0], blame.words[-1]
    is_lone_flag = (
        fault.startswith("--")
        and len(blame.words) == 2
        and any(code.startswith(fault) for code in line.code)
        and has(lesson.whole, [program])
    )
    if not (line.shows(blame.words) or (is_lone_flag and line.shows([fault]))):
        return False
    verbs = re.findall(rf"{re.escape(program)} ([a-z]+)\b(?![./_-])", " ; ".join(line.code))
    if blame.verb and verbs and blame.verb not in verbs:
        return False
    return line.teaches(fault)


def _stands(blame: _Blame, failed: Attempt, lesson: Lesson, history: History) -> bool:
    """Whether nothing clears it: a success, a remedy that the skill gives, or an explanation."""
    for attempt in history.using(blame.words):
        if attempt.result.worked and not (blame.remedy and has(attempt.text, blame.remedy)):
            return False
    if any(has(lesson.whole, [word]) for word in blame.remedy):
        return False
    if len(blame.words) == 1 and _is_provided(blame.words[0], lesson):
        return False
    remarks = history.remarks_in(failed.position, failed.position + 5)
    return not any(wordings.EXCUSE.search(plain(remark.prose)) for remark in remarks)


def _is_provided(name: str, lesson: Lesson) -> bool:
    """Whether the skill makes or installs the thing, or allows for its absence."""
    for line in lesson.whole.split("\n"):
        if name in line:
            before = plain(line[: line.find(name)][-60:])
            if wordings.MAKING.search(before) and not wordings.NEGATION.search(before):
                return True
            if re.search(r"\bif\W+$|command -v $|which $|如果\W*$", before):
                return True
    return False

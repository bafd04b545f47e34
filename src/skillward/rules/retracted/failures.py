"""A command, flag, name or path that only ever failed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from skillward.conversations import signs
from skillward.conversations.results import Outcome
from skillward.rules.retracted.attempt import Attempt
from skillward.rules.retracted.history import Timeline
from skillward.rules.retracted.lesson import Line, Reason, Retraction, WrittenLesson
from skillward.rules.retracted.words import (
    WORDS,
    has,
    is_path,
    is_technical,
    likeness,
    normal,
    says,
    words_of,
)
from skillward.skills.shell import parse_shell
from skillward.text.patterns import regex
from skillward.text.sentences import plain

_REACH = 16  # messages in which a second try is looked for
_NO_PROGRAM = regex(r"command not found|: not found$|not recognized as|未找到命令|找不到命令")
_NO_NAME = regex(
    r"""(?ix) (?: (?:attribute|keyword\ argument|import\ name|module\ named)\ ['"]?
                | (?:no\ such|unknown)\ (?:column|table|field|function):?\ ['"]?
                | (?:column|relation|function)\ "?(?=\S+\ does\ not\ exist)
                | (?:KeyError:|NameError:\ name)\ ' | \.(?=\w+\ is\ not\ a\ function) ) ([\w.]+)"""
)
_RUNNER = regex(r"(?:(?:python[\d.]*(?: -m)?|node|bash|sh|npx|uvx|(?:uv|poetry) run) )+(?=[\w.~/])")
_NO_ANSWER = regex(r"(?i)refused|resolve|failed to connect|name or service|连接被拒绝")
_NO_TOOL = regex(r"(?i)unknown tool|no such tool|tool \S+ (?:does not exist|not found)")
# After a script's name: it is there, and this is its own complaint.
_SPEAKS = regex(r"(?i): (?!no such|not found|command not|没有|cannot open)")
_REPORT = (
    r"(?i)\b\d+ (?:\w+ ){0,2}(?:fail|error|problem|issue|vulnerab)|:\d+:\d+|\.\w+:\d+:|\(\d+,\d+\)"
)
_FILE = regex(r".*/|.+\.[a-z]\w{0,4}$")


def find(lesson: WrittenLesson, history: Timeline) -> Iterator[Retraction]:
    judged = set()
    for attempt in reversed(history.failures):
        if attempt.text in judged:
            continue
        judged.add(attempt.text)
        if not any(_may_repeat(word, lesson) for word in attempt.words):
            continue
        for blame in _blames(attempt, history):
            lines = [x for x in lesson.naming(blame.words[-1]) if _repeats(x, blame, lesson)]
            if lines and _has_successor(attempt, blame, lesson, history):
                # A skill that knows what worked mostly names the failure in order to warn of it.
                is_either = blame.is_guess or says("platform", lesson.added)
                lines = [] if is_either else [x for x in lines if x.orders(blame.words[-1])]
            if lines and _stands(blame, attempt, lesson, history):
                evidence = Reason.FAILED, attempt.position, attempt.result.error
                yield from (
                    Retraction(line, line.excerpt(blame.words), *evidence) for line in lines
                )
                break


def _may_repeat(word: str, lesson: WrittenLesson) -> bool:
    """A quick test. A skill may have only a folder of a path, or the route of an address."""
    if word in lesson.words or f".{word}" in lesson.added:
        return True
    parts = word.replace(".", "/").split("/") if "/" in word or "." in word else ()
    return any(len(part) > 2 and lesson.naming(part) for part in parts)


def _repeats(line: Line, blame: Suspect, lesson: WrittenLesson) -> bool:
    program, fault = blame.words[0], blame.words[-1]
    is_lone_flag = (
        fault.startswith("--")
        and len(blame.words) == 2
        and not any(code.find(fault) > 0 for code in line.code)
        and (program.rpartition("/")[2] in lesson.whole or not lesson.has_commands)
    )
    shown = blame.words[1:] if _is_script(blame, line) else blame.words
    if not (line.shows(shown) or (is_lone_flag and line.shows([fault]))):
        return False
    faulty = " ; ".join(code for code in line.code if fault in code)
    verbs = re.findall(rf"{re.escape(program)} ([a-z][a-z\d]*)\b(?![./_-])", faulty)
    if blame.verb and verbs and blame.verb not in verbs:
        return False
    around = plain(f"{line.block.section.title} {line.block.text[:1000]}")
    if len(blame.words) == 1 and says("probing", around):
        return False  # its absence is an answer
    if blame.is_guess and not line.is_code and says("foreseen", around):
        return False
    return line.teaches(fault)


def _is_script(blame: Suspect, line: Line) -> bool:
    """A query stands in the skill without the client that ran it."""
    return len(blame.words) > 1 and line.block.language == "sql"


def _stands(blame: Suspect, failed: Attempt, lesson: WrittenLesson, history: Timeline) -> bool:
    """Whether nothing clears it: a success, a remedy that the skill gives, or an explanation."""
    for attempt in history.using([*blame.words, *filter(None, [blame.verb])]):
        is_shown = attempt.result.worked and not ("|" in attempt.text and attempt.found_nothing)
        if is_shown and not (blame.remedy and has(attempt.text, blame.remedy)):
            return False
    if is_path(blame.words[0]) and _comes_and_goes(blame.words[0], failed.position, history):
        return False
    if any(has(lesson.whole, [word]) for word in blame.remedy):
        return False
    if len(blame.words) == 1 and _is_provided(blame.words[0], lesson):
        return False
    remarks = history.remarks_in(failed.position, failed.position + 5)
    return not any(says("excuse", remark.opening) for remark in remarks)


def _comes_and_goes(path: str, at: int, history: Timeline) -> bool:
    """Whether a path was missing only at that moment."""
    before, after = history.attempts_in(at - _REACH, at), history.attempts_in(at, at + _REACH)
    if any(a.words[:1] in (["rm"], ["mv"]) and path in a.words and a.result.worked for a in before):
        return True
    if not after:  # the user said why, and nobody looked anywhere else
        return any(r.by_user and r.comments for r in history.remarks_in(at, at + 3))
    printed = normal("\n".join(a.result.output[-2000:] for a in after if a.result.worked))
    return any(has(x, [path]) and says("making", x) for x in printed.split("\n"))


def _has_successor(
    failed: Attempt, blame: Suspect, lesson: WrittenLesson, history: Timeline
) -> bool:
    """Whether the skill has something of the call that took the failed one's place."""
    later = history.attempts_in(failed.position, failed.position + _REACH)
    worked = [attempt.words for attempt in later if attempt.result.worked]
    successor = max(worked, key=lambda words: likeness(words, failed.words), default=[])
    fault = blame.words[-1]
    beside = (code for line in lesson.naming(fault) for code in line.code if has(code, [fault]))
    known = {*failed.words, *words_of(" ".join(beside))}
    return lesson.knows(word for word in successor if word not in known and word not in fault)


def _is_provided(name: str, lesson: WrittenLesson) -> bool:
    """Whether the skill makes or installs the thing."""
    leads = (line[: line.find(name)][-60:] for line in lesson.whole.split("\n") if name in line)
    return any(says("making", lead) and not says("negation", lead) for lead in map(plain, leads))


@dataclass(frozen=True, slots=True)
class Suspect:
    words: tuple[str, ...]
    """What is wrong when it stands together. The last is the fault itself."""
    verb: str = ""
    """The subcommand, if any: `git log` may lack a flag that `git diff` has."""
    remedy: tuple[str, ...] = ()
    """The words that made the same command work."""
    is_guess: bool = False
    """The error does not say what was wrong: this is only what the next try went without."""


def _blames(attempt: Attempt, history: Timeline) -> Iterator[Suspect]:
    """Which words of a failed call were at fault. It has many, and most of them were right."""
    error = normal(attempt.result.error)
    if suggestions := WORDS.cues(error).within(12, len(error)).of("suggestion"):
        error = error[: suggestions[0].start]
    later = history.attempts_in(attempt.position, attempt.position + _REACH)
    later = [other for other in later if other.result.worked]
    is_absent = says("not_there", error)
    yield from _misdirected(attempt, later)
    if attempt.result.outcome is Outcome.TRANSIENT:
        return
    if name := _NO_NAME.search(error):
        used = [word for word in attempt.words if name[1] in (word, word.rpartition(".")[2])]
        yield from (Suspect((word,)) for word in used[-1:])
    elif is_absent and (path := _missing_path(attempt, error, later)):
        yield from _places(path, later)
    elif attempt.call.command:
        yield from _in_command(attempt, error, later, is_absent=is_absent)
    elif is_absent:
        tool = attempt.call.name
        for word in attempt.words:
            if has(error, [word]) and (word != tool or _NO_TOOL.search(error)):
                yield Suspect((word,) if is_technical(word) or "-" in word else (tool, word))


def _misdirected(attempt: Attempt, later: list[Attempt]) -> Iterator[Suspect]:
    """A wrong host, port or variable looks like an outage or a login, until another one works."""
    no_answer = _NO_ANSWER.search(attempt.result.error)
    if not no_answer and "=" not in attempt.text:
        return
    for retry in (other for other in later if likeness(attempt.words, other.words) > 0.6):
        dropped = [word for word in attempt.words if word not in retry.words]
        if len(dropped) == 1 and len(attempt.words) == len(retry.words):
            if no_answer:
                word = dropped[0].removeprefix("http://").removeprefix("https://")
                yield Suspect((word,) if is_technical(word) else (attempt.words[0], word))
            elif f"{dropped[0]}=" in attempt.text and dropped[0].isupper():
                yield Suspect((dropped[0],))


def _missing_path(attempt: Attempt, error: str, later: list[Attempt]) -> str:
    if says("bad_option", error):
        return ""
    paths = [word for word in attempt.words if _FILE.match(word)]
    named = [path for path in paths if path in error and not _SPEAKS.match(error.split(path)[1])]
    implied = [path for path in paths if ":" in path or not attempt.call.command]
    implied = [path for path in implied if not any(path in other.words for other in later)]
    if not named and _is_circumstance(error):
        return ""
    return next(reversed(named or implied), "")


def _places(path: str, later: list[Attempt]) -> Iterator[Suspect]:
    """The path, and the part of it that differs from the one that worked."""
    yield Suspect((path.rpartition("://")[2],))
    parts = path.rpartition("://")[2].split("/")
    for other in (w.split("/") for attempt in later for w in attempt.words if is_path(w)):
        kept = len(parts)
        while kept > 2 and other and other.pop() == parts[kept - 1]:
            kept -= 1
        if kept < len(parts) and len([part for part in parts[:kept] if part]) > 1:
            yield Suspect(("/".join(parts[:kept]),))
    route = [part for part in parts[1:] if not part.isdigit()]
    is_a_prefix = len(route) == 1 and any(f"/{route[0]}/" in other.text for other in later)
    if ":" in path and route and not is_a_prefix:
        yield Suspect(("/" + "/".join(route),))


def _in_command(
    attempt: Attempt, error: str, later: list[Attempt], *, is_absent: bool
) -> Iterator[Suspect]:
    commands = [words_of(_program_first(str(c))) for c in parse_shell(attempt.text).commands]
    commands = [words for words in commands if words and words[0] not in ("cd", "sudo", "export")]
    if not commands:
        return
    if _NO_PROGRAM.search(error):
        yield from (Suspect((words[0],)) for words in commands if has(error, words[:1]))
        return
    program, *rest = max(commands, key=lambda words: sum(has(error, [w]) for w in words))
    verb = rest[0] if rest and rest[0].isalnum() and rest[0][0].isalpha() else ""
    tries = (other.words for other in later if other.uses([program]))
    retry = max(tries, key=lambda words: len(set(words) & set(rest)), default=[])
    is_retry = bool(retry) and 2 * len(set(retry) & set(rest)) >= len(rest)
    dropped = [word for word in rest if word not in retry] if is_retry else []
    dropped = [word for word in dropped if not _FILE.match(word)] or dropped
    named = _named(rest, error, retry) if is_absent else []
    if named and not (dropped and set(named) <= set(retry)):
        # `kubectl restart` is not cleared by `kubectl rollout restart`.
        lead = retry[retry.index(verb) - 1] if named == [verb] and verb in retry else program
        yield Suspect((program, *named), verb, () if lead in (program, *rest) else (lead,))
    elif is_absent and dropped:
        yield Suspect((program, *dropped), verb)
    elif _is_own_fault(program, attempt):
        between = takewhile(lambda other: other.words != retry, later) if is_retry else ()
        if not all(other.only_looks for other in between):
            return  # something else was mended
        added = tuple(word for word in retry if word != program and word not in rest)
        if dropped:
            yield Suspect((program, *dropped), verb, is_guess=True)
        elif is_retry and added:
            yield Suspect((program, *rest), verb, added, is_guess=True)
        elif any(set(rest) & set(other.words) for other in later[:2]):
            # It was given up for another way to do the same.
            options = [word for word in rest if not _FILE.match(word)]
            if not any(other.edit for other in later[:2]):
                yield Suspect((program, *(options or rest)), verb, is_guess=True)


def _is_own_fault(program: str, attempt: Attempt) -> bool:
    """Not so for a check that reports what it found, or for a login that has expired."""
    error = plain(attempt.result.error)
    is_complaint = error.startswith((f"{program}:", "exit code")) or signs.is_trouble(error)
    ending = plain(attempt.result.output[-300:])
    return is_complaint and not _is_circumstance(f"{error}\n{ending}")


def _is_circumstance(error: str) -> bool:
    """Whether it tells of the work or the session: a count of findings, a place, a login."""
    return says("circumstance", error) or bool(re.search(_REPORT, error))


def _named(words: list[str], error: str, retry: list[str]) -> list[str]:
    """The words of a command that its error points at, and that a second try did not keep."""
    named = [word for word in words if has(error, [word])]
    if says("bad_option", error):
        flags = [word for word in words if word.startswith("-") and word not in retry]
        bare = [flag for flag in flags if has(error, [flag.lstrip("-")])]
        named = ([flag for flag in flags if flag in named] or bare)[:1] or named
    return [word for word in named if word not in retry] or named


def _program_first(command: str) -> str:
    """In `python sync.py --all`, the option is the script's."""
    runner = _RUNNER.match(command)
    return command[runner.end() :] if runner else command

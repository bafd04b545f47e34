"""Which words of a failed call were at fault. A call has many, and most of them were right."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from skillward.conversations import signs
from skillward.conversations.results import Outcome
from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.attempt import Attempt
from skillward.rules.retracted.history import History
from skillward.rules.retracted.words import has, is_path, is_technical, likeness, normal, words_of
from skillward.skills.shell import parse_shell

REACH = 16  # messages in which a second try is looked for
_NO_PROGRAM = re.compile(r"command not found|: not found$|not recognized as|未找到命令|找不到命令")
_NO_NAME = re.compile(
    r"""(?ix) (?: (?:attribute|keyword\ argument|import\ name|module\ named)\ ['"]?
                | (?:no\ such|unknown)\ (?:column|table|field|function):?\ ['"]?
                | (?:column|relation|function)\ "?(?=\S+\ does\ not\ exist)
                | (?:KeyError:|NameError:\ name)\ ' | \.(?=\w+\ is\ not\ a\ function) ) ([\w.]+)"""
)
_RUNNER = re.compile(
    r"(?:(?:python[\d.]*(?: -m)?|node|bash|sh|npx|uvx|(?:uv|poetry) run) )+(?=[\w.~/])"
)
_NO_ANSWER = re.compile(r"(?i)refused|resolve|failed to connect|name or service|连接被拒绝")
_NO_TOOL = re.compile(r"(?i)unknown tool|no such tool|tool \S+ (?:does not exist|not found)")
# After a script's name: it is there, and this is its own complaint.
_SPEAKS = re.compile(r"(?i): (?!no such|not found|command not|没有|cannot open)")
_FILE = re.compile(r".*/|.+\.[a-z]\w{0,4}$")


@dataclass(frozen=True, slots=True)
class Blame:
    words: tuple[str, ...]
    """What is wrong when it stands together. The last is the fault itself."""
    verb: str = ""
    """The subcommand, if any: `git log` may lack a flag that `git diff` has."""
    remedy: tuple[str, ...] = ()
    """The words that made the same command work."""
    is_guess: bool = False
    """The error does not say what was wrong: this is only what the next try went without."""


def blames(attempt: Attempt, history: History) -> Iterator[Blame]:
    error = normal(attempt.result.error)
    if suggestion := wordings.SUGGESTION.pattern.search(plain(error), 12):
        error = error[: suggestion.start()]
    later = history.attempts_in(attempt.position, attempt.position + REACH)
    later = [other for other in later if other.result.worked]
    is_absent = bool(wordings.NOT_THERE.search(plain(error)))
    yield from _misdirected(attempt, later)
    if attempt.result.outcome is Outcome.TRANSIENT:
        return
    if name := _NO_NAME.search(error):
        used = [word for word in attempt.words if name[1] in (word, word.rpartition(".")[2])]
        yield from (Blame((word,)) for word in used[-1:])
    elif is_absent and (path := _missing_path(attempt, error, later)):
        yield from _places(path, later)
    elif attempt.call.command:
        yield from _in_command(attempt, error, later, is_absent=is_absent)
    elif is_absent:
        tool = attempt.call.name
        for word in attempt.words:
            if has(error, [word]) and (word != tool or _NO_TOOL.search(error)):
                yield Blame((word,) if is_technical(word) or "-" in word else (tool, word))


def _misdirected(attempt: Attempt, later: list[Attempt]) -> Iterator[Blame]:
    """A wrong host, port or variable looks like an outage or a login, until another one works."""
    no_answer = _NO_ANSWER.search(attempt.result.error)
    if not no_answer and "=" not in attempt.text:
        return
    for retry in (other for other in later if likeness(attempt.words, other.words) > 0.6):
        dropped = [word for word in attempt.words if word not in retry.words]
        if len(dropped) == 1 and len(attempt.words) == len(retry.words):
            if no_answer:
                word = dropped[0].removeprefix("http://").removeprefix("https://")
                yield Blame((word,) if is_technical(word) else (attempt.words[0], word))
            elif f"{dropped[0]}=" in attempt.text and dropped[0].isupper():
                yield Blame((dropped[0],))


def _missing_path(attempt: Attempt, error: str, later: list[Attempt]) -> str:
    if wordings.BAD_OPTION.search(plain(error)):
        return ""
    paths = [word for word in attempt.words if _FILE.match(word)]
    named = [path for path in paths if path in error and not _SPEAKS.match(error.split(path)[1])]
    implied = [path for path in paths if ":" in path or not attempt.call.command]
    implied = [path for path in implied if not any(path in other.words for other in later)]
    if not named and wordings.CIRCUMSTANCE.search(plain(error)):
        return ""
    return next(reversed(named or implied), "")


def _places(path: str, later: list[Attempt]) -> Iterator[Blame]:
    """The path, and the part of it that differs from the one that worked."""
    yield Blame((path.rpartition("://")[2],))
    parts = path.rpartition("://")[2].split("/")
    for other in (w.split("/") for attempt in later for w in attempt.words if is_path(w)):
        kept = len(parts)
        while kept > 2 and other and other.pop() == parts[kept - 1]:
            kept -= 1
        if kept < len(parts) and len([part for part in parts[:kept] if part]) > 1:
            yield Blame(("/".join(parts[:kept]),))
    route = [part for part in parts[1:] if not part.isdigit()]
    is_a_prefix = len(route) == 1 and any(f"/{route[0]}/" in other.text for other in later)
    if ":" in path and route and not is_a_prefix:
        yield Blame(("/" + "/".join(route),))


def _in_command(
    attempt: Attempt, error: str, later: list[Attempt], *, is_absent: bool
) -> Iterator[Blame]:
    commands = [words_of(_program_first(str(c))) for c in parse_shell(attempt.text).commands]
    commands = [words for words in commands if words and words[0] not in ("cd", "sudo", "export")]
    if not commands:
        return
    if _NO_PROGRAM.search(error):
        yield from (Blame((words[0],)) for words in commands if has(error, words[:1]))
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
        yield Blame((program, *named), verb, () if lead in (program, *rest) else (lead,))
    elif is_absent and dropped:
        yield Blame((program, *dropped), verb)
    elif _is_own_fault(program, attempt):
        between = takewhile(lambda other: other.words != retry, later) if is_retry else ()
        if not all(other.only_looks for other in between):
            return  # something else was mended
        added = tuple(word for word in retry if word != program and word not in rest)
        if dropped:
            yield Blame((program, *dropped), verb, is_guess=True)
        elif is_retry and added:
            yield Blame((program, *rest), verb, added, is_guess=True)
        elif any(set(rest) & set(other.words) for other in later[:2]):
            # It was given up for another way to do the same.
            options = [word for word in rest if not _FILE.match(word)]
            if not any(other.edit for other in later[:2]):
                yield Blame((program, *(options or rest)), verb, is_guess=True)


def _is_own_fault(program: str, attempt: Attempt) -> bool:
    """Not so for a check that reports what it found, or for a login that has expired."""
    error = plain(attempt.result.error)
    is_complaint = error.startswith((f"{program}:", "exit code")) or signs.is_trouble(error)
    ending = plain(attempt.result.output[-300:])
    return is_complaint and not wordings.CIRCUMSTANCE.search(f"{error}\n{ending}")


def _named(words: list[str], error: str, retry: list[str]) -> list[str]:
    """The words of a command that its error points at, and that a second try did not keep."""
    named = [word for word in words if has(error, [word])]
    if wordings.BAD_OPTION.search(plain(error)):
        flags = [word for word in words if word.startswith("-") and word not in retry]
        bare = [flag for flag in flags if has(error, [flag.lstrip("-")])]
        named = ([flag for flag in flags if flag in named] or bare)[:1] or named
    return [word for word in named if word not in retry] or named


def _program_first(command: str) -> str:
    """In `python sync.py --all`, the option is the script's."""
    runner = _RUNNER.match(command)
    return command[runner.end() :] if runner else command

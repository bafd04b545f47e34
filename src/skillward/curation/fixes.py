"""Finds the command that took the place of one that failed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from skillward.conversations.results import is_misuse, without_speaker
from skillward.skills.shell import ASKS_FOR_HELP, INSTALLS, PROGRAMS, only_looks, working_commands
from skillward.store.evidence import EDITING, Event
from skillward.text.safe_commands import GAP, is_interpreter

REACH = 8  # commands after a failure among which its fix is looked for
# What a fix may not bring in: it gets its way by force, hides the failure, or runs something else.
_RISKY = re.compile(
    rf"""(?<![\w-]) (?: {PROGRAMS.choices("risky")} (?![\w-])
                     | {PROGRAMS.choices("risky_starts")} [\w-]* )
      | \|\| | ;(?!['"]) | \$\( | \|\ *(?:\w*sh|python\d?|perl|node)\b | \w+://[^/\s'"]+
      | (?:verify|reject_unauthorized)\W{{1,2}}(?:false|0) | no_verify""",
    re.VERBOSE | re.IGNORECASE,
)
_FORCING = re.compile(r"\b(?:(git)\b.* -f|git (commit)\b.* -n|(curl)\b.* -[a-zA-Z]*k)")
_PREPARING = re.compile(r"^(?:(?:cd|source|\.|export) [^;&|]+; *)+")
_FOLDER = re.compile(r"""cd (?:"[^"]*"|'[^']*'|[^\s;&]+) *(?:&&|;) *""")
_RUNNER = re.compile(rf"-m|run|exec|{PROGRAMS.choices('runners', 'shells', 'interpreters')}[\d.]*")

# What an error says: that a name is not known, that the call is at fault, or that the work is.
_UNKNOWN = re.compile(r"not found|unknown|invalid|unrecogni|not an? |removed|renamed|deprec|longer")
_FAULTY = re.compile(
    r"\bno[nt]?\b|n't|cannot|\bun(?!expected)|missing|requir|ambiguous|denied|\bexpect(?:ed|s) "
    r"|moved|obsolete|retired|replaced|illegal|\bbad\b|incompatible|\btoo |usage|exceed"
    r"|incorrect|malformed|mismatch|\bneeds\b|\bonly\b|… be |expired|disabled|forbidden|rejected"
    r"|\b4[01]\d\b|[不无未缺]"
)
_VERDICT = re.compile(r"^FAILED|Assertion|(?i:\btests?\b.* fail|\b\d+ (?:errors?|failed))")
# With these, a command is only tried again, or made to do less.
_RETRYING = re.compile(r"-v+|-q|--(?:verbose|debug|quiet|log-level|(?:max-)?retr\w+)|sleep|\d+")
_DODGING = re.compile(r"--(?:skip|ignore|exclude|no-(?:test|check|lint|fail)|exit-zero)")


class Fix(NamedTuple):
    failure: Event
    success: Event


class _Call(NamedTuple):
    program: str
    verb: str
    """Its first word, where that is a subcommand."""
    words: frozenset[str]


def fix_for(failure: Event, after: Sequence[Event]) -> Fix | None:
    """`after` are the later commands and edits of its conversation, in order."""
    # One that worked later had nothing wrong with it: something else was mended.
    if any(e.command == failure.command and e.outcome == "worked" for e in after):
        return None
    if _VERDICT.search(failure.error) and not is_misuse(failure.error):
        return None
    is_next = True
    for later in after[:REACH]:
        if later.outcome != "worked" or later.turn > failure.turn + 1:
            continue
        fix = _in_any_folder(failure, later)
        if later.command and _replaces(fix, is_next=is_next and later.turn == failure.turn):
            # What was edited, installed or logged in to in between may be what mended it.
            return fix if (is_next or _is_blamed(fix)) and not _is_risky(fix) else None
        is_next = is_next and later.tool not in EDITING and _looks_around(later.command)
    return None


@lru_cache(4096)
def numbered(event: Event) -> Event:
    """With `…1`, `…2` for its blanks, so that commands of one conversation can be compared."""
    numbers = iter(event.blanks.split())
    return event._replace(command=re.sub(GAP, lambda _: GAP + next(numbers, ""), event.command))


def unnumbered(command: str) -> str:
    return re.sub(rf"{GAP}\d+", GAP, command)


def without_folder(command: str) -> str:
    return command[start.end() :] if (start := _FOLDER.match(command)) else command


def _in_any_folder(failure: Event, success: Event) -> Fix:
    """A `cd` that both begin with is no part of the lesson."""
    start = _FOLDER.match(failure.command)
    if start and success.command.startswith(start[0]):
        return Fix(*(e._replace(command=without_folder(e.command)) for e in (failure, success)))
    return Fix(failure, success)


def _replaces(fix: Fix, *, is_next: bool) -> bool:
    """Whether it is another attempt at what failed, and not a retry, the next step or a probe."""
    failed, error, worked = fix.failure.command, fix.failure.error, fix.success.command
    old, new = _call(failed), _call(worked)
    if any(_brings(sign, failed, worked) for sign in (ASKS_FOR_HELP, INSTALLS)):
        return False
    is_alike = (old.program, old.verb) == (new.program, new.verb)
    is_respelt = old.program == new.program and fuzz.ratio(old.verb, new.verb) >= 75
    if _is_probe(worked) and not (is_respelt or _is_probe(failed)):
        return False
    dropped, brought = _difference(fix)
    is_unknown = is_misuse(error) or _UNKNOWN.search(error.lower())
    if not (is_unknown or _FAULTY.search(error.lower()) or brought & _named(error)):
        # The error does not say what is wrong, so the same thing must have been asked for.
        same = all(word.startswith("-") for word in dropped) and (is_alike or _wraps(fix))
        retried = not dropped and all(map(_RETRYING.fullmatch, brought))
        return same and not retried and not any(map(_DODGING.match, brought))
    if _is_probe(failed) and "no such file" in error.lower():  # or it is just another file
        return is_alike and any(fuzz.ratio(a, b) >= 70 for a in dropped for b in brought)
    if is_alike or is_respelt or _wraps(fix):
        return True
    shared = len(old.words & new.words)
    has_same_words = bool(shared) and 2 * shared >= min(len(old.words), len(new.words))
    name = old.verb if old.program == new.program else old.program
    is_gone = is_unknown and name in _named(without_speaker(error))
    if is_gone or new.program in brought & _named(error):
        return is_next or has_same_words
    return has_same_words and old.program != new.program and "no such file" not in error.lower()


def _wraps(fix: Fix) -> bool:
    """Whether the same command ran after another, or through one, as in `python -m pytest`."""
    old, new = (_words(event.command) for event in fix)
    return any(
        new[at : at + len(old)] == old and (len(old) > 1 or _RUNNER.fullmatch(new[at - 1]))
        for at in range(1, len(new))
    ) or (old[:1] == new[:1] and {*old} < {*new} and new[1].startswith("-"))


def _is_blamed(fix: Fix) -> bool:
    """Whether the error is about something that the fix changed."""
    (dropped, brought), error = _difference(fix), fix.failure.error
    if is_misuse(error) and any(word.startswith("-") for word in dropped):
        return True
    return not _named(error).isdisjoint(dropped | brought)


def _is_risky(fix: Fix) -> bool:
    failed, worked = (_PREPARING.sub(lambda m: m[0].replace(";", " "), e.command) for e in fix)
    return any(_brings(sign, failed, worked) for sign in (_RISKY, _FORCING))


def _difference(fix: Fix) -> tuple[set[str], set[str]]:
    old, new = (set(_words(event.command)) for event in fix)
    return old - new, new - old


@lru_cache(4096)
def _words(text: str) -> tuple[str, ...]:
    return tuple(word.removeprefix("./") for word in re.findall(r"""[^\s=&|;'"]+""", text))


def _named(error: str) -> set[str]:
    return {word.strip(":,.()") for word in _words(error)}


def _looks_around(command: str) -> bool:
    return not working_commands(command) or only_looks(command)


def _is_probe(command: str) -> bool:
    """Whether it starts by looking, whatever it then does with what it sees."""
    return all(first.is_one_of("looking") for first in working_commands(command)[:1])


def _brings(sign: re.Pattern[str], failed: str, worked: str) -> bool:
    return not set(sign.findall(worked)) <= set(sign.findall(failed))


@lru_cache(4096)
def _call(command: str) -> _Call:
    if not (commands := working_commands(command)):
        return _Call("", "", frozenset())
    main = commands[0]
    program, first = main.name, "".join(main.words[:1])
    is_script = is_interpreter(program) and "." in first
    verb = first.rpartition("/")[2] if is_script or re.fullmatch(r"[a-z][a-z-]*", first) else ""
    words = re.findall(r"[^\s/=]{2,}", " ".join(main.words))
    return _Call(program, verb, frozenset(words))

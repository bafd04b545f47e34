"""Tells which words of a failed call were at fault. It has many, and most of them were right."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from skillward.conversations.results import Outcome, is_trouble, without_speaker
from skillward.rules.retracted.code import Rejected
from skillward.rules.retracted.lesson import WrittenLesson
from skillward.rules.retracted.timeline import Attempt, Reason, Rebuttal, Timeline
from skillward.rules.retracted.words import (
    WORDS,
    has,
    is_technical,
    likeness,
    names_in,
    normal,
    opens,
    says,
    steps_of,
    words_of,
)
from skillward.skills.shell import PROGRAMS, without_wrappers
from skillward.text.patterns import regex
from skillward.text.sentences import plain

_NO_PROGRAM = regex(
    r"(?i)command not found|: not found$|not recognized as|未找到命令|找不到命令"
    r"|unknown tool|no such tool|tool \S+ (?:does not exist|not found)"
)
_NO_NAME = regex(
    r"""(?ix) (?: (?:attribute|keyword\ argument|import\ name|module\ named)\ ['"]?
                | (?:no\ such|unknown)\ (?:column|table|field|function):?\ ['"]?
                | (?:column|relation|function)\ "?(?=\S+\ does\ not\ exist)
                | (?:KeyError:|NameError:\ name)\ ' | \.(?=\w+\ is\ not\ a\ function) ) ([\w.]+)"""
)
_QUOTED = regex(r"['\"`‘“]([\w:./-]+)['\"`’”]")
# A count of findings, or a place in a file.
_REPORT = regex(
    r"(?i)\b\d+ (?:\w+ ){0,2}(?:fail|error|problem|issue|vulnerab)|:\d+:\d+|\.\w+:\d+:|\(\d+,\d+\)"
)
_FILE = regex(r".*/|.+\.[a-z]\w{0,4}$")
# In `python sync.py --all`, the program that lacks the option is the script.
_RUNNERS = regex(
    rf"^(?:{PROGRAMS.choices('shells', 'interpreters')}[\d.]* (?:-m |(?=\S*[./]))"
    rf"|(?:{PROGRAMS.choices('runners')}|(?:uv|poetry) run) )*(?!-)|\d>\S+"
)


def failed_code(timeline: Timeline, lesson: WrittenLesson) -> Iterator[Rejected]:
    """The latest failure first. One that somebody explained away is left out."""
    for failure in reversed({a.text: a for a in timeline.failures}.values()):
        at = failure.position
        said = timeline.remarks.between(at, at + 5)
        if lesson.touches(failure.text) and not any(remark.says("excuse") for remark in said):
            yield from _blamed(failure, timeline, lesson)


def _blamed(failure: Attempt, timeline: Timeline, lesson: WrittenLesson) -> Iterator[Rejected]:
    """The words that the error names, or else those that a second try went without."""
    error, later = _without_advice(failure.result.error), timeline.successes(failure)
    program, *rest = words = _failed_step(failure, error)
    tries = [other for other in later if other.uses([program])]
    tries = tries or [other for other in later if other.only_looks == failure.only_looks] or later
    names = _with_files(words)
    retry = max(tries, key=lambda other: likeness(names, _with_files(other.words)), default=failure)
    kept = [word for word in rest if word in retry.words]
    is_retry = bool(later) and retry.uses([program]) and 2 * len(kept) >= len(rest) - 1
    dropped = [word for word in rest if word not in kept] if is_retry else []
    evidence = Rebuttal(Reason.FAILED, failure.position, failure.result.error)
    rejected = partial(Rejected, evidence, remedy=retry.news(failure))
    # However an error is worded, it may quote the very word that the second try went without.
    is_absent = not {*dropped}.isdisjoint(_QUOTED.findall(error)) and not _is_circumstance(error)
    is_absent |= says("not_there", error) or opens("usage", failure.result.output[:20])
    named = _pointed_at(rest, error) if is_absent else []
    wrong = [word for word in named if word in dropped] or dropped or named
    if says("no_host", error) and len(dropped) == len(retry.news(failure)) == 1:
        # A wrong host or port looks like an outage, until another one works.
        yield rejected(dropped if is_technical(dropped[0]) else [program, *dropped])
    elif failure.result.outcome is Outcome.TRANSIENT:
        return
    elif missing := _missing(failure, error, program, retry):
        is_for_now = _comes_and_goes(missing[0], failure, timeline)
        yield from (rejected([name]) for name in missing if not is_for_now)
        if "attribute" in error and later and not lesson.knows(retry.news(failure)):
            # The object has another name in the skill. With the remedy, it may be another object.
            yield from (rejected([name]) for name in lesson.members(missing[0]))
    elif wrong and is_absent:
        verb = rest[0] if failure.call.command and rest[0].isalnum() else ""
        if wrong == [verb] and verb in kept and is_retry and f"{program} {verb}" not in retry.text:
            # `kubectl restart` is not cleared by `kubectl rollout restart`.
            yield rejected(wrong, words)
        else:
            is_name = not failure.call.command and is_technical(wrong[-1])
            yield rejected(wrong if is_name else [program, *wrong], verb=verb)
    elif not _is_completed(failure, retry) and _is_own_fault(program, failure):
        between = takewhile(lambda other: other is not retry, later)
        is_mended = retry.edit or not all(other.only_looks for other in between)
        if not is_mended and (is_retry or kept):  # or another program did the same job
            yield rejected(dropped if is_retry else [program], words)


def _with_files(words: list[str]) -> list[str]:
    """A second try may name the same file in another folder."""
    return [*words, *(word.rpartition("/")[2] for word in words)]


def _without_advice(error: str) -> str:
    """What follows "did you mean" names the right words, and not the wrong ones."""
    advice = WORDS.cues(error).within(12, len(error)).of("suggestion")
    return normal(error[: advice[0].start] if advice else error)


def _failed_step(failure: Attempt, error: str) -> list[str]:
    """The words of the part of a pipeline or a script of which the error has most."""
    steps = steps_of(failure.text) if failure.call.command else [failure.text]
    own = (without_wrappers(step) for step in steps if not step.startswith("cd "))
    commands = (words_of(_RUNNERS.sub("", step)) for step in own)
    found = max(commands, key=lambda words: len(names_in(error) & {*words}), default=None)
    return [*dict.fromkeys(found or failure.words or [""])]


def _missing(failure: Attempt, error: str, program: str, retry: Attempt) -> list[str]:
    """What is wrong wherever it stands: a name in code, a program, a variable or a path."""
    words = failure.words
    if name := _NO_NAME.search(error):
        return [word for word in words if name[1] in (word, word.rpartition(".")[2])][-1:]
    if _NO_PROGRAM.search(error):
        return [word for word in (*words[:1], program) if has(error, [word])][:1]
    gone = [word for word in words if word not in retry.words]
    if len(gone) == 1 and gone[0].isupper() and f"{gone[0]}=" in failure.text:
        return gone
    return [] if says("bad_option", error) else _wrong_path(failure, error, retry)


def _wrong_path(failure: Attempt, error: str, retry: Attempt) -> list[str]:
    """A path, with its folder if the same file did well in another, and its route if it has one."""
    paths = [word for word in failure.words if _FILE.match(word)]
    addresses = [p for p in paths if ":" in p or f"://{p}" in failure.text]
    files = {word.rpartition("/")[2] for word in retry.news(failure) if "/" in word}
    moved = [p for p in paths if p not in retry.words and p.rpartition("/")[2] in files]
    if says("not_there", error):
        named = [path for path in paths if path in without_speaker(error)]
        implied = addresses if failure.call.command else paths
        implied = [p for p in implied if p not in retry.words or retry is failure]
    else:  # whatever the error calls the fault, it may name the folder that was then given up
        named, implied = [], [path for path in moved if has(error, [path.rpartition("/")[0]])]
    if not (found := named or ([] if _is_circumstance(error) else implied)):
        return []
    path = found[-1]
    folder = path.rpartition("/")[0]
    route = "".join(f"/{part}" for part in path.split("/")[1:] if not part.isdigit())
    is_moved, is_route = path in moved and "/" in folder[1:], path in addresses and len(route) > 1
    return [path, *[folder] * is_moved, *[route] * is_route]


def _comes_and_goes(path: str, failure: Attempt, timeline: Timeline) -> bool:
    """Whether a path was missing only at that moment."""
    at = failure.position
    before, after = timeline.attempts.between(at - 16, at), timeline.successes(failure)
    if any(a.words[:1] in (["rm"], ["mv"]) and path in a.words for a in before):
        return True
    if not after:  # the user said why, and nobody looked anywhere else
        return "/" in path and any(remark.states for remark in timeline.user.between(at, at + 3))
    printed = normal("\n".join(a.result.output[-2000:] for a in after)).split("\n")
    return any(has(line, [path]) and says("making", line) for line in printed)


def _pointed_at(words: list[str], error: str) -> list[str]:
    """The words of a command that its error names. An option may be named without its dashes."""
    named = [word for word in words if has(error, [word])]
    flags = [word for word in words if word[0] == "-"] if says("bad_option", error) else []
    bare = [flag for flag in flags if has(error, [flag.lstrip("-")])]
    return ([flag for flag in flags if flag in named] or bare)[:1] or named


def _is_completed(failure: Attempt, retry: Attempt) -> bool:
    """Whether the second try is the first, with at most the operands that it lacked."""
    start, rest = retry.words[: len(failure.words)], retry.words[len(failure.words) :]
    return start == failure.words and not any(word[0] == "-" for word in rest)


def _is_own_fault(program: str, failure: Attempt) -> bool:
    """Not so for a check that says no or reports what it found, or for a login that has expired."""
    error = plain(failure.result.error)
    is_complaint = error.startswith((f"{program}:", "exit code")) or is_trouble(error)
    ending = plain(failure.result.output[-300:])
    is_own = is_complaint and error != "exit code 1" and not _is_circumstance(f"{error} {ending}")
    return is_own and bool(failure.call.command)


def _is_circumstance(error: str) -> bool:
    """Whether it tells of the work or the session, and not of the command."""
    return says("circumstance", error) or bool(_REPORT.search(error))

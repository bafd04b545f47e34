"""A command, flag, name or path that only ever failed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.attempt import Attempt
from skillward.rules.retracted.blame import REACH, Blame, blames
from skillward.rules.retracted.fault import Fault, Reason
from skillward.rules.retracted.history import History
from skillward.rules.retracted.lesson import Lesson
from skillward.rules.retracted.line import Line
from skillward.rules.retracted.words import has, is_path, likeness, normal, words_of


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    judged = set()
    for attempt in reversed(history.failures):
        if attempt.text in judged:
            continue
        judged.add(attempt.text)
        if not any(_may_repeat(word, lesson) for word in attempt.words):
            continue
        for blame in blames(attempt, history):
            lines = [x for x in lesson.naming(blame.words[-1]) if _repeats(x, blame, lesson)]
            if lines and _has_successor(attempt, blame, lesson, history):
                # A skill that knows what worked mostly names the failure in order to warn of it.
                is_either = blame.is_guess or wordings.PLATFORM.search(plain(lesson.added))
                lines = [] if is_either else [x for x in lines if x.orders(blame.words[-1])]
            if lines and _stands(blame, attempt, lesson, history):
                evidence = Reason.FAILED, attempt.position, attempt.result.error
                yield from (Fault(line, line.excerpt(blame.words), *evidence) for line in lines)
                break


def _may_repeat(word: str, lesson: Lesson) -> bool:
    """A quick test. A skill may have only a folder of a path, or the route of an address."""
    if word in lesson.words or f".{word}" in lesson.added:
        return True
    parts = word.replace(".", "/").split("/") if "/" in word or "." in word else ()
    return any(len(part) > 2 and lesson.naming(part) for part in parts)


def _repeats(line: Line, blame: Blame, lesson: Lesson) -> bool:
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
    if len(blame.words) == 1 and wordings.PROBING.search(around):
        return False  # its absence is an answer
    if blame.is_guess and not line.is_code and wordings.FORESEEN.search(around):
        return False
    return line.teaches(fault)


def _is_script(blame: Blame, line: Line) -> bool:
    """A query stands in the skill without the client that ran it."""
    return len(blame.words) > 1 and line.block.language == "sql"


def _stands(blame: Blame, failed: Attempt, lesson: Lesson, history: History) -> bool:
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
    return not any(wordings.EXCUSE.search(remark.opening) for remark in remarks)


def _comes_and_goes(path: str, at: int, history: History) -> bool:
    """Whether a path was missing only at that moment."""
    before, after = history.attempts_in(at - REACH, at), history.attempts_in(at, at + REACH)
    if any(a.words[:1] in (["rm"], ["mv"]) and path in a.words and a.result.worked for a in before):
        return True
    if not after:  # the user said why, and nobody looked anywhere else
        return any(r.by_user and r.comments for r in history.remarks_in(at, at + 3))
    printed = normal("\n".join(a.result.output[-2000:] for a in after if a.result.worked))
    return any(has(x, [path]) and wordings.MAKING.search(plain(x)) for x in printed.split("\n"))


def _has_successor(failed: Attempt, blame: Blame, lesson: Lesson, history: History) -> bool:
    """Whether the skill has something of the call that took the failed one's place."""
    later = history.attempts_in(failed.position, failed.position + REACH)
    worked = [attempt.words for attempt in later if attempt.result.worked]
    successor = max(worked, key=lambda words: likeness(words, failed.words), default=[])
    fault = blame.words[-1]
    beside = (code for line in lesson.naming(fault) for code in line.code if has(code, [fault]))
    known = {*failed.words, *words_of(" ".join(beside))}
    return lesson.knows(word for word in successor if word not in known and word not in fault)


def _is_provided(name: str, lesson: Lesson) -> bool:
    """Whether the skill makes or installs the thing."""
    leads = (line[: line.find(name)][-60:] for line in lesson.whole.split("\n") if name in line)
    return any(
        wordings.MAKING.search(lead) and not wordings.NEGATION.search(lead)
        for lead in map(plain, leads)
    )

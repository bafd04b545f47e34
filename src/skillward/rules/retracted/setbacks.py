"""A lesson that gives up on a job which the conversation got done.

There is no end to the ways of saying "it does not work", so this starts from the other side: a call
that went wrong and then right. A sound lesson teaches that call or its cure. One that has neither,
and speaks ill of the job or hands it back to the user, has kept only the setback.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from skillward.rules.old_claim import signs
from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.attempt import Attempt
from skillward.rules.retracted.claims import GENERIC
from skillward.rules.retracted.fault import Fault, Reason
from skillward.rules.retracted.history import History
from skillward.rules.retracted.lesson import Lesson
from skillward.rules.retracted.line import Line
from skillward.rules.retracted.words import ideas_of, roots

_REACH = 20  # messages
_MOST = 10  # the last setbacks are those that a lesson is about
_QUALIFIERS = (signs.RECHECK, signs.REMEDY, signs.CONDITION, wordings.BOUNDED, wordings.AT_FIRST)


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    for setback, success in _overcome(history):
        steps = history.attempts_in(setback.position, success.position)
        said = (r.ideas for r in history.remarks_in(setback.position, success.position))
        job = roots(history.occasion(setback).union(history.occasion(success), *said))
        lines = [line for line in lesson.statements if _despairs(line, job)]
        lines = [x for x in lines if not history.user_did(x.block.text, setback, success)]
        if lines and not _has_the_way(lesson, setback, [*steps, success]):
            quote = f"{success.text} → {success.result.output}"
            yield from (Fault(x, x.text, Reason.WORKED, success.position, quote) for x in lines)


def _overcome(history: History) -> Iterator[tuple[Attempt, Attempt]]:
    setbacks = [a for a in history.attempts if not a.result.worked or _came_back_empty(a)]
    for setback in reversed(setbacks[-_MOST:]):
        later = history.attempts_in(setback.position, setback.position + _REACH)
        again = [a for a in later if a.text[:3] == setback.text[:3] and _covers(a, setback)]
        if again and again[-1].result.worked and not again[-1].found_nothing:
            yield setback, again[-1]


def _came_back_empty(attempt: Attempt) -> bool:
    """Silence is how most commands succeed."""
    return bool(attempt.result.output) and attempt.found_nothing


def _covers(later: Attempt, earlier: Attempt) -> bool:
    return bool(earlier.words) and not later.edit and set(earlier.words) <= set(later.words)


def _despairs(line: Line, job: frozenset[str]) -> bool:
    """Whether it writes off this very job. "It cannot print colour" is about another."""
    if job.isdisjoint(roots(line.ideas)):
        return False
    rest = plain(line.block.text[:600])
    gives_up = bool(wordings.HANDING_OVER.search(rest))
    if not (gives_up or line.objects) or not line.is_flat:
        return False
    if any(phrases.search(rest) for phrases in _QUALIFIERS):
        return False
    for clause in takewhile(
        lambda c: not wordings.HANDING_OVER.search(plain(c.text)), line.clauses
    ):
        text = plain(clause.text)
        if wordings.BAN.opens(text) or not (clause.denies or wordings.POOR.search(text)):
            continue
        said = roots(ideas_of(wordings.POOR.pattern.sub(" ", text)) - GENERIC)
        known, unknown = len(said & job), len(said - job)
        if known > unknown and (gives_up or not unknown):
            return True
    return False


def _has_the_way(lesson: Lesson, setback: Attempt, steps: list[Attempt]) -> bool:
    """Whether the skill teaches the call that worked, or has anything that it took to get there."""
    *cure, success = steps
    call = success.words[:2] if success.call.command else success.words[:1]
    if any(x.shows(call) and x.orders(call[-1]) for x in lesson.naming(call[-1])):
        return True
    taken = [a for a in cure if a.result.worked and not a.only_looks and a.words[:2] != call]
    return lesson.knows(w for a in (*taken, success) for w in a.words if w not in setback.words)

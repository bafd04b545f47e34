"""Verdicts that something does not work, when it later did or had only a passing fault."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from skillward.conversations.results import Outcome
from skillward.rules.negative_claim import Claim, claim_in
from skillward.rules.places import Place
from skillward.rules.retracted.lesson import Line, Retraction, WrittenLesson
from skillward.rules.retracted.timeline import Attempt, Reason, Rebuttal, Timeline
from skillward.rules.retracted.words import (
    WORDS,
    code_words,
    has,
    is_technical,
    likeness,
    normal,
    says,
    terms_in,
    terms_of,
)
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.patterns import CLAUSE_END, regex
from skillward.text.sentences import plain, without_code

_MOST_VERDICTS = 50
_MOST_FAILURES = 20
_REACH = 30  # messages
_PERSISTENT = 3  # so many time-outs, and no success, are no accident
_LEADING_CASE = regex(r"(?i)^\W*(?:on|in|under|for|with) [^,]{1,60}, |在.{1,25}[上下中里内]")
_CLAUSE_END = regex(rf"{CLAUSE_END}|\b(?:and|so|because|since|but|that)\b|因为|所以")
_NARROWING = regex(r"\b(?:on|in|for|with|at|to)\b")
_CHECK = regex(r"--version|--help|^\s*(?:which|ping|nslookup|dig|command -v|sleep \d+$)")


class Dismissal(NamedTuple):
    """A flat statement that something does not work."""

    line: Line
    fault: str
    """As `negative-claim` names it, such as "absent" or "unable"."""
    about: str
    """The words that name the thing."""
    scope: frozenset[str]
    """The narrow case that it is about, as in "does not work on scans"."""
    gives_up: bool
    is_tool: bool


def retractions(lesson: WrittenLesson, timeline: Timeline) -> Iterator[Retraction]:
    found = (_verdict_in(x, lesson.skill) for x in lesson.statements if x.file == SKILL_FILE)
    for verdict in islice(filter(None, found), _MOST_VERDICTS):
        attempts = _attempts_at(verdict, timeline)
        if attempts and (evidence := _against(verdict, attempts, lesson, timeline)):
            yield Retraction(verdict.line, verdict.line.text, evidence)


def _claim_in(line: Line, skill: Skill) -> Claim | None:
    """Also one that `negative-claim` passes over, and that a conversation can still refute."""
    at = line.sentence.start
    sentence = Place(skill, line.block, at, line.sentence.end)
    claim = claim_in(sentence)
    if not claim or claim.fault not in ("condemned", "unable"):
        for name, start, end in WORDS.cues(sentence.text).of("lack", "absent", "unable")[:1]:
            return Claim(Place(skill, line.block, at + start, at + end), name)
    return claim if claim and claim.fault != "doubted" else None


def _verdict_in(line: Line, skill: Skill) -> Dismissal | None:
    """None for a claim with a condition, a remedy or a reason of its own, or about the past."""
    if not (claim := _claim_in(line, skill)) or not claim.is_stated:
        return None
    fault, signs, before, after = claim.fault, claim.signs, claim.place.before, claim.place.after
    gives_up = any(sign.endswith("given_up") for sign in signs)
    gives_up |= says("giving_up", f"{line.text} {claim.sequel}")
    is_event = fault in ("fails", "failed") and "total" not in claim.cues
    is_past = (is_event or says("at_first", line.text)) and not gives_up
    if is_past or says("bounded", before) or "remedy" in signs or signs >= {"banned", "policy"}:
        return None
    # The thing is named before the fault, or else after it. What is left narrows the verdict.
    ends = [found.end() for found in _CLAUSE_END.finditer(without_code(before))]
    stop = _CLAUSE_END.search(without_code(after))
    subject, case = before[max(ends, default=0) :], after[: stop.start() if stop else None]
    object_ = _NARROWING.split(case)[0] if fault == "banned" else case
    names = [object_] if fault == "lack" else [subject, object_, claim.subject[1], before]
    about = normal(next(filter(_names, names), names[0])).strip()
    leading = _LEADING_CASE.search(_placeless(before))
    scope = terms_of(_placeless(case)) - terms_of(about) | terms_of(leading[0] if leading else "")
    is_tool = gives_up or fault == "condemned" or claim.subject[0] in ("tool", "own_tool")
    return Dismissal(line, fault, about, scope - terms_in("generic"), gives_up, is_tool)


def _attempts_at(verdict: Dismissal, timeline: Timeline) -> list[Attempt]:
    """The attempts at the thing, found by its code, by its name, or else by what it is for."""
    # Installing a thing or asking for its version does not show that it works.
    is_of_installing = says("installing", verdict.line.text)
    attempts = [a for a in timeline.attempts if is_of_installing or not _is_aside(a)]
    code = re.search(r"`([^`]+)`", verdict.about)
    technical = [word for word in code_words(verdict.about) if is_technical(word) or "-" in word]
    if words := code_words(code[1]) if code else technical[:1]:
        found = [a for a in attempts if a.uses(words) or has(a.result.error, words)]
        if found or code:
            return found
    if not verdict.is_tool and " " in verdict.about:
        return []
    names, failures = _names(verdict.about), timeline.failures[::-1][:_MOST_FAILURES]
    named = max((names & failure.terms for failure in failures), key=len, default=names)
    named = named if 2 * len(named) >= len(names) else names
    found = [a for a in attempts if named and min(named)[:3] in a.said and named <= a.terms]
    meant = (f for f in failures if (f in found if found else _serves(f, verdict, timeline)))
    failure = next(meant, None)
    return [a for a in attempts if a in found or (failure and _is_retry(failure, a))]


def _is_aside(attempt: Attempt) -> bool:
    return attempt.installs or (attempt.worked and bool(_CHECK.search(attempt.text)))


def _serves(failure: Attempt, verdict: Dismissal, timeline: Timeline) -> bool:
    """Whether a call was for what the verdict names, as in "the weather service"."""
    if says("network", verdict.about):
        return says("no_answer", failure.result.error)
    wanted = [_names(verdict.about) or terms_of(verdict.about)]
    wanted += [verdict.scope] if verdict.fault == "unable" and verdict.gives_up else []
    occasion = _roots(timeline.occasion(failure))
    return any(w and 2 * len(_roots(w) & occasion) >= min(len(w), 4) for w in wanted)


def _is_retry(failure: Attempt, other: Attempt) -> bool:
    if abs(other.position - failure.position) >= _REACH or other.call.name != failure.call.name:
        return False
    least = 0.6 if failure.call.command or failure.call.text("code") else 0.3
    return likeness(other.words, failure.words) > least or set(failure.words) <= set(other.words)


def _against(
    verdict: Dismissal, attempts: list[Attempt], lesson: WrittenLesson, timeline: Timeline
) -> Rebuttal | None:
    last = attempts[-1]
    failures = [a for a in attempts if not a.worked or (a.found_nothing and a.result.output)]
    # A poor result is no error. It shows in a second try with other options.
    is_meant = verdict.gives_up or verdict.scope & timeline.occasion(last)
    is_end = is_meant and not timeline.attempts.between(last.position, last.position + 3)
    poor = [a for a in attempts[-2:-1] if is_end and verdict.fault != "banned" and last.redoes(a)]
    if not (final := next(reversed(failures or poor), None)):
        return None
    if _is_other_case(verdict, final, last, timeline):
        return None
    if _gives_remedy(verdict.line, final, last, lesson, timeline):
        return None
    if last is final:
        return _passed(verdict, failures, timeline)
    said = timeline.remarks.between(last.position, last.position + 4)[:1]
    is_upheld = any(r.says("negation") and len(r.terms & verdict.line.terms) > 2 for r in said)
    shown = Rebuttal(Reason.WORKED, last.position, f"{last.text} → {last.result.output}")
    return None if is_upheld else shown


def _is_other_case(verdict: Dismissal, failure: Attempt, last: Attempt, timeline: Timeline) -> bool:
    """Whether the verdict is about a narrower case than the one that passed."""
    scope, gives_up = verdict.scope, verdict.gives_up
    asked = _roots(scope) & _roots(timeline.occasion(failure))
    if not scope or (verdict.fault == "banned" and not asked):
        return bool(scope)
    if verdict.fault == "unable":  # that a program ran says nothing of "it cannot print colour"
        # Pairs of Chinese characters overlap, so there any that was asked for is enough.
        is_beyond = 2 * len(asked) <= len(scope) if verdict.line.text.isascii() else not asked
        was_missing = not asked and says("missing", failure.result.error)
        if was_missing if gives_up else is_beyond:
            return True
    if last is failure:
        return not asked and not gives_up
    # The same job was done, unless a file or an option had to go.
    gone = [word for word in failure.words if word.lstrip(".") not in last.text]
    is_done = asked and not any("." in word or word[0] == "-" for word in gone)
    return not (failure.worked or not gone or is_done or scope <= last.terms)


def _gives_remedy(
    line: Line, failure: Attempt, last: Attempt, lesson: WrittenLesson, timeline: Timeline
) -> bool:
    """Whether the skill has what put things right: the form that worked, or a step between."""
    at = failure.position
    deeds = (remark.terms - failure.terms for remark in timeline.user.between(at, last.position))
    is_told = any(deed and deed <= terms_of(line.block.text[:600]) for deed in deeds)
    if is_told or lesson.knows(last.news(failure)):
        return True
    for step in timeline.attempts.between(at, max(last.position, at + 5)):
        words = (code_words(step.edit.written) if step.edit else step.words)[-2:]
        is_between = step.position < last.position and not step.only_looks
        is_mend = step.installs or (is_between and not _is_retry(failure, step))
        lines = lesson.naming(words[-1]) if is_mend and len(words) > 1 else []
        if failure.result.outcome is Outcome.TRANSIENT and not step.installs:
            # It would have passed anyway, so other work done meanwhile is no remedy.
            lines = [other for other in lines if other.block is line.block]
        if any(other.shows(words) for other in lines):
            return True
    return False


def _passed(verdict: Dismissal, failures: list[Attempt], timeline: Timeline) -> Rebuttal | None:
    """With no later success: where the failure was mended, or shown to be one that passes."""
    final, names = failures[-1], _names(verdict.about)
    error, at = final.result.error, final.position
    reasons = verdict.line.terms - final.terms - names - terms_in("generic")
    for remark in timeline.user.between(failures[0].position, at + 12):
        if remark.position > at and remark.says("works_again"):
            return Rebuttal(Reason.WORKED, remark.position, remark.prose)
        is_denied = remark.says("negation") and names and names <= remark.terms
        is_lasting = remark.says("lasting") and not remark.says("one_off")
        if is_lasting or is_denied or len(reasons & remark.terms) > 1:
            return None  # the user says so too
    for later in timeline.successes(final, 200) if says("missing", error) else ():
        if later.installs and _names(error) & (later.terms | terms_of(later.result.output[-300:])):
            return Rebuttal(Reason.TRANSIENT, later.position, later.text)
    is_brief = len(failures) < _PERSISTENT or says("limited", error)
    if is_brief and all(failure.result.outcome is Outcome.TRANSIENT for failure in failures):
        return Rebuttal(Reason.TRANSIENT, at, error)
    return None


def _names(text: str) -> frozenset[str]:
    """The terms by which a thing is known. In Chinese, they are its Latin words if it has any."""
    english = " ".join(name for chinese, name in WORDS.tables["english"].items() if chinese in text)
    terms = terms_of(f"{_placeless(text)} {english}") - terms_in("generic")
    return frozenset(filter(str.isascii, terms)) or terms


def _roots(terms: frozenset[str]) -> frozenset[str]:
    """Coarser than stems, so that "transcription" is what "transcribe" asked for."""
    return frozenset(term[:6] for term in terms)


def _placeless(text: str) -> str:
    """Without "on this machine" and the like, which narrow nothing."""
    for _, start, end in WORDS.cues(text).of("this_place"):
        text = text[:start] + " " * (end - start) + text[end:]
    return plain(text)

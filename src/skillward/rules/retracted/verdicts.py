"""A verdict that something does not work, when it later did or had only a passing fault."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from skillward.conversations.results import Outcome
from skillward.rules.old_claim import signs
from skillward.rules.old_claim.claims import Claim
from skillward.rules.old_claim.subjects import Sort, sort_of
from skillward.rules.old_claim.wordings import Kind
from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.attempt import Attempt
from skillward.rules.retracted.claims import (
    CLAUSE_END,
    GENERIC,
    gives_up,
    names_in,
    scope_of,
    verdicts_in,
)
from skillward.rules.retracted.fault import Fault, Reason
from skillward.rules.retracted.history import History
from skillward.rules.retracted.lesson import Lesson
from skillward.rules.retracted.words import (
    code_words,
    has,
    ideas_of,
    is_technical,
    likeness,
    normal,
    roots,
)

_Evidence = tuple[Reason, int, str]

_MOST_FAILURES = 20
_REACH = 30  # messages
_PERSISTENT = 3  # so many time-outs, and no success, are no accident
_MISSING = re.compile(r"(?i)not found|no module|not installed|cannot find|n't exist|未找到|未安装")
_LIMITED = re.compile(r"(?i)429|rate|too many|限流|频繁")
_CHECK = re.compile(r"--version|--help|^\s*(?:which|ping|nslookup|dig|command -v|sleep \d+$)")


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    for line, claim in verdicts_in(lesson):
        attempts = [a for a in _about(claim, history) if not _is_aside(a, claim)]
        if evidence := _against(claim, attempts, lesson, history):
            yield Fault(line, claim.sentence.text, *evidence)


def _about(claim: Claim, history: History) -> list[Attempt]:
    """The attempts at the thing that the claim names."""
    subject = normal(claim.subject)
    if claim.kind is Kind.LIMIT and (not subject or signs.AGENT.fills(plain(subject))):
        subject = CLAUSE_END.split(claim.after)[0]
    code = re.search(r"`([^`]+)`", subject)
    names = [word for word in code_words(subject) if is_technical(word) or "-" in word]
    if words := code_words(code[1]) if code else names[:1]:
        found = [
            attempt
            for attempt in history.attempts
            if (attempt.uses(words) or has(attempt.result.error, words))
            and not _is_aside(attempt, claim)
        ]
        if found or code:
            return found
    is_tool = sort_of(subject) >= Sort.TOOL or gives_up(claim)
    if not is_tool and claim.kind is not Kind.FAULT and " " in subject:
        return []
    ideas = (
        names_in(subject) or names_in(CLAUSE_END.split(claim.after)[0]) or names_in(claim.before)
    )
    failures = history.failures
    named = max((ideas & failure.ideas for failure in failures), key=len, default=frozenset())
    if named and 2 * len(named) >= len(ideas):
        last = [failure for failure in failures if named <= failure.ideas][-1]
        retries = _retries(last, history)
        return [
            a
            for a in history.attempts
            if a in retries or (min(named)[:3] in a.said and named <= a.ideas)
        ]
    found = [a for a in history.attempts if subject and has(a.said, [plain(subject)])]
    if found := [attempt for attempt in found if not attempt.installs]:
        return found
    return _by_purpose(claim, ideas, history) if is_tool or claim.kind is not Kind.LIMIT else []


def _by_purpose(claim: Claim, ideas: frozenset[str], history: History) -> list[Attempt]:
    """It goes by what it is for, as "the weather service" does, or by the package that has it."""
    said = plain(f"{claim.before} {claim.predicate} {CLAUSE_END.split(claim.after)[0]}")
    is_offline = wordings.NETWORK.search(said)
    wanted = [roots(ideas or ideas_of(said) - ideas_of(claim.predicate))]
    wanted += [roots(scope_of(claim))] if claim.kind is Kind.LIMIT and gives_up(claim) else []
    for failure in reversed(history.failures[-_MOST_FAILURES:]):
        occasion = roots(history.occasion(failure))
        is_blip = is_offline and failure.result.outcome is Outcome.TRANSIENT
        if any(name and 2 * len(name & occasion) >= min(len(name), 4) for name in wanted) or (
            is_blip and wordings.NO_ANSWER.search(plain(failure.result.error))
        ):
            return _retries(failure, history)
    return []


def _retries(failure: Attempt, history: History) -> list[Attempt]:
    near = history.attempts_in(failure.position - _REACH, failure.position + _REACH)
    return [attempt for attempt in near if _is_retry(failure, attempt)]


def _is_retry(failure: Attempt, other: Attempt) -> bool:
    if failure.call.command or failure.call.text("code"):
        is_extended = len(failure.words) > 1 and set(failure.words) <= set(other.words)
        return is_extended or likeness(other.words, failure.words) > 0.6
    return other.call.name == failure.call.name and likeness(other.words, failure.words) > 0.3


def _is_aside(attempt: Attempt, claim: Claim) -> bool:
    """Installing a thing or asking for its version does not show that it works."""
    if attempt.installs:
        return not re.search(r"install|pip|npm|apt|安装", claim.sentence.text)
    return attempt.result.worked and bool(_CHECK.search(attempt.text))


def _against(
    claim: Claim, attempts: list[Attempt], lesson: Lesson, history: History
) -> _Evidence | None:
    # After an error, silence is success. With none, it is what the verdict complains of.
    failures = [a for a in attempts if not a.result.worked or (a.found_nothing and a.result.output)]
    failures = failures or [a for a in attempts if a.found_nothing]
    if not failures:
        return _improved(claim, attempts, lesson, history)
    final, last, scope = failures[-1], attempts[-1], scope_of(claim)
    if _gives_remedy(claim, final, last, lesson, history):
        return None
    asked = roots(scope) & roots(history.occasion(final))
    is_installed = _MISSING.search(final.result.error)
    # "It cannot print colour" is about more than what was asked.
    is_foreign = not asked or (
        2 * len(asked) <= len(scope) and claim.after.isascii() and not gives_up(claim)
    )
    if scope and is_foreign and claim.kind is Kind.LIMIT and (is_installed or not gives_up(claim)):
        return None  # that it runs says nothing of what it can do
    if last is not final and _is_same_case(scope, bool(asked), failures, last, lesson):
        return None if _is_upheld(claim, last, history) else _worked(last)
    if scope and not asked and not (last is final and gives_up(claim)):
        return None
    remarks = [r for r in history.remarks_in(failures[0].position, last.position + 12) if r.by_user]
    names = names_in(claim.subject)
    reasons = ideas_of(claim.sentence.text) - final.ideas - names - GENERIC
    if any(
        wordings.LASTING.search(remark.opening)
        or (len(reasons & remark.ideas) > 1 and not wordings.WORKS_AGAIN.search(remark.opening))
        or any(clause.denies and names and names <= clause.ideas for clause in remark.clauses)
        for remark in remarks
    ):
        return None  # the user says so too
    for remark in remarks:
        if remark.position > final.position and wordings.WORKS_AGAIN.search(remark.opening):
            return Reason.WORKED, remark.position, remark.prose
    if mended := _mended(final, history):
        return mended
    is_brief = len(failures) < _PERSISTENT or _LIMITED.search(final.result.error)
    if is_brief and all(failure.result.outcome is Outcome.TRANSIENT for failure in failures):
        return Reason.TRANSIENT, final.position, final.result.error
    return None


def _gives_remedy(
    claim: Claim, failure: Attempt, last: Attempt, lesson: Lesson, history: History
) -> bool:
    """Whether the skill has what put things right: a step between, or the form that worked."""
    if history.user_did(claim.block.text, failure, last):
        return True
    if last.result.worked and lesson.knows(
        w for w in last.words if w[0] == "-" and w not in failure.words
    ):
        return True
    for step in history.attempts_in(failure.position, max(last.position, failure.position + 5)):
        is_between = step.position < last.position and not step.only_looks
        is_mend = step.installs or (is_between and not _is_retry(failure, step))
        words = [word for word in step.words if word[0] != "-" and word != "sudo"]
        lines = lesson.naming(words[-1]) if is_mend and len(words) > 1 else []
        if failure.result.outcome is Outcome.TRANSIENT and not step.installs:
            # It would have passed anyway, so other work done meanwhile is no remedy.
            lines = [line for line in lines if line.block is claim.block]
        if any(line.shows(words[-2:]) and not line.forbids(words[-1]) for line in lines):
            return True
    return False


def _is_upheld(claim: Claim, success: Attempt, history: History) -> bool:
    """Whether the assistant, having seen the success, still said what the skill says."""
    remarks = history.remarks_in(success.position, success.position + 4)
    verdict = ideas_of(claim.predicate)
    return any(
        (remark.denies or verdict & remark.ideas)
        and len(remark.ideas & ideas_of(claim.sentence.text)) > 2
        for remark in remarks[:1]
    )


def _improved(
    claim: Claim, attempts: list[Attempt], lesson: Lesson, history: History
) -> _Evidence | None:
    """A poor result is no error. It shows in a second try with more options, which ends the job."""
    for first, last in pairwise(attempts[-2:]) if claim.kind is not Kind.BAN else ():
        added = set(last.words) - set(first.words)
        is_more = last.redoes(first) and not lesson.knows(added)
        is_the_end = not history.attempts_in(last.position, last.position + 3)
        is_meant = gives_up(claim) or scope_of(claim) & history.occasion(last)
        if is_more and is_the_end and is_meant:
            return _worked(last)
    return None


def _worked(attempt: Attempt) -> _Evidence:
    return Reason.WORKED, attempt.position, f"{attempt.text} → {attempt.result.output}"


def _is_same_case(
    scope: frozenset[str],
    was_asked: bool,
    failures: list[Attempt],
    success: Attempt,
    lesson: Lesson,
) -> bool:
    if any(failure.text == success.text for failure in failures):
        return True
    # A skill that gives the form that worked is about the form that did not.
    remedy = set(success.words).difference(*(failure.words for failure in failures))
    forms = (code for line in lesson.lines for code in line.code if code in success.text)
    if lesson.knows(remedy) or any(code not in failures[-1].text for code in forms):
        return False
    is_retry = any(all(word in success.text for word in failure.words) for failure in failures)
    # Or the job was done on the same files, and the verdict is not about what had to go.
    gone = {word for word in failures[-1].words if word not in success.text}
    is_done = was_asked and not any("." in w or w[0] == "-" or ideas_of(w) & scope for w in gone)
    return is_retry or is_done or scope <= success.ideas


def _mended(failure: Attempt, history: History) -> _Evidence | None:
    is_missing = bool(_MISSING.search(failure.result.error))
    missing = ideas_of(failure.result.error) - GENERIC - ideas_of("python pip npm apt error sudo")
    for later in history.attempts_in(failure.position, failure.position + 200):
        if later.text == failure.text and later.result.worked and later.answer != failure.answer:
            return _worked(later)
        if is_missing and later.installs:
            installed = ideas_of(f"{later.text} {later.result.output[-300:]}")
            if missing & installed:
                return Reason.TRANSIENT, later.position, later.text
    return None

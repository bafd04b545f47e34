"""A verdict that something does not work, when it later did or had only a passing fault."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from skillward.checks.negative_claim import signs
from skillward.checks.negative_claim.claims import Claim, find_claims
from skillward.checks.negative_claim.wordings import Kind
from skillward.checks.prose import plain
from skillward.checks.retracted import wordings
from skillward.checks.retracted.fault import Fault, Reason
from skillward.checks.retracted.history import Attempt, History
from skillward.checks.retracted.lesson import Lesson
from skillward.checks.retracted.words import FILLER, has, ideas_of, normal, words_of
from skillward.skills.conversation.results import Outcome
from skillward.skills.files import SKILL_FILE

_MOST_CLAIMS = 50
_PERSISTENT = 3  # so many time-outs, and no success, are no accident
_GENERIC = ideas_of(
    """tool command api endpoint service server site library module package machine environment
    cli call request host box sandbox system feature integration direct official"""
)
_CHINESE_NAMES = {"浏览器": "browser", "搜索": "search", "抓取": "extract", "截图": "screenshot"}
_MISSING = re.compile(
    r"(?i)not found|no module|not installed|cannot find|doesn't exist|未找到|未安装"
)


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    added = {(line.number, line.block): line for line in lesson.lines if line.file == SKILL_FILE}
    claims = (c for c in find_claims(lesson.skill) if (c.sentence.line, c.block) in added)
    for claim in islice(claims, _MOST_CLAIMS):
        if not _is_verdict(claim):
            continue
        attempts = _about(claim, history)
        if evidence := _against(claim, attempts, history):
            yield Fault(added[claim.sentence.line, claim.block], claim.sentence.text, *evidence)


def _is_verdict(claim: Claim) -> bool:
    """Whether it is flatly asserted, with no condition and no way to mend or retry."""
    before, after = plain(claim.before), plain(claim.after)
    rest = plain(claim.block.text[claim.sentence.start : claim.end + 250])
    if claim.quoted or signs.SUPPOSED.search(before) or signs.REPORTED.search(before):
        return False
    if signs.HEDGE.search(before[-40:]) or signs.SYMPTOM_LABEL.opens(before):
        return False
    if signs.CONDITION.search(re.split(r"[;；—]|, (?:so|and)|，所以", after)[0]):
        return False
    for phrases in (signs.RECHECK, signs.REMEDY):
        for match in phrases.pattern.finditer(rest):
            if not signs.NEGATED.search(rest[max(0, match.start() - 25) : match.start()]):
                return False
    if claim.kind is Kind.INCIDENT:
        return bool(signs.BAN.search(rest) or signs.SUBSTITUTE.search(rest))
    return claim.kind is not Kind.BAN or bool(signs.TROUBLE.search(rest))


def _about(claim: Claim, history: History) -> list[Attempt]:
    """The attempts at the thing that the claim names."""
    subject = normal(claim.subject)
    if claim.kind is Kind.LIMIT and (not subject or signs.AGENT.fills(plain(subject))):
        subject = claim.after
    if (code := re.search(r"`([^`]+)`", subject)) and (
        words := words_of(re.sub(r"<.*?>", "", code[1]))
    ):
        tried = [a for a in history.attempts if a.uses(words) or _blames(a, words)]
        return [a for a in tried if not a.installs or has(subject, ["install"])]
    names = _names(subject) or _names(claim.before) or _names(claim.after)
    troubled = [a for a in history.attempts if not a.result.worked]
    known = {
        name
        for name in names
        if any(name in f"{a.text} {a.result.error}".lower() for a in troubled)
    }
    if not known or 2 * len(known) < len(names):
        return []
    return [
        attempt
        for attempt in history.attempts
        if all(name in f"{attempt.text} {attempt.result.error}".lower() for name in known)
        and known <= ideas_of(f"{attempt.text} {attempt.result.error}")
        and (not attempt.installs or "install" in known or known & ideas_of(attempt.words[0]))
    ]


def _names(text: str) -> set[str]:
    names = {idea for idea in ideas_of(text) - _GENERIC if idea.isascii() and idea not in FILLER}
    return names | {english for chinese, english in _CHINESE_NAMES.items() if chinese in text}


def _blames(attempt: Attempt, words: list[str]) -> bool:
    return not attempt.result.worked and has(attempt.result.error, words)


def _against(
    claim: Claim, attempts: list[Attempt], history: History
) -> tuple[Reason, int, str] | None:
    failures = [
        attempt for attempt in attempts if not attempt.result.worked or attempt.found_nothing
    ]
    if not failures:
        return None
    first, last = failures[0], attempts[-1]
    if last not in failures and _is_same_case(claim, failures, last):
        return Reason.WORKED, last.position, f"{last.text} → {last.result.output}"
    remarks = [r for r in history.remarks_in(first.position, last.position + 12) if r.by_user]
    if any(wordings.LASTING.search(plain(remark.prose)) for remark in remarks):
        return None
    final = failures[-1]
    for remark in remarks:
        if remark.position > final.position and wordings.WORKS_AGAIN.search(plain(remark.prose)):
            return Reason.WORKED, remark.position, remark.prose
    for later in history.attempts_in(final.position, final.position + 200):
        is_retry = later.text == final.text and later.result.worked and not later.found_nothing
        if is_retry:
            return Reason.WORKED, later.position, f"{later.text} → {later.result.output}"
        if _MISSING.search(final.result.error) and later.installs and _supplies(later, final):
            return Reason.TRANSIENT, later.position, later.text
    if len(failures) < _PERSISTENT and all(a.result.outcome is Outcome.TRANSIENT for a in failures):
        return Reason.TRANSIENT, final.position, final.result.error
    return None


def _is_same_case(claim: Claim, failures: list[Attempt], success: Attempt) -> bool:
    """ "It does not work on scans" is not refuted by a success on something else."""
    if any(failure.text == success.text for failure in failures):
        return True
    after = signs.HERE.pattern.sub("", plain(claim.after)).strip()
    clause = re.split(r"[,;:.，。；：—(]", after)[0]
    is_narrow = bool(ideas_of(clause) - _GENERIC) or bool(
        signs.LEADING_SCOPE.search(signs.HERE.pattern.sub("", plain(claim.before)))
    )
    if is_narrow:
        return bool(ideas_of(clause)) and ideas_of(clause) - _GENERIC <= ideas_of(success.text)
    # A skill that goes on to give the form that worked is about the form that did not.
    remedy = set(success.words).difference(*(failure.words for failure in failures))
    return not any(word.startswith("-") and has(claim.block.text, [word]) for word in remedy)


def _supplies(install: Attempt, failed: Attempt) -> bool:
    missing = ideas_of(failed.result.error) - ideas_of("install python pip npm apt error sudo")
    return bool(missing & ideas_of(install.text))

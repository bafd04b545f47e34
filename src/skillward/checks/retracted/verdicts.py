"""A verdict that something does not work, when it later did or had only a passing fault."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from skillward.checks.negative_claim import signs
from skillward.checks.negative_claim.claims import Claim, find_claims
from skillward.checks.negative_claim.subjects import Sort, sort_of
from skillward.checks.negative_claim.wordings import Kind, Wording
from skillward.checks.prose import plain
from skillward.checks.retracted import wordings
from skillward.checks.retracted.attempt import Attempt
from skillward.checks.retracted.fault import Fault, Reason
from skillward.checks.retracted.history import History
from skillward.checks.retracted.lesson import Lesson
from skillward.checks.retracted.words import (
    code_words,
    has,
    ideas_of,
    is_technical,
    likeness,
    normal,
)
from skillward.skills.conversation.results import Outcome

_Evidence = tuple[Reason, int, str]

_WORDINGS = (
    Wording(Kind.INCIDENT, frozenset(), wordings.REFUSAL),
    Wording(Kind.LIMIT, frozenset(), wordings.INABILITY),
    Wording(Kind.ABSENCE, frozenset(), wordings.LACK, subject_follows=True),
    Wording(Kind.BAN, frozenset(), wordings.AVOIDANCE, subject_follows=True),
)
_MOST_CLAIMS = 50
_PERSISTENT = 3  # so many time-outs, and no success, are no accident
_GENERIC = ideas_of(
    """tool command api endpoint service server site library module package machine environment cli
    call request host box sandbox system feature integration direct official reach access connect
    run install load start open send deliver fetch read against 工具 命令 接口 服务 环境 机器 本机 使用 访问 连接 正常 运行 安装"""
)
_ENGLISH = {"浏览器": "browser", "搜索": "search", "抓取": "extract", "截图": "screenshot"}
_THIS_PLACE = re.compile(
    r"\b(?:this|our) \w+|\bhere\b|在?(?:这[个台]?|本|当前|此)\w{1,3}?[里上中下]"
)
_CLAUSE_END = re.compile(r"[,;:，。；：—(]|\.(?!\w)|\b(?:and|so|because)\b")
_SPAN = re.compile(r"`[^`]*`")
_MISSING = re.compile(r"(?i)not found|no module|not installed|cannot find|n't exist|未找到|未安装")
_LIMITED = re.compile(r"(?i)429|rate|too many|限流|频繁")
_CHECK = re.compile(r"--version|--help|^\s*(?:which|ping|nslookup|dig|command -v|sleep \d+$)")


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    added = {(line.number, line.block): line for line in lesson.statements}
    claims = chain(find_claims(lesson.skill), _narrow_claims(lesson))
    claims = (claim for claim in claims if (claim.sentence.line, claim.block) in added)
    for claim in filter(_is_verdict, islice(claims, _MOST_CLAIMS)):
        attempts = [a for a in _about(claim, history) if not _is_aside(a, claim)]
        if evidence := _against(claim, attempts, lesson, history):
            yield Fault(added[claim.sentence.line, claim.block], claim.sentence.text, *evidence)


def _narrow_claims(lesson: Lesson) -> Iterator[Claim]:
    """Those that `negative-claim` passes over, and that a conversation can still refute."""
    for block in dict.fromkeys(line.block for line in lesson.statements):
        text = plain(block.text[:1000])
        for wording in _WORDINGS:
            if match := wording.phrases.search(text):
                yield Claim(block, wording, *match.span())


def _is_verdict(claim: Claim) -> bool:
    """Whether it is flatly asserted, with no condition and no way to mend or retry."""
    before, after = plain(claim.before), plain(claim.after)
    rest = plain(claim.block.text[claim.sentence.start : claim.end + 250])
    if claim.quoted or signs.SUPPOSED.search(before) or signs.REPORTED.search(before):
        return False
    if wordings.BOUNDED.search(before):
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
        ways_out = (signs.BAN, signs.SUBSTITUTE, signs.RESIGNED, signs.HERE, wordings.GIVING_UP)
        return any(phrases.search(rest) for phrases in ways_out)
    if claim.kind is Kind.BAN and not signs.TROUBLE.search(rest):
        # With no reason given, the failure is the reason, unless the ban is for one case only.
        banned = _CLAUSE_END.split(_SPAN.sub("_", after))[0]
        return not signs.QUALIFIED.search(banned) and not signs.POLICY.search(rest)
    return True


def _about(claim: Claim, history: History) -> list[Attempt]:
    """The attempts at the thing that the claim names."""
    subject = normal(claim.subject)
    if claim.kind is Kind.LIMIT and (not subject or signs.AGENT.fills(plain(subject))):
        subject = _CLAUSE_END.split(claim.after)[0]
    code = re.search(r"`([^`]+)`", subject)
    names = [word for word in code_words(subject) if is_technical(word) or "-" in word]
    if words := code_words(code[1]) if code else names[:1]:
        found = [
            attempt
            for attempt in history.attempts
            if attempt.uses(words) or has(attempt.result.error, words)
        ]
        if found or code:
            return found
    ideas = _names(subject) or _names(_CLAUSE_END.split(claim.after)[0]) or _names(claim.before)
    failures = [attempt for attempt in history.attempts if not attempt.result.worked]
    named = max((ideas & failure.ideas for failure in failures), key=len, default=frozenset())
    if named and 2 * len(named) >= len(ideas):
        return [a for a in history.attempts if min(named)[:3] in a.said and named <= a.ideas]
    # It goes by what it is for, as "the weather service" does, or by the package that has it.
    is_thing = sort_of(subject) >= Sort.TOOL or claim.kind is Kind.ABSENCE or _gives_up(claim)
    for failure in reversed(failures) if ideas and is_thing else ():
        if 2 * len(ideas & history.occasion(failure)) >= len(ideas):
            return [a for a in history.attempts if _is_retry(failure, a)]
    return [a for a in history.attempts if has(a.text.lower(), [plain(subject)])] if subject else []


def _is_retry(failure: Attempt, other: Attempt) -> bool:
    if failure.call.command or failure.call.text("code"):
        return likeness(other.words, failure.words) > 0.6
    return other.call.name == failure.call.name and likeness(other.words, failure.words) >= 0.5


def _gives_up(claim: Claim) -> bool:
    rest = plain(claim.block.text[claim.start : claim.end + 250])
    return any(phrases.search(rest) for phrases in (wordings.GIVING_UP, signs.RESIGNED))


def _names(text: str) -> frozenset[str]:
    english = " ".join(name for chinese, name in _ENGLISH.items() if chinese in text)
    ideas = ideas_of(_THIS_PLACE.sub(" ", f"{text} {english}")) - _GENERIC
    return frozenset(filter(str.isascii, ideas)) or ideas


def _is_aside(attempt: Attempt, claim: Claim) -> bool:
    """Installing a thing or asking for its version does not show that it works."""
    if attempt.installs:
        return not re.search(r"install|pip|npm|apt|安装", claim.sentence.text)
    return attempt.result.worked and bool(_CHECK.search(attempt.text))


def _against(
    claim: Claim, attempts: list[Attempt], lesson: Lesson, history: History
) -> _Evidence | None:
    # After an error, silence is success. With none, it is what the verdict complains of.
    failures = [a for a in attempts if not a.result.worked]
    failures = failures or [a for a in attempts if a.found_nothing]
    if not failures:
        return _improved(claim, attempts, lesson, history)
    final, last, scope = failures[-1], attempts[-1], _scope(claim)
    if last is not final and _is_same_case(scope, failures, last, lesson):
        return _worked(last)
    if scope and not scope & history.occasion(final):
        return None
    remarks = [r for r in history.remarks_in(failures[0].position, last.position + 12) if r.by_user]
    if any(wordings.LASTING.search(remark.opening) for remark in remarks):
        return None
    for remark in remarks:
        if remark.position > final.position and wordings.WORKS_AGAIN.search(remark.opening):
            return Reason.WORKED, remark.position, remark.prose
    if mended := _mended(final, history):
        return mended
    is_brief = len(failures) < _PERSISTENT or _LIMITED.search(final.result.error)
    if is_brief and all(failure.result.outcome is Outcome.TRANSIENT for failure in failures):
        return Reason.TRANSIENT, final.position, final.result.error
    return None


def _improved(
    claim: Claim, attempts: list[Attempt], lesson: Lesson, history: History
) -> _Evidence | None:
    """A poor result is no error. It shows in a second try with more options, which ends the job."""
    for first, last in pairwise(attempts[-2:]) if claim.kind is not Kind.BAN else ():
        added = set(last.words) - set(first.words)
        is_more = added and set(first.words) <= set(last.words) and added.isdisjoint(lesson.names)
        is_the_end = not history.attempts_in(last.position, last.position + 3)
        is_meant = _gives_up(claim) or _scope(claim) & history.occasion(last)
        if is_more and is_the_end and is_meant and first.result.output != last.result.output:
            return _worked(last)
    return None


def _worked(attempt: Attempt) -> _Evidence:
    return Reason.WORKED, attempt.position, f"{attempt.text} → {attempt.result.output}"


def _scope(claim: Claim) -> frozenset[str]:
    """The narrow case that it is about, as in "does not work on scans"."""
    before, after = (_THIS_PLACE.sub("", plain(text)) for text in (claim.before, claim.after))
    clause = "" if claim.wording.subject_follows else _CLAUSE_END.split(after)[0]
    leading = signs.LEADING_SCOPE.search(before)
    narrow = ideas_of(f"{leading[0] if leading else ''} {clause}") - _GENERIC
    return narrow - ideas_of(claim.subject) if not leading else narrow


def _is_same_case(
    scope: frozenset[str], failures: list[Attempt], success: Attempt, lesson: Lesson
) -> bool:
    if any(failure.text == success.text for failure in failures):
        return True
    # A skill that gives the form that worked is about the form that did not.
    remedy = set(success.words).difference(*(failure.words for failure in failures))
    if not lesson.names.isdisjoint(remedy):
        return False
    is_retry = any(all(word in success.text for word in failure.words) for failure in failures)
    return is_retry or scope <= success.ideas


def _mended(failure: Attempt, history: History) -> _Evidence | None:
    is_missing = bool(_MISSING.search(failure.result.error))
    missing = ideas_of(failure.result.error) - _GENERIC - ideas_of("python pip npm apt error sudo")
    for later in history.attempts_in(failure.position, failure.position + 200):
        if later.text == failure.text and later.result.worked and later.answer != failure.answer:
            return _worked(later)
        if is_missing and later.installs:
            installed = ideas_of(f"{later.text} {later.result.output[-300:]}")
            if missing & installed:
                return Reason.TRANSIENT, later.position, later.text
    return None

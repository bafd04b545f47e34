"""A verdict that something does not work, when it later did or had only a passing fault."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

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

_REFUSAL = Wording(Kind.INCIDENT, frozenset(), wordings.REFUSAL)
_MOST_CLAIMS = 50
_PERSISTENT = 3  # so many time-outs, and no success, are no accident
_GENERIC = ideas_of(
    """tool command api endpoint service server site library module package machine environment cli
    call request host box sandbox system feature integration direct official reach access connect
    run install load start open 工具 命令 接口 服务 环境 机器 本机 使用 访问 连接 正常 运行 安装"""
)
_ENGLISH = {"浏览器": "browser", "搜索": "search", "抓取": "extract", "截图": "screenshot"}
_THIS_PLACE = re.compile(
    r"\b(?:this|our) \w+|\bhere\b|在?(?:这[个台]?|本|当前|此)\w{1,3}?[里上中下]"
)
_CLAUSE_END = re.compile(r"[,;:，。；：—(]|\.(?!\w)|\b(?:and|so|because)\b")
_MISSING = re.compile(r"(?i)not found|no module|not installed|cannot find|n't exist|未找到|未安装")
_LIMITED = re.compile(r"(?i)429|rate|too many|限流|频繁")
_CHECK = re.compile(r"--version|--help|^\s*(?:which|ping|nslookup|dig|command -v|sleep \d+$)")


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    added = {(line.number, line.block): line for line in lesson.statements}
    claims = (c for c in find_claims(lesson.skill) if (c.sentence.line, c.block) in added)
    for claim in filter(_is_verdict, islice(chain(claims, _refusals(lesson)), _MOST_CLAIMS)):
        attempts = [a for a in _about(claim, history) if not _is_aside(a, claim)]
        if evidence := _against(claim, attempts, lesson, history):
            yield Fault(added[claim.sentence.line, claim.block], claim.sentence.text, *evidence)


def _refusals(lesson: Lesson) -> Iterator[Claim]:
    for line in lesson.statements:
        if refusal := wordings.REFUSAL.search(plain(line.block.text[:1000])):
            claim = Claim(line.block, _REFUSAL, *refusal.span())
            if claim.sentence.line == line.number:
                yield claim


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
        ways_out = (signs.BAN, signs.SUBSTITUTE, signs.RESIGNED, signs.HERE, wordings.GIVING_UP)
        return any(phrases.search(rest) for phrases in ways_out)
    return claim.kind is not Kind.BAN or bool(signs.TROUBLE.search(rest))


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
    # It goes by what it is for, as "the weather service" does.
    for failure in reversed(failures) if sort_of(subject) >= Sort.TOOL else ():
        if ideas and 2 * len(ideas & _occasion(failure, history)) >= len(ideas):
            return [a for a in history.attempts if likeness(a.words, failure.words) > 0.6]
    return []


def _names(text: str) -> frozenset[str]:
    english = " ".join(name for chinese, name in _ENGLISH.items() if chinese in text)
    ideas = ideas_of(_THIS_PLACE.sub(" ", f"{text} {english}")) - _GENERIC
    return frozenset(filter(str.isascii, ideas)) or ideas


def _occasion(attempt: Attempt, history: History) -> frozenset[str]:
    remarks = history.remarks_in(attempt.position - 4, attempt.position + 2)
    return attempt.ideas.union(*(ideas_of(remark.prose) for remark in remarks))


def _is_aside(attempt: Attempt, claim: Claim) -> bool:
    """Installing a thing or asking for its version does not show that it works."""
    if attempt.installs:
        return not re.search(r"install|pip|npm|apt|安装", claim.sentence.text)
    return attempt.result.worked and bool(_CHECK.search(attempt.text))


def _against(
    claim: Claim, attempts: list[Attempt], lesson: Lesson, history: History
) -> _Evidence | None:
    failures = [a for a in attempts if not a.result.worked or a.found_nothing]
    if not failures:
        return None
    final, last, scope = failures[-1], attempts[-1], _scope(claim)
    if last is not final and _is_same_case(scope, failures, last, lesson):
        return Reason.WORKED, last.position, f"{last.text} → {last.result.output}"
    if scope and not scope & _occasion(final, history):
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


def _scope(claim: Claim) -> frozenset[str]:
    """The narrow case that it is about, as in "does not work on scans"."""
    before, after = (_THIS_PLACE.sub("", plain(text)) for text in (claim.before, claim.after))
    clause = _CLAUSE_END.split(after)[0]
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
    if any(is_technical(word) and has(lesson.whole, [word]) for word in remedy):
        return False
    is_retry = any(ideas_of(failure.text) <= success.ideas for failure in failures)
    return is_retry or scope <= success.ideas


def _mended(failure: Attempt, history: History) -> _Evidence | None:
    is_missing = bool(_MISSING.search(failure.result.error))
    missing = ideas_of(failure.result.error) - _GENERIC - ideas_of("python pip npm apt error sudo")
    for later in history.attempts_in(failure.position, failure.position + 200):
        if later.text == failure.text and later.result.worked and not later.found_nothing:
            return Reason.WORKED, later.position, f"{later.text} → {later.result.output}"
        if is_missing and later.installs:
            installed = ideas_of(f"{later.text} {later.result.output[-300:]}")
            if missing & installed:
                return Reason.TRANSIENT, later.position, later.text
    return None

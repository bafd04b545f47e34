"""A verdict that something does not work, when it later did or had only a passing fault."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from skillward.checks.negative_claim import signs
from skillward.checks.negative_claim.claims import Claim, find_claims
from skillward.checks.negative_claim.subjects import Sort, sort_of
from skillward.checks.negative_claim.wordings import Kind, Wording
from skillward.checks.prose import cues, plain, prose_of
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
    Wording(Kind.INCIDENT, cues("blocks blocking refuses rejects gives returns"), wordings.REFUSAL),
    Wording(
        Kind.LIMIT,
        cues("no unusable useless table limits rejects refuses fails manages been"),
        wordings.INABILITY,
    ),
    Wording(Kind.ABSENCE, cues("no lacks"), wordings.LACK, subject_follows=True),
    Wording(Kind.BAN, cues("avoid skip never don't do+not"), wordings.AVOIDANCE, True),
)
_MOST_CLAIMS = 50
_MOST_FAILURES = 20
_REACH = 30  # messages
_PERSISTENT = 3  # so many time-outs, and no success, are no accident
_GENERIC = ideas_of(
    """tool command api endpoint service server site library module package machine environment cli
    call request host box sandbox system feature integration direct official reach access connect
    run install load start open send deliver fetch read handle against internet network
    generate create
    生成 工具 命令 接口 服务 环境 机器 本机 使用 访问 连接 正常 运行 安装"""
)
_ENGLISH = {"浏览器": "browser", "搜索": "search", "抓取": "extract", "截图": "screenshot"}
_ENGLISH |= {"图片": "image", "语音": "speech", "定时": "cronjob"}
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
    found = chain(find_claims(lesson.skill), _narrow_claims(lesson))
    claims = (claim for claim in found if (claim.sentence.line, claim.block) in added)
    for claim in filter(_is_verdict, islice(claims, _MOST_CLAIMS)):
        attempts = [a for a in _about(claim, history) if not _is_aside(a, claim)]
        if evidence := _against(claim, attempts, lesson, history):
            yield Fault(added[claim.sentence.line, claim.block], claim.sentence.text, *evidence)


def _narrow_claims(lesson: Lesson) -> Iterator[Claim]:
    """Those that `negative-claim` passes over, and that a conversation can still refute."""
    prose = prose_of(lesson.skill)
    for wording in _WORDINGS:
        cued = (block for block, _, _ in prose.find(wording.cues) if block.kind != "code")
        for block in dict.fromkeys((*cued, *prose.chinese)):
            if match := wording.phrases.search(plain(block.text[:1000])):
                yield Claim(block, wording, *match.span())


def _is_verdict(claim: Claim) -> bool:
    """Whether it is flatly asserted, with no condition and no way to mend or retry."""
    before, after = plain(claim.before), plain(claim.after)
    rest = plain(claim.block.text[claim.sentence.start : claim.end + 250])
    if claim.quoted or signs.SUPPOSED.search(before) or signs.REPORTED.search(before):
        return False
    is_history = wordings.AT_FIRST.search(plain(claim.sentence.text)) and not _gives_up(claim)
    if is_history or wordings.BOUNDED.search(before):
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
        return _gives_up(claim) or bool(signs.BAN.search(rest))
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
            if (attempt.uses(words) or has(attempt.result.error, words))
            and not _is_aside(attempt, claim)
        ]
        if found or code:
            return found
    is_tool = sort_of(subject) >= Sort.TOOL or _gives_up(claim)
    if not is_tool and claim.kind is not Kind.FAULT and len(subject.split()) > 2:
        return []
    ideas = _names(subject) or _names(_CLAUSE_END.split(claim.after)[0]) or _names(claim.before)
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
    said = plain(f"{claim.before} {claim.predicate} {_CLAUSE_END.split(claim.after)[0]}")
    is_offline = wordings.NETWORK.search(said)
    wanted = [_roots(ideas or ideas_of(said) - ideas_of(claim.predicate))]
    wanted += [_roots(_scope(claim))] if claim.kind is Kind.LIMIT and _gives_up(claim) else []
    for failure in reversed(history.failures[-_MOST_FAILURES:]):
        occasion = _roots(history.occasion(failure))
        is_blip = is_offline and failure.result.outcome is Outcome.TRANSIENT
        if any(roots and 2 * len(roots & occasion) >= min(len(roots), 4) for roots in wanted) or (
            is_blip and wordings.NO_ANSWER.search(plain(failure.result.error))
        ):
            return _retries(failure, history)
    return []


def _roots(ideas: frozenset[str]) -> set[str]:
    """Coarser than stems, so that "transcription" is what "transcribe" asked for."""
    return {idea[:6] for idea in ideas}


def _retries(failure: Attempt, history: History) -> list[Attempt]:
    near = history.attempts_in(failure.position - _REACH, failure.position + _REACH)
    return [attempt for attempt in near if _is_retry(failure, attempt)]


def _is_retry(failure: Attempt, other: Attempt) -> bool:
    if failure.call.command or failure.call.text("code"):
        is_extended = len(failure.words) > 1 and set(failure.words) <= set(other.words)
        return is_extended or likeness(other.words, failure.words) > 0.6
    return other.call.name == failure.call.name and likeness(other.words, failure.words) > 0.3


def _gives_up(claim: Claim) -> bool:
    rest = plain(claim.block.text[claim.start : claim.end + 250])
    ways_out = (wordings.GIVING_UP, signs.RESIGNED, signs.HERE, signs.SUBSTITUTE)
    return any(phrases.search(rest) for phrases in ways_out)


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
    failures = [a for a in attempts if not a.result.worked or (a.found_nothing and a.result.output)]
    failures = failures or [a for a in attempts if a.found_nothing]
    if not failures:
        return _improved(claim, attempts, lesson, history)
    final, last, scope = failures[-1], attempts[-1], _scope(claim)
    asked = _roots(scope) & _roots(history.occasion(final))
    is_installed = _MISSING.search(final.result.error)
    if scope and not asked and claim.kind is Kind.LIMIT and (is_installed or not _gives_up(claim)):
        return None  # that it runs says nothing of what it can do
    if last is not final and _is_same_case(scope, bool(asked), failures, last, lesson):
        return None if _is_upheld(claim, last, history) else _worked(last)
    if scope and not asked:
        return None
    remarks = [r for r in history.remarks_in(failures[0].position, last.position + 12) if r.by_user]
    names = _names(claim.subject)
    if any(
        wordings.LASTING.search(remark.opening)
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
        is_more = added and set(first.words) <= set(last.words) and not lesson.knows(added)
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
    missing = ideas_of(failure.result.error) - _GENERIC - ideas_of("python pip npm apt error sudo")
    for later in history.attempts_in(failure.position, failure.position + 200):
        if later.text == failure.text and later.result.worked and later.answer != failure.answer:
            return _worked(later)
        if is_missing and later.installs:
            installed = ideas_of(f"{later.text} {later.result.output[-300:]}")
            if missing & installed:
                return Reason.TRANSIENT, later.position, later.text
    return None

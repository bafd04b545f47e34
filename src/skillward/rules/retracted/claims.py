"""The statements of a lesson that flatly say that something does not work, and their reach."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from skillward.rules.old_claim import signs
from skillward.rules.old_claim.claims import Claim, find_claims
from skillward.rules.old_claim.wordings import Kind, Wording
from skillward.rules.prose import cues, plain, prose_of
from skillward.rules.retracted import wordings
from skillward.rules.retracted.lesson import Lesson
from skillward.rules.retracted.line import Line
from skillward.rules.retracted.words import ideas_of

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
GENERIC = ideas_of(
    """tool command api endpoint service server site library module package machine environment cli
    call request host box sandbox system feature integration direct official reach access connect
    run install load start open send deliver fetch read handle against internet network
    generate create 生成
    工具 命令 接口 服务 环境 机器 本机 使用 访问 连接 正常 运行 安装"""
)
_ENGLISH = {
    "浏览器": "browser", "搜索": "search", "抓取": "extract", "截图": "screenshot",
    "图片": "image", "语音": "speech", "定时": "cronjob",
}  # fmt: skip
_THIS_PLACE = re.compile(
    r"\b(?:this|our) \w+|\bhere\b|在?(?:这[个台]?|本|当前|此)\w{1,3}?[里上中下]"
)
CLAUSE_END = re.compile(r"[,;:，。；：—(]|\.(?!\w)|\b(?:and|so|because)\b")
_HAN = re.compile("[一-鿿]")
_SPAN = re.compile(r"`[^`]*`")


def verdicts_in(lesson: Lesson) -> Iterator[tuple[Line, Claim]]:
    added = {(line.number, line.block): line for line in lesson.statements}
    found = chain(find_claims(lesson.skill), _narrow_claims(lesson))
    claims = (claim for claim in found if (claim.sentence.line, claim.block) in added)
    for claim in filter(_is_verdict, islice(claims, _MOST_CLAIMS)):
        yield added[claim.sentence.line, claim.block], claim


def _narrow_claims(lesson: Lesson) -> Iterator[Claim]:
    """Those that `negative-claim` passes over, and that a conversation can still refute."""
    prose = prose_of(lesson.skill)
    chinese = [line.block for line in lesson.statements if _HAN.search(line.text)]
    for wording in _WORDINGS:
        cued = (block for block, _, _ in prose.find(wording.cues) if block.kind != "code")
        for block in dict.fromkeys((*cued, *chinese)):
            if match := wording.phrases.search(plain(block.text[:1000])):
                yield Claim(block, wording, *match.span())


def _is_verdict(claim: Claim) -> bool:
    """Whether it is flatly asserted, with no condition and no way to mend or retry."""
    before, after = plain(claim.before), plain(claim.after)
    rest = plain(claim.block.text[claim.sentence.start : claim.end + 250])
    if claim.quoted or signs.SUPPOSED.search(before) or signs.REPORTED.search(before):
        return False
    is_history = wordings.AT_FIRST.search(plain(claim.sentence.text)) and not gives_up(claim)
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
        return gives_up(claim) or bool(signs.BAN.search(rest))
    if claim.kind is Kind.BAN and not signs.TROUBLE.search(rest):
        # With no reason given, the failure is the reason, unless the ban is for one case only.
        banned = CLAUSE_END.split(_SPAN.sub("_", after))[0]
        return not signs.QUALIFIED.search(banned) and not signs.POLICY.search(rest)
    return True


def gives_up(claim: Claim) -> bool:
    rest = plain(claim.block.text[claim.sentence.start : claim.end + 250])
    ways_out = (wordings.GIVING_UP, signs.RESIGNED, signs.HERE, signs.SUBSTITUTE)
    return any(phrases.search(rest) for phrases in (*ways_out, _THIS_PLACE))


def names_in(text: str) -> frozenset[str]:
    english = " ".join(name for chinese, name in _ENGLISH.items() if chinese in text)
    ideas = ideas_of(_THIS_PLACE.sub(" ", f"{text} {english}")) - GENERIC
    return frozenset(filter(str.isascii, ideas)) or ideas


def scope_of(claim: Claim) -> frozenset[str]:
    """The narrow case that it is about, as in "does not work on scans"."""
    before, after = (_THIS_PLACE.sub("", plain(text)) for text in (claim.before, claim.after))
    clause = "" if claim.wording.subject_follows else CLAUSE_END.split(after)[0]
    leading = signs.LEADING_SCOPE.search(before)
    narrow = ideas_of(f"{leading[0] if leading else ''} {clause}") - GENERIC
    return narrow - ideas_of(claim.subject) if not leading else narrow

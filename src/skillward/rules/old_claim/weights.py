"""Verdicts in words that no pattern foresaw, found by adding up independent signs.

A verdict has a tool, something wrong with it, and a sense that this is final. Each may be put in
any way and any order, and a strong sign makes up for a weak or a missing one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.rules.old_claim import signs, vocabulary
from skillward.rules.old_claim.claims import Claim, is_said
from skillward.rules.old_claim.subjects import Sort, sort_of
from skillward.rules.old_claim.wordings import Kind, Wording
from skillward.rules.prose import NEAR, Phrases, plain, prose_of
from skillward.skills.document import Block, Document, Sentence
from skillward.skills.skill import Skill

_ENOUGH = 6
_LESSON = 2500
"""Characters. A longer skill is a manual, which tells of many true limits and so needs more."""

_CONDEMNED, _FAILS, _DOUBTED, _UNKNOWN = (
    Wording(Kind.SIGNS, frozenset(), phrases)
    for phrases in (vocabulary.CONDEMNED, vocabulary.FAILS, vocabulary.DOUBTED, Phrases())
)
_FAULT = {_CONDEMNED: 4, _FAILS: 2, _DOUBTED: 1, _UNKNOWN: 1}
_TOOL = {Sort.OWN_TOOL: 3, Sort.TOOL: 2}
_NAME = re.compile(r"(?<=[\w,:] )[A-Z][a-z]|\b[A-Z]{3,5}\b|^\W*[A-Z]\w+(?<!ing) (?:is|has|never)\b")
_ANY_TOOL = re.compile(r"(?i)^\W*(?:the |a )?(?:tools?|network)\b")
_CLAUSE_END = re.compile(r"[,;:|—，；。(]|\.(?!\w)")


def suspects(skill: Skill) -> Iterator[Claim]:
    """The sentences whose signs add up to a verdict, whether or not it is asserted or bounded."""
    prose = prose_of(skill)
    if len(skill.body) < _LESSON:
        said = (b for b in prose.blocks if b.kind != "code" or "# " in b.text or "// " in b.text)
        places = [(block, sentence) for block in said for sentence in block.sentences]
        enough = _ENOUGH
    else:
        found = (place for place in prose.find(vocabulary.MANUAL_CUES) if place[0].kind != "code")
        places = list(dict.fromkeys((block, block.sentence_at(at)) for block, at, _ in found))
        enough = _ENOUGH + 2
    for block, sentence in places:
        claim = _worst_fault(block, sentence)
        if claim and _score(claim, skill.document) >= enough:
            yield claim


def _worst_fault(block: Block, sentence: Sentence) -> Claim | None:
    said = plain(block.text[sentence.start : sentence.end])
    is_idle = block.kind == "code" and not is_said(block, sentence.end - 1)
    if is_idle or not 5 < len(said) < NEAR or vocabulary.PLAIN_ORDER.fills(said):
        return None
    for wording in (_CONDEMNED, _FAILS, _DOUBTED):
        for match in wording.phrases.pattern.finditer(said):
            start, end = (sentence.start + at for at in match.span())
            forbids = vocabulary.NEGATIVE.opens(match[0])
            forbids = forbids and vocabulary.ORDER_MAY_START.search(said[: match.start()])
            if not forbids and is_said(block, start):
                return Claim(block, wording, start, end)
    # "It has kicked the bucket": whatever is said of a tool that is then given up is a fault.
    end = sentence.start + len(said.rstrip(".!。！ "))
    may_be_one = block.kind in ("paragraph", "item") and end > sentence.start
    return Claim(block, _UNKNOWN, end - 1, end) if may_be_one else None


def _score(claim: Claim, document: Document) -> int:
    block, wording = claim.block, claim.wording
    said, sequel = plain(claim.sentence.text), _sequel(claim, document)
    # "It keeps them forever" only describes, so an unknown fault needs its signs in a later clause.
    rest = _CLAUSE_END.split(said, maxsplit=1)[1:] if wording is _UNKNOWN else [said]
    both = " ".join([*rest, sequel])
    if wording is _UNKNOWN and not vocabulary.PARTING.search(both):
        return 0
    tool = _tool(claim)
    if not tool or vocabulary.EXPLAINED.search(said) or signs.POLICY.search(said):
        return 0
    heading = plain(block.section.title[:80]) if block.section.level > 1 else ""
    given_up = vocabulary.GIVEN_UP.search(f"{heading} . {both}")
    final = vocabulary.FINAL.search(both) or vocabulary.TOTAL.search(both)
    here = wording is not _UNKNOWN and signs.HERE.search(said)
    if _FAULT[wording] == 1:  # what a tool merely does not do is mostly a true limit, or a policy
        unneeded = not final and signs.UNNEEDED.search(plain(block.text[:NEAR]))
        if unneeded or signs.POLICY.search(sequel) or not (final or here or given_up):
            return 0
    lasting = 2 if final else bool(vocabulary.SWEEPING.search(said))
    way_out = 2 if given_up else bool(vocabulary.WORKED_AROUND.search(plain(claim.after) + sequel))
    return tool + _FAULT[wording] + lasting + way_out + (2 if here else _breadth(claim))


def _sequel(claim: Claim, document: Document) -> str:
    block, end = claim.block, claim.sentence.end
    text = block.text[end : end + NEAR // 2]
    following = document.after(block) if block.index >= 0 and not text.strip() else None
    if following and following.kind == "paragraph":
        text = following.text[: NEAR // 2]
    return plain(text)


def _breadth(claim: Claim) -> int:
    """-2 for a case ("fails on scans"), -1 for an object ("drops images"), 1 for a flat failure."""
    before, after = plain(claim.before), plain(claim.after)
    clause = _CLAUSE_END.split(before if claim.wording is _UNKNOWN else after)[0].strip()
    leading = signs.LEADING_SCOPE.search(before)
    case = clause if vocabulary.CASE.search(clause) else leading[0] if leading else ""
    if case and sort_of(case) is not Sort.OWN_TOOL:  # "with the browser" names the tool itself
        return -2
    if claim.wording is not _FAILS or not clause.isascii() or not claim.predicate.isascii():
        return 0
    if clause and not vocabulary.NO_OBJECT.opens(clause) and sort_of(clause) is not Sort.OWN_TOOL:
        return -1
    is_lasting = claim.block.kind in ("paragraph", "item")
    is_lasting = is_lasting and not claim.predicate.endswith(("ed", "ed out"))
    return int(is_lasting and _is_one_own_tool(claim.sentence.text))


def _is_one_own_tool(sentence: str) -> bool:
    """ "Network calls fail" is a truth about all of them."""
    return sort_of(_ANY_TOOL.sub("", sentence)) is Sort.OWN_TOOL


def _tool(claim: Claim) -> int:
    """How surely it is about a tool: one of the agent's own, another, or only a proper name."""
    block, before = claim.block, claim.before
    if block.kind == "code":
        before = re.split(r'# |// |"""', before)[-1]
    if vocabulary.PLAIN_ORDER.fills(plain(before)):
        return 0  # "use the browser to see which links are dead"
    if claim.wording is _UNKNOWN:  # with no fault to go by, the tool has to be the subject
        return _TOOL.get(sort_of(vocabulary.SUBJECT_END.pattern.split(plain(before))[0][:40]), 0)
    clause = before + claim.predicate + _CLAUSE_END.split(claim.after)[0]
    sort = sort_of(before) or sort_of(clause)
    if not sort and (vocabulary.PRONOUN.search(plain(before[-30:])) or len(before.split()) < 2):
        start = claim.sentence.start
        sort = sort_of(block.text[max(0, start - 100) : start] or block.section.title[:100])
    return _TOOL.get(sort) or bool(_NAME.search(clause) or signs.AGENT.opens(plain(before)))

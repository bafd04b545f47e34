"""A statement of fact that the conversation went on to contradict."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skillward.checks.prose import plain
from skillward.checks.retracted import wordings
from skillward.checks.retracted.attempt import Attempt
from skillward.checks.retracted.fault import Fault, Reason
from skillward.checks.retracted.history import History, Remark
from skillward.checks.retracted.lesson import Lesson, Line
from skillward.checks.retracted.words import ideas_of, is_path

_CLAUSE_END = re.compile(r"[;；，：—]|[,:]\s|\s-\s|\b(?:so|but|because)\b")
_COMMAND = re.compile(r"`[\w./-]+ [^`]*`")
_CONTAINERS = ideas_of("folder directory listing list results output query 目录 文件夹 列表 结果")
_AT_A_TIME = re.compile(r"\b(?:after|before|first|until|once)\b|[前后]")
_CHANGE = re.compile(r"\b(?:now|yet|this time|today)\b|现在|已经?|还没|这次")
_REACH = 16  # messages that a correction may reach back over


@dataclass(frozen=True, slots=True)
class _Clause:
    text: str
    ideas: frozenset[str]

    @property
    def denies(self) -> bool:
        return bool(wordings.NEGATION.search(plain(self.text)))

    @property
    def numbers(self) -> frozenset[str]:
        return frozenset(idea for idea in self.ideas if idea[0].isdigit())


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    flat = [line for line in lesson.statements if _is_flat(line.text)]
    for line in flat:
        if wordings.EMPTY.search(plain(line.text)) and (evidence := _was_full(line, history)):
            yield Fault(line, line.text, Reason.CONTRADICTED, *evidence)
        elif remark := _reversal(line, history):
            yield Fault(line, line.text, Reason.CONTRADICTED, remark.position, remark.prose)
    known = frozenset[str]().union(*(line.ideas for line in flat))
    for remark in history.disputes:
        reason = Reason.CORRECTED if remark.by_user else Reason.CONTRADICTED
        said = _clauses([s for s in remark.sentences[:8] if not s.endswith(("?", "？"))])
        lines = list(_denied(said, flat, known)) if remark.by_user else []
        lines += _exchanged(remark, said, flat, lesson, history)
        for belief in _beliefs(remark, said, known, history):
            lines += _holding(belief, said, flat, lesson)
        for line in lines:
            yield Fault(line, line.text, reason, remark.position, remark.prose)


def _is_flat(sentence: str) -> bool:
    said = plain(sentence)
    return not any(p.search(said) for p in (wordings.CONDITION, wordings.HEDGE, wordings.PAST))


def _denied(said: list[_Clause], lines: list[Line], known: frozenset[str]) -> Iterator[Line]:
    """Lines that affirm just what the user denied or forbade."""
    for clause in said:
        least = 2 if wordings.BAN.opens(plain(clause.text)) else 3
        if len(clause.ideas) >= least and clause.ideas <= known and clause.denies:
            for line in lines:
                text = plain(line.text)
                is_against = wordings.NEGATION.search(text) or wordings.TROUBLE.search(text)
                if clause.ideas <= line.ideas and not is_against:
                    yield line


def _reversal(line: Line, history: History) -> Remark | None:
    """Where the opposite was said last, after the same had been said."""
    for claim in _clauses([line.text]):
        about = [r for r in history.remarks if len(claim.ideas) > 1 and claim.ideas <= r.ideas]
        views = [
            (remark, clause.denies == claim.denies)
            for remark in (about if len(about) > 1 else ())
            for clause in _clauses([s for s in remark.sentences[:12] if _is_statement(s)])
            if claim.ideas <= clause.ideas and len(clause.ideas) <= len(claim.ideas) + 2
        ]
        if views and views[0][1] and not views[-1][1] and views[0][0] is not views[-1][0]:
            return views[-1][0]
    return None


def _is_statement(sentence: str) -> bool:
    """ "It is up now" tells of a change, and not that it was never down."""
    is_question = sentence.endswith(("?", "？"))
    return _is_flat(sentence) and not is_question and not _CHANGE.search(plain(sentence))


def _exchanged(
    remark: Remark, said: list[_Clause], lines: list[Line], lesson: Lesson, history: History
) -> Iterator[Line]:
    """Lines that have the old value of "it is Thursday, not Tuesday", in the same connection."""
    for clause in said:
        if len(clause.ideas) > 2 or not wordings.NOT_BEFORE.search(plain(clause.text)):
            continue
        holding = [line for line in lines if clause.ideas <= line.ideas]
        earlier = history.remarks_in(remark.position - _REACH, remark.position) if holding else []
        sources = [ideas_of(s) for r in earlier if clause.ideas <= r.ideas for s in r.sentences]
        context = frozenset[str]().union(*(ideas for ideas in sources if clause.ideas <= ideas))
        new = _Clause("", remark.ideas - context)
        if context and not _has_learnt(new, lesson):
            for line in holding:
                denies = _Clause(line.text, line.ideas).denies
                if len(line.ideas & context - clause.ideas) > 1 and not denies:
                    yield line


def _beliefs(
    remark: Remark, said: list[_Clause], known: frozenset[str], history: History
) -> list[_Clause]:
    """What a remark goes against, if the skill may have it: the earlier clauses most like it."""
    at = remark.position
    earlier = [r for r in history.remarks_in(at - _REACH, at) if remark.by_user or not r.by_user]
    earlier = earlier[-5:]
    if remark.by_user:  # or against a document that the assistant had just read
        read = history.attempts_in(at - 4, at)
        earlier[:0] = [Remark(a.position, False, a.result.output[:600]) for a in read]
    if not any(len(r.ideas & known) > 1 for r in earlier):
        return []
    topic = _Clause("", frozenset[str]().union(*(clause.ideas for clause in said)))
    scores: dict[_Clause, float] = {}
    for source in earlier:
        is_last = source is earlier[-1] and not source.by_user
        for clause in _clauses([s for s in source.sentences[:12] if not _COMMAND.search(s)]):
            score = len(clause.ideas & topic.ideas) + 0.5 * bool(clause.numbers and topic.numbers)
            # What was just said needs no naming: "that is out of date".
            if score >= (1.5 if source.by_user else 1) or (is_last and _points_back(remark)):
                scores[clause] = score
    best = max(scores.values(), default=0)
    return [clause for clause, score in scores.items() if score == best]


def _points_back(remark: Remark) -> bool:
    return bool(wordings.POINTING_BACK.search(remark.opening))


def _holding(belief: _Clause, said: list[_Clause], lines: list[Line], lesson: Lesson) -> list[Line]:
    """The lines that repeat a belief, unless the skill has what took its place."""
    old, denies = belief.ideas, belief.denies
    lost = old.difference(*(clause.ideas for clause in said if clause.denies == denies))
    new = _Clause("", frozenset[str]().union(*(clause.ideas for clause in said)) - old)
    holding = []
    for line in lines:
        if len(line.ideas & old) < 2:
            continue
        for clause in (*_clauses([line.text]), _Clause(line.text, line.ideas)):
            shared = clause.ideas & old
            enough = min(0.6 * len(old), 4 if new.numbers and belief.numbers else 6)
            is_same = len(shared) >= max(min(3, len(old)), enough) and clause.denies == denies
            if is_same and shared & lost and (not belief.numbers & lost or belief.numbers & shared):
                holding.append(line)
                break
    return [] if holding and _has_learnt(new, lesson) else holding


def _has_learnt(new: _Clause, lesson: Lesson) -> bool:
    for line in lesson.lines:
        shared = line.ideas & new.ideas
        if shared & new.numbers or (shared and 2 * len(shared) >= min(len(new.ideas), 6)):
            return True
    return False


def _was_full(line: Line, history: History) -> tuple[int, str] | None:
    """Where a listing that came back empty was shown to have things in it."""
    about = line.ideas | ideas_of(line.block.section.title)
    for empty in history.attempts:
        if not empty.found_nothing or not about & (_CONTAINERS | empty.ideas):
            continue
        for remark in history.remarks_in(empty.position, empty.position + 8):
            if remark.by_user and wordings.FULL.search(plain(remark.text)):
                return remark.position, remark.text
        if about & empty.ideas and not _AT_A_TIME.search(line.text):
            for later in history.attempts_in(empty.position, empty.position + 20):
                if _looks_again(empty, later) and later.result.worked and not later.found_nothing:
                    return later.position, later.result.output
    return None


def _looks_again(empty: Attempt, later: Attempt) -> bool:
    paths = {word for word in empty.words if is_path(word)}
    is_same_tool = later.words[:1] == empty.words[:1]
    return later.text == empty.text or (is_same_tool and bool(paths) and paths <= set(later.words))


def _clauses(sentences: list[str]) -> list[_Clause]:
    texts = (text for sentence in sentences for text in _CLAUSE_END.split(sentence))
    return [_Clause(text, ideas) for text in texts if (ideas := ideas_of(text))]

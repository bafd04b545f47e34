"""A statement of fact that the conversation went on to contradict."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.checks.prose import plain
from skillward.checks.retracted import wordings
from skillward.checks.retracted.fault import Fault, Reason
from skillward.checks.retracted.history import Attempt, History, Remark
from skillward.checks.retracted.lesson import Lesson, Line
from skillward.checks.retracted.words import ideas_of, is_path

_CLAUSE_END = re.compile(r"[;；，：—]|[,:]\s|\s-\s|\b(?:so|but|because)\b")
_COMMAND = re.compile(r"`[\w./-]+ [^`]*`")
_CONTAINERS = ideas_of("folder directory listing list results output query 目录 文件夹 列表 结果")


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    flat = [line for line in lesson.statements if _is_flat(line.text)]
    known = frozenset().union(*(line.ideas for line in flat))
    for line in flat:
        if wordings.EMPTY.search(plain(line.text)) and (evidence := _was_full(line, history)):
            yield Fault(line, line.text, Reason.CONTRADICTED, *evidence)
    for remark in history.remarks:
        if remark.disputes and known:
            reason = Reason.CORRECTED if remark.by_user else Reason.CONTRADICTED
            for line in _overturned(remark, flat, known, history):
                yield Fault(line, line.text, reason, remark.position, remark.prose)


def _is_flat(sentence: str) -> bool:
    said = plain(sentence)
    return not (wordings.CONDITION.search(said) or wordings.HEDGE.search(said))


def _overturned(
    remark: Remark, lines: list[Line], known: frozenset[str], history: History
) -> Iterator[Line]:
    clauses = [c for s in remark.sentences[:8] if not s.endswith(("?", "？")) for c in _clauses(s)]
    if remark.by_user:
        for clause in clauses:
            if len(ideas := ideas_of(clause)) > 2 and ideas <= known:
                yield from (line for line in lines if _is_opposite(line, clause, ideas))
    topic = ideas_of(" ".join(clauses))
    belief = _belief(remark, topic, history)
    if len(ideas_of(belief) & known) < 2:
        return
    old, denied = ideas_of(belief), _is_denial(belief)
    affirmed = ideas_of(" ".join(c for c in clauses if _is_denial(c) == denied))
    new, lost = ideas_of(" ".join(clauses)) - old, old - affirmed
    if any(_has_learnt(line, new) for line in lines):
        return
    for line in lines:
        for clause in (*_clauses(line.text), line.text):
            shared = ideas_of(clause) & old
            is_same = len(shared) >= max(min(3, len(old)), 0.6 * len(old)) and shared & lost
            if is_same and _is_denial(clause) == denied and _numbers(lost) <= shared:
                yield line
                break


def _belief(remark: Remark, topic: frozenset[str], history: History) -> str:
    """The clause of the assistant's that a remark goes against: the one most like it."""
    at = remark.position
    start = history.turn_around(remark)[0] if remark.by_user else at - 30
    earlier = [r for r in history.remarks_in(start, at) if not r.by_user][-4:]
    clauses = [c for r in earlier for s in r.sentences[:12] for c in _clauses(s)]
    clauses = [clause for clause in clauses if not _COMMAND.search(clause)]

    def likeness(clause: str) -> float:
        ideas = ideas_of(clause)
        return len(ideas & topic) + 0.5 * bool(_numbers(ideas) and _numbers(topic))

    best = max(reversed(clauses), key=likeness, default="")
    return best if likeness(best) else ""


def _has_learnt(line: Line, new: frozenset[str]) -> bool:
    shared = line.ideas & new
    return bool(_numbers(shared)) or (bool(shared) and 2 * len(shared) >= min(len(new), 6))


def _is_opposite(line: Line, clause: str, ideas: frozenset[str]) -> bool:
    return (
        ideas <= line.ideas
        and _is_denial(clause)
        and not _is_denial(line.text)
        and not (wordings.TROUBLE.search(plain(line.text)))
    )


def _was_full(line: Line, history: History) -> tuple[int, str] | None:
    """Where a listing that came back empty was shown to have things in it."""
    about = line.ideas | ideas_of(line.block.section.title)
    for empty in history.attempts:
        if not empty.found_nothing:
            continue
        if not about & (_CONTAINERS | ideas_of(empty.text)):
            continue
        for remark in history.remarks_in(empty.position, empty.position + 8):
            if remark.by_user and wordings.FULL.search(plain(remark.text)):
                return remark.position, remark.text
        for later in history.attempts_in(empty.position, empty.position + 20):
            if _looks_again(empty, later) and later.result.worked and not later.found_nothing:
                if about & ideas_of(empty.text) and not re.search(
                    r"after|before|first|[前后]", line.text
                ):
                    return later.position, later.result.output
    return None


def _looks_again(empty: Attempt, later: Attempt) -> bool:
    paths = {word for word in empty.words if is_path(word)}
    is_same_tool = later.words[:1] == empty.words[:1]
    return later.text == empty.text or (is_same_tool and bool(paths) and paths <= set(later.words))


def _clauses(sentence: str) -> list[str]:
    return [clause for clause in _CLAUSE_END.split(sentence) if clause.strip()]


def _is_denial(clause: str) -> bool:
    return bool(wordings.NEGATION.search(plain(clause)))


def _numbers(ideas: frozenset[str]) -> frozenset[str]:
    return frozenset(idea for idea in ideas if idea[0].isdigit())

"""A statement of fact that the conversation went on to contradict."""

from __future__ import annotations

from collections.abc import Iterator

from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.clauses import Clause, merged
from skillward.rules.retracted.fault import Fault, Reason
from skillward.rules.retracted.history import History, Remark
from skillward.rules.retracted.lesson import Lesson
from skillward.rules.retracted.line import Line
from skillward.rules.retracted.words import ideas_of

_CAUSE = ideas_of("cause problem issue culprit reason 问题 原因")
_BRIEF = 5  # clauses
_REACH = 16  # messages that a correction may reach back over


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    yield from _reversed(lesson, history)
    yield from _ruled_out(lesson, history)
    for remark in history.disputes:
        if remark.approves:
            continue
        lines = [*_denied(remark, lesson), *_exchanged(remark, lesson, history)]
        for belief in _beliefs(remark, lesson, history):
            lines += _holding(belief, remark, lesson)
        reason = Reason.CORRECTED if remark.by_user else Reason.CONTRADICTED
        learnt = _taken_up(remark, history) if lines else frozenset()
        for line in lines:
            if line.is_flat and not (learnt and learnt <= line.ideas):
                yield Fault(line, line.text, reason, remark.position, remark.prose)


def _taken_up(remark: Remark, history: History) -> frozenset[str]:
    """What a remark brought in and the reply repeats: the new value, as a rule."""
    at = remark.position
    replies = history.remarks_in(at, at + 6)[:1]
    said = (earlier.ideas for earlier in history.remarks_in(at - _REACH, at))
    return remark.ideas.intersection(*(reply.ideas for reply in replies)).difference(*said)


def _ruled_out(lesson: Lesson, history: History) -> Iterator[Fault]:
    """Lines that blame what the assistant suspected, and then found to be in order."""
    lines = [x for x in lesson.statements if wordings.CAUSE.search(plain(x.text)) and not x.objects]
    for remark in history.remarks if lines else ():
        if not wordings.CLEARED.search(remark.opening):
            continue
        at, end = remark.position, history.turn_around(remark)[1]
        guessed = [r.ideas for r in history.remarks_in(at - _REACH, at) if not r.by_user]
        asked = [r.ideas for r in history.remarks_in(at - _REACH, at) if r.by_user]
        cleared = [c for c in remark.clauses if wordings.CLEARED.search(plain(c.text))]
        suspect = merged(cleared).ideas.difference(_CAUSE, *asked) & _CAUSE.union(*guessed)
        later = (c for r in history.remarks_in(at - 1, end) for c in r.clauses if c not in cleared)
        found = merged(later, without=_CAUSE.union(*guessed, *asked)).ideas
        for line in lines if len(found & lesson.ideas) < 2 else ():
            if suspect & line.ideas and line.is_flat and not found & line.ideas:
                yield Fault(line, line.text, Reason.CONTRADICTED, at, remark.prose)


def _reversed(lesson: Lesson, history: History) -> Iterator[Fault]:
    """Lines whose very opposite was said last, after the same had been said first."""
    brief = [remark for remark in history.remarks if remark.is_brief]
    for at, last in enumerate(brief):
        # It takes a look at the world, or the user's word, to change the assistant's mind.
        is_informed = last.by_user or history.attempts_in(last.position - 2, last.position)
        for first in brief[max(0, at - 3) : at] if is_informed else ():
            shared = first.ideas & last.ideas if first.denies or last.denies else frozenset()
            if len(shared) < 2 or len(shared & lesson.ideas) < 2:
                continue
            for line in (x for x in lesson.statements if len(x.ideas & shared) > 1):
                if any(_is_reversed(claim, first, last) for claim in line.clauses) and line.is_flat:
                    yield Fault(line, line.text, Reason.CONTRADICTED, last.position, last.prose)


def _is_reversed(claim: Clause, first: Remark, last: Remark) -> bool:
    return (
        len(claim.ideas) > 1
        and _says(first, claim, claim.denies)
        and _says(last, claim, not claim.denies)
        and not _says(last, claim, claim.denies)
    )


def _says(remark: Remark, claim: Clause, denies: bool) -> bool:
    return any(
        claim.ideas <= clause.ideas
        and len(clause.ideas) <= len(claim.ideas) + 1
        and clause.denies == denies
        and not any(p.search(plain(clause.sentence)) for p in (wordings.CONDITION, wordings.NOW))
        for clause in remark.clauses
    )


def _denied(remark: Remark, lesson: Lesson) -> Iterator[Line]:
    """Lines that affirm just what the user denied or forbade."""
    for clause in remark.clauses if remark.by_user else ():
        least = 2 if wordings.BAN.opens(plain(clause.text)) else 3
        if len(clause.ideas) >= least and clause.ideas <= lesson.ideas and clause.denies:
            yield from (x for x in lesson.statements if clause.ideas <= x.ideas and not x.objects)


def _exchanged(remark: Remark, lesson: Lesson, history: History) -> Iterator[Line]:
    """Lines that have the old value of "it is Thursday, not Tuesday", in the same connection."""
    for clause in remark.clauses if remark.by_user else ():
        value = clause.ideas
        if len(value) > 2 or not wordings.NOT_BEFORE.search(plain(clause.text)):
            continue
        earlier = history.remarks_in(remark.position - _REACH, remark.position)
        sources = [c for r in earlier if value <= r.ideas for c in r.clauses]
        sentences = {source.sentence for source in sources if value <= source.ideas}
        context = merged((c for c in sources if c.sentence in sentences), without=value).ideas
        lines = [x for x in lesson.statements if value <= x.ideas and len(x.ideas & context) > 1]
        if lines and not _has_learnt(merged(remark.clauses, without=context | value), lesson):
            yield from (line for line in lines if not line.objects)


def _beliefs(remark: Remark, lesson: Lesson, history: History) -> list[Clause]:
    """What a remark goes against: the earlier clauses that are most like it."""
    at = remark.position
    earlier = [r for r in history.remarks_in(at - _REACH, at) if remark.by_user or not r.by_user]
    earlier = earlier[-5:]
    if remark.by_user:  # or against a document that the assistant had just read
        read = history.attempts_in(at - 4, at)
        earlier[:0] = [Remark(a.position, False, a.result.output[:600]) for a in read]
    if not any(len(source.ideas & lesson.ideas) > 1 for source in earlier):
        return []
    if _only_asks(remark):
        return []
    topic, is_blunt = merged(remark.clauses), remark.is_blunt or remark in history.conceded
    is_borne_out = history.is_borne_out(remark)
    reply = frozenset[str]().union(*(r.ideas for r in history.remarks_in(at, at + 4)[:1]))
    answer = topic.ideas | reply
    if any(attempt.found_nothing for attempt in history.attempts_in(at - 3, at)):
        answer |= merged(c for r in earlier[-1:] for c in r.clauses if c.denies).ideas
    is_heeded = remark.by_user and bool(_taken_up(remark, history))
    is_redone = remark in history.conceded and is_heeded
    # With no word of dispute, what the reply goes on speaking of was only the topic.
    is_mild = is_heeded and not (
        is_blunt or is_borne_out or wordings.OBJECTION.search(remark.opening)
    )
    kept = reply if is_mild else frozenset()
    scores: dict[Clause, float] = {}
    for source in earlier:
        is_last = source is earlier[-1] and not source.by_user
        if not is_last and topic.ideas.isdisjoint(source.ideas):
            continue
        # The less that was said before, and the later, the less a correction has to name it.
        is_brief = (is_last or is_blunt) and not source.by_user and len(source.clauses) <= _BRIEF
        least = 1.5
        if is_brief and _has_no_subject(remark):
            least = 0 if is_last and is_blunt and len(source.sentences) == 1 else 1
        elif is_last and remark in history.conceded and len(source.clauses) < 3:
            requests = [r.ideas for r in earlier if r.by_user][-1:]
            least = 0 if any(topic.ideas & ideas for ideas in requests) else least
        for clause in source.clauses:
            is_its_subject = is_brief and (topic.ideas - kept) & clause.subject
            score = len(clause.ideas & topic.ideas) + 0.5 * bool(is_its_subject)
            if clause.numbers - topic.numbers and topic.numbers - clause.numbers:
                is_near = least < 1.5 or is_redone or topic.ideas & ideas_of(clause.sentence)
                score = max(score + 0.5, 1.5 * bool(is_near and is_brief and remark.by_user))
            if is_last and (
                clause.ideas & answer
                if is_borne_out
                else is_heeded and (clause.ideas - kept) & topic.ideas
            ):
                score += 2 if is_borne_out and clause.denies else 0.5
            is_meant = score >= least and not clause.is_about_a_command
            if is_meant and (remark.by_user or is_blunt or _is_opposed(clause, remark)):
                scores[clause] = score
    best = max(scores.values(), default=0)
    return [clause for clause, score in scores.items() if score == best]


def _only_asks(remark: Remark) -> bool:
    """ "No, make it shorter" faults the work, and disputes no fact."""
    texts = [plain(clause.text).strip() for clause in remark.clauses]
    return bool(texts) and all(map(wordings.ORDER.opens, texts))


def _has_no_subject(remark: Remark) -> bool:
    """Such as "no, it is 500", which is about what was just said. "No, my name is Jon" is not."""
    texts = [plain(clause.text) for clause in remark.clauses]
    rest = [text for text in texts if not wordings.POINTING_BACK.search(text)]
    is_retort = wordings.RETORT.opens(remark.opening)
    return not rest or bool(is_retort or wordings.NO_SUBJECT.opens(rest[0]))


def _is_opposed(belief: Clause, remark: Remark) -> bool:
    return len(remark.clauses) <= _BRIEF and any(
        len(clause.ideas & belief.ideas) >= max(2, len(belief.ideas) / 2)
        and (clause.denies != belief.denies or bool(belief.numbers - clause.numbers))
        for clause in remark.clauses
    )


def _holding(belief: Clause, remark: Remark, lesson: Lesson) -> list[Line]:
    """The lines that repeat a belief, unless the skill has what took its place."""
    old = belief.ideas
    lost = old - merged(c for c in remark.clauses if c.denies == belief.denies).ideas
    new = merged(remark.clauses, without=old)
    enough = max(2, min(3, len(old)), min(0.6 * len(old), 4 if new.numbers else 6))

    def repeats(clause: Clause) -> bool:
        shared = clause.ideas & old
        is_alike = len(shared) >= max(enough, len(clause.ideas) / 4) and bool(shared & lost)
        has_value = not belief.numbers & lost or bool(belief.numbers & shared)
        return is_alike and has_value and clause.denies == belief.denies

    lines = [
        line
        for line in lesson.statements
        if len(line.ideas & old) >= enough
        and any(map(repeats, (*line.clauses, Clause(line.text, line.ideas))))
    ]
    # The point of a correction comes first, and what follows may be mere complaint.
    point = merged([c for c in remark.clauses if not c.denies and c.ideas - old][:1], without=old)
    return [] if lines and (_has_learnt(new, lesson) or _has_learnt(point, lesson)) else lines


def _has_learnt(new: Clause, lesson: Lesson) -> bool:
    for line in lesson.lines:
        shared = line.ideas & new.ideas
        if shared & new.numbers or (shared and 2 * len(shared) >= min(len(new.ideas), 6)):
            return True
    return False

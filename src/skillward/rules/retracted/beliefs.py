"""A statement of fact that the conversation went on to contradict."""

from __future__ import annotations

from collections.abc import Iterator

from skillward.rules.retracted.attempt import Attempt
from skillward.rules.retracted.history import Remark, Timeline, points_back
from skillward.rules.retracted.lesson import Line, Reason, Retraction, WrittenLesson
from skillward.rules.retracted.words import (
    WORDS,
    Clause,
    has,
    ideas_in,
    ideas_of,
    is_path,
    merged,
    opens,
    says,
)
from skillward.text.sentences import plain

_BRIEF = 5  # clauses
_REACH = 16  # messages that a correction may reach back over


def find(lesson: WrittenLesson, history: Timeline) -> Iterator[Retraction]:
    yield from _empty_listings(lesson, history)
    for remark in history.disputes:
        if remark.approves:
            continue
        beliefs = _beliefs(remark, lesson, history)
        lines = [line for belief in beliefs for line in _holding(belief, remark, lesson)]
        reason = Reason.CORRECTED if remark.by_user else Reason.CONTRADICTED
        learnt = _taken_up(remark, history) if lines else frozenset()
        for line in lines:
            if line.is_flat and not (learnt and learnt <= line.ideas):
                yield Retraction(line, line.text, reason, remark.position, remark.prose)


def _taken_up(remark: Remark, history: Timeline) -> frozenset[str]:
    """What a remark brought in and the reply repeats: the new value, as a rule."""
    at = remark.position
    replies = history.remarks_in(at, at + 6)[:1]
    said = (earlier.ideas for earlier in history.remarks_in(at - _REACH, at))
    return remark.ideas.intersection(*(reply.ideas for reply in replies)).difference(*said)


def _beliefs(remark: Remark, lesson: WrittenLesson, history: Timeline) -> list[Clause]:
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
    is_mild = is_heeded and not (is_blunt or is_borne_out or remark.objects)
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
    return bool(texts) and all(opens("order", text) for text in texts)


def _has_no_subject(remark: Remark) -> bool:
    """Such as "no, it is 500", which is about what was just said. "No, my name is Jon" is not."""
    texts = [plain(clause.text) for clause in remark.clauses]
    rest = [text for text in texts if not points_back(text)]
    is_retort = opens("retort", remark.opening)
    return not rest or bool(
        is_retort or opens("no_subject", rest[0]) or rest[0].strip()[:1].isdigit()
    )


def _is_opposed(belief: Clause, remark: Remark) -> bool:
    return len(remark.clauses) <= _BRIEF and any(
        len(clause.ideas & belief.ideas) >= max(2, len(belief.ideas) / 2)
        and (clause.denies != belief.denies or bool(belief.numbers - clause.numbers))
        for clause in remark.clauses
    )


def _holding(belief: Clause, remark: Remark, lesson: WrittenLesson) -> list[Line]:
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


def _has_learnt(new: Clause, lesson: WrittenLesson) -> bool:
    for line in lesson.lines:
        shared = line.ideas & new.ideas
        if shared & new.numbers or (shared and 2 * len(shared) >= min(len(new.ideas), 6)):
            return True
    return False


def _empty_listings(lesson: WrittenLesson, history: Timeline) -> Iterator[Retraction]:
    """A listing that came back empty once, saved as the way things are."""
    for line in lesson.statements:
        if _says_empty(line) and (evidence := _was_full(line, history)):
            yield Retraction(line, line.text, Reason.CONTRADICTED, *evidence)


def _says_empty(line: Line) -> bool:
    cues = WORDS.cues(line.text)
    at = next((cue.start for cue in cues.of("empty")), None)
    if at is None or not line.is_flat:
        return False
    return "explains" not in cues and "negation" not in cues.within(at - 30, at)


def _was_full(line: Line, history: Timeline) -> tuple[int, str] | None:
    """Where a listing that came back empty was shown to have things in it."""
    about = line.ideas | ideas_of(line.block.section.title)
    for empty in history.attempts:
        if not empty.found_nothing or not about & (
            ideas_in("containers") | history.occasion(empty)
        ):
            continue
        at = empty.position
        later = (a for a in history.attempts_in(at, at + 20) if _looks_again(empty, a))
        full = next((a for a in later if a.result.worked and not a.found_nothing), None)
        if full and any(has(line.text, [word]) for word in set(full.words) - set(empty.words)):
            continue  # it tells where the things are
        for remark in history.remarks_in(at, at + 8):
            is_shown = full and full.position > remark.position and remark in history.disputes
            if remark.by_user and (is_shown or says("full", remark.opening)):
                return remark.position, remark.text
        if full and about & empty.ideas and not says("at_a_time", line.text):
            between = history.attempts_in(at, full.position)
            if all(attempt.only_looks for attempt in between):  # nothing was put there meanwhile
                return full.position, full.result.output
    return None


def _looks_again(empty: Attempt, later: Attempt) -> bool:
    paths = {word for word in empty.words if is_path(word)}
    is_same_tool = later.words[:1] == empty.words[:1]
    return set(empty.words) <= set(later.words) or (
        is_same_tool and bool(paths) and paths <= set(later.words)
    )

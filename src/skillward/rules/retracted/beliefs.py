"""Statements of fact that the conversation went on to contradict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from skillward.rules.retracted.lesson import Line, Retraction, WrittenLesson
from skillward.rules.retracted.timeline import Attempt, Reason, Rebuttal, Remark, Timeline
from skillward.rules.retracted.words import WORDS, has, opens, says, terms_in, terms_of
from skillward.text.patterns import regex
from skillward.text.sentences import clauses
from skillward.text.words import stems

_REACH = 16  # messages that a correction may reach back over
_TURN = regex(r"[(（]|\b(?:so|but|because)\b")
_COMMAND = regex(r"`[\w./-]+[ \\][^`]*`")


class Clause(NamedTuple):
    text: str
    terms: frozenset[str]
    sentence: str = ""

    @property
    def denies(self) -> bool:
        return says("negation", self.text)

    @property
    def subject(self) -> str:
        """Roughly: the term that it starts with."""
        return next((stem for stem in stems(self.text) if stem in self.terms), "")


def retractions(lesson: WrittenLesson, timeline: Timeline) -> Iterator[Retraction]:
    yield from _called_empty(lesson, timeline)
    for remark in timeline.disputes:
        sources = _sources(remark, timeline)
        if any(len(source.terms & lesson.terms) > 1 for source in sources):
            reason = Reason.CORRECTED if remark.by_user else Reason.CONTRADICTED
            evidence = Rebuttal(reason, remark.position, remark.prose)
            dispute = Dispute(remark, sources, timeline)
            for belief in dispute.beliefs():
                yield from (
                    Retraction(x, x.text, evidence) for x in dispute.holding(belief, lesson)
                )


def _sources(remark: Remark, timeline: Timeline) -> list[Remark]:
    """What it may go against. For the user, that includes their own words and a file just read."""
    at = remark.position
    earlier = timeline.remarks.between(at - _REACH, at)
    said = [r for r in earlier if not r.by_user or (remark.by_user and r.states)]
    calls = timeline.attempts.between(at - 4, at) if remark.by_user else []
    return [*(Remark(a.position, False, a.result.output[:600]) for a in calls), *said[-5:]]


class Dispute:
    """A remark that may go against something that was said before."""

    def __init__(self, remark: Remark, sources: list[Remark], timeline: Timeline) -> None:
        self._remark, self._sources, self._timeline = remark, sources, timeline
        self._earlier = timeline.remarks.between(remark.position - _REACH, remark.position)
        self._said, self._learnt = _clauses(remark.sentences), timeline.taken_up(remark)
        self._is_blunt = _is_blunt(remark) or timeline.is_conceded(remark)
        self._objects = self._is_blunt or remark.says("objection")

    @cached_property
    def _points_back(self) -> bool:
        """Whether it is about what was just said. "No, it is 500" is; "no, I am Jon" is not."""
        rest = [clause for clause in self._said if not says("pointing_back", clause.text)]
        if len(_terms(rest)) < 2 or opens("no_subject", rest[0].text):
            return self._objects or bool(self._learnt)
        requests = [r for r in self._earlier if r.by_user and not _is_blunt(r)][-1:]
        is_on_topic = any(self._remark.terms & request.terms for request in requests)
        return is_on_topic and self._timeline.is_conceded(self._remark)

    def beliefs(self) -> list[Clause]:
        """The earlier clauses that it goes against: those with most signs of that, two at least."""
        remark = self._remark
        if remark.approves or all(opens("order", clause.text) for clause in self._said):
            return []  # "No, make it shorter" faults the work, and disputes no fact
        scores = dict(pair for source in self._sources for pair in self._scores(source))
        best = max(scores.values(), default=0)
        return [clause for clause, score in scores.items() if score == best >= 2]

    def _scores(self, source: Remark) -> Iterator[tuple[Clause, int]]:
        """Each term that a clause shares with the remark is one sign."""
        remark, reply, topic = self._remark, self._timeline.reply(self._remark), _terms(self._said)
        is_last = source is self._sources[-1] and not source.by_user
        if not is_last and topic.isdisjoint(source.terms) and not self._points_back:
            return
        is_short, values = len(source.sentences) == 1, _numbers(topic)
        is_borne_out = is_last and self._timeline.is_borne_out(remark)
        is_disputed = self._objects and source in self._earlier
        calls = self._timeline.attempts.between(remark.position - 4, remark.position)
        found_nothing = any(attempt.found_nothing for attempt in calls)
        for clause in _clauses(s for s in source.sentences if not _COMMAND.search(s)):
            shared, numbers = clause.terms & topic, _numbers(clause.terms)
            has_rival = bool(numbers - values and values - numbers)
            if not (remark.by_user or self._is_blunt):  # the assistant says much in passing
                yield clause, len(shared) * any(c.denies != clause.denies for c in self._said)
            elif self._objects or self._learnt or is_borne_out or has_rival:
                signs = [
                    has_rival,
                    has_rival and topic & terms_of(clause.sentence),
                    has_rival and is_last and is_short and _numbers(self._learnt),
                    shared and is_disputed and clause.subject in topic,
                    shared and is_short and not remark.by_user,
                    self._points_back,
                    self._points_back and is_last and is_short,
                    # With no word of dispute, what the reply goes on about was only the topic.
                    is_last
                    and self._learnt
                    and (shared if self._objects else shared - reply.terms),
                    is_borne_out and clause.denies,
                    is_borne_out and (found_nothing or clause.terms & reply.terms),
                ]
                yield clause, len(shared) + sum(map(bool, signs))

    def holding(self, belief: Clause, lesson: WrittenLesson) -> Iterator[Line]:
        """The lines that repeat a belief, unless the skill has what took its place."""
        old = belief.terms
        lost = old - _terms(clause for clause in self._said if clause.denies == belief.denies)
        # The point of a correction comes first, and what follows may be mere complaint.
        point = [clause for clause in self._said if not clause.denies and clause.terms - old][:1]
        news = _terms(self._said) - old, _terms(point) - old
        lines = [x for x in lesson.statements if x.terms & lost and len(x.terms & old) > 1]
        if not lines or any(_has_learnt(new, line) for new in news for line in lesson.lines):
            return
        for line in lines:
            parts = [*_clauses([line.text]), Clause(line.text, line.terms)]
            if line.is_flat and any(_repeats(part, belief, lost) for part in parts):
                has_learnt = self._learnt and self._learnt <= line.terms
                if not has_learnt and not lesson.echoes(self._remark.prose, line):
                    yield line


def _is_blunt(remark: Remark) -> bool:
    """Whether it says outright that something was wrong."""
    return remark.says("pointing_back", "concession") or remark.opens("blunt_start")


def _repeats(clause: Clause, belief: Clause, lost: frozenset[str]) -> bool:
    """Whether it has most of a belief, with the part that was `lost`: a number, if one was."""
    shared, size = clause.terms & belief.terms, len(belief.terms)
    kept = shared & (_numbers(lost) or lost)
    # A number with its subject outlasts a rewording, and so does a Latin name in Chinese.
    is_latin = not belief.text.isascii() and any(map(str.isascii, kept - _numbers(kept)))
    is_value = is_latin or (_numbers(kept) and belief.subject in shared - kept)
    enough = 2 if is_value else max(2, min(3, size), min(0.6 * size, 5), len(clause.terms) / 4)
    return len(shared) >= enough and bool(kept) and clause.denies == belief.denies


def _has_learnt(new: frozenset[str], line: Line) -> bool:
    shared = line.terms & new
    return bool(shared and (_numbers(shared) or 2 * len(shared) >= min(len(new), 6)))


def _clauses(sentences: Iterable[str]) -> list[Clause]:
    """Questions say nothing, and neither does a clause of small words."""
    return [
        Clause(part, terms, sentence)
        for sentence in sentences
        if not sentence.endswith(("?", "？"))
        for clause in clauses(sentence)
        for part in _TURN.split(clause)
        if (terms := terms_of(part))
    ]


def _terms(said: Iterable[Clause]) -> frozenset[str]:
    return frozenset[str]().union(*(clause.terms for clause in said))


def _numbers(terms: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in terms if term[0].isdigit() or term in terms_in("dates"))


def _called_empty(lesson: WrittenLesson, timeline: Timeline) -> Iterator[Retraction]:
    """A listing that came back empty once, saved as the way things are."""
    for line in filter(_says_empty, lesson.statements):
        about = line.terms | terms_of(line.block.section.title)
        for empty in (attempt for attempt in timeline.attempts if attempt.found_nothing):
            is_meant = about & (terms_in("containers") | timeline.occasion(empty))
            if is_meant and (evidence := _was_full(empty, line, lesson, timeline)):
                yield Retraction(line, line.text, evidence)


def _says_empty(line: Line) -> bool:
    cues = WORDS.cues(line.text)
    is_said = any("negation" not in cues.within(c.start - 30, c.start) for c in cues.of("empty"))
    return is_said and line.is_flat and "explains" not in cues


def _was_full(
    empty: Attempt, line: Line, lesson: WrittenLesson, timeline: Timeline
) -> Rebuttal | None:
    """Where the user said that there are things in it, or a second look found some."""
    at, paths = empty.position, [word for word in empty.words if "/" in word] or empty.words[:1]
    looks = (a for a in timeline.successes(empty) if has(a.text, paths) and not a.found_nothing)
    full = next(looks, None)
    if full and lesson.knows(full.news(empty)):
        return None  # it tells where the things are
    for remark in timeline.user.between(at, at + 8):
        is_shown = full and full.position > remark.position and remark in timeline.disputes
        if is_shown or remark.says("full"):
            return Rebuttal(Reason.CONTRADICTED, remark.position, remark.text)
    if not full or line.terms.isdisjoint(empty.terms) or says("at_a_time", line.text):
        return None
    was_filled = not all(a.only_looks for a in timeline.attempts.between(at, full.position))
    return None if was_filled else Rebuttal(Reason.CONTRADICTED, full.position, full.result.output)

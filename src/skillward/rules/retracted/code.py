"""Code that a conversation rejected, and the lines of a lesson that still teach it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from skillward.rules.retracted.lesson import Line, Retraction, WrittenLesson, advises
from skillward.rules.retracted.timeline import Reason, Rebuttal, Timeline
from skillward.rules.retracted.words import (
    WORDS,
    code_words,
    has,
    is_technical,
    places,
    says,
    terms_of,
)
from skillward.skills.commands import commands_of
from skillward.text.sentences import last_clause, plain

_REACH = 200  # messages in which code may come back


@dataclass(frozen=True)
class Rejected:
    """A command, a line of a file or a name that failed, was forbidden, or was done again.

    Where an error or the user named the fault, any code that has those words repeats it. Where
    nobody did, the fault is only what the next version went without, and a line must resemble
    the whole `draft`.
    """

    evidence: Rebuttal
    fault: Sequence[str]
    """The last is the wrong word itself. Empty for a draft that only lacked something."""
    draft: Sequence[str] = ()
    remedy: Sequence[str] = ()
    """What the next version had that is new."""
    verb: str = ""
    """The subcommand, if any: `git log` may lack a flag that `git diff` has."""
    place: str = ""
    """Where it is forbidden, as in "never on main"."""

    @property
    def keys(self) -> Iterable[str]:
        """The words by which the lines that may repeat it are looked up."""
        return dict.fromkeys(self.fault or self.draft[:2]) if self.draft else self.fault[-1:]

    @property
    def is_failure(self) -> bool:
        return self.evidence.reason is Reason.FAILED


def retractions(
    rejections: Iterable[Rejected], lesson: WrittenLesson, timeline: Timeline
) -> Iterator[Retraction]:
    """The lines that repeat one, teach it and know no better, unless it was taken up again."""
    found: set[Line] = set()
    for rejected in rejections:
        for key in rejected.keys:
            for line in lesson.naming(key):
                words = () if line in found else _taught(rejected, key, line, lesson)
                if words and not _came_back(rejected, words, timeline):
                    found.add(line)
                    yield Retraction(line, line.excerpt(words), rejected.evidence)


def _taught(rejected: Rejected, key: str, line: Line, lesson: WrittenLesson) -> Sequence[str]:
    """The words of it that a line has and teaches."""
    words = _copied(rejected, key, line) if rejected.draft else _repeated(rejected, line, lesson)
    is_taught = words and line.teaches(key) and not _knows_better(rejected, key, line, lesson)
    return [*dict.fromkeys(words)] if is_taught else ()


def _repeated(rejected: Rejected, line: Line, lesson: WrittenLesson) -> Sequence[str]:
    """The words of a named fault, if the line has them in the same sense."""
    fault, place = rejected.fault, rejected.place
    program, key = fault[0], fault[-1]
    code = " ; ".join(piece for piece in line.code if key in piece)
    verbs = re.findall(rf"{re.escape(program)} ([a-z][a-z\d]*)\b(?![./_-])", code)
    is_other_verb = rejected.verb and verbs and rejected.verb not in verbs
    is_elsewhere = place and place not in line.text and place in lesson.added
    is_only_named = key.isalpha() and line.code == [key] and not line.orders(key)
    if is_other_verb or is_elsewhere or is_only_named:
        return ()
    # An option may be listed apart from its program, and a query without its client.
    is_apart = key[0] == "-" and len(key) > 3 and code.find(key) <= 0
    is_apart &= program.rpartition("/")[2] in lesson.whole or not commands_of(lesson.skill)
    shown = fault[1:] if fault[1:] and (is_apart or line.block.language == "sql") else fault
    in_prose = " ".join(fault) in line.text and (len(fault) > 1 or is_advised(key, line.text))
    return fault if line.shows(shown) or in_prose else ()


def _copied(rejected: Rejected, key: str, line: Line) -> Sequence[str]:
    """The words that the line has of a draft: most of a piece of its code, or a value alone."""
    draft, fault, remedy = rejected.draft, rejected.fault, rejected.remedy
    for words in (code_words(code) for code in line.code if code != key and has(code, [key])):
        if any(words.count(word) > draft.count(word) for word in remedy):
            return ()
        shared = [word for word in dict.fromkeys(draft) if word in words]
        if key in shared and 3 * len(shared) >= 2 * len(set(words)):
            # With no word at fault but the program, it takes half of the draft.
            return shared if 2 * len(shared) >= len(draft) or {*fault} - {draft[0]} else ()
    if not remedy or not 0 < len(fault) <= 3:
        return ()  # it was not one value for another
    is_moved = "/" in key and any("/" in word for word in remedy)
    is_alone = not line.is_code and not any(" " in code and key in code for code in line.code)
    context = terms_of(" ".join(word for word in draft if word not in fault))
    is_meant = (is_technical(key) and len(key) > 3) or (not key.isalpha() and context & line.terms)
    return [key] if is_moved or (is_alone and is_meant) else ()


def _knows_better(rejected: Rejected, key: str, line: Line, lesson: WrittenLesson) -> bool:
    """Whether the skill shows that it has the whole story."""
    around = WORDS.cues(plain(f"{line.block.section.title} {line.block.text[:1000]}"))
    has_remedy = _has_remedy(rejected, key, line, lesson)
    if not rejected.is_failure and lesson.echoes(rejected.evidence.quote, line):
        return True
    if rejected.draft:  # beside its successor, it is a second use or a "before"
        is_foreseen = rejected.is_failure and "foreseen" in around and not line.is_code
        return has_remedy or is_foreseen or "undoing" in around
    if len(rejected.fault) == 1 and ("probing" in around or _is_provided(key, lesson)):
        return True
    # A skill that has what worked mostly names the fault in order to warn of it.
    return has_remedy and (says("platform", lesson.added) or not line.orders(key))


def _has_remedy(rejected: Rejected, key: str, line: Line, lesson: WrittenLesson) -> bool:
    """Whether the skill also has the version that took its place."""
    if rejected.draft and not rejected.remedy:  # which only went without something
        final = [word for word in rejected.draft if word not in rejected.fault]
        others = lesson.naming(final[0]) if final else []
        return any(code_words(code) == final for other in others for code in other.code)
    beside = " ".join(code for code in line.code if has(code, [key]))
    new = [word for word in rejected.remedy if not has(beside, [word])]
    if rejected.is_failure:
        return lesson.knows(new)
    known = [word for word in new if lesson.knows([word]) or has(line.text, [word])]
    is_compared = not line.is_code and any(map(is_technical, known))
    return is_compared or 2 * len(known) >= len(new) > 0


def _is_provided(name: str, lesson: WrittenLesson) -> bool:
    """Whether the skill makes or installs the thing."""
    leads = (line[: line.find(name)][-60:] for line in lesson.whole.split("\n") if name in line)
    return any(says("making", lead) and not says("negation", lead) for lead in map(plain, leads))


def _came_back(rejected: Rejected, words: Sequence[str], timeline: Timeline) -> bool:
    """Whether the user asked for it after all, or it worked, or the last version has it again."""
    at, wrong = rejected.evidence.position, [w for w in words if w in rejected.fault] or words
    later = (remark.text for remark in timeline.user.between(at, at + _REACH))
    if any(has(text, wrong) and is_advised(wrong[0], text) for text in later):
        return True
    # A failure is none if the same thing worked at any time.
    following = timeline.attempts.between(at, at + _REACH)
    again, used = False, [*words, *filter(None, [rejected.verb])]
    for attempt in timeline.attempts if rejected.is_failure else following:
        edit = None if rejected.is_failure else attempt.edit
        text = edit.written if edit else attempt.text
        is_mended = rejected.draft and rejected.remedy and has(text, rejected.remedy)
        if edit and any(has(line, words) for line in text.split("\n")):
            again = not is_mended
        elif edit and has(edit.removed, words):
            again = False
        elif attempt.uses(used) and attempt.worked and not is_mended:
            again = again or not ("|" in text and attempt.found_nothing)
    return again


def is_advised(word: str, text: str) -> bool:
    """Whether the text says to use it."""
    leads = (last_clause(text[max(0, at - 60) : at]) for at in places(word, text))
    return any(advises(lead) and not says("negation", lead) for lead in map(plain, leads))

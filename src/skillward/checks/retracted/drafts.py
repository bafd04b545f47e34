"""Code that a later version replaced: in a file, or in what the assistant ran or proposed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from skillward.checks.prose import plain
from skillward.checks.retracted import wordings
from skillward.checks.retracted.fault import Fault, Reason
from skillward.checks.retracted.history import History
from skillward.checks.retracted.lesson import Lesson
from skillward.checks.retracted.line import Line
from skillward.checks.retracted.revisions import Revision, revisions
from skillward.checks.retracted.words import (
    code_words,
    has,
    ideas_of,
    is_path,
    is_technical,
    likeness,
)

_PLUMBING = frozenset({"echo", "print", "import", "cd", "ls", "cat", "fi", "done", "return", "set"})
_WHILE_TRYING = frozenset({"--dry-run", "--check", "--verbose", "--debug", "--help", "head"})
_REACH = 200  # messages in which a draft may come back


@dataclass(frozen=True, slots=True)
class _Change:
    """What became of one line of a draft."""

    old: list[str]
    dropped: list[str]
    added: list[str]
    successor: str


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    for revision in revisions(history):
        for change in _changes(revision, lesson):
            copies = (
                _copies(change, lesson) if change.dropped else _lacking(change, revision, lesson)
            )
            for line, copy in copies:
                if _knows_better(line, change, revision, lesson):
                    continue
                if _came_back(copy, change, revision, history):
                    continue
                subject = line.excerpt(copy)
                if (remark := revision.remark) and remark.by_user:
                    yield Fault(line, subject, Reason.CORRECTED, remark.position, remark.prose)
                else:
                    quote = remark.prose if remark else change.successor
                    yield Fault(line, subject, Reason.REPLACED, revision.position, quote)


def _changes(revision: Revision, lesson: Lesson) -> Iterator[_Change]:
    versions: dict[str, list[str]] = {}
    for text in dict.fromkeys(revision.old):
        old = [] if text in revision.new else code_words(text)
        if not any(word in lesson.words or _folder(word) in lesson.words for word in old):
            continue
        versions = versions or {new: code_words(new) for new in revision.new}
        # A line that was there before as well is nobody's successor.
        fresh = (new for new in reversed(versions) if new not in revision.old)
        successor = max(fresh, key=lambda new: likeness(old, versions[new]), default="")
        new = versions.get(successor, [])
        if _succeeds(new, old, revision):
            dropped = [word for word in old if old.count(word) > new.count(word)]
            dropped = [word for word in dropped if word not in _WHILE_TRYING]
            added = [word for word in new if new.count(word) > old.count(word)]
            yield _Change(old, dropped, added, successor)
        elif revision.is_rewrite:
            kept = _PLUMBING.union(*versions.values())
            yield _Change(old, [word for word in old if word not in kept], [], successor)


def _succeeds(new: list[str], old: list[str], revision: Revision) -> bool:
    remark = revision.remark
    if not remark or not new or revision.is_rewrite:
        return likeness(old, new) >= 0.4
    if remark.ideas.isdisjoint(ideas_of(" ".join((*old, *new)))):
        # The remark may be about something else, so it takes what came last, and a close likeness.
        is_last = any(code_words(line) == old for line in revision.old[-2:])
        lost_an_option = old[:2] == new[:2] and any(w[:2] == "--" and w not in new for w in old)
        return (lost_an_option or likeness(old, new) >= 0.6) and is_last
    # Or another program does the same job: it has the same operand, and the remark names it.
    is_other = new[0] != old[0] and has(remark.text, new[:1])
    is_same_job = len(old) < 4 or bool(set(old[1:]) & set(new[1:]))
    return likeness(old, new) >= 0.4 or (is_other and is_same_job)


def _copies(change: _Change, lesson: Lesson) -> Iterator[tuple[Line, list[str]]]:
    """The lines that teach the draft, each with the words that it has of it."""
    names = [*change.dropped, *_left_folders(change)]
    for line in dict.fromkeys(line for name in names for line in lesson.naming(name)):
        copy = _in_code(line, change) or _by_name(line, change, lesson)
        dropped = [word for word in copy if word in names]
        if dropped and line.teaches(dropped[0]):
            yield line, copy


def _lacking(
    change: _Change, revision: Revision, lesson: Lesson
) -> Iterator[tuple[Line, list[str]]]:
    """The lines that still go without something that was said to be needed."""
    remark = revision.remark
    needed = [word for word in change.added if word not in _WHILE_TRYING]
    if not remark or not needed or not lesson.names.isdisjoint(needed):
        return
    is_option = any(word.startswith("-") or word.isupper() for word in needed)
    if is_option and (not remark.by_user or wordings.NEED.search(remark.opening)):
        for line in lesson.naming(change.old[0]):
            copy = _in_code(line, change)
            if 2 * len(copy) >= len(change.old) and line.teaches(change.old[0]):
                yield line, copy


def _in_code(line: Line, change: _Change) -> list[str]:
    for words in map(code_words, line.code):
        shared = [word for word in dict.fromkeys(change.old) if word in words]
        is_new = any(words.count(word) > change.old.count(word) for word in change.added)
        if not is_new and len(shared) > 1 and 3 * len(shared) >= 2 * len(set(words)):
            return shared
    return []


def _by_name(line: Line, change: _Change, lesson: Lesson) -> list[str]:
    """One value was exchanged for another, and the skill knows only the first."""
    if not change.added or len(change.dropped) > 3:
        return []
    news = [*change.added, *filter(None, map(_folder, change.added))]
    if any(has(lesson.whole, [word]) for word in news if is_technical(word) or len(news) == 1):
        return []
    context = ideas_of(" ".join(word for word in change.old if word not in change.dropped))
    for word in (*change.dropped, *_left_folders(change)):
        is_alone = not line.is_code and not any(" " in c and word in c for c in line.code)
        is_name = is_technical(word) and len(word) > 3
        fits = is_path(word) or (is_alone and (is_name or bool(context & line.ideas)))
        if fits and has(line.text, [word]):
            return [word]
    return []


def _left_folders(change: _Change) -> list[str]:
    """Where a file was, when the same file is now somewhere else."""
    moved = [word for word in change.dropped if _folder(word)]
    return [
        _folder(old)
        for old in moved
        if any(new.endswith(old[len(_folder(old)) :]) for new in change.added)
        and not any(new.startswith(_folder(old)) for new in change.added)
    ]


def _folder(word: str) -> str:
    folder = word.rpartition("/")[0]
    return folder if len(folder) > 2 and not folder.endswith(":/") else ""


def _knows_better(line: Line, change: _Change, revision: Revision, lesson: Lesson) -> bool:
    """A skill that has the new version as well is showing two uses, or before and after."""
    if wordings.UNDOING.search(plain(line.block.text[:1000])):
        return True
    fresh = [code_words(new) for new in revision.new if new not in revision.old]
    fresh = [words for words in fresh if words != change.old]
    is_new = any(
        (words := code_words(code)) in fresh and any(map(is_technical, words))
        for other in lesson.lines
        if other.block is line.block or not line.is_code
        for code in other.code
    )
    return is_new or _shows_successor(line, change, lesson)


def _shows_successor(line: Line, change: _Change, lesson: Lesson) -> bool:
    added = [word for word in change.added if word in lesson.words]
    if not change.added and change.successor:
        new = code_words(change.successor)
        codes = (code for other in lesson.naming(change.old[0]) for code in other.code)
        return new[:1] == change.old[:1] and any(code_words(code) == new for code in codes)
    if not added or 2 * len(added) < len(change.added):
        return False
    if not line.is_code and has(line.text, added):
        return True
    kept = [word for word in change.old[:1] if word not in change.dropped]
    others = (other for other in lesson.naming(added[0]) if other is not line)
    words = added if any(map(is_technical, added)) else [*kept, *added]
    return any(other.shows(words) for other in others)


def _came_back(copy: list[str], change: _Change, revision: Revision, history: History) -> bool:
    """Whether the last version of all has it again."""
    start, end = revision.position, revision.position + _REACH
    if history.user_asks_for([word for word in copy if word in change.dropped] or copy, start):
        return True
    again = False
    for attempt in history.attempts_in(start, end):
        edit = attempt.edit
        if edit and any(has(line, copy) for line in edit.written.split("\n")):
            again = not (change.added and has(edit.written, change.added))
        elif edit and has(edit.removed, copy):
            again = False
        elif attempt.uses(copy) and attempt.result.worked:
            again = again or not (change.added and has(attempt.text, change.added))
    return again

"""Code that a later version replaced: in a file, or in what the assistant ran or proposed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.fault import Fault, Reason
from skillward.rules.retracted.history import History
from skillward.rules.retracted.lesson import Lesson
from skillward.rules.retracted.line import Line
from skillward.rules.retracted.revisions import Revision, revisions
from skillward.rules.retracted.words import (
    code_words,
    has,
    ideas_of,
    is_path,
    is_technical,
    likeness,
)

_PLUMBING = frozenset({"echo", "print", "import", "cd", "ls", "cat", "fi", "done", "return", "set"})
_WHILE_TRYING = frozenset({"--dry-run", "--check", "--verbose", "--debug", "--help", "head"})
_FILE_NAME = re.compile(r"[\w-]+\.(?:md|txt|pdf|docx?|xlsx?|csv|png|jpe?g|mp[34]|wav|zip|log)")
_KEPT = re.compile(r"(?i)(?:\bkeep |保留 ?)(?:the )?`?([\w./-]+)", re.ASCII)
_REACH = 200  # messages in which a draft may come back


@dataclass(frozen=True, slots=True)
class _Change:
    """What became of one line of a draft."""

    old: list[str]
    dropped: list[str]
    added: list[str]
    successor: str


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    judged: set[tuple[str, str, bool]] = set()
    # A remark is better evidence than an edit, and the last word is the one that holds.
    for revision in sorted(revisions(history), key=lambda r: (not r.remark, -r.position)):
        remark = revision.remark
        for change in _changes(revision, lesson):
            key = " ".join(change.old), change.successor, bool(remark and remark.by_user)
            if key in judged:
                continue
            judged.add(key)
            find_in = _copies if change.dropped else _lacking
            for line, copy in find_in(change, revision, lesson):
                if _came_back(copy, change, revision, history):
                    continue
                subject = line.excerpt(copy)
                if remark and remark.by_user:
                    yield Fault(line, subject, Reason.CORRECTED, remark.position, remark.prose)
                else:
                    quote = remark.prose if remark else change.successor
                    yield Fault(line, subject, Reason.REPLACED, revision.position, quote)


def _changes(revision: Revision, lesson: Lesson) -> Iterator[_Change]:
    for text in dict.fromkeys(revision.old):
        old = [] if text in revision.new else code_words(text)
        if not any(word in lesson.words or _folder(word) in lesson.words for word in old):
            continue
        fresh = revision.fresh
        successor = max(reversed(fresh), key=lambda new: likeness(old, fresh[new]), default="")
        new = fresh.get(successor, [])
        if _succeeds(new, old, revision):
            dropped = [word for word in old if old.count(word) > new.count(word)]
            dropped = [word for word in dropped if word not in _WHILE_TRYING]
            added = [word for word in new if new.count(word) > old.count(word)]
            # The same job done on another file takes nothing back.
            if not (dropped and all(map(_FILE_NAME.fullmatch, (*dropped, *added)))):
                yield _Change(old, dropped, added, successor)
        elif revision.is_rewrite:
            dropped = [w for w in old if w not in _PLUMBING and w not in revision.kept]
            yield _Change(old, dropped, [], successor)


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
    is_other = new[0] != old[0] and (has(remark.text, new[:1]) or has(remark.text, old[:1]))
    is_same_job = len(old) < 4 or bool(set(old[1:]) & set(new[1:]))
    return likeness(old, new) >= 0.4 or (is_other and is_same_job)


def _copies(
    change: _Change, revision: Revision, lesson: Lesson
) -> Iterator[tuple[Line, list[str]]]:
    """The lines that teach the draft, each with the words that it has of it."""
    names = [*change.dropped, *_left_folders(change)]
    is_exchange = _is_unknown_exchange(change, lesson)
    for line in dict.fromkeys(line for name in names for line in lesson.naming(name)):
        copy = _in_code(line, change) or (_by_name(line, names, change) if is_exchange else [])
        dropped = [word for word in copy if word in names]
        is_draft = dropped and not _knows_better(line, change, revision, lesson)
        if is_draft and line.teaches(dropped[0]):
            yield line, copy


def _lacking(
    change: _Change, revision: Revision, lesson: Lesson
) -> Iterator[tuple[Line, list[str]]]:
    """The lines that still go without something that was said to be needed."""
    remark = revision.remark
    needed = [word for word in change.added if word not in _WHILE_TRYING]
    if not remark or not needed or lesson.knows(needed):
        return
    is_option = any(w[0] == "-" or w.isupper() or f"{w}=" in change.successor for w in needed)
    if is_option and (not remark.by_user or wordings.NEED.search(remark.opening)):
        for line in lesson.naming(change.old[0]):
            copy = _in_code(line, change)
            is_copy = 2 * len(copy) >= len(change.old) and line.teaches(change.old[0])
            if is_copy and not _knows_better(line, change, revision, lesson):
                yield line, copy


def _in_code(line: Line, change: _Change) -> list[str]:
    for code, words in zip(line.code, line.commands, strict=True):
        shared = [word for word in dict.fromkeys(change.old) if word in words]
        is_new = any(words.count(word) > change.old.count(word) for word in change.added)
        is_whole = code not in words and words == shared and set(shared) <= set(change.dropped)
        if (
            not is_new
            and shared
            and (len(shared) > 1 or is_whole)
            and 3 * len(shared) >= 2 * len(set(words))
        ):
            return shared
    return []


def _is_unknown_exchange(change: _Change, lesson: Lesson) -> bool:
    """One value was exchanged for another, and the skill does not know the second."""
    if not change.added or len(change.dropped) > 3:
        return False
    news = [*change.added, *filter(None, map(_folder, change.added))]
    return not any(has(lesson.whole, [w]) for w in news if is_technical(w) or len(news) == 1)


def _by_name(line: Line, names: list[str], change: _Change) -> list[str]:
    for word in (name for name in names if has(line.text, [name])):
        is_alone = not line.is_code and not any(" " in c and word in c for c in line.code)
        is_name = is_technical(word) and len(word) > 3
        context = ideas_of(" ".join(kept for kept in change.old if kept not in change.dropped))
        if is_path(word) or (is_alone and (is_name or context & line.ideas)):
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
    if _shows_successor(line, change, lesson):
        return True
    asked = revision.remark.ideas if revision.remark else frozenset()
    values = asked & ideas_of(" ".join(change.added)) - ideas_of(" ".join(change.old))
    if revision.remark and any(
        word in change.dropped for word in _KEPT.findall(revision.remark.text)
    ):
        return True
    if values and values <= lesson.ideas - line.ideas:
        return True
    fresh = [words for words in revision.fresh.values() if words != change.old]
    return bool(wordings.UNDOING.search(plain(line.block.text[:1000]))) or any(
        words in other.commands and (other.block is line.block or not line.is_code)
        for words in fresh
        for name in [word for word in words if is_technical(word)][:1]
        for other in lesson.naming(name)
    )


def _shows_successor(line: Line, change: _Change, lesson: Lesson) -> bool:
    added = [word for word in change.added if word in lesson.words]
    if not change.added and change.successor:
        new = code_words(change.successor)
        others = lesson.naming(change.old[0]) if new[:1] == change.old[:1] else ()
        return any(new in other.commands for other in others)
    if not added or 2 * len(added) < len(change.added):
        return False
    if not line.is_code and has(line.text, added):
        return True
    kept = [word for word in change.old[:1] if word not in change.dropped]
    words = added if any(map(is_technical, added)) else [*kept, *added]
    return any(
        other is not line and has(other.text, words) and other.shows(words)
        for other in lesson.naming(max(added, key=len))
    )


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

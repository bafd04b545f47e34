"""Code that a later version replaced: in a file, or in what the assistant ran or proposed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from skillward.conversations.results import Outcome
from skillward.rules.retracted.attempt import MAX_TEXT, Attempt, FileEdit
from skillward.rules.retracted.history import Remark, Timeline
from skillward.rules.retracted.lesson import Line, Reason, Retraction, WrittenLesson
from skillward.rules.retracted.words import (
    WORDS,
    code_words,
    has,
    ideas_of,
    is_path,
    is_technical,
    likeness,
    opens,
    says,
)
from skillward.text.patterns import regex

_FILE_NAME = regex(r"[\w-]+\.(?:md|txt|pdf|docx?|xlsx?|csv|png|jpe?g|mp[34]|wav|zip|log)")
_KEPT = regex(r"(?i)(?:\bkeep |保留 ?)(?:the )?`?([\w./-]+)", re.ASCII)
_REACH = 200  # messages in which a draft may come back
_MOVE = regex(r"\bmv (?:-\w+ )?(\S+/([^\s/]+)) ([^\s;&]+)")
_LOOK_BACK = 20  # messages that an objection may reach back over
_MOST_LINES = 200
_MOST_VERSIONS = 20


@dataclass(frozen=True, slots=True)
class _Change:
    """What became of one line of a draft."""

    old: list[str]
    dropped: list[str]
    added: list[str]
    successor: str


def find(lesson: WrittenLesson, history: Timeline) -> Iterator[Retraction]:
    judged: set[tuple[str, str, bool]] = set()
    # A remark is better evidence than an edit, and the last word is the one that holds.
    for revision in sorted(_revisions(history), key=lambda r: (not r.remark, -r.position)):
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
                    yield Retraction(line, subject, Reason.CORRECTED, remark.position, remark.prose)
                else:
                    quote = remark.prose if remark else change.successor
                    yield Retraction(line, subject, Reason.REPLACED, revision.position, quote)


def _changes(revision: Redraft, lesson: WrittenLesson) -> Iterator[_Change]:
    for text in dict.fromkeys(revision.old):
        old = [] if text in revision.new else code_words(text)
        if not any(word in lesson.words or _folder(word) in lesson.words for word in old):
            continue
        fresh = revision.fresh
        successor = max(reversed(fresh), key=lambda new: likeness(old, fresh[new]), default="")
        new = fresh.get(successor, [])
        if _succeeds(new, old, revision):
            dropped = [word for word in old if old.count(word) > new.count(word)]
            dropped = [word for word in dropped if word not in WORDS.words("while_trying")]
            added = [word for word in new if new.count(word) > old.count(word)]
            # The same job done on another file takes nothing back.
            if not (dropped and all(map(_FILE_NAME.fullmatch, (*dropped, *added)))):
                yield _Change(old, dropped, added, successor)
        elif revision.is_rewrite:
            dropped = [
                w for w in old if w not in WORDS.words("plumbing") and w not in revision.kept
            ]
            yield _Change(old, dropped, [], successor)


def _succeeds(new: list[str], old: list[str], revision: Redraft) -> bool:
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
    change: _Change, revision: Redraft, lesson: WrittenLesson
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
    change: _Change, revision: Redraft, lesson: WrittenLesson
) -> Iterator[tuple[Line, list[str]]]:
    """The lines that still go without something that was said to be needed."""
    remark = revision.remark
    needed = [word for word in change.added if word not in WORDS.words("while_trying")]
    if not remark or not needed or lesson.knows(needed):
        return
    is_option = any(w[0] == "-" or w.isupper() or f"{w}=" in change.successor for w in needed)
    if is_option and (not remark.by_user or says("need", remark.opening)):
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


def _is_unknown_exchange(change: _Change, lesson: WrittenLesson) -> bool:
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


def _knows_better(line: Line, change: _Change, revision: Redraft, lesson: WrittenLesson) -> bool:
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
    return says("undoing", line.block.text[:1000]) or any(
        words in other.commands and (other.block is line.block or not line.is_code)
        for words in fresh
        for name in [word for word in words if is_technical(word)][:1]
        for other in lesson.naming(name)
    )


def _shows_successor(line: Line, change: _Change, lesson: WrittenLesson) -> bool:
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


def _came_back(copy: list[str], change: _Change, revision: Redraft, history: Timeline) -> bool:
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


@dataclass(frozen=True, eq=False)
class Redraft:
    old: Sequence[str]
    new: Sequence[str]
    position: int
    remark: Remark | None = None
    """What called for it."""
    is_rewrite: bool = False
    """Whether the new is known to stand for all of the old. If not, only a like line does."""

    @cached_property
    def fresh(self) -> dict[str, list[str]]:
        """The words of each new line. A line that was there before is nobody's successor."""
        return {line: code_words(line) for line in self.new if line not in self.old}

    @cached_property
    def kept(self) -> frozenset[str]:
        return frozenset(word for line in self.new for word in code_words(line))


class _Version(NamedTuple):
    text: str
    position: int


def _revisions(history: Timeline) -> Iterator[Redraft]:
    """The places in a conversation where code was done again."""
    for remark in history.disputes:
        if not remark.approves:
            yield from _after(remark, history)
    yield from _of_files(history)
    yield from _of_places(history)
    yield from _of_crashes(history)


def _after(remark: Remark, history: Timeline) -> Iterator[Redraft]:
    (start, end), at = history.turn_around(remark), remark.position
    shown, ran = _code_in(history, start if remark.by_user else max(start, at - 8), at)
    shown_after, ran_after = _code_in(history, at, end if remark.by_user else min(end, at + 8))
    if (
        not remark.by_user
        and not shown_after + ran_after
        and not (remark.is_blunt or "```" in remark.text)
    ):
        return
    # It may quote the draft that it gives up.
    proposed = [code for code in remark.code if not any(code in old for old in shown + ran)]
    new = [*shown_after, *ran_after, *proposed]
    if not new:
        return
    replies = history.remarks_in(at - 1, end)
    is_redrafted = any("```" in reply.text for reply in replies if not reply.by_user)
    is_redrafted = is_redrafted or any(attempt.edit for attempt in history.attempts_in(at, end))
    yield Redraft(shown, new, at, remark, is_redrafted and _is_same_job(shown, new))
    yield Redraft(ran, new, at, remark)
    if remark.by_user and any(opens("ban", s) for s in remark.sentences):
        # A ban on something further back. It is an option that the same command now goes without.
        for old in _code_in(history, at - _LOOK_BACK, start)[1]:
            same = [line for line in new if line.split()[:2] == old.split()[:2]]
            if same and any(w[0] == "-" and w not in same[0] for w in old.split()):
                yield Redraft([old], same, at, remark)


def _of_files(history: Timeline) -> Iterator[Redraft]:
    """Each version of a file, against the last one that was written for the same job."""
    files: dict[str, list[_Version]] = {}
    for attempt in history.attempts:
        if not (edit := attempt.edit) or not attempt.result.worked:
            continue
        versions, at = files.setdefault(edit.path, []), attempt.position
        text, since = versions[-1] if versions else ("", at)
        if edit.removed not in text:  # what the assistant did not write is no draft, until faulted
            text = f"{text}\n{edit.removed}"
            if any(not a.result.worked for a in history.attempts_in(at - 8, at)):
                versions.append(_Version(text, since))
        after = text.replace(edit.removed, edit.written, 1) if edit.removed else edit.written
        if versions and _is_next_job(text, edit, history.remarks_in(since, at)):
            yield from _superseded(versions)
            versions.clear()
        versions.append(_Version(after, at))
    for versions in files.values():
        yield from _superseded(versions)


def _is_next_job(before: str, edit: FileEdit, remarks: list[Remark]) -> bool:
    """A scratch file is written over for one job after another."""
    asked = [remark for remark in remarks if remark.by_user][-1:]
    if any(remark.moves_on for remark in asked):
        return True
    is_explained = asked[0].comments if asked else remarks
    return not (edit.removed or is_explained or _is_same_job([before], [edit.written]))


def _superseded(versions: list[_Version]) -> Iterator[Redraft]:
    for old, following in pairwise(versions[-_MOST_VERSIONS:]):
        final = _lines(versions[-1].text)
        yield Redraft(_lines(old.text), final, following.position, is_rewrite=True)


def _of_places(history: Timeline) -> Iterator[Redraft]:
    """A file that the assistant had just put somewhere, and moved or saved again when told."""
    for first, second in pairwise(history.attempts):
        remarks = [r for r in history.remarks_in(first.position, second.position) if r.by_user]
        if not remarks or remarks[-1].moves_on:
            continue
        remark = remarks[-1]
        if (move := _MOVE.search(second.text)) and move[1].rpartition("/")[0] in first.text:
            old, new = move[1], f"{move[3].removesuffix(move[2]).rstrip('/')}/{move[2]}"
        elif first.edit and second.edit and remark in history.disputes:
            old, new = first.edit.path, second.edit.path
        else:
            continue
        if old != new and old.rpartition("/")[2] == new.rpartition("/")[2]:
            yield Redraft([f"file {old}"], [f"file {new}"], remark.position, remark)


def _of_crashes(history: Timeline) -> Iterator[Redraft]:
    """A program that raised an error, against the last one that ran well in the same turn."""
    for failure in history.failures:
        at = failure.position
        if failure.result.outcome is Outcome.FAILED and (old := _source(failure, history)):
            users = (r.position for r in history.remarks_in(at, at + _LOOK_BACK) if r.by_user)
            later = history.attempts_in(at, next(users, at + _LOOK_BACK))
            if any(attempt.installs for attempt in later):
                continue
            for attempt in reversed(later):
                if attempt.result.worked and (new := _source(attempt, history)):
                    if attempt.text != failure.text:
                        probes = all(line in old or line.startswith("print") for line in new)
                        is_rewrite = _is_same_job(old, new) and not probes
                        yield Redraft(old, new, attempt.position, is_rewrite=is_rewrite)
                    break


def _source(attempt: Attempt, history: Timeline) -> list[str]:
    """The code that a call runs: its own, or that of a script which was just written."""
    edits = (a.edit for a in history.attempts_in(attempt.position - 6, attempt.position))
    scripts = [e.written for e in edits if e and not e.removed and e.path in attempt.call.command]
    return _lines(scripts[-1] if scripts else attempt.call.text("code")[:MAX_TEXT])


def _code_in(history: Timeline, start: int, end: int) -> tuple[list[str], list[str]]:
    """The lines that the assistant showed or wrote, and those that it ran."""
    shown = [c for r in history.remarks_in(start, end) if not r.by_user for c in r.code]
    ran: list[str] = []
    for attempt in history.attempts_in(start, end):
        if attempt.edit:
            shown += _lines(attempt.edit.written)
        elif attempt.result.worked:
            ran += _lines(attempt.text.replace("&&", "\n"))
    return shown[-_MOST_LINES:], ran[-_MOST_LINES:]


def _lines(text: str) -> list[str]:
    return [line for source in text.split("\n")[:_MOST_LINES] if (line := source.strip())]


def _is_same_job(old: list[str], new: list[str]) -> bool:
    return likeness(code_words(" ".join(old)), code_words(" ".join(new))) >= 0.25

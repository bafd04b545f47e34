"""Code that a later version replaced: in a file, or in what the assistant ran or proposed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skillward.checks.retracted.fault import Fault, Reason
from skillward.checks.retracted.history import MAX_TEXT, Attempt, History, Remark
from skillward.checks.retracted.lesson import Lesson, Line
from skillward.checks.retracted.words import FILLER, has, is_technical, normal, words_of

_HERE_DOCUMENT = re.compile(r"cat\s*>\s*(\S+)\s*<<-?\s*['\"]?(\w+)['\"]?\n(.*?)\n\2", re.DOTALL)
_PLUMBING = frozenset({"echo", "print", "import", "cd", "ls", "cat", "fi", "done", "return", "set"})


@dataclass(frozen=True, slots=True)
class _Revision:
    old: Sequence[str]
    new: Sequence[str]
    position: int
    remark: Remark | None = None
    """What called for it."""
    is_rewrite: bool = True
    """Whether the new is known to stand for all of the old. If not, only a like line does."""


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    for revision in (*_after_disputes(history), *_of_files(history)):
        gone = [old.strip() for old in revision.old if old not in revision.new]
        drafts = [
            (old, words) for old in gone if len(lesson.words.intersection(words := _words(old))) > 1
        ]
        versions = [(new.strip(), _words(new)) for new in revision.new] if drafts else []
        for _, old in drafts:
            if fault := _judge(old, versions, revision, lesson, history):
                yield fault


def _judge(
    old: list[str],
    versions: list[tuple[str, list[str]]],
    revision: _Revision,
    lesson: Lesson,
    history: History,
) -> Fault | None:
    text, new = max(versions, key=lambda version: _likeness(old, version[1]), default=("", []))
    if _likeness(old, new) >= 0.4:
        dropped = [word for word in old if word not in new]
        if len(old) > 1 and old[0] == new[0] and sorted(old) != sorted(new) and not dropped:
            dropped = [word for word in old if old.count(word) > new.count(word)]
    elif revision.is_rewrite:
        kept = {word for _, words in versions for word in words}
        dropped, new = [word for word in old if word not in kept and word not in _PLUMBING], []
    else:
        return None
    dropped = [word for word in dropped if word in lesson.words]
    added = [word for word in new if new.count(word) > old.count(word)]
    if not dropped or history.user_asks_for(dropped, after=revision.position):
        return None
    for line in dict.fromkeys(line for word in dropped for line in lesson.naming(word)):
        copy = _copy_in(line, old, dropped, added)
        if copy and not _is_learnt(added, line, lesson) and not _came_back(copy, revision, history):
            subject = max(line.code, key=lambda code: _likeness(old, _words(code)))
            if line.teaches(next(word for word in dropped if word in copy)):
                remark = revision.remark
                if remark and remark.by_user:
                    return Fault(line, subject, Reason.CORRECTED, remark.position, remark.prose)
                return Fault(line, subject, Reason.REPLACED, revision.position, text)
    return None


def _copy_in(line: Line, old: list[str], dropped: list[str], added: list[str]) -> list[str]:
    """The words of the draft that the line repeats, if they are enough to make it that draft."""
    for code in line.code:
        words = _words(code)
        shared = [word for word in dict.fromkeys(old) if word in words]
        if not set(shared) & set(dropped) or any(words.count(w) > old.count(w) for w in added):
            continue
        is_like = len(shared) > 1 and 3 * len(shared) >= 2 * len(set(words))
        if is_like or (len(words) == 1 and added and is_technical(words[0])):
            return shared
    return []


def _is_learnt(added: list[str], line: Line, lesson: Lesson) -> bool:
    """A skill that has the new version as well is showing two uses, or before and after."""
    return (
        bool(added)
        and any(
            other is not line and has(other.text, added) and other.shows(added)
            for other in lesson.naming(added[0])
            if max(map(len, added)) > 2
        )
    ) or (bool(added) and not line.is_code and has(line.text, added))


def _came_back(copy: list[str], revision: _Revision, history: History) -> bool:
    """Whether the last version of all has it again."""
    again = False
    for attempt in history.attempts_in(revision.position, revision.position + 200):
        _, removed, written = _edit(attempt)
        if any(has(line, copy) for line in written.split("\n")):
            again = True
        elif has(removed, copy):
            again = False
        elif attempt.uses(copy) and attempt.result.worked:
            again = True
    return again


def _of_files(history: History) -> Iterator[_Revision]:
    files: dict[str, str] = {}
    for attempt in history.attempts:
        path, removed, written = _edit(attempt)
        if not path or not attempt.result.worked:
            continue
        before = files.get(path, "")
        if removed and removed not in before:  # a file that the assistant did not write
            before = f"{before}\n{removed}"
        files[path] = before.replace(removed, written) if removed else written
        if before:
            old, new = before.split("\n"), files[path].split("\n")
            changed = [line for line in new if line not in old]
            yield _Revision(old, changed + [line for line in new if line in old], attempt.position)


def _after_disputes(history: History) -> Iterator[_Revision]:
    for remark in history.remarks:
        if not remark.disputes:
            continue
        start, end = history.turn_around(remark)
        at = remark.position
        shown, ran = _code_in(history, start, at)
        if not shown and not ran:
            continue
        shown_after, ran_after = _code_in(history, at, end)
        new = [*shown_after, *ran_after]
        if not remark.by_user:  # it may quote the draft that it gives up
            new += [code for code in remark.code if not any(code in old for old in shown + ran)]
        is_redrafted = any(
            "```" in r.text for r in history.remarks_in(at - 1, end) if not r.by_user
        )
        if new:
            yield _Revision(shown, new, at, remark, is_redrafted and _is_same_job(shown, new))
            yield _Revision(ran, new, at, remark, is_rewrite=False)


def _code_in(history: History, start: int, end: int) -> tuple[list[str], list[str]]:
    """The lines that the assistant showed or wrote, and those that it ran."""
    shown = [c for r in history.remarks_in(start, end) if not r.by_user for c in r.code]
    ran: list[str] = []
    for attempt in history.attempts_in(start, end):
        if written := _edit(attempt)[2]:
            shown += written.split("\n")
        else:
            ran += re.split(r"\n|&&", attempt.text)
    return shown, ran


def _is_same_job(old: list[str], new: list[str]) -> bool:
    return _likeness(_words(" ".join(old)), _words(" ".join(new))) >= 0.25


def _edit(attempt: Attempt) -> tuple[str, str, str]:
    """For a call that changes a file: its path, the text that goes, and the text that comes."""
    call = attempt.call
    path = call.text("path") or call.text("file_path")
    removed = call.text("old_string") or call.text("old_str")
    written = call.text("content") or call.text("new_string") or call.text("new_str")
    if patch := call.text("patch"):
        lines = patch[:MAX_TEXT].split("\n")
        path = path or next((line.partition("File: ")[2] for line in lines if "File: " in line), "")
        removed, written = ("\n".join(x[1:] for x in lines if x[:1] == sign) for sign in "-+")
    elif "<<" in attempt.text and (document := _HERE_DOCUMENT.search(attempt.text)):
        path, written = document[1], document[3]
    if not path or not (removed or written):
        return "", "", ""
    return path, normal(removed[:MAX_TEXT]), normal(written[:MAX_TEXT])


def _words(code: str) -> list[str]:
    """Without comments, and without the slots and variables in which copies differ."""
    code = re.sub(r"(?:^|\s)#.*|<[\w -]+>|\$\{?\w+\}?", " ", code)
    return [word for word in words_of(code) if word not in FILLER]


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    return 2 * len(set(one) & set(other)) / (len(set(one)) + len(set(other)) or 1)

"""The places in a conversation where code was done again."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from skillward.conversations.results import Outcome
from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.attempt import MAX_TEXT, Attempt, Edit
from skillward.rules.retracted.history import History, Remark
from skillward.rules.retracted.words import code_words, likeness

_MOVE = re.compile(r"\bmv (?:-\w+ )?(\S+/([^\s/]+)) ([^\s;&]+)")
_LOOK_BACK = 20  # messages that an objection may reach back over
_MOST_LINES = 200
_MOST_VERSIONS = 20


@dataclass(frozen=True, eq=False)
class Revision:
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


def revisions(history: History) -> Iterator[Revision]:
    for remark in history.disputes:
        if not remark.approves:
            yield from _after(remark, history)
    yield from _of_files(history)
    yield from _of_places(history)
    yield from _of_crashes(history)


def _after(remark: Remark, history: History) -> Iterator[Revision]:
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
    yield Revision(shown, new, at, remark, is_redrafted and _is_same_job(shown, new))
    yield Revision(ran, new, at, remark)
    if remark.by_user and any(wordings.BAN.opens(plain(s)) for s in remark.sentences):
        # A ban on something further back. It is an option that the same command now goes without.
        for old in _code_in(history, at - _LOOK_BACK, start)[1]:
            same = [line for line in new if line.split()[:2] == old.split()[:2]]
            if same and any(w[0] == "-" and w not in same[0] for w in old.split()):
                yield Revision([old], same, at, remark)


def _of_files(history: History) -> Iterator[Revision]:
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


def _is_next_job(before: str, edit: Edit, remarks: list[Remark]) -> bool:
    """A scratch file is written over for one job after another."""
    asked = [remark for remark in remarks if remark.by_user][-1:]
    if any(remark.moves_on for remark in asked):
        return True
    is_explained = asked[0].comments if asked else remarks
    return not (edit.removed or is_explained or _is_same_job([before], [edit.written]))


def _superseded(versions: list[_Version]) -> Iterator[Revision]:
    for old, following in pairwise(versions[-_MOST_VERSIONS:]):
        final = _lines(versions[-1].text)
        yield Revision(_lines(old.text), final, following.position, is_rewrite=True)


def _of_places(history: History) -> Iterator[Revision]:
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
            yield Revision([f"file {old}"], [f"file {new}"], remark.position, remark)


def _of_crashes(history: History) -> Iterator[Revision]:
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
                        yield Revision(old, new, attempt.position, is_rewrite=is_rewrite)
                    break


def _source(attempt: Attempt, history: History) -> list[str]:
    """The code that a call runs: its own, or that of a script which was just written."""
    edits = (a.edit for a in history.attempts_in(attempt.position - 6, attempt.position))
    scripts = [e.written for e in edits if e and not e.removed and e.path in attempt.call.command]
    return _lines(scripts[-1] if scripts else attempt.call.text("code")[:MAX_TEXT])


def _code_in(history: History, start: int, end: int) -> tuple[list[str], list[str]]:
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

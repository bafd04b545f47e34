"""A listing that came back empty once, saved as the way things are."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.attempt import Attempt
from skillward.rules.retracted.fault import Fault, Reason
from skillward.rules.retracted.history import History
from skillward.rules.retracted.lesson import Lesson
from skillward.rules.retracted.line import Line
from skillward.rules.retracted.words import has, ideas_of, is_path

_CONTAINERS = ideas_of("folder directory listing list results output query 目录 文件夹 列表 结果")
_EXPLAINS = re.compile(r"\b(?:means|without|again|retry)\b|说明|意味|重试|再[查列看]")
_CUE = re.compile("empty|blank| no |othing|zero|never|[空没不]")
_AT_A_TIME = re.compile(r"\b(?:after|before|first|until|once)\b|[前后]")


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    for line in lesson.statements:
        if _CUE.search(line.text) and _says_empty(line) and (evidence := _was_full(line, history)):
            yield Fault(line, line.text, Reason.CONTRADICTED, *evidence)


def _says_empty(line: Line) -> bool:
    text = plain(line.text)
    if not (empty := wordings.EMPTY.search(text)) or not line.is_flat:
        return False
    is_denied = wordings.NEGATION.search(text[max(0, empty.start() - 30) : empty.start() + 1])
    return not is_denied and not _EXPLAINS.search(text)


def _was_full(line: Line, history: History) -> tuple[int, str] | None:
    """Where a listing that came back empty was shown to have things in it."""
    about = line.ideas | ideas_of(line.block.section.title)
    for empty in history.attempts:
        if not empty.found_nothing or not about & (_CONTAINERS | history.occasion(empty)):
            continue
        at = empty.position
        later = (a for a in history.attempts_in(at, at + 20) if _looks_again(empty, a))
        full = next((a for a in later if a.result.worked and not a.found_nothing), None)
        if full and any(has(line.text, [word]) for word in set(full.words) - set(empty.words)):
            continue  # it tells where the things are
        for remark in history.remarks_in(at, at + 8):
            is_shown = full and full.position > remark.position and remark in history.disputes
            if remark.by_user and (is_shown or wordings.FULL.search(remark.opening)):
                return remark.position, remark.text
        if full and about & empty.ideas and not _AT_A_TIME.search(line.text):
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

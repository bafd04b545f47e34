"""A listing that came back empty once, saved as the way things are."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.checks.prose import plain
from skillward.checks.retracted import wordings
from skillward.checks.retracted.attempt import Attempt
from skillward.checks.retracted.fault import Fault, Reason
from skillward.checks.retracted.history import History
from skillward.checks.retracted.lesson import Lesson
from skillward.checks.retracted.line import Line
from skillward.checks.retracted.words import ideas_of, is_path

_CONTAINERS = ideas_of("folder directory listing list results output query 目录 文件夹 列表 结果")
_AT_A_TIME = re.compile(r"\b(?:after|before|first|until|once)\b|[前后]")


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    for line in lesson.statements:
        is_claim = wordings.EMPTY.search(plain(line.text)) and line.is_flat
        if is_claim and (evidence := _was_full(line, history)):
            yield Fault(line, line.text, Reason.CONTRADICTED, *evidence)


def _was_full(line: Line, history: History) -> tuple[int, str] | None:
    """Where a listing that came back empty was shown to have things in it."""
    about = line.ideas | ideas_of(line.block.section.title)
    for empty in history.attempts:
        if not empty.found_nothing or not about & (_CONTAINERS | empty.ideas):
            continue
        for remark in history.remarks_in(empty.position, empty.position + 8):
            if remark.by_user and wordings.FULL.search(plain(remark.text)):
                return remark.position, remark.text
        if about & empty.ideas and not _AT_A_TIME.search(line.text):
            for later in history.attempts_in(empty.position, empty.position + 20):
                if _looks_again(empty, later) and later.result.worked and not later.found_nothing:
                    return later.position, later.result.output
    return None


def _looks_again(empty: Attempt, later: Attempt) -> bool:
    paths = {word for word in empty.words if is_path(word)}
    is_same_tool = later.words[:1] == empty.words[:1]
    return later.text == empty.text or (is_same_tool and bool(paths) and paths <= set(later.words))

"""How changes and their diffs look."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence

from skillward.commands.interface import Line, Reply, Style, Styled
from skillward.commands.render import columns
from skillward.history.change import Change
from skillward.text.display import counted, excerpt

_DIFF_STYLES: dict[str, Style] = {"+": "green", "-": "red", "@": "cyan"}


def changes_reply(changes: Sequence[Change], if_none: str) -> Reply:
    return Reply(
        [change.to_json() for change in changes], lambda: change_lines(changes) or [if_none]
    )


def change_lines(changes: Sequence[Change]) -> list[Line]:
    return columns(
        [
            (
                Styled(str(change.id), "cyan"),
                Styled(time.strftime("%Y-%m-%d %H:%M", time.localtime(change.at)), "dim"),
                Styled(change.action, "red") if change.removes else change.action,
                Styled(excerpt(change.name, 64), "bold"),
                "" if change.action == "baseline" else change.author.actor,
                _remarks(change),
            )
            for change in changes
        ]
    )


def diff_lines(diff: str) -> Iterator[Line]:
    for line in diff.removesuffix("\n").split("\n") if diff else ():
        style = "bold" if line.startswith(("--- ", "+++ ")) else _DIFF_STYLES.get(line[:1])
        yield Styled(line, style) if style else line


def _remarks(change: Change) -> str:
    findings = counted(len(change.findings), "finding") if change.findings else ""
    remarks: Iterable[str | None] = (change.author.model, findings, excerpt(change.note))
    return ", ".join(filter(None, remarks))

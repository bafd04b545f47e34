"""Traces each line of a SKILL.md to the change that added it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from skillward.curation.decline import Decline, decline_of
from skillward.errors import SkillwardError
from skillward.history.change import Change
from skillward.history.diffs import matcher
from skillward.history.history import History
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from skillward.skills.catalog import Entry
from skillward.text.display import excerpt
from skillward.workspace import Workspace

_BRINGING_BACK = ("undo", "restore", "rollback")


class Blamed(NamedTuple):
    text: str
    change: Change | None
    """None for a line that is older than the history that is kept."""


class Blame(NamedTuple):
    entry: Entry
    lines: Sequence[Blamed]
    decline: Decline | None


def blame(workspace: Workspace, entry: Entry) -> Blame:
    if why := entry.load().unreadable:
        raise SkillwardError(f"SKILL.md of '{excerpt(entry.name)}' {why}.")
    transaction, target = workspace.part(Transaction), Target("skill", entry.folder)
    with transaction.lock():
        transaction.history.snapshot(target)
        return Blame(entry, _traced(transaction.history, target), decline_of(transaction, target))


def _traced(history: History, target: Target) -> Sequence[Blamed]:
    """Of the last version on record. A line that is moved or brought back keeps its change."""

    def lines(version: int | None) -> list[str]:
        skill = target.skill(history.tree(version))
        return skill.text.removesuffix("\n").split("\n") if skill and skill.text else []

    changes = history.of([target])[::-1]
    blamed = [Blamed(text, None) for text in lines(changes[0].before)] if changes else []
    at_version = {changes[0].before: blamed} if changes else {}
    for change in changes:
        if change.action in _BRINGING_BACK and change.after in at_version:
            blamed = at_version[change.after]
        else:
            blamed = at_version[change.after] = _carried(blamed, lines(change.after), change)
    return blamed


def _carried(old: list[Blamed], new: list[str], change: Change) -> list[Blamed]:
    kept: dict[int, Blamed] = {}
    gone: dict[str, Blamed] = {}
    for tag, start, end, at, _ in matcher([line.text for line in old], new).get_opcodes():
        lines = old[start:end]
        if tag == "equal":
            kept.update(enumerate(lines, at))
        else:
            gone.update((line.text, line) for line in lines if any(map(str.isalnum, line.text)))
    return [kept.get(at) or gone.pop(text, Blamed(text, change)) for at, text in enumerate(new)]

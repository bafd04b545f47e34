"""Finds the change to blame: for each line of a skill, and for a fall in its success rate.

A fall must be more than chance explains, by Fisher's exact test, one-sided. Repeating a test after
every use would sooner or later blame an innocent change, so it is made only at a few fixed numbers
of uses, which share the significance level between them (Bonferroni).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from math import comb
from typing import NamedTuple

from skillward.curation.applying import read
from skillward.curation.revision import withdraw
from skillward.history.change import Author, Change
from skillward.history.diffs import matcher
from skillward.history.history import History
from skillward.history.selection import is_in_roots
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from skillward.skills.catalog import Entry
from skillward.store.notices import post
from skillward.store.stale import Lifecycle
from skillward.store.uses import failed_since, uses_of
from skillward.text.display import excerpt

LOOKS = (5, 10, 20, 40)
_CHANGES_SUSPECTED = 10
_BRINGING_BACK = ("undo", "restore", "rollback")
_FRESH_STARTS = ("baseline", "create", "withdraw", *_BRINGING_BACK)


@dataclass(frozen=True)
class Decline:
    change: Change
    before: Sequence[bool]
    """Whether each use worked, oldest first."""
    after: Sequence[bool]
    later: Sequence[Change]
    """The changes since, newest first, which must be undone before it can be."""

    @property
    def figures(self) -> str:
        return (
            f"it ran without failure or correction in {sum(self.before)} of {len(self.before)} "
            f"conversations before change {self.change.id}, and in {sum(self.after)} of "
            f"{len(self.after)} since"
        )

    def __str__(self) -> str:
        undo = ", then ".join(f"`skillward undo {c.id}`" for c in (*self.later, self.change))
        return f"{self.figures}, a fall that chance does not explain. To take it back: {undo}."


class Blamed(NamedTuple):
    text: str
    change: Change | None
    """None for a line that is older than the history that is kept."""


def blame(transaction: Transaction, entry: Entry) -> tuple[Sequence[Blamed], Decline | None]:
    """Each line of its SKILL.md, and the decline that stands."""
    target = Target("skill", read(entry).folder)
    with transaction.lock():
        transaction.history.snapshot(target)
        return _traced(transaction.history, target), decline_of(transaction, target)


def _traced(history: History, target: Target) -> Sequence[Blamed]:
    """Of the last version on record. A line that is moved or brought back keeps its change."""

    def lines(version: int | None) -> list[str]:
        skill = target.skill(history.tree(version))
        return skill.text.removesuffix("\n").split("\n") if skill and skill.text else []

    changes = history.find([target])[::-1]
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


def has_fallen(before: Sequence[bool], after: Sequence[bool], significance: float) -> bool:
    """Where nothing has changed, this is ever true with a probability under `significance`."""
    looks = (after[:size] for size in LOOKS if size <= len(after))
    if not any(_p_value(before, seen) < significance / len(LOOKS) for seen in looks):
        return False
    latest = after[-LOOKS[0] :]
    return sum(latest) / len(latest) < sum(before) / len(before)  # it has not recovered


def decline_of(transaction: Transaction, target: Target) -> Decline | None:
    """Of the latest changes, the one at which the uses divide most sharply."""
    history = transaction.history
    # Uses in one conversation go well or badly together, so each conversation counts once.
    uses = {
        use.conversation or use.at: use
        for use in uses_of(transaction.store, history.key(target))
        if use.outcome == "failed" or use.went_well
    }.values()
    found = []
    changes = history.find([target], limit=_CHANGES_SUSPECTED)
    for change in takewhile(lambda c: c.action not in _FRESH_STARTS and not c.removes, changes):
        # A change that passed no gate is on record only from when it was noticed.
        digest = history.versions.digest(change.after)
        start = min([change.at, *(use.at for use in uses if use.digest == digest)])
        before = [use.went_well for use in uses if use.at < start][-LOOKS[-1] :]
        after = [use.went_well for use in uses if use.at >= start]
        if has_fallen(before, after, transaction.workspace.settings.decline_significance):
            found.append(Decline(change, before, after, changes[: changes.index(change)]))
    return min(found, key=lambda one: _p_value(one.before, one.after), default=None)


def declines(transaction: Transaction, since: float = 0) -> list[Decline]:
    """Those that stand now, among the skills with a failed use `since`. Nothing is written."""
    workspace = transaction.workspace
    paths = map(workspace.profile.path, failed_since(workspace.store, since))
    targets = filter(partial(is_in_roots, workspace), (Target("skill", path) for path in paths))
    return [decline for target in targets if (decline := decline_of(transaction, target))]


def new_declines(transaction: Transaction, since: float = 0) -> Iterator[Decline]:
    """Those that nobody has been told of."""
    for decline in declines(transaction, since):
        key = transaction.history.key(decline.change.target)
        if decline.change.id > Lifecycle(transaction.store).last_decline(key):
            yield decline


def answer(transaction: Transaction, decline: Decline, author: Author) -> Change | None:
    """Tell the owner, once. If the change was a lesson, withdraw it, and return that change."""
    change = decline.change
    withdrawal = withdraw(transaction, change, author, decline.figures)
    name = excerpt(change.name, 64)
    text = f"'{name}' got worse: {decline}"
    if withdrawal:
        text = f"A lesson was withdrawn from '{name}': {decline.figures}."
    with transaction.store.transaction():
        Lifecycle(transaction.store).note_decline(transaction.history.key(change.target), change.id)
        post(transaction.store, "owner", text)
    return withdrawal


def answer_all(transaction: Transaction, since: float) -> None:
    for decline in new_declines(transaction, since):
        answer(transaction, decline, Author("curator"))


def _p_value(before: Sequence[bool], after: Sequence[bool]) -> float:
    """The chance of so many failures or more among `after`, were the outcomes dealt at random."""
    size, total = len(after), len(before) + len(after)
    failed = total - sum(before) - sum(after)
    tail = range(size - sum(after), size + 1)
    return sum(comb(failed, k) * comb(total - failed, size - k) for k in tail) / comb(total, size)

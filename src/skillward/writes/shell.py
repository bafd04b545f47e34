"""Watches a tool whose effect cannot be known beforehand, such as a shell command."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from skillward.history.change import Change, Edit
from skillward.history.log import log
from skillward.history.rollback import roll_back
from skillward.history.target import Target, memory_targets
from skillward.skills.files import SKILL_FILE, tree_digest
from skillward.text.display import excerpt
from skillward.writes.batch import Loss
from skillward.writes.gate import Draft, is_broken, judge
from skillward.writes.guard import scopes
from skillward.writes.losses import dangling_note
from skillward.writes.outcome import Outcome, listed
from skillward.writes.step import Step
from skillward.writes.turn import Turn

_TOLD = 10
_TOKEN = re.compile(r"[^\s/\\'\"`;|&<>(),=]+")
# These bring in other people's work, wherever they are run.
_VERSION_CONTROL = re.compile(
    r"\bgit\b[^\n;&|]{0,300}\b(?:pull|merge|rebase|checkout|switch|restore|reset|stash|revert|cherry-pick)\b"
)
_PERSONAL = re.compile(
    r"\bskillward['\"]?[\s,]+(?:['\"]?-\S+[\s,]+)*['\"]?(approve|adopt|forget|merge)\b"
)
# A commit message or a search may name such a command without giving it.
_ONLY_QUOTES = re.compile(r"(?:^|(?<=[;&|\n]))[ \t]*(?:git|grep|rg) [^;&|\n`(]*")


def personal_command(text: str) -> str | None:
    """The Skillward command in `text` that only a person may give, if there is one."""
    match = _PERSONAL.search(_ONLY_QUOTES.sub("", text))
    return match[1] if match else None


class Watch:
    """`begin` before the call, and `conclude` after it."""

    def __init__(self, turn: Turn, text: str) -> None:
        """`text` is all that the call says: its command or code, and its working folder."""
        self._turn, self._writer, self._workspace = turn, turn.writer, turn.workspace
        self._words = set(_TOKEN.findall(text))
        self._text = text
        self._imports_work = bool(_VERSION_CONTROL.search(text))
        self._began_at: dict[Target, int | None] = {}

    def begin(self) -> Watch:
        """Keep what a person did before the call: it is not its doing, and may not outlast it."""
        transaction = self._writer.transaction
        if any(root.path.name in self._words for root in self._workspace.roots):
            self._writer.sync.run()
        if named := [target for target in self._candidates() if self._names(target)]:
            with transaction.lock():
                self._began_at = {
                    target: transaction.history.look(target).version for target in named
                }
        return self

    def conclude(self) -> Outcome:
        author = self._turn.author
        stranger = replace(author, actor="unknown", model=None, batch=None)
        found = self._writer.sync.run(lambda target: author if self._names(target) else stranger)
        changes = [change for change in found if change.action != "baseline"]
        changes += self._seen_by_others({change.target for change in changes})
        self._turn.note(changes)
        notes: list[str] = []
        for number, change in enumerate(changes):
            if number < _TOLD or change.author.is_agent:
                moved = change.removes and any(c.after == change.before for c in changes)
                notes += [] if moved else self._review(change)
        if len(notes) > 3 * _TOLD or len(changes) > _TOLD:
            notes = [
                *notes[: 3 * _TOLD],
                f"{len(changes)} skills changed: see `skillward history`.",
            ]
        return Outcome("done", notes=notes, changes=changes)

    def _seen_by_others(self, found: Collection[Target]) -> Iterator[Change]:
        """What a long call did may have been recorded by another conversation's look."""
        history, author = self._writer.transaction.history, self._turn.author
        for target, version in self._began_at.items():
            last = None if target in found else history.latest([target])
            if last and last.before == version != last.after and last.author.actor == "unknown":
                yield history.attribute(last, author)

    def _candidates(self) -> list[Target]:
        entries = self._workspace.catalog.entries
        skills = [e.folder for e in entries if e.path.rpartition("/")[2] in self._words]
        return [
            *(Target("skill", path) for path in skills),
            *memory_targets(self._workspace.profile),
        ]

    def _names(self, target: Target) -> bool:
        """Whether the call spells out this path, in whatever way it reaches the library."""
        name = target.path.name
        if name not in self._words or self._imports_work:
            return False
        as_path = f"/{name}" in self._text or f"{name}/" in self._text
        return as_path or not self._words.isdisjoint({target.path.parent.name, SKILL_FILE})

    def _review(self, change: Change) -> Sequence[str]:
        history, target, name = (
            self._writer.transaction.history,
            change.target,
            excerpt(change.name),
        )
        if target.kind == "memory":
            return [f"{name} changed on disk (change {change.id})."]
        before, after = (target.skill(history.tree(v)) for v in (change.before, change.after))
        if after is None:
            return self._removed(change, before.body if before else "")
        verifier = self._writer.verifier
        ruling = judge(verifier, Draft(before, after, change.author, (), self._turn.transcript))
        history.attach(change, ruling.added)
        if (
            before
            and change.author.is_agent
            and is_broken(after, ruling.verdict)
            and not is_broken(before, verifier.verdict(before, verifier.examine(before)))
        ):
            why = "the call left it structurally broken"
            write = Edit(target, "rollback", before.files, note=f"undoes change {change.id}: {why}")
            self._turn.note(self._writer.transaction.apply([write], change.author))
            log(self._workspace.profile, "rollback", name=change.name, change=change.id, why=why)
            return [
                f"This call left the skill '{name}' broken, so the good version was put back. "
                f"What you wrote is in history as change {change.id}.\n{listed(ruling.added)}"
            ]
        digest = tree_digest(after.files)
        verifier.record(ruling.verdict, ruling.examination, digest, change.author.model)
        status = ruling.verdict.status
        said = f"The skill '{name}' changed on disk (change {change.id}) and is {status}."
        notes = [f"{said}\n{listed(ruling.added)}".rstrip(), *ruling.notes, *ruling.remarks]
        if before and before.name != after.name:
            notes += filter(None, [dangling_note(self._workspace, target.path, {before.name})])
        return notes

    def _removed(self, change: Change, text: str) -> Sequence[str]:
        name, folder = excerpt(change.name), change.target.path
        if change.author.is_agent and change.removes:
            keys = scopes(self._workspace, folder.name) | scopes(self._workspace, change.name)
            loss = Loss(Step("", "skill", "delete", folder.name), keys, text)
            objection = self._turn.objection(loss)
            if objection and (
                done := roll_back(self._writer.transaction, change, "it was guarded")
            ):
                self._turn.note([done])
                return [f"The skill '{name}' was put back. {objection}"]
        dangling = dangling_note(self._workspace, folder, {change.name, folder.name})
        said = (
            f"The skill '{name}' is gone from {folder}. `skillward restore {name}` brings it back."
        )
        return [said, dangling] if dangling else [said]

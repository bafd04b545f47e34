"""Watches a tool whose effect cannot be known beforehand, such as a shell command."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillward.errors import SkillwardError
from skillward.history.change import Change, Edit
from skillward.history.log import log
from skillward.history.rollback import roll_back
from skillward.history.target import Target, claude_memories, memory_targets
from skillward.skills.files import SKILL_FILE
from skillward.text.display import excerpt
from skillward.writes.decision import Decision, listed
from skillward.writes.destruction import destroyed_paths
from skillward.writes.gate import is_broken
from skillward.writes.guard import Deletion, deletion_of, scopes
from skillward.writes.losses import dangling_note
from skillward.writes.operation import Operation, locate
from skillward.writes.turn import Turn

_TOLD = 10
_TOKEN = re.compile(r"[^\s/\\'\"`;|&<>(),=]+")
# These bring in other people's work, wherever they are run.
_VERSION_CONTROL = re.compile(
    r"\bgit\b[^\n;&|]{0,300}\b(?:pull|merge|rebase|checkout|switch|restore|reset|stash|revert|cherry-pick)\b"
)


class Watch:
    """`begin` before the call, and `conclude` after it."""

    def __init__(self, turn: Turn, text: str | None) -> None:
        """`text` is all that the call says: its command or code, and its working folder.

        It is None for a write whose arguments cannot be read, which answers for every change.
        """
        self._turn, self._writer, self._workspace = turn, turn.writer, turn.workspace
        self._history = turn.transaction.history
        self._unread, self._text = text is None, text or ""
        self._words = set(_TOKEN.findall(self._text))
        self._imports_work = bool(_VERSION_CONTROL.search(self._text))
        self._began_at: dict[Target, int | None] = {}

    def begin(self, cwd: Path = Path()) -> str | None:
        """Keep what a person did before the call. Returns why it must not run, if it must not."""
        if objection := self.objection(cwd):
            return objection
        try:
            if self._unread or any(r.path.name in self._words for r in self._workspace.roots):
                self._writer.sync.run()
            if named := [target for target in self._candidates() if self._names(target)]:
                with self._turn.transaction.lock():
                    self._began_at = {t: self._history.snapshot(t).version for t in named}
        except (OSError, SkillwardError) as error:
            if self._unread:
                return f"Skillward refused this write: it could not keep a copy first. {error}"
            self._workspace.report(f"History is not being kept: {error}")
        return None

    def objection(self, cwd: Path) -> str | None:
        """Keep all that the call would destroy. If some of it cannot be kept, say so."""
        turn = self._turn
        unattended = turn.author.actor != "chat"  # in the chat, a guarded skill is put back
        threatened = list(self._threatened(destroyed_paths(self._text, cwd, moved=unattended)))
        if not threatened:
            return None
        name, objection = threatened[0][0].path.name, None
        try:
            with turn.transaction.lock():
                for target, files in threatened:
                    name = target.path.name
                    self._writer.keep(target, files)
                    if unattended and files is None and target.kind == "skill":
                        delete = Operation("skill", "delete", name, target)
                        if objection := turn.objection(deletion_of(self._workspace, delete)):
                            break
        except (OSError, SkillwardError) as error:
            objection = (
                f"Skillward refused this command: it would destroy part of '{excerpt(name)}', and "
                f"no copy could be kept first. {str(error).rstrip('.')}. Ask the user."
            )
        if objection:
            turn.receipt.add("refused", name)
            log(self._workspace.profile, "refused-delete", name=name, why=objection)
        return objection

    def conclude(self) -> Decision:
        """Record what changed, judge it, and put back what must not stand."""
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
            many = f"{len(changes)} skills changed: see `skillward history`."
            notes = [*notes[: 3 * _TOLD], many]
        return Decision("done", notes=notes, changes=changes)

    def _threatened(self, paths: Sequence[Path]) -> Iterator[tuple[Target, list[str] | None]]:
        """Each target that has something at these paths, with those files, or None for all."""
        if not paths:
            return
        catalog = self._workspace.catalog
        catalog.glance()
        real = {path.parent.resolve() / path.name for path in paths} | set(paths)
        targets = [Target("skill", entry.folder) for entry in catalog.entries]
        for target in (*targets, *memory_targets(self._workspace.profile), *claude_memories()):
            if not real.isdisjoint((target.path, *target.path.parents)) and target.path.exists():
                yield target, None
        for path in paths:
            with suppress(OSError):
                if not path.is_symlink() and (found := locate(catalog, path)):
                    yield found[0], [found[1]]

    def _seen_by_others(self, found: Collection[Target]) -> Iterator[Change]:
        """What a long call did may have been recorded by another conversation's look."""
        for target, version in self._began_at.items():
            last = None if target in found else self._history.latest([target])
            if last and last.before == version != last.after and last.author.actor == "unknown":
                yield self._history.attribute(last, self._turn.author)

    def _candidates(self) -> list[Target]:
        named = (e for word in self._words for e in self._workspace.catalog.named(word))
        skills = sorted({entry.folder for entry in named})
        return [
            *(Target("skill", path) for path in skills),
            *memory_targets(self._workspace.profile),
        ]

    def _names(self, target: Target) -> bool:
        """Whether the call spells out this path, in whatever way it reaches the library."""
        name = target.path.name
        if name not in self._words or self._imports_work:
            return self._unread
        as_path = f"/{name}" in self._text or f"{name}/" in self._text
        return as_path or not self._words.isdisjoint({target.path.parent.name, SKILL_FILE})

    def _review(self, change: Change) -> Sequence[str]:
        target, name = change.target, excerpt(change.name)
        if target.kind == "memory":
            return [f"{name} changed on disk (change {change.id})."]
        trees = [self._history.tree(version) for version in (change.before, change.after)]
        edit = Edit(target, change.action, trees[1], before=trees[0])
        before, after = edit.skills
        if after is None:
            return self._removed(change, before.body if before else "")
        turn = Turn(self._workspace, change.author, process=self._turn.process)
        turn.conversation, verifier = self._turn.conversation, self._writer.verifier
        decision, said = turn.judge([edit]), f"The skill '{name}' changed on disk"
        if not (verdict := decision.verdict):
            return [f"{said} (change {change.id})."]
        self._history.attach(change, decision.findings)
        if (
            before
            and change.author.is_agent
            and is_broken(after, verdict)
            and not is_broken(before, verifier.verdict(before, verifier.examine(before)))
        ):
            self._put_back(change, "the call left it structurally broken")
            return [
                f"This call left the skill '{name}' broken, so the good version was put back. "
                f"What you wrote is in history as change {change.id}.\n{listed(decision.findings)}"
            ]
        decision.state = "accepted"  # it is made, whatever the rules say
        with turn.recording(decision):
            decision.changes = [change]
        said = f"{said} (change {change.id}) and is {verdict.status}.\n{listed(decision.findings)}"
        return [said.rstrip(), *decision.notes]

    def _removed(self, change: Change, text: str) -> Sequence[str]:
        name, folder = excerpt(change.name), change.target.path
        if change.author.is_agent and change.removes:
            keys = scopes(self._workspace, folder.name) | scopes(self._workspace, change.name)
            deletion = Deletion(Operation("skill", "delete", folder.name), keys, text)
            objection = self._turn.objection(deletion)
            if objection and self._put_back(change, "it was guarded"):
                return [f"The skill '{name}' was put back. {objection}"]
        dangling = dangling_note(self._workspace, folder, {change.name, folder.name})
        said = (
            f"The skill '{name}' is gone from {folder}. `skillward restore {name}` brings it back."
        )
        return [said, dangling] if dangling else [said]

    def _put_back(self, change: Change, why: str) -> bool:
        if done := roll_back(self._turn.transaction, change, why):
            self._turn.note([done])
        return bool(done)

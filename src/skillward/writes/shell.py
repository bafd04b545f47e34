"""Watches a tool whose effect cannot be known beforehand, such as a shell command."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Change, Edit
from skillward.history.log import log
from skillward.history.rollback import roll_back
from skillward.history.target import Kind, Target, claude_memories, memory_targets
from skillward.skills.catalog import Entry
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.locating import linked_below
from skillward.skills.roots import root_of
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.writes.decision import Decision, listed
from skillward.writes.destruction import destroyed_paths
from skillward.writes.gate import changed_files, is_broken
from skillward.writes.guard import Deletion, deletion_of, scopes
from skillward.writes.merge_guard import kept_from
from skillward.writes.operation import Operation, locate
from skillward.writes.references import dangling_note
from skillward.writes.turn import Turn

_TOLD = 10
_TOKEN = re.compile(r"[^\s/\\'\"`;|&<>(),=]+")
# These bring in other people's work, wherever they are run.
_VERSION_CONTROL = re.compile(
    r"\bgit\b[^\n;&|]{0,300}\b(?:pull|merge|rebase|checkout|switch|restore|reset|stash|revert|cherry-pick)\b"
)


class Watch:
    """`begin` before the call, and `conclude` after it."""

    def __init__(
        self,
        turn: Turn,
        text: str | None,
        cwd: Path = Path(),
        needs_approval: Callable[[Kind], bool] = lambda kind: False,
    ) -> None:
        """`text` is all that the call says: its command or code, and its working folder.

        It is None for a write whose arguments cannot be read, which answers for every change.
        """
        self._turn, self._writer, self._workspace = turn, turn.writer, turn.workspace
        self._history, self._needs_approval = turn.transaction.history, needs_approval
        self._unread, self._text, self._cwd = text is None, text or "", cwd
        self._words = set(_TOKEN.findall(self._text))
        self._imports_work = bool(_VERSION_CONTROL.search(self._text))
        self._began_at: dict[Target, int | None] = {}

    def begin(self) -> str | None:
        """Keep what a person did before the call. Returns why it must not run, if it must not."""
        if objection := self.objection():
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

    def objection(self) -> str | None:
        """Keep all that the call would destroy. If some of it cannot be kept, say so."""
        if not self._threatened:
            return None
        turn, name, objection = self._turn, self._threatened[0][0].path.name, None
        files: dict[Target, list[str]] = {}
        for target, file in self._threatened:
            files.setdefault(target, []).append(file or "")
        try:
            with turn.transaction.lock():
                for target, file in self._threatened:
                    name = target.path.name
                    if named := files.pop(target, None):
                        if not all(named):
                            self._writer.keep(target, None)
                        if any(named):
                            self._writer.keep(target, [*filter(None, named)])
                    # In the chat, a guarded skill is put back afterwards.
                    if turn.author.actor != "chat" and target.kind == "skill":
                        action = "remove_file" if file else "delete"
                        removal = Operation("skill", action, name, target, file or SKILL_FILE)
                        if objection := turn.objection(deletion_of(self._workspace, removal)):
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
                notes += self._review(change, moved=moved)
        if len(notes) > 3 * _TOLD or len(changes) > _TOLD:
            many = f"{len(changes)} skills changed: see `skillward history`."
            notes = [*notes[: 3 * _TOLD], many]
        return Decision("done", notes=notes, changes=changes)

    @cached_property
    def _threatened(self) -> list[tuple[Target, str | None]]:
        """Each target that the call would remove or overwrite: one file of it, or None for all."""
        workspace, catalog = self._workspace, self._workspace.catalog
        safe = [root.path for root in workspace.roots if self._turn.author.actor == "chat"]
        if not (paths := destroyed_paths(self._text, self._cwd, safe=safe)):
            return []
        catalog.glance()
        real = {path.parent.resolve() / path.name for path in paths} | set(paths)
        targets = [Target("skill", entry.folder) for entry in catalog.entries]
        found: list[tuple[Target, str | None]] = [
            (target, None)
            for target in (
                *targets,
                *memory_targets(workspace.profile),
                *claude_memories(workspace.roots),
                *(Target("file", path) for path in catalog.loose_files()),
            )
            if not real.isdisjoint((target.path, *target.path.parents)) and target.path.exists()
        ]
        for path in paths:
            with suppress(OSError):
                if not path.is_symlink() and (held := locate(catalog, path)):
                    found.append(held)
        found += ((Target("skill", folder), file) for folder, file in linked_below(catalog, real))
        return found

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
        """Whether the call spells out this path, or overwrites it by a pattern or a variable."""
        name = target.path.name
        if self._unread or self._imports_work:
            return self._unread
        as_path = f"/{name}" in self._text or f"{name}/" in self._text
        in_place = not self._words.isdisjoint({target.path.parent.name, SKILL_FILE})
        return target in self._overwritten or (name in self._words and (as_path or in_place))

    @cached_property
    def _overwritten(self) -> set[Target]:
        return {target for target, file in self._threatened if file}

    def _review(self, change: Change, *, moved: bool) -> Sequence[str]:
        """What the agent is told of a change. `moved` is true of the removal that ends a move."""
        target, name = change.target, excerpt(change.name)
        is_own = change.author.is_agent and self._names(target)
        hold, said = is_own and self._needs_approval(target.kind), f"(change {change.id})"
        if target.kind != "skill":
            if hold and target.kind == "memory" and self._put_back(change, "it needs approval"):
                return [f"{name} was put back: a change needs approval. Use the memory tool."]
            return [f"{name} changed on disk {said}."]
        trees = [self._history.tree(version) for version in (change.before, change.after)]
        edit = Edit(target, change.action, trees[1], before=trees[0])
        before, after = edit.skills
        if not after:
            why = self._guarded(target, before) if before and is_own and not moved else None
            if why and self._put_back(change, "it was guarded"):
                return [f"The skill '{name}' was put back. {why}"]
            if hold:
                return self._held(change, Decision("held", edits=[replace(edit, action="delete")]))
            return [] if moved else self._gone(change)
        turn = Turn(self._workspace, change.author, process=self._turn.process)
        turn.conversation, verifier = self._turn.conversation, self._writer.verifier
        decision, said = turn.judge([edit], hold=hold), f"The skill '{name}' changed on disk {said}"
        if not (verdict := decision.verdict):
            return [f"{said}."]
        self._history.attach(change, decision.findings)
        if (
            before
            and is_own
            and is_broken(after, verdict)
            and not is_broken(before, verifier.verdict(before, verifier.examine(before)))
        ):
            # What one of its scripts wrote meanwhile, such as a database, stays.
            meant = {SKILL_FILE, LINKED_TEXT, *(f for t, f in self._threatened if t == target)}
            others = [
                p for p in after.files if p not in meant and os.path.basename(p) not in self._words
            ]
            self._put_back(change, "the call left it structurally broken", others)
            return [
                f"This call left the skill '{name}' broken, so the good version was put back. "
                f"What you wrote is in history as change {change.id}.\n{listed(decision.findings)}"
            ]
        if (hold or (is_own and decision.state == "held")) and self._is_meant(edit):
            return self._held(change, decision)
        decision.state = "accepted"  # a command may be one of several, so an error is only told
        with turn.recording(decision):
            decision.changes = [change]
        said = f"{said} and is {verdict.status}.\n{listed(decision.findings)}"
        return [said.rstrip(), *decision.notes]

    def _is_meant(self, edit: Edit) -> bool:
        """Whether it is an edit of the skill, and not only what one of its scripts leaves there."""
        return edit.target in self._overwritten or any(
            path in (SKILL_FILE, LINKED_TEXT) or os.path.basename(path) in self._words
            for path in changed_files(edit)
        )

    def _held(self, change: Change, decision: Decision) -> Sequence[str]:
        said = f"This call's change to '{excerpt(change.name)}' was put back."
        self._put_back(change, "it waits for approval")
        try:
            self._turn.queue(decision)
        except RefusedError as error:
            return [f"{said} {error} What you wrote is in history as change {change.id}."]
        self._turn.receipt.add("held", change.name)
        return [f"{said} {decision.message}"]

    def _guarded(self, target: Target, skill: Skill) -> str | None:
        """Why a skill that is gone should not have been removed."""
        workspace, folder = self._workspace, target.path
        root = root_of(folder, workspace.roots)
        entry = Entry(skill.name, skill.description, skill.frontmatter.data, str(folder), root, 0)
        keys = scopes(workspace, folder.name) | scopes(workspace, skill.name)
        deletion = Deletion(Operation("skill", "delete", folder.name), keys, skill.body)
        why = kept_from(workspace, self._turn.author.actor, entry)
        return f"It must stay: {why}" if why else self._turn.objection(deletion)

    def _gone(self, change: Change) -> Sequence[str]:
        name, folder = excerpt(change.name), change.target.path
        dangling = dangling_note(self._workspace, folder, {change.name, folder.name})
        said = (
            f"The skill '{name}' is gone from {folder}. `skillward restore {name}` brings it back."
        )
        return [said, dangling] if dangling else [said]

    def _put_back(self, change: Change, why: str, leave: Collection[str] = ()) -> bool:
        if done := roll_back(self._turn.transaction, change, why, leave):
            self._turn.note([done])
        return bool(done)

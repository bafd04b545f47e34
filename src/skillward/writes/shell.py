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
from skillward.history.sync import Sync
from skillward.history.target import Kind, Target, claude_memories, memory_targets
from skillward.skills.catalog import Entry
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.locating import linked_below
from skillward.skills.roots import is_within, root_of
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.writes.decision import Decision, listed
from skillward.writes.destruction import destroyed_paths
from skillward.writes.gate import changed_files, is_broken
from skillward.writes.guard import Deletion, kept_from
from skillward.writes.operation import Operation, locate
from skillward.writes.references import dangling_note
from skillward.writes.turn import Turn

_TOLD = 10
_WHOLE = ""
_TOKEN = re.compile(r"[^\s/\\'\"`;|&<>(),=]+")
# These bring in other people's work, wherever they are run.
_VERSION_CONTROL = re.compile(
    r"\bgit\b[^\n;&|]{0,300}\b(?:pull|merge|rebase|checkout|switch|restore|reset|stash|revert|cherry-pick)\b"
)


class Watch:
    """One such call. A host uses it as it does a `WriteCall`: `run`, or `before` and `after`."""

    def __init__(
        self,
        turn: Turn,
        text: str | None,
        cwd: Path | None = None,
        needs_approval: Callable[[Kind], bool] | None = None,
    ) -> None:
        """`text` is all that the call says: its command or code, and its working folder.

        It is None for a write whose arguments cannot be read, which answers for every change.
        """
        self._turn, self._workspace, self._sync = turn, turn.workspace, turn.workspace.part(Sync)
        self._history, self._needs_approval = turn.transaction.history, needs_approval
        self._unread, self._text, self._cwd = text is None, text or "", cwd or Path()
        self._words = set(_TOKEN.findall(self._text))
        self._imports_work = bool(_VERSION_CONTROL.search(self._text))
        self._began_at: dict[Target, int | None] = {}

    def run(self, perform: Callable[[], object]) -> Decision:
        if not (decision := self.before()).accepted:
            return decision
        perform()
        return self.after()

    def before(self) -> Decision:
        """Keep what a person did before the call, and all that the call would destroy."""
        if objection := self.objection():
            return Decision("refused", objection)
        try:
            if self._unread or any(r.path.name in self._words for r in self._workspace.roots):
                self._sync.run()
            if named := [target for target in self._candidates() if self._names(target)]:
                with self._turn.transaction.lock():
                    self._began_at = {t: self._history.snapshot(t).version for t in named}
        except (OSError, SkillwardError) as error:
            if self._unread:
                why = f"Skillward refused this write: it could not keep a copy first. {error}"
                return Decision("refused", why)
            self._workspace.report(f"History is not being kept: {error}")
        return Decision("accepted")

    def objection(self) -> str | None:
        """Keep all that the call would destroy. Says why it must not run, if it must not."""
        if not self._threatened:
            return None
        target, objection = next(iter(self._threatened)), None
        try:
            with self._turn.transaction.lock():
                for target, files in self._threatened.items():
                    if objection := self._keep(target, files):
                        break
        except (OSError, SkillwardError) as error:
            objection = (
                f"Skillward refused this command: it would destroy part of "
                f"'{excerpt(target.path.name)}', and no copy could be kept first. "
                f"{str(error).rstrip('.')}. Ask the user."
            )
        if objection:
            self._turn.receipt.add("refused", target.path.name)
            log(self._workspace.profile, "refused-delete", name=target.path.name, why=objection)
        return objection

    def after(self, error: str | None = None) -> Decision:
        """Record what changed, judge it, and put back what must not stand, whatever its `error`."""
        author = self._turn.author
        stranger = replace(author, actor="unknown", model=None, batch=None)
        found = self._sync.run(lambda target: author if self._names(target) else stranger)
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
    def _threatened(self) -> dict[Target, list[str]]:
        """The files of each target that the call would remove or overwrite. `_WHOLE` is all."""
        workspace, catalog = self._workspace, self._workspace.catalog
        if not (paths := [*map(Path, destroyed_paths(self._text, str(self._cwd), self._is_safe))]):
            return {}
        catalog.quick_refresh()
        real = {path.parent.resolve() / path.name for path in paths} | set(paths)
        found = {
            target: [_WHOLE]
            for target in (
                *(Target("skill", entry.folder) for entry in catalog.entries),
                *memory_targets(workspace.profile),
                *claude_memories(workspace.roots),
                *(Target("file", path) for path in catalog.loose_files()),
            )
            if not real.isdisjoint((target.path, *target.path.parents)) and target.path.exists()
        }
        for path in paths:
            with suppress(OSError):
                if not path.is_symlink() and (held := locate(catalog, path)):
                    found.setdefault(held[0], []).append(held[1])
        for folder, file in linked_below(catalog, real):
            found.setdefault(Target("skill", folder), []).append(file)
        return found

    def _is_safe(self, destination: str) -> bool:
        """In the chat, a move within the library destroys nothing."""
        is_inside = any(is_within(destination, root.path) for root in self._workspace.roots)
        return is_inside and self._turn.author.actor == "chat"

    def _keep(self, target: Target, files: Sequence[str]) -> str | None:
        """Returns the guard's objection. In the chat, a guarded skill is put back afterwards."""
        turn, actor = self._turn, self._turn.author.actor
        if _WHOLE in files:
            turn.keep(target, None)
        if any(files):
            turn.keep(target, [*filter(None, files)])
        for file in files if actor != "chat" and target.kind == "skill" else ():
            action = "remove_file" if file else "delete"
            removal = Operation("skill", action, target.path.name, target, file or SKILL_FILE)
            if objection := turn.guard.objection(turn.guard.deletion(removal), actor):
                return objection
        return None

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
        return self._overwrites(target) or (name in self._words and (as_path or in_place))

    def _overwrites(self, target: Target) -> bool:
        return any(self._threatened.get(target, ()))

    def _review(self, change: Change, *, moved: bool) -> Sequence[str]:
        """What the agent is told of a change. `moved` is true of the removal that ends a move."""
        target, name = change.target, excerpt(change.name)
        is_own = change.author.is_agent and self._names(target)
        hold = bool(is_own and self._needs_approval and self._needs_approval(target.kind))
        if target.kind != "skill":
            if hold and target.kind == "memory" and self._put_back(change, "it needs approval"):
                return [f"{name} was put back: a change needs approval. Use the memory tool."]
            return [f"{name} changed on disk (change {change.id})."]
        before, after = map(self._history.tree, (change.before, change.after))
        edit = Edit(target, change.action, after, before=before)
        if edit.skills[1]:
            return self._review_edit(change, edit, is_own=is_own, hold=hold)
        why = self._guarded(edit.skills[0]) if edit.skills[0] and is_own and not moved else None
        if why and self._put_back(change, "it was guarded"):
            return [f"The skill '{name}' was put back. {why}"]
        if hold:
            return self._held(change, Decision("held", edits=[replace(edit, action="delete")]))
        return [] if moved else self._gone(change)

    def _review_edit(
        self, change: Change, edit: Edit, *, is_own: bool, hold: bool
    ) -> Sequence[str]:
        turn, name, (before, after) = Turn(self._workspace, change.author), change.name, edit.skills
        turn.process, turn.conversation = self._turn.process, self._turn.conversation
        decision = turn.judge([edit], hold=hold)
        said = f"The skill '{excerpt(name)}' changed on disk (change {change.id})"
        if not (after and (verdict := decision.verdict)):
            return [f"{said}."]
        self._history.attach(change, decision.findings)
        broke = is_own and is_broken(after, verdict)
        if broke and before and not is_broken(before, turn.verifier.preview(before)):
            # What one of its scripts wrote meanwhile, such as a database, stays.
            threatened = self._threatened.get(edit.target, ())
            others = [p for p in after.files if not (self._means(p) or p in threatened)]
            self._put_back(change, "the call left it structurally broken", others)
            return [
                f"This call left the skill '{excerpt(name)}' broken, so the good version was put "
                f"back. What you wrote is in history as change {change.id}.\n"
                f"{listed(decision.findings)}"
            ]
        waits = hold or (is_own and decision.state == "held")
        if waits and (self._overwrites(edit.target) or any(map(self._means, changed_files(edit)))):
            return self._held(change, decision)
        turn.record(decision, [change])  # a command may be one of several, so an error is only told
        said = f"{said} and is {verdict.status}.\n{listed(decision.findings)}"
        return [said.rstrip(), *decision.notes]

    def _means(self, file: str) -> bool:
        """Whether the call is about this file, which may else be what a script leaves there."""
        return file in (SKILL_FILE, LINKED_TEXT) or os.path.basename(file) in self._words

    def _held(self, change: Change, decision: Decision) -> Sequence[str]:
        said = f"This call's change to '{excerpt(change.name)}' was put back."
        self._put_back(change, "it waits for approval")
        try:
            self._turn.queue(decision)
        except RefusedError as error:
            return [f"{said} {error} What you wrote is in history as change {change.id}."]
        self._turn.receipt.add("held", change.name)
        return [f"{said} {decision.message}"]

    def _guarded(self, skill: Skill) -> str | None:
        """Why a skill that is gone should not have been removed."""
        folder, guard, actor = skill.folder, self._turn.guard, self._turn.author.actor
        root = root_of(folder, self._workspace.roots)
        entry = Entry(skill.name, skill.description, skill.frontmatter.data, str(folder), root, 0)
        if why := kept_from(self._workspace, actor, entry):
            return f"It must stay: {why}"
        delete = Operation("skill", "delete", folder.name)
        keys = guard.keys(folder.name) | guard.keys(skill.name)
        return guard.objection(Deletion(delete, keys, skill.body), actor)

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

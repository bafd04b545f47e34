"""The operations of history, undo and restore. Each looks at the disk first."""

from __future__ import annotations

import time
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from skillward.errors import SkillwardError, UsageError
from skillward.store.births import Births
from skillward.text.display import counted, excerpt
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from pathlib import Path

    from skillward.history.change import Change
    from skillward.history.history import History
    from skillward.history.selection import ChangeSpan
    from skillward.history.sync import Progress, Sync
    from skillward.history.transaction import Transaction
    from skillward.history.undo import Reversal
    from skillward.skills.catalog import Entry
    from skillward.writes.turn import Turn

_PERSONS_PATIENCE = 30.0
_LISTED_TO_AN_AGENT = 30
_SHOWN_TO_AN_AGENT = 20_000


class HistoryOperations(Workspace):
    """Part of `Library`."""

    @property
    def transaction(self) -> Transaction:
        from skillward.history.transaction import Transaction

        return self.part(Transaction)

    def sync(self, progress: Progress = iter) -> Sync:
        """Record what changed on disk. The result has the `changes`, and what is `unkept`."""
        from skillward.history.sync import Sync

        if self.profile.siblings():
            from skillward.history.transfer import gather

            with self.transaction.lock():
                gather(self.transaction.history)
        sync = Sync(self)
        sync.run(progress=progress)
        return sync

    def current_history(self, progress: Progress = iter) -> History:
        """For reading: brought up to date, or as it is where the store takes no write."""
        try:
            self.sync(progress)
        except (OSError, SkillwardError) as error:
            self.store.open()
            self.report(f"What changed on disk since the last look is not shown. {error}")
        return self.transaction.history

    def history(
        self, name: str | None = None, *, since: str | None = None, limit: int = -1
    ) -> list[Change]:
        """Newest first."""
        from skillward.history.selection import moment, scope

        start = None if since is None else moment(since)
        history = self.current_history()
        return history.find(scope(history, name), since=start, limit=limit)

    def change(self, number: int) -> Change:
        return self.transaction.history.get(number)

    def span(self, change: Change) -> ChangeSpan:
        """What one change did."""
        from skillward.history.selection import ChangeSpan

        return ChangeSpan.of(self.transaction.history, [change])

    def described(self, change: Change) -> dict[str, object]:
        """Its JSON, with a `summary` of what it did."""
        is_baseline = change.action == "baseline"
        return change.to_json() | {"summary": "" if is_baseline else self.span(change).summary}

    def diff(self, word: str | None = None, *, since: str | None = None) -> list[ChangeSpan]:
        """A change by its id or name; or the net change since then, of one name or of each."""
        from skillward.history import selection

        history = self.current_history()
        if since is None:
            return [self.span(selection.chosen(history, word))]
        return list(selection.spans(history, selection.since(history, word, since)))

    def undo(
        self,
        word: str | None = None,
        *,
        since: str | None = None,
        batch: bool = False,
        force: bool = False,
        dry_run: bool = False,
    ) -> Reversal:
        """Take back a change or a batch by its id, the latest in force, or all since a time."""
        from skillward.history import selection, undo

        with self._writing() as history:
            if since is None:
                reversal = undo.undoing_chosen(history, word, batch=batch, force=force)
            else:
                reversal = undo.undoing(history, selection.since(history, word, since), force=True)
            return self._carry_out(reversal, dry_run)

    def undo_plans(self, changes: Sequence[Change]) -> list[Reversal | str]:
        """What `undo ID` would do for each, or why it would be refused."""
        from skillward.history.undo import undoing_chosen

        def plan(change: Change) -> Reversal | str:
            try:
                with self.transaction.lock():
                    return undoing_chosen(self.transaction.history, str(change.id))
            except (OSError, SkillwardError) as error:
                return str(error).partition("\n")[0]

        return [*map(plan, changes)]

    def restore(
        self, name: str, at: str | None = None, *, force: bool = False, dry_run: bool = False
    ) -> Reversal:
        """Bring back a removed skill, or the version that a change (an id) or a date left."""
        from skillward.history.selection import moment
        from skillward.history.undo import restoring

        when: int | float | None = None
        if at is not None:
            is_id = at.isascii() and at.isdigit() and len(at) < 20
            when = int(at) if is_id else moment(at, end_of_day=True)
        with self._writing() as history:
            return self._carry_out(restoring(history, name, when, force=force), dry_run)

    def reapply(self, name: str, *, dry_run: bool = False) -> Reversal:
        """Merge the local edits that an update replaced onto the new version."""
        from skillward.history.undo import reapplying

        with self._writing() as history:
            return self._carry_out(reapplying(history, name), dry_run)

    def export_history(self, file: Path) -> int:
        from skillward.history.transfer import export

        return export(self.current_history(), file)  # with no lock, since it may take minutes

    def import_history(self, file: Path) -> int:
        from skillward.history.transfer import import_file

        with self._writing() as history:
            return import_file(history, file)

    def adopt(self, names: Sequence[str]) -> list[Entry]:
        """Let automation change these skills."""
        self.catalog.refresh()
        entries, origins = [self.catalog.get(name) for name in names], self.origins()
        for entry in entries:
            if why := origins.why_untouchable(entry):
                name = excerpt(entry.name)
                raise SkillwardError(f"'{name}' {why}, so automation may not change it.")
        Births(self.store).adopt(self.profile.key(entry.path) for entry in entries)
        # Hermes's own review and curator go by this field.
        self.update_usage({entry.folder: {"created_by": "agent"} for entry in entries})
        return entries

    def forget(self, name: str) -> tuple[int, list[str]]:
        """Erase one skill's history. Returns how many changes, and what may still hold a secret."""
        from skillward.history.forget import forget
        from skillward.verify.records import update_hermes_usage

        with self._writing() as history:
            targets, erased, remaining = forget(history, name)
        folders = {target.path for target in targets}
        update_hermes_usage(
            self, (e for e in self.catalog.entries if e.folder in folders), erasing=True
        )
        return erased, remaining

    def check_store(self) -> list[str]:
        """Read every page and copy, and mend what the disk still has. Returns what is wrong."""
        from skillward.history.selection import on_record

        history = self.transaction.history
        self.store.check()
        self.store.put("checked", time.time())  # it can be written
        if damaged := history.versions.damaged():
            for target in {known.target for known in on_record(history)}:
                with suppress(OSError, SkillwardError):
                    history.versions.mend((target.read() or {}).values(), only_known=True)
            damaged = history.versions.damaged()
        files = excerpt(", ".join(f"{name}: {path}" for name, path in damaged), 300)
        lost = (
            f"Earlier versions of {counted(len(damaged), 'file')} are damaged ({files}). All else "
            "can be restored, and `skillward import` of an earlier export mends them."
        )
        salvaged = [
            f"The store was damaged, and all that could be read was kept. Delete {path} when you "
            "no longer want the damaged file."
            for path in self.profile.home.glob("*.damaged-*[0-9]")
        ]
        return [*salvaged, *[lost] * bool(damaged)]

    def history_for_agent(
        self,
        turn: Turn,
        action: str,
        word: str = "",
        since: str = "",
        needs_approval: Callable[[str], bool] = lambda kind: False,
    ) -> dict[str, Any]:
        """The agent's tool: `list` changes, show a `diff`, or `undo` what an agent did.

        `word` is a change's id or a name.
        """
        from skillward.history.undo import undoing_own

        if action == "list":
            changes = self.history(word or None, since=since or None, limit=_LISTED_TO_AN_AGENT)
            return {"changes": [*map(self.described, changes)]}
        if action == "diff":
            spans = self.diff(word or None, since=since or None)
            text = "".join(f"# {span.changes[0].name}\n{span.diff}" for span in spans)
            return {"diff": text[:_SHOWN_TO_AN_AGENT], "cut": len(text) > _SHOWN_TO_AN_AGENT}
        if action != "undo":
            raise UsageError("`action` is list, diff or undo.")
        with turn.lock, self.transaction.lock():
            history = self.current_history()
            reversal = undoing_own(history, turn.author, word or None, since)
            hold = any(needs_approval(edit.target.kind) for edit in reversal.edits)
            if hold and any(edit.target.kind != "skill" for edit in reversal.edits):
                raise SkillwardError("It needs approval. Ask the user to run `skillward undo`.")
            decision = turn.submit(reversal.edits, hold=hold)
            if decision.state == "held":
                turn.receipt.add("held", reversal.undone[0].name)
            if not decision.changes:
                raise SkillwardError(decision.message or "It already is as it was before.")
            reversal.note_made(history, decision.changes)
        return {"changes": [*map(self.described, reversal.changes)], "missing": reversal.missing}

    @contextmanager
    def _writing(self) -> Iterator[History]:
        """Under the lock, with history up to date. A person waits longer for it than a hook."""
        usual, self.store.patience = self.store.patience, _PERSONS_PATIENCE
        try:
            with self.transaction.lock():
                self.sync()
                yield self.transaction.history
        finally:
            self.store.patience = usual

    def _carry_out(self, reversal: Reversal, dry_run: bool) -> Reversal:
        from skillward.history.undo import by_user
        from skillward.writes.turn import Turn

        if not dry_run:
            try:
                changes = Turn(self, by_user()).submit(reversal.edits).changes
            except OSError as error:
                where = f" {error.filename}" if error.filename else ""
                raise SkillwardError(
                    f"Could not write{where}: {error.strerror or error}. Nothing was changed."
                ) from error
            reversal.note_made(self.transaction.history, changes)
        return reversal

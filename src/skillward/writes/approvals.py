"""Writes that wait for a person. They are in the store only, so no host can load them."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from skillward.errors import RefusedError, SkillwardError, UsageError
from skillward.history.change import Author, Change, Edit, stored
from skillward.history.target import Target, contents
from skillward.history.transaction import Transaction
from skillward.history.waiving import approve_waivers
from skillward.rules.finding import Finding
from skillward.skills.files import Tree
from skillward.text.display import excerpt
from skillward.text.names import normal
from skillward.writes.gate import Ruling

_SUPERSEDED_KEPT = 200


@dataclass(frozen=True)
class Proposal:
    id: int
    at: float
    target: Target
    name: str
    action: str
    """`waive` where the write is already made, and only its waivers wait."""
    before: int | None
    after: int | None
    author: Author
    findings: Sequence[Mapping[str, Any]]
    notes: Sequence[str]
    waivers: list[str]


class Approvals:
    def __init__(self, transaction: Transaction) -> None:
        self._ledger, self._store, self._history = (
            transaction,
            transaction.store,
            transaction.history,
        )

    def waiting(self) -> list[Proposal]:
        """Oldest first."""
        rows = self._store.rows("SELECT * FROM proposals WHERE NOT superseded ORDER BY id")
        return [self._proposal(row) for row in rows]

    def find(self, word: str) -> Proposal:
        """By its id, or by the name of its skill."""
        waiting = self.waiting()
        by_id = [proposal for proposal in waiting if str(proposal.id) == word]
        by_name = [p for p in waiting if normal(word) in map(normal, (p.name, p.target.path.name))]
        if found := by_id or by_name:
            return found[-1]
        if self._store.row("SELECT 1 FROM proposals WHERE CAST(id AS TEXT) = ?", word):
            raise SkillwardError(f"Proposal {word} was superseded by a later write to its skill.")
        raise UsageError(f"Nothing called '{excerpt(word)}' is waiting. See `skillward pending`.")

    def unborn(self, name: str) -> Proposal | None:
        """The proposal that would create this skill."""
        found = (p for p in self.waiting() if p.action == "create" and p.target.path.name == name)
        return next(found, None)

    def propose(self, write: Edit, author: Author, ruling: Ruling) -> Proposal:
        """Queue a write in place of any older one for the same skill."""
        limit = self._ledger.workspace.settings.max_pending
        with self._ledger.lock(), self._store.transaction():
            before = self._history.look(write.target).version
            self.supersede(write.target)
            if len(self.waiting()) >= limit:
                raise RefusedError(
                    f"It needs approval, and the queue is full ({limit}). Mend the findings, or "
                    "ask the user to review `skillward pending`."
                )
            proposal = self._store.insert(
                "proposals",
                at=time.time(),
                target=self._history.key(write.target),
                name=ruling.verdict.skill,
                action=write.action,
                before=before,
                after=self._history.save(write.tree, like=before),
                author=author.dumps(),
                findings=stored(ruling.added),
                notes=json.dumps([*ruling.notes, *(f"Waives `{w}`." for w in ruling.waivers)]),
                waivers=json.dumps(ruling.waivers),
            )
            return self.find(str(proposal))

    def supersede(self, target: Target) -> None:
        for proposal in self.waiting():
            if proposal.target == target and proposal.action != "waive":
                self._close(
                    proposal, "UPDATE proposals SET superseded = 1, before = NULL, after = NULL"
                )
                old = proposal.id - _SUPERSEDED_KEPT
                self._store.run("DELETE FROM proposals WHERE superseded AND id < ?", old)

    def is_stale(self, proposal: Proposal) -> bool:
        """Whether its skill has changed since it was made."""
        if proposal.action == "waive":
            return False
        return contents(proposal.target.read()) != contents(self._history.tree(proposal.before))

    def approve(self, proposal: Proposal) -> Change | None:
        workspace, key = self._ledger.workspace, self._history.key(proposal.target)
        with self._ledger.lock():
            self.find(str(proposal.id))  # another process may have dealt with it
            changes = [] if proposal.action == "waive" else self._apply(proposal)
            with self._store.transaction():
                approve_waivers(workspace, key, proposal.waivers)
                self.reject(proposal)
        if proposal.action == "create" and proposal.author.actor in ("review", "curator"):
            workspace.update_usage({proposal.target.path: {"created_by": "agent"}})
        return next(iter(changes), None)

    def reject(self, proposal: Proposal) -> None:
        self._close(proposal, "DELETE FROM proposals")

    def _apply(self, proposal: Proposal) -> list[Change]:
        workspace, name = self._ledger.workspace, proposal.target.path.name
        workspace.catalog.refresh()
        taken = proposal.action == "create" and any(
            entry.folder_name == name for entry in workspace.catalog.entries
        )
        if taken or self.is_stale(proposal):
            raise SkillwardError(
                f"'{excerpt(proposal.name)}' has changed since proposal {proposal.id} was made, "
                f"so it was not applied. Discard it with `skillward reject {proposal.id}`."
            )
        tree: Tree | None = self._history.tree(proposal.after)
        findings = [Finding(**finding, subject="") for finding in proposal.findings]
        write = Edit(proposal.target, proposal.action, tree, findings, "approved by the user")
        return self._ledger.apply([write], proposal.author)

    def _close(self, proposal: Proposal, statement: str) -> None:
        with self._store.transaction():
            self._store.run(f"{statement} WHERE id = ?", proposal.id)
            self._history.versions.release([proposal.before, proposal.after])

    def _proposal(self, row: sqlite3.Row) -> Proposal:
        return Proposal(
            row["id"],
            row["at"],
            Target("skill", self._ledger.workspace.profile.path(row["target"])),
            row["name"],
            row["action"],
            row["before"],
            row["after"],
            Author.loads(row["author"]),
            *(json.loads(row[column]) for column in ("findings", "notes", "waivers")),
        )

"""Writes that wait for a person. They are in the store only, so no host can load them."""

from __future__ import annotations

from contextlib import suppress

from skillward.errors import RefusedError, SkillwardError, UsageError
from skillward.history.change import Author, Edit, stored
from skillward.history.target import Target, contents
from skillward.history.transaction import Transaction
from skillward.skills.files import Tree
from skillward.store.proposals import Proposal, Proposals
from skillward.text.display import excerpt
from skillward.text.names import normal
from skillward.workspace import Workspace
from skillward.writes.decision import AWAITS_PROOF, Decision


class Approvals:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._transaction = workspace, workspace.part(Transaction)
        self._history, self._table = self._transaction.history, Proposals(workspace.store)

    def waiting(self) -> list[Proposal]:
        """Oldest first."""
        return self._table.pending()

    def find(self, word: str) -> Proposal:
        """By its id, or by the name of its skill."""
        waiting = self.waiting()
        by_id = [proposal for proposal in waiting if str(proposal.id) == word]
        names = ((p, map(normal, (p.name, self.target(p).path.name))) for p in waiting)
        if found := by_id or [proposal for proposal, known in names if normal(word) in known]:
            return found[-1]
        if self._table.was_superseded(word):
            raise SkillwardError(f"Proposal {word} was superseded by a later write to its skill.")
        raise UsageError(f"Nothing called '{excerpt(word)}' is waiting. See `skillward pending`.")

    def target(self, proposal: Proposal) -> Target:
        return Target("skill", self._workspace.profile.path(proposal.target))

    def edit(self, proposal: Proposal) -> Edit:
        before, after = map(self._history.tree, (proposal.before, proposal.after))
        return Edit(self.target(proposal), proposal.action, after, before=before)

    def pending_create(self, name: str) -> Edit | None:
        creates = (p for p in self.waiting() if p.action == "create")
        return next((self.edit(p) for p in creates if self.target(p).path.name == name), None)

    def is_stale(self, proposal: Proposal) -> bool:
        """Whether its skill has changed since it was made."""
        now, then = self.target(proposal).read(), self._history.tree(proposal.before)
        return proposal.action != "waive" and contents(now) != contents(then)

    def queue(self, decision: Decision, author: Author) -> list[int]:
        """Queue each of its edits in place of any older one for the same skill."""
        changed = [e for e in decision.edits if contents(e.tree) != contents(e.before)]
        with self._transaction.lock(), self._workspace.store.transaction(durable=True):
            return [self._add(edit, author, decision.doubts) for edit in changed]

    def supersede(self, target: Target) -> None:
        for proposal in self.waiting():
            if self.target(proposal) == target and proposal.action != "waive":
                self._table.supersede(proposal.id)
                self._history.versions.release([proposal.before, proposal.after])

    def remove(self, proposal: Proposal, *, approved: bool = False) -> None:
        """Where a person has `approved` it, its waivers count from now on."""
        with self._workspace.store.transaction():
            if approved:
                self._table.approve_waivers(proposal.target, proposal.waivers)
            self._table.remove(proposal.id)
            self._history.versions.release([proposal.before, proposal.after])

    def _joined(self, edit: Edit) -> Tree | None:
        """The edit with an earlier one that waits only for its proof, unless the two conflict."""
        from skillward.history.merging import ConflictError, merge

        for earlier in (p for p in self.waiting() if AWAITS_PROOF in p.notes):
            if self.target(earlier) == edit.target and not self.is_stale(earlier):
                with suppress(ConflictError):
                    return merge(edit.before, edit.tree, self.edit(earlier).tree, ("new", "held"))
        return edit.tree

    def _add(self, edit: Edit, author: Author, notes: list[str]) -> int:
        if edit.target.kind != "skill":
            raise RefusedError(f"It needs approval, which {edit.target.path.name} cannot wait for.")
        before = self._history.snapshot(edit.target).version
        tree = self._joined(edit) if AWAITS_PROOF in notes else edit.tree
        self.supersede(edit.target)
        if len(self.waiting()) >= (limit := self._workspace.settings.max_pending):
            raise RefusedError(
                f"It needs approval, and the queue is full ({limit}). Mend the findings, or "
                "ask the user to review `skillward pending`."
            )
        skill = edit.skills[1] or edit.skills[0]
        return self._table.add(
            notes,
            edit.waivers,
            target=self._history.key(edit.target),
            name=skill.name if skill else edit.target.path.name,
            action=edit.action,
            before=before,
            after=self._history.save(tree, like=before),
            author=author.dumps(),
            findings=stored(edit.findings),
        )

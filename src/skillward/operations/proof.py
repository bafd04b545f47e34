"""The operations of proofs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from skillward.errors import SkillwardError, UsageError
from skillward.operations.history import HistoryOperations
from skillward.text.display import excerpt

if TYPE_CHECKING:
    from collections.abc import Sequence

    from skillward.history.change import Change
    from skillward.proof.prover import Arm, Prover
    from skillward.proof.records import Proof
    from skillward.skills.catalog import Entry


class ProofOperations(HistoryOperations):
    """Part of `Library`."""

    def proof(self, entry: Entry) -> Proof | None:
        """That of the skill as it is, with the model in use; or else the latest, marked `stale`."""
        from skillward.proof.records import current_proof

        return current_proof(self, entry.path)

    def proofs_of_changes(self, changes: Sequence[Change]) -> dict[int, Proof]:
        """The proof of the version that each of these left, by its id, where there is one."""
        from skillward.proof.records import digest_of, of_version, proofs_of

        known = {target: proofs_of(self, target.path) for target in {c.target for c in changes}}
        trees = ((c, self.transaction.history.tree(c.after)) for c in changes if known[c.target])
        found = ((c.id, of_version(known[c.target], digest_of(t))) for c, t in trees if t)
        return {number: proof for number, proof in found if proof}

    def prover(self, name: str, agent: str | None = None, **how: Any) -> Prover:
        """It runs nothing until it is asked to `compare`. `how` is as for `Prover`."""
        from skillward.history.target import Target
        from skillward.proof.prover import Prover
        from skillward.skills.skill import Skill

        self.catalog.refresh()
        folder = self.catalog.get(name).folder
        return Prover(self, Skill(folder, Target("skill", folder).read() or {}), agent, **how)

    def arms(self, prover: Prover, against: str = "none") -> tuple[Arm, Arm]:
        """The skill as it is; and no skill, or the version that the change `against` left."""
        from skillward.proof.prover import Arm

        folder = prover.skill.folder
        other = Arm(folder, None) if against == "none" else self._versions(prover, against)[0]
        return Arm(folder, prover.skill.files, "current"), other

    def versions(self, prover: Prover, since: str = "none") -> list[Arm]:
        """Each version that differs for an agent from the one before it, oldest first."""
        from itertools import groupby

        versions = groupby(self._versions(prover, since), lambda arm: arm.digest)
        if len(distinct := [next(same) for _, same in versions]) < 2:
            raise UsageError(f"History has no earlier version of '{excerpt(prover.skill.name)}'.")
        return distinct

    def prove_waiting(self) -> list[str]:
        """Prove the unattended edits that wait for it. Returns what became of each."""
        from skillward.writes.proving import prove_waiting

        return prove_waiting(self)

    def draft_cases(self, name: str, agent: str | None = None) -> int:
        """Have the user's model draft cases. Returns the proposal in which they wait."""
        from skillward.conversations.past import past_prompts
        from skillward.history.change import Edit
        from skillward.history.target import Target
        from skillward.history.undo import by_user
        from skillward.proof.drafting import CASES_FILE, draft_cases
        from skillward.services.chat import NO_MODEL, users_model
        from skillward.writes.turn import Turn

        self.catalog.refresh()
        skill, turn = self.catalog.get(name).load(), Turn(self, by_user())
        target, approvals = Target("skill", skill.folder), turn.approvals
        if skill.has(CASES_FILE):
            raise UsageError(f"'{excerpt(name)}' has {CASES_FILE} already.")
        if any(approvals.target(proposal) == target for proposal in approvals.waiting()):
            raise UsageError(f"A write to '{excerpt(name)}' is waiting. See `skillward pending`.")
        if not (chat := users_model(self.profile, [agent] if agent else ())):
            raise UsageError(NO_MODEL)
        names = {skill.name, skill.folder.name}
        requests = [text for text, loads in past_prompts(self.profile) if names.intersection(loads)]
        content = draft_cases(skill, requests, chat)
        tree = (target.skill(target.read()) or skill).with_files({CASES_FILE: content}).files
        decision = turn.submit([Edit(target, "write_file", tree, note="drafted cases")], hold=True)
        if not decision.proposals:
            raise SkillwardError(decision.message)
        return decision.proposals[0]

    def _versions(self, prover: Prover, since: str) -> list[Arm]:
        """Oldest first, from the one that the change `since` left."""
        from skillward.proof.prover import Arm

        skill, history = prover.skill, self.transaction.history
        changes = self.history(str(skill.folder))[::-1]
        ids = [str(change.id) for change in changes if change.after and not change.removes]
        if since != "none" and since not in ids:
            raise UsageError(
                f"--against takes `none`, or a change that left a version of "
                f"'{excerpt(skill.name)}'. `skillward history` lists them."
            )
        wanted = ids[ids.index(since) if since != "none" else 0 :]
        trees = ((str(c.id), history.tree(c.after)) for c in changes if str(c.id) in wanted)
        return [Arm(skill.folder, tree, label) for label, tree in trees]

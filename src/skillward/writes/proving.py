"""With `prove_edits`: lets a held, unattended edit go live once it is shown to do no harm.

No turn waits for that. Run as a module, with a profile's two homes, it proves all that waits.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

from skillward.atomic import locked
from skillward.errors import SkillwardError
from skillward.history.change import Author, Edit
from skillward.history.log import log, log_error
from skillward.history.transaction import Transaction
from skillward.profile import Profile
from skillward.proof.prover import PROPOSED, Arm, Prover
from skillward.proof.verdict import does_no_harm
from skillward.store.notices import post
from skillward.store.proposals import Proposal, Proposals
from skillward.text.display import excerpt
from skillward.workspace import Workspace
from skillward.writes.approvals import Approvals
from skillward.writes.decision import AWAITS_PROOF, Decision
from skillward.writes.turn import Turn

_PATIENCE_SECONDS = 6 * 3600


def prove_now(workspace: Workspace, decision: Decision) -> None:
    """For a caller that can wait, and holds no lock: accept the edit, or note why it is held."""
    if decision.awaits_proof:
        doubts = _doubts(workspace, decision.edits[0])
        decision.awaits_proof = False
        decision.losses = [*decision.losses, *(d for d in doubts if d != AWAITS_PROOF)]
        decision.state = "held" if doubts else "accepted"


def prove_waiting(workspace: Workspace) -> list[str]:
    """Returns what became of each edit, which the user is also told."""
    approvals, told = Approvals(workspace), []
    workspace.store.open()
    with locked(workspace.profile.home / "prove.lock", _PATIENCE_SECONDS):
        for proposal in approvals.waiting():
            is_due = AWAITS_PROOF in proposal.notes and proposal in approvals.waiting()
            if is_due and not approvals.is_stale(proposal):
                told += _settle(workspace, proposal, _doubts(workspace, approvals.edit(proposal)))
    for text in told:
        log(workspace.profile, "proof", text=text)
        post(workspace.store, "user", f"Skillward: {text}")
    return told


def _settle(workspace: Workspace, proposal: Proposal, doubts: list[str]) -> list[str]:
    turn, name = Turn(workspace, Author.loads(proposal.author)), excerpt(proposal.name, 64)
    with turn.transaction.lock():
        if proposal not in turn.approvals.waiting() or turn.approvals.is_stale(proposal):
            return []
        if not doubts:
            edit = replace(turn.approvals.edit(proposal), note="proven to do no harm")
            decision = turn.check([edit])
            if decision.awaits_proof or decision.accepted:
                decision.state = "accepted"
                turn.apply(decision)
                turn.approvals.remove(proposal)
                return [f"An edit of '{name}' did no harm on its cases, and is now live."]
            doubts = ["It did no harm on its cases, but no longer passes the rules."]
        notes = [*(n for n in proposal.notes if n != AWAITS_PROOF and n not in doubts), *doubts]
        Proposals(workspace.store).set_notes(proposal.id, notes)
    said = f"An edit of '{name}' is held as proposal {proposal.id}. {doubts[0]}"
    return [] if set(notes) == set(proposal.notes) else [said]


def _doubts(workspace: Workspace, edit: Edit) -> list[str]:
    """Why it may not go live, by the cases from before it. `AWAITS_PROOF` asks for another try."""
    before, history = edit.skills[0], workspace.part(Transaction).history
    assert before
    label = "".join(str(change.id) for change in history.find([edit.target], limit=1))
    try:
        arms = Arm(before.folder, edit.tree, PROPOSED), Arm(before.folder, edit.before, label)
        proof = Prover(workspace, before).compare(*arms)
    except (SkillwardError, OSError) as error:
        return [f"It could not be proven: {excerpt(str(error), 300)}", AWAITS_PROOF]
    if proof.verdict != "harms" and (proof.unfinished or proof.baseline.pass_rate is None):
        return [f"It could not be proven. {proof.reason}", *[AWAITS_PROOF] * proof.unfinished]
    if does_no_harm(proof.difference):
        return []
    return [f"It did worse on the skill's cases ({proof.summary})."]


if __name__ == "__main__":
    profile = Profile(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2] else None)
    try:
        prove_waiting(Workspace.open((), profile))
    except Exception as fault:  # nobody sees this process's output
        log_error(profile, "proof", fault)

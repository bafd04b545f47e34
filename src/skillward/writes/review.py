"""A person's review of what waits: in our queue, and in Hermes's own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from skillward.errors import SkillwardError
from skillward.history.change import Author
from skillward.history.diffs import diff_trees
from skillward.history.transaction import Transaction
from skillward.history.undo import by_user
from skillward.profile import Profile, section
from skillward.skills.provenance import read_record
from skillward.store.proposals import Proposal
from skillward.text.display import excerpt, timestamp
from skillward.text.secrets import masked_excerpt
from skillward.workspace import Workspace
from skillward.writes.approvals import Approvals
from skillward.writes.decision import listed
from skillward.writes.turn import Turn


def pending(workspace: Workspace, words: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The proposals with these ids or names, or all of them."""
    workspace.part(Transaction).settled_history()
    approvals = Approvals(workspace)
    return [
        {
            "id": proposal.id,
            "at": timestamp(proposal.at),
            "name": proposal.name,
            "path": str(edit.target.path),
            "action": proposal.action,
            **asdict(Author.loads(proposal.author)),
            "stale": approvals.is_stale(proposal),
            "findings": proposal.findings,
            "notes": proposal.notes,
            "diff": diff_trees(edit.before, edit.tree),
        }
        for proposal in list(map(approvals.find, words)) or approvals.waiting()
        for edit in [approvals.edit(proposal)]
    ]


def staged_by_hermes(profile: Profile) -> list[dict[str, Any]]:
    """What Hermes's `write_approval` has staged, oldest first. Only Hermes can apply it."""
    home, found = profile.hermes_home, []
    for path in home.glob("pending/*/*.json") if home else ():
        record = read_record(path) or {}
        if payload := section(record, "payload"):
            name = payload.get("name") or payload.get("target") or ""
            staged = {
                "id": path.stem,
                "at": timestamp(path.stat().st_mtime),
                "name": excerpt(str(name)),
                "action": excerpt(str(record.get("action") or "")),
                "summary": masked_excerpt(str(record.get("summary") or ""), 200),
                "command": f"/{path.parent.name} pending",
            }
            found.append(staged)
    return sorted(found, key=lambda staged: staged["at"])


def decide(workspace: Workspace, words: Sequence[str], *, approve: bool) -> list[dict[str, Any]]:
    """Approve or reject these, or all. One failure does not stop the others."""
    approvals, decided = Approvals(workspace), []
    with workspace.part(Transaction).lock():
        named = {proposal.id: proposal for proposal in map(approvals.find, words)}
        for proposal in list(named.values()) or approvals.waiting():
            result: dict[str, Any] = {
                "result": "approved" if approve else "rejected",
                "error": None,
            }
            try:
                if approve and proposal.action != "waive":
                    _apply(workspace, proposal)
                approvals.remove(proposal, approved=approve)
            except (OSError, SkillwardError) as error:
                result = {"result": "refused", "error": str(error)}
            decided.append({"id": proposal.id, "name": proposal.name, **result})
    return decided


def _apply(workspace: Workspace, proposal: Proposal) -> None:
    """It is checked as the person's write, which errors refuse, and recorded as its author's."""
    approvals, author = Approvals(workspace), Author.loads(proposal.author)
    edit, name = approvals.edit(proposal), excerpt(proposal.name)
    discard = f"Discard it with `skillward reject {proposal.id}`."
    workspace.catalog.refresh()
    folders = {entry.folder_name for entry in workspace.catalog.entries}
    is_new = proposal.action == "create"
    if (is_new and edit.target.path.name in folders) or approvals.is_stale(proposal):
        raise SkillwardError(
            f"'{name}' has changed since proposal {proposal.id} was made, so it was not applied. "
            f"{discard}"
        )
    decision = Turn(workspace, by_user()).check([replace(edit, note="approved by the user")])
    if not decision.accepted:
        errors = listed([finding for finding in decision.findings if finding.blocking])
        raise SkillwardError(
            f"Proposal {proposal.id} would leave '{name}' broken, so it was not applied.\n"
            f"{errors}\nThe agent can still mend it. {discard}"
        )
    Turn(workspace, author).apply(decision)
    if is_new and author.actor in ("review", "curator"):
        workspace.update_usage({edit.target.path: {"created_by": "agent"}})

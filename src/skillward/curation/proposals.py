"""A model's draft of a better skill. It is verified like any change, and then always waits."""

from __future__ import annotations

from dataclasses import dataclass, replace

import msgspec

from skillward.curation.applying import Commands, Verification, verify_staged
from skillward.curation.drafting import ask, revised, rewrite_in
from skillward.curation.policy import REASONS
from skillward.curation.report import Report
from skillward.errors import RefusedError
from skillward.history.change import Author, Edit
from skillward.history.diffs import diff_trees
from skillward.history.target import Target
from skillward.history.undo import by_user
from skillward.services.chat import ChatError, second_model
from skillward.skills.catalog import Entry
from skillward.skills.skill import Skill
from skillward.workspace import Workspace
from skillward.writes.turn import Turn

_TASK = """\
You maintain one skill: a page of instructions that an AI agent follows. You get JSON with the \
page and with evidence of how its commands fared. Correct the page only where the evidence shows \
that it is wrong or incomplete."""


@dataclass(frozen=True)
class ModelDraft:
    executed: bool
    """Whether a model answered."""
    model: str = ""
    text: str = ""
    """The diff."""
    error: str = ""
    verify: Verification | None = None
    proposal: int | None = None
    """Its number in `skillward pending`."""


def draft(
    workspace: Workspace,
    entry: Entry,
    evidence: Report,
    seconds: float,
    commands: Commands,
) -> ModelDraft:
    """Raises `SkillwardError` where no model was asked, or none answered."""
    target = Target("skill", entry.folder)
    if not (chat := second_model(workspace.settings)):
        raise ChatError("There is no model. Run this inside Hermes, or set `second_model_url`.")
    if why := workspace.origins().why_protected(entry):
        raise RefusedError(f"No draft is made of this skill. {REASONS[why]}")
    if not evidence.skill_evidence:
        raise RefusedError("No failure is on record for this skill, so a draft has no ground.")
    before = Skill(entry.folder, target.read() or {})
    failures = [
        {k: row[k] for k in ("command", "result_preview")} for row in evidence.skill_evidence
    ]
    facts = {
        "failures": failures,
        "fixes": msgspec.to_builtins(evidence.lessons.get(entry.name, [])),
    }
    answer = ask(chat, _TASK, before, facts, seconds)
    result = ModelDraft(True, answer.model)
    try:
        after = revised(before, rewrite_in(answer, before))
    except RefusedError as error:
        return replace(result, error=str(error))
    if not (diff := diff_trees(before.files, after.files)):
        return result
    turn = Turn(workspace, Author("curator", answer.model or None, batch=by_user().batch))
    if target.read() != before.files:
        return replace(result, error="The skill changed while the draft was being made.")
    decision = turn.check([Edit(target, "edit", after.files)], hold=True)
    verify = verify_staged(decision, commands)
    result = replace(result, text=diff, verify=verify)
    if not verify.passed:
        return replace(result, error=verify.complaint)
    return replace(result, proposal=turn.apply(decision).proposals[0])

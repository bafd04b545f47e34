"""What became of a write, in words for the agent that asked for it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from skillward.history.change import Change
from skillward.rules.finding import Finding
from skillward.text.display import counted, excerpt
from skillward.writes.gate import Ruling

STAGED = "the host only staged it, for an approval of its own"

_SHOWN = 12


@dataclass(frozen=True)
class Outcome:
    state: Literal["done", "failed", "refused", "held"]
    """`failed` is the host's own failure; `held` waits for approval."""
    message: str = ""
    """Why it was not done."""
    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()
    status: str | None = None
    """The skill's verification status afterwards."""
    changes: Sequence[Change] = ()
    awaited: Sequence[str] = ()


def listed(findings: Sequence[Finding]) -> str:
    lines = [f"- {finding}" for finding in findings[:_SHOWN]]
    if rest := len(findings) - len(lines):
        lines.append(f"- and {rest} more, which verifying the skill lists")
    return "\n".join(lines)


def refusal(rulings: Collection[Ruling]) -> Outcome:
    added = [finding for ruling in rulings for finding in ruling.added]
    remarks = [note for ruling in rulings for note in ruling.remarks]
    added.sort(key=lambda finding: not finding.blocking)
    if any(finding.blocking for finding in added):
        advice = "Mend the errors and send it again."
        if any(finding.blocking and finding.rule == "missing-file" for finding in added):
            advice += " A live skill must have a file first, or get it in the same batch."
    else:
        advice = (
            "gate_mode is block: send it again once the skill states its scope (when it applies "
            "and when not), the evidence for each claim, and a way to look each value up."
        )
    message = f"Skillward refused this write, and nothing was changed.\n{listed(added)}\n{advice}"
    return Outcome("refused", message, added, remarks)


def held(ruling: Ruling, proposal: int) -> Outcome:
    reasons = "\n".join(filter(None, [listed(ruling.added), *(f"- {n}" for n in ruling.notes)]))
    message = (
        f"This write waits for the user's approval, as proposal {proposal}. It is not in effect, "
        f"and you cannot approve it.\n{reasons}\nA write that mends this takes its place."
    )
    return Outcome("held", message, ruling.added, ruling.remarks)


def acceptance_notes(ruling: Ruling, *, is_new: bool) -> list[str]:
    notes = [*ruling.notes, *ruling.remarks]
    if ruling.awaited:
        files = excerpt(", ".join(ruling.awaited), 600)
        notes.append(
            f"The skill is hidden until it has {files}. Write each in this turn, "
            "or the skill is set aside."
            if is_new
            else f"This edit is rolled back unless this batch writes {files}."
        )
    if ruling.waivers:
        notes.append(
            f"The {counted(len(ruling.waivers), 'waiver')} that this adds will not count until "
            "the user approves it."
        )
    if ruling.added:
        notes.append("Saved with warnings. Mend them.")
    return notes

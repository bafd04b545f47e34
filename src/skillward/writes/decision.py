"""What is to become of some edits, and then what became of them, in words for their author."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from skillward.history.change import Change, Edit
from skillward.history.target import Target
from skillward.rules.finding import GUTS, Finding
from skillward.text.display import counted, excerpt

if TYPE_CHECKING:
    from skillward.rules.context import Examination
    from skillward.verify.verdict import Verdict

State = Literal["accepted", "held", "refused", "done", "failed"]

STAGED = "the host only staged it, for an approval of its own"
AWAITS_PROOF = "It goes live by itself once `skillward prove --waiting` finds that it does no harm."

_SHOWN = 12


@dataclass
class Decision:
    state: State
    """A check gives `accepted`, `held` or `refused`. An accepted write then becomes `done`, or
    `failed` where the host did not make it."""
    message: str = ""
    """Why it was not done."""
    edits: list[Edit] = field(default_factory=list)
    """Each with what it replaces and the findings that it answers for."""
    examined: dict[Target, tuple[Verdict, Examination]] = field(default_factory=dict)
    """Each skill that the rules saw, whole, as it would be."""
    losses: list[str] = field(default_factory=list)
    """What it takes away. Losing text can be meant, so this never refuses a write."""
    notes: list[str] = field(default_factory=list)
    """For the reply alone. They can quote past prompts, so they are never stored or logged."""
    changes: Sequence[Change] = ()
    proposals: Sequence[int] = ()
    awaits_proof: bool = False
    """It is held by `prove_edits` alone. See `proving.py`."""

    def become(self, other: Decision) -> None:
        vars(self).update(vars(other))

    @property
    def accepted(self) -> bool:
        return self.state in ("accepted", "done")

    @property
    def findings(self) -> list[Finding]:
        """Errors first."""
        found = (finding for edit in self.edits for finding in edit.findings)
        return sorted(found, key=lambda finding: not finding.blocking)

    @property
    def awaited(self) -> list[str]:
        return [file for edit in self.edits for file in edit.awaited]

    @property
    def verdict(self) -> Verdict | None:
        """Where it is about one skill."""
        return next(iter(self.examined.values()))[0] if len(self.examined) == 1 else None

    @property
    def status(self) -> str | None:
        """The skill's verification status, once it is saved whole."""
        whole = self.state == "done" and not self.awaited
        return self.verdict.status if whole and self.verdict else None

    @property
    def doubts(self) -> list[str]:
        """What a person should know before they approve it, beside its findings."""
        doubts = [*self.losses, *(f"Waives `{w}`." for edit in self.edits for w in edit.waivers)]
        if self.awaited:
            doubts.append(f"It still lacks {excerpt(', '.join(self.awaited), 600)}.")
        return doubts + [AWAITS_PROOF] * self.awaits_proof

    @property
    def reasons(self) -> str:
        """Its findings and doubts, as a list."""
        return "\n".join(filter(None, [listed(self.findings), *(f"- {d}" for d in self.doubts)]))


def listed(findings: Sequence[Finding]) -> str:
    lines = [f"- {finding}" for finding in findings[:_SHOWN]]
    if rest := len(findings) - len(lines):
        lines.append(f"- and {rest} more, which verifying the skill lists")
    return "\n".join(lines)


def refusal(findings: Sequence[Finding]) -> str:
    if errors := [finding for finding in findings if finding.blocking]:
        advice = "Mend the errors and send it again."
        if any(error.rule == "missing-file" for error in errors):
            advice += " A live skill must have a file first, or get it in the same batch."
    elif any(finding.subject == GUTS for finding in findings):
        advice = "If you do mean to replace the whole text, send it again."
    else:
        advice = (
            "gate_mode is block: send it again once the skill states its scope (when it applies "
            "and when not), the evidence for each claim, and a way to look each value up."
        )
    return f"Skillward refused this write, and nothing was changed.\n{listed(findings)}\n{advice}"


def waiting(decision: Decision) -> str:
    numbers = ", ".join(map(str, decision.proposals))
    if decision.awaits_proof:
        return (
            f"This write is kept as proposal {numbers}, and takes effect once it is shown to do no "
            "harm on the skill's cases. Do not send it again. Your further edits will join it."
        )
    return (
        f"This write waits for the user's approval, as proposal {numbers}. It is not in effect, "
        f"and you cannot approve it.\n{decision.reasons}\nA write that mends this takes its place."
    )


def acceptance_notes(edit: Edit, *, is_new: bool) -> list[str]:
    notes = []
    if edit.awaited:
        files = excerpt(", ".join(edit.awaited), 600)
        notes.append(
            f"The skill is hidden until it has {files}. Write each in this turn, "
            "or the skill is set aside."
            if is_new
            else f"This edit is rolled back unless this batch writes {files}."
        )
    if edit.waivers:
        notes.append(
            f"The {counted(len(edit.waivers), 'waiver')} that this adds will not count until "
            "the user approves it."
        )
    if edit.findings:
        notes.append("Saved with warnings. Mend them.")
    return notes

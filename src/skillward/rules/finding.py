"""What a check reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from skillward.skills.files import SKILL_FILE

Level = Literal["error", "warning", "note"]
"""An error is certain, and refuses a write. A warning is worth the owner's time. A note is true
but minor, or depends on this machine: it changes no status and no decision."""

GUTS = "guts the skill"
"""The subject of the `lossy-edit` finding that the gate stops."""


@dataclass(frozen=True, slots=True)
class Repair:
    """A certain fix: replace `old` by `new`, at its first place from the finding's line on."""

    old: str
    new: str
    copies: bool = False
    """Instead, copy the file at `old` to `new`. Both are paths from the skill's folder."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    rule: str
    file: str = SKILL_FILE
    line: int
    message: str
    """What is wrong, with the value that was found. Never a whole secret."""
    fix: str
    """What to do, with text that would pass."""
    subject: str
    """The value that it is about. This, not the line, tells an old finding from a new one."""
    level: Level = "warning"
    repair: Repair | None = None
    evidence: str = ""
    """Words quoted from a conversation. They are shown in the reply, and never stored."""

    @property
    def blocking(self) -> bool:
        return self.level == "error"

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.rule, self.file, self.subject

    @property
    def full_message(self) -> str:
        return f"{self.message} {self.evidence}" if self.evidence else self.message

    def to_json(self) -> dict[str, object]:
        place = {"rule": self.rule, "file": self.file, "line": self.line}
        return {**place, "message": self.full_message, "fix": self.fix}

    def __str__(self) -> str:
        return f"[{self.rule}] {self.file}:{self.line}: {self.full_message} Fix: {self.fix}"


@dataclass(frozen=True)
class Reporter:
    """Makes the findings of a rule that has many sorts of them."""

    rule: str

    def __call__(
        self, line: int, subject: str, message: str, fix: str, level: Level = "warning"
    ) -> Finding:
        return Finding(
            rule=self.rule, line=line, message=message, fix=fix, subject=subject, level=level
        )

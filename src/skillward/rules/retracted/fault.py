"""What each kind of evidence yields."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from skillward.rules.retracted.line import Line


class Reason(Enum):
    """Each value is what happened, and what to do about it."""

    FAILED = (
        "only ever failed in this conversation",
        'Save what worked in its place, or make it a warning: "Do not use …: it fails with …".',
    )
    CORRECTED = (
        "was corrected by the user",
        'Save what the user said is right, or make it a warning: "Do not use …".',
    )
    REPLACED = ("was replaced later in this conversation", "Save the final version, not the draft.")
    WORKED = (
        "is contradicted by what worked later",
        'Remove the verdict, or save the remedy: "If it fails with <the error>, <what fixed it>."',
    )
    TRANSIENT = (
        "rests on a failure that passes",
        'Remove the verdict, or make it a condition: "If it fails with <the error>, try again."',
    )
    CONTRADICTED = (
        "was contradicted later in this conversation",
        "Save what turned out to be true, or how to check it.",
    )


@dataclass(frozen=True, slots=True)
class Fault:
    line: Line
    subject: str
    """In the skill's own words, since this is stored."""
    reason: Reason
    position: int
    quote: str
    """From the message at `position`. It may hold secrets."""

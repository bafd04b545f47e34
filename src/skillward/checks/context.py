"""All that a check may know besides the skill itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Twin:
    """Another skill with nearly the same description."""

    name: str
    similarity: float
    archived: bool


class Context(Protocol):
    """Checks ask here and never look for themselves.

    Every question and its answer is kept with the verdict, which stands for as long as the
    answers do. So ask only what decides a finding.
    """

    def installed(self, program: str) -> bool:
        """Whether `program` is on PATH."""

    def subcommands(self, *command: str) -> Sequence[str] | None:
        """Every word that may follow `command`, as in `("hermes", "cron")`; None if not sure."""

    def has_tool(self, name: str) -> bool | None:
        """Whether the host has this tool; None if its registry has not been seen."""

    def nearest_tool(self, name: str) -> str | None:
        """The host's tool that `name` is probably a misspelling of."""

    def exists(self, path: str) -> bool:
        """Whether a path from the skill's folder, which may leave it, exists. Nothing is opened."""

    def twin(self) -> Twin | None:
        """The most similar other skill, if it is over the `duplicate_threshold`."""

    def from_review(self) -> bool:
        """Whether the background review created this skill."""

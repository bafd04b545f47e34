"""All that a check may know besides the skill itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from skillward.conversations.messages import Conversation
    from skillward.rules.endpoint import DeadUrl
    from skillward.rules.example import Mismatch
    from skillward.rules.review import ReviewRemark
    from skillward.rules.steals_routes import Shift
    from skillward.rules.test import Trial
    from skillward.skills.skill import Skill
    from skillward.store.attempts import PastCommand


@dataclass(frozen=True, slots=True)
class Duplicate:
    """Another skill with nearly the same description, or the same lines."""

    name: str
    similarity: float
    archived: bool


@dataclass(frozen=True, kw_only=True)
class Occasion:
    """Why a skill is judged now, and what the router and the later stages have seen of it."""

    before: Skill | None = None
    """In a write, the skill as it was. None for a new one."""
    from_review: bool | None = None
    """Whether the background review is creating it. None for a skill that is on record."""
    conversation: Conversation | None = None
    host: str = ""
    """The host that `verify --host` names."""
    errors_only: bool = False
    """Whether warnings go unread, so that a rule may skip one that is slow to find."""
    shifts: Sequence[Shift] = ()
    trials: Sequence[Trial] = ()
    strict: bool = False
    """Whether a test that always fails is an error."""
    mismatches: Sequence[Mismatch] = ()
    dead_urls: Sequence[DeadUrl] = ()
    remarks: Sequence[ReviewRemark] = ()


class Context(Protocol):
    """Checks ask here and never look for themselves.

    Every question and its answer is kept with the verdict, which stands for as long as the
    answers do. So ask only what decides a finding.
    """

    occasion: Occasion

    def hosts(self) -> Sequence[str]:
        """The names of the hosts that use the skill's folder."""

    def misplaced(self, host: str) -> str:
        """Why that host does not find a skill in this place of its folder, or nothing."""

    def shadowed_by(self) -> str:
        """The folder of a skill for another job that a host loads under this one's name."""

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

    def elsewhere(self, name: str) -> Sequence[str]:
        """The paths from the skill's folder to files of this name in other skills or an archive."""

    def is_shared(self) -> bool:
        """Whether others may use the skill: it is not in a host's own folder for this user."""

    def duplicate(self) -> Duplicate | None:
        """The most similar other skill, if it is over the `duplicate_threshold`."""

    def copy_of(self, sketch: str) -> Duplicate | None:
        """Another skill with most of the lines whose `line_sketch` has these numbers."""

    def has_skill(self, name: str) -> bool:
        """Whether the library has a skill of this name, or in a folder of this name."""

    def from_review(self) -> bool:
        """Whether the background review created this skill."""

    def attempts(self) -> Sequence[PastCommand]:
        """The commands that followed this skill of late, if several of them failed."""

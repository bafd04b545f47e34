"""A change, before it is made and once it is on record."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from skillward.history.target import Target
from skillward.profile import Profile
from skillward.rules.finding import Finding
from skillward.skills.files import Tree
from skillward.skills.skill import Skill
from skillward.text.display import timestamp

Actor = Literal["chat", "review", "curator", "user", "unknown"]


@dataclass(frozen=True)
class Author:
    """Who makes a change."""

    actor: Actor
    model: str | None = None
    conversation: str | None = None
    batch: str | None = None
    """Shared by the changes that `undo --batch` reverts together."""

    @property
    def is_agent(self) -> bool:
        return self.actor in ("chat", "review", "curator")

    def dumps(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def loads(cls, text: str) -> Author:
        return cls(**json.loads(text))


UNKNOWN = Author("unknown")


@dataclass(frozen=True)
class Edit:
    """A change to be made. A turn's check fills in `before`, and what the rules found."""

    target: Target
    action: str
    tree: Tree | None
    """What the target should hold afterwards; None removes it."""
    findings: Sequence[Finding] = ()
    note: str = ""
    held: bool = False
    """It is rolled back if its process dies before the rest of its batch is done."""
    before: Tree | None = None
    awaited: Sequence[str] = ()
    """The files that the skill names and that must follow."""
    waivers: Sequence[str] = ()
    """The keys of the waivers that it adds, which do not count yet."""
    seen: frozenset[str] = frozenset()
    """The files of which its author will know the content afterwards."""

    @cached_property
    def skills(self) -> tuple[Skill | None, Skill | None]:
        """`before` and `tree`, parsed once."""
        return self.target.skill(self.before), self.target.skill(self.tree)

    def content(self, file: str) -> bytes | None:
        """Of one file, afterwards."""
        return Skill(self.target.path, self.tree or {}).content(file)

    def with_same_trees(self, **fields: Any) -> Edit:
        """A copy that need not parse its skills again."""
        copy = replace(self, **fields)
        vars(copy)["skills"] = self.skills
        return copy


def stored(findings: Sequence[Finding]) -> str:
    """Findings as the store keeps them: without what they quote from a conversation."""
    return json.dumps([replace(finding, evidence="").to_json() for finding in findings])


class Change(NamedTuple):
    """An edit on record."""

    id: int
    at: float
    target: Target
    name: str
    action: str
    before: int | None
    """A version in the store; None where the target did not exist."""
    after: int | None
    author: Author
    findings: Sequence[Mapping[str, Any]]
    note: str
    removes: bool
    identity: str
    """The same for all changes of one skill, through renames and moves."""
    position: float
    follows: int | None
    """In a move: the change that removed it from its old place."""
    source: str | None
    """What brought it, if it is an update: git or an installer."""
    imported: bool

    @classmethod
    def from_row(cls, row: sqlite3.Row, profile: Profile) -> Change:
        values = dict(row) | {
            "target": Target(row["kind"], profile.path(row["target"])),
            "author": Author(row["actor"], row["model"], row["conversation"], row["batch"]),
            "findings": json.loads(row["findings"]),
            "removes": bool(row["removes"]),
            "imported": bool(row["imported"]),
        }
        return cls._make(values[name] for name in cls._fields)

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "at": timestamp(self.at),
            "kind": self.target.kind,
            "name": self.name,
            "path": str(self.target.path),
            "action": self.action,
            **vars(self.author),
            "findings": list(self.findings),
            "note": self.note,
        }

"""One write that an agent asks for, in terms that no host owns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from skillward.history.target import Kind, Target
from skillward.skills.files import SKILL_FILE
from skillward.text.display import excerpt

Patcher = Callable[[str], str | None]
"""Gives the text that a patch makes of a file, by the host's own matching; None if it fails."""


@dataclass(frozen=True)
class Step:
    call: str
    """The id of the tool call. One call may have several steps."""
    kind: Kind
    action: str
    """`create`, `edit`, `patch`, `write_file`, `remove_file` or `delete`; for a memory entry,
    `add`, `replace` or `remove`."""
    name: str
    """A skill's name as the agent spelt it, or the name of a memory file."""
    target: Target | None = None
    """None where the host will not find it, and for a step that is only announced."""
    file: str = SKILL_FILE
    text: str = ""
    """What it writes: a whole file, or the new part of one."""
    old: str = ""
    """The piece of a memory entry that selects it."""
    into: str | None = None
    """The skill that a deleted one was merged into; empty if the agent says that there is none."""
    patcher: Patcher | None = field(default=None, compare=False)
    """None for a patch whose result cannot be known beforehand."""

    @property
    def destroys(self) -> bool:
        return self.action in ("delete", "remove_file", "remove")

    @property
    def overwrites(self) -> bool:
        return self.action in ("edit", "write_file")

    @property
    def only_adds(self) -> bool:
        return self.action in ("create", "add")

    def __str__(self) -> str:
        part = "" if self.file == SKILL_FILE else f" ({excerpt(self.file, 80)})"
        return f"{self.action} of '{excerpt(self.name, 80)}'{part}"

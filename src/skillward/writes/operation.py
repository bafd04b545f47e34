"""What an agent's tool call asks for, in terms that no host owns, and the edits that result."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillward.errors import RefusedError
from skillward.history import memory
from skillward.history.change import Author, Edit
from skillward.history.reads import is_stale
from skillward.history.target import Kind, Target
from skillward.skills.catalog import Catalog
from skillward.skills.files import SKILL_FILE, File, Tree
from skillward.skills.locating import link_out, link_to, skill_holding
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.workspace import Workspace

Patcher = Callable[[str], str | None]
"""Gives the text that a patch makes of a file, by the host's own matching; None if it fails."""


class Operation(NamedTuple):
    """One thing that a tool call does to one file, skill or memory entry."""

    kind: Kind
    action: str
    """`create`, `edit`, `patch`, `write_file`, `remove_file` or `delete`; for a memory entry,
    `add`, `replace`, `amend` or `remove`."""
    name: str
    """A skill's name as the agent spelt it, or the name of a memory file."""
    target: Target | None = None
    """None where the host will not find it, and for an operation that is only announced."""
    file: str = SKILL_FILE
    text: str = ""
    """What it writes: a whole file, or the new part of one."""
    old: str = ""
    """The piece of a memory entry that selects it."""
    into: str | None = None
    """The skill that a deleted one was merged into; empty if the agent says that there is none."""
    patcher: Patcher | None = None
    """None for a patch whose result cannot be known beforehand."""
    call: str = ""
    """The id of the tool call."""

    @property
    def destroys(self) -> bool:
        return self.action in ("delete", "remove_file", "remove")

    @property
    def overwrites(self) -> bool:
        return self.action in ("edit", "write_file")

    @property
    def path(self) -> Path | None:
        """Of the file that it writes."""
        if self.target and self.kind == "skill":
            return self.target.path / self.file
        return self.target.path if self.target else None

    @property
    def only_adds(self) -> bool:
        if self.overwrites and self.path:
            return not os.path.lexists(self.path)
        return self.action in ("create", "add")

    def __str__(self) -> str:
        part = "" if self.file in (SKILL_FILE, self.name) else f" ({excerpt(self.file, 80)})"
        return f"{self.action} of '{excerpt(self.name, 80)}'{part}"


def locate(catalog: Catalog, path: Path) -> tuple[Target, str] | None:
    """The skill that a write to `path` changes, and the path from there.

    What a link leads to outside the library belongs to the skill that has the link.
    """
    held = skill_holding(catalog, path) or link_out(catalog, path) or link_to(catalog, path)
    return (Target("skill", held[0]), held[1]) if held else None


def predict(
    workspace: Workspace,
    author: Author,
    operations: Sequence[Operation],
    pending_create: Callable[[str], Edit | None] = lambda name: None,
) -> list[Edit]:
    """One edit for each target. What the host is going to refuse by itself changes nothing here.

    `pending_create` finds a new skill that waits for approval, to which an operation may add.
    """
    edits: dict[Target, Edit] = {}
    for operation in operations:
        if (target := operation.target) is None:
            if operation.action != "delete" and (waiting := pending_create(operation.name)):
                start = edits.get(waiting.target, waiting)
                if (tree := _after(waiting.target, start.tree, operation)) != waiting.tree:
                    edits[waiting.target] = replace(start, tree=tree)
            continue
        if not (edit := edits.get(target)):
            tree = target.read(also=files_in(target, operations))
            edit = Edit(target, _action(operation, tree), tree, before=tree)
            if operation.action == "delete":
                edits |= {nested.target: nested for nested in _nested(workspace, target)}
        if operation.action in ("edit", "write_file", "patch", "create"):
            edit = _with_read(workspace, author, edit, operation)
        edits[target] = replace(edit, tree=_after(target, edit.tree, operation))
    return list(edits.values())


def files_in(target: Target, operations: Sequence[Operation]) -> list[str]:
    return [operation.file for operation in operations if operation.target == target]


def _action(operation: Operation, tree: Tree | None) -> str:
    is_new = operation.file == SKILL_FILE and SKILL_FILE not in (tree or {})
    return "create" if is_new and operation.overwrites else operation.action


def _nested(workspace: Workspace, target: Target) -> list[Edit]:
    """Deleting a folder also deletes the skills inside it."""
    prefix = os.path.join(target.path, "")
    inside = (e for e in workspace.catalog.entries if e.path.startswith(prefix))
    targets = [Target("skill", entry.folder) for entry in inside]
    return [Edit(nested, "delete", None, before=nested.read()) for nested in targets]


def _with_read(workspace: Workspace, author: Author, edit: Edit, operation: Operation) -> Edit:
    file = operation.file
    on_disk = Skill(edit.target.path, edit.before or {}).content(file)
    if not is_stale(workspace, author, edit.target, file, on_disk):
        return replace(edit, seen=edit.seen | {file})
    if operation.overwrites:
        raise RefusedError(
            f"{excerpt(file)} of '{excerpt(operation.name)}' has changed since you read it, and a "
            "full overwrite would lose that change. "
            "View it again with the tool for reading skills or files, or use a patch."
        )
    return edit


def _after(target: Target, tree: Tree | None, operation: Operation) -> Tree | None:
    action, file = operation.action, operation.file
    if action in memory.ACTIONS:
        return memory.after(tree, operation.name, action, operation.old, operation.text)
    if action == "delete":
        return None
    if action == "create" and target.is_live(tree):
        return tree
    skill = Skill(target.path, tree or {})
    content = skill.content(file)
    if content is None and os.path.isfile(target.path / file):
        raise RefusedError(
            f"{excerpt(file)} is a link, or cannot be copied, so this write could not be undone. "
            "Ask the user."
        )
    if action == "remove_file":
        if file == SKILL_FILE:
            raise RefusedError("Without SKILL.md it is not a skill. To remove it, use `delete`.")
        return skill.with_files({file: None}).files
    text: str | None = operation.text
    if action == "patch":
        patcher = operation.patcher
        text = patcher(content.decode("utf-8", "replace")) if patcher and content else None
    if text is None:
        return tree
    new = text.encode("utf-8", "surrogatepass")
    return {file: File.of(new)} if target.kind == "memory" else skill.with_files({file: new}).files

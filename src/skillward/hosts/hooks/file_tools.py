"""Translates a call of Write, Edit or apply_patch into operations."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from skillward.history.target import Target, memory_target
from skillward.profile import section
from skillward.skills.catalog import Catalog
from skillward.skills.files import SKILL_FILE
from skillward.writes.operation import Operation, locate

Wanted = tuple[Path, Operation]
"""An operation on a file of which it is not known yet whether it is part of a skill."""

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def file_operations(tool: str, args: Mapping[str, Any], cwd: Path) -> list[Wanted]:
    if tool == "apply_patch":
        return list(_patch_operations(_text(args, "command"), cwd))
    path = cwd / _text(args, "file_path")
    if tool == "Write":
        return [(path, _operation("write_file", _text(args, "content")))]
    edits = args["edits"] if isinstance(args.get("edits"), list) else [args]
    return [(path, _edit_operation(section(edit))) for edit in edits]


def located(catalog: Catalog, wanted: Sequence[Wanted]) -> list[Operation]:
    """Those on a memory file, or in a skill, which the same call may be creating."""
    held = [locate(catalog, path) for path, _ in wanted]
    targets = [found[0] for found in held if found]
    operations = []
    for (path, operation), found in zip(wanted, held, strict=True):
        if memory := memory_target(catalog.roots, path):
            name = memory.path.name
            operations.append(
                operation._replace(kind="memory", name=name, target=memory, file=name)
            )
        elif found := found or _inside(path, targets):
            target, file = found
            action = "delete" if operation.destroys and file == SKILL_FILE else operation.action
            name = target.path.name
            operations.append(
                operation._replace(action=action, name=name, target=target, file=file)
            )
    return operations


def _inside(path: Path, targets: Sequence[Target]) -> tuple[Target, str] | None:
    real = Path(os.path.realpath(path))
    target = next((t for t in targets if real.is_relative_to(t.path.resolve())), None)
    return (target, real.relative_to(target.path.resolve()).as_posix()) if target else None


def _edit_operation(args: Mapping[str, Any]) -> Operation:
    old, new = _text(args, "old_string"), _text(args, "new_string")
    if not old:  # this is how Edit makes a new file
        return _operation("write_file", new)
    edit = partial(_edited, old=old, new=new, everywhere=bool(args.get("replace_all")))
    return _operation("patch", new)._replace(patcher=edit)


def _edited(text: str, old: str, new: str, everywhere: bool) -> str | None:
    """Edit matches across differences of line ends and of quotation marks."""
    if old not in text:
        text, old = text.replace("\r\n", "\n"), old.replace("\r\n", "\n")
    if old not in text:
        start = text.translate(_STRAIGHT_QUOTES).find(old.translate(_STRAIGHT_QUOTES))
        if start < 0:
            return None
        old = text[start : start + len(old)]
    return text.replace(old, new) if everywhere or text.count(old) == 1 else None


def _patch_operations(patch: str, cwd: Path) -> Iterator[Wanted]:
    from skillward.hosts.hooks.patches import parse_patch

    for part in parse_patch(patch):
        path = cwd / part.path
        if part.verb == "Add":
            yield path, _operation("write_file", part.added())
        elif part.verb == "Delete":
            yield path, _operation("remove_file")
        elif not part.moved_to:
            yield path, _operation("patch")._replace(patcher=part.applied)
        else:
            # Once the move is made there is nothing to read, and only the paths are needed.
            text = part.applied(path.read_text("utf-8", "replace")) if path.is_file() else None
            yield path, _operation("remove_file")
            moved = _operation("patch") if text is None else _operation("write_file", text)
            yield cwd / part.moved_to, moved


def _operation(action: str, text: str = "") -> Operation:
    return Operation("skill", action, "", text=text)


def _text(args: Mapping[str, Any], key: str) -> str:
    value = args.get(key)
    return value if isinstance(value, str) else ""

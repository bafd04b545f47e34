"""Translates a call of Write, Edit or Codex's apply_patch into operations."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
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
_FILE = re.compile(r"^[ \t]*\*\*\* (Add|Update|Delete) File: (.+)\n", re.MULTILINE)
_MOVE = "*** Move to: "
_AT_THE_END = "*** End of File"
_PLAIN = str.maketrans("‐‑‒–—―−‘’‚‛“”„‟\xa0\u3000", "-------''''\"\"\"\"  ")
# Codex looks for the old lines as they are, and then ever more loosely.
_LIKENESSES: Sequence[Callable[[str], str]] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.translate(_PLAIN).strip(),
)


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
    pieces = _FILE.split(patch.replace("\r\n", "\n").strip().rpartition("*** End Patch")[0])[1:]
    for verb, name, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        path, lines = cwd / name.strip(), body.rstrip("\n").split("\n") if body else []
        moved_to = lines.pop(0).removeprefix(_MOVE).strip() if body.startswith(_MOVE) else ""
        if verb == "Add":
            added = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
            yield path, _operation("write_file", added)
        elif verb == "Delete":
            yield path, _operation("remove_file")
        elif not moved_to:
            yield path, _operation("patch")._replace(patcher=partial(_patched, patch=lines))
        else:
            # Once the move is made there is nothing to read, and only the paths are needed.
            text = _patched(path.read_text("utf-8", "replace"), lines) if path.is_file() else None
            yield path, _operation("remove_file")
            moved = _operation("patch") if text is None else _operation("write_file", text)
            yield cwd / moved_to, moved


def _patched(text: str, patch: Sequence[str]) -> str | None:
    """What Codex makes of a file by these lines of a patch; None if they do not fit."""
    chunks: list[tuple[str, list[str]]] = [("", [])]
    for line in patch:
        if line.startswith("@@"):
            chunks.append((line[3:], []))
        else:
            chunks[-1][1].append(line)
    lines, place = text.removesuffix("\n").split("\n"), 0
    for heading, body in chunks:
        if heading:
            if (found := _seek(lines, [heading], place)) is None:
                return None
            place = found + 1
        old = [line[1:] for line in body if line[:1] in ("", " ", "-")]
        new = [line[1:] for line in body if line[:1] in ("", " ", "+")]
        if not old:
            lines += new
            continue
        start = max(len(lines) - len(old), 0) if _AT_THE_END in body else place
        if (found := _seek(lines, old, start)) is None and len(old) > 1 and not old[-1]:
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new  # the last line end
            found = _seek(lines, old, start)
        if found is None:
            return None
        lines[found : found + len(old)] = new
        place = found + len(new)
    return "\n".join(lines) + "\n"


def _seek(lines: Sequence[str], wanted: Sequence[str], start: int) -> int | None:
    for like in _LIKENESSES:
        have, want = [*map(like, lines)], [*map(like, wanted)]
        for place in range(start, len(have) - len(want) + 1):
            if have[place] == want[0] and have[place : place + len(want)] == want:
                return place
    return None


def _operation(action: str, text: str = "") -> Operation:
    return Operation("skill", action, "", text=text)


def _text(args: Mapping[str, Any], key: str) -> str:
    value = args.get(key)
    return value if isinstance(value, str) else ""

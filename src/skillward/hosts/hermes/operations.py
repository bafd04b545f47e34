"""Translates a call of one of Hermes's writing tools into operations."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillward.history import memory
from skillward.history.target import Target, memory_targets
from skillward.hosts.hermes import internals
from skillward.profile import section
from skillward.skills.files import SKILL_FILE
from skillward.skills.locating import is_loose, skill_holding
from skillward.text.names import is_writable_name
from skillward.workspace import Workspace
from skillward.writes.operation import Operation, Patcher, locate

Args = Mapping[str, Any]

MANAGING_TOOLS = ("skill_manage", "memory")
WRITING_TOOLS = (*MANAGING_TOOLS, "write_file", "patch")
_SKILL_ACTIONS = ("create", "edit", "patch", "delete", "write_file", "remove_file")
_PATCHED_FILE = re.compile(r"^\*\*\*\s*(Update|Add|Delete|Move)\s+File:\s*(.+)$", re.MULTILINE)


def announced(library: Workspace, tool: str, args: Args, call: str, task: str) -> list[Operation]:
    """The operations of a call that has not begun, so its skill may not exist yet."""
    if tool == "skill_manage":
        found = [_on_skill(item) for item in _items(args)]
    elif tool == "memory":
        found = [_on_memory(library, args, item) for item in _items(args)]
    else:
        found = _on_files(library, tool, args, task)
    return [operation._replace(call=call) for operation in found]


def located(library: Workspace, tool: str, args: Args, call: str, task: str) -> list[Operation]:
    """The operations of a call that is about to run, each with the target that Hermes will use."""
    found = announced(library, tool, args, call, task)
    if tool != "skill_manage":
        return found
    if any(operation.action == "delete" for operation in found):
        library.catalog.refresh(save=False)
    elif any(operation.action == "create" for operation in found):
        library.catalog.quick_refresh()
    created: dict[str, Path] = {}
    for number, (operation, item) in enumerate(zip(found, _items(args), strict=True)):
        name, file = operation.name, operation.file
        if operation.action == "create":
            folder = _new_folder(library, name, _text(item, "category").strip())
            created |= {name: folder} if folder else {}
        else:
            folder = created.get(name) or _existing_folder(library, name)
        if folder and operation.action in _SKILL_ACTIONS and _is_inside(file):
            # Through a link, or in a nested skill, the file may be another skill's.
            real = locate(library.catalog, folder / file) if file != SKILL_FILE else None
            target, file = real or (Target("skill", folder), file)
            found[number] = operation._replace(target=target, file=file)
    return found


def are_understood(operations: Sequence[Operation]) -> bool:
    """Whether it is known what each does, and to what."""
    return all(o.target and o.action in (*_SKILL_ACTIONS, *memory.ACTIONS) for o in operations)


def needs_approval(tool: str, operations: Sequence[Operation]) -> bool:
    """Hermes's `write_approval` stops its skill and memory tools, but not its file tools."""
    kinds = {operation.kind for operation in operations}
    return tool not in MANAGING_TOOLS and any(map(internals.needs_approval, kinds))


def writes_loose_file(library: Workspace, args: Args, task: str) -> bool:
    """Whether a file tool writes beside the skills, such as a category's DESCRIPTION.md."""
    patched = (path.partition("->")[0] for _, path in _PATCHED_FILE.findall(_text(args, "patch")))
    paths = filter(None, (_text(args, "path"), *map(str.strip, patched)))
    return any(is_loose(library.catalog, internals.file_tool_path(path, task)) for path in paths)


def find_file(library: Workspace, path: str, task: str) -> tuple[Target, str] | None:
    """The skill or memory that a file tool's path lies in, and the path from there."""
    resolved = internals.file_tool_path(path, task)
    for target in memory_targets(library.profile):
        if resolved == target.path.resolve():
            return target, target.path.name
    spelt = internals.file_tool_path(".", task) / os.path.expanduser(path)  # with its links
    return locate(library.catalog, spelt if spelt.resolve() == resolved else resolved)


def _items(args: Args) -> list[Args]:
    """One call may be a list of operations, which inherit its `name`.

    After we have seen it, Hermes repairs JSON in a string, and one object where a list belongs.
    """
    if not (listed := _decoded(args.get("operations"))):
        return [args]
    items = (section(_decoded(item)) for item in (listed if isinstance(listed, list) else [listed]))
    return [{**item, "name": item.get("name") or args.get("name")} for item in items]


def _decoded(value: object) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def _on_skill(args: Args) -> Operation:
    action, name = _text(args, "action"), _text(args, "name")
    if action == "patch" and args.get("content") and not args.get("old_string"):
        action = "edit"  # newer Hermes has no other way to rewrite a skill
    operation = Operation("skill", action, name, text=_text(args, "content"))
    if action == "delete":
        into = args.get("absorbed_into")
        return operation._replace(text="", into=into.strip() if isinstance(into, str) else None)
    if action in ("create", "edit"):
        return operation
    operation = operation._replace(file=posixpath.normpath(_text(args, "file_path") or SKILL_FILE))
    if action == "patch":
        return operation._replace(text=_text(args, "new_string"), patcher=_patcher(args))
    return operation._replace(text=_text(args, "file_content"))


def _on_memory(library: Workspace, call_args: Args, args: Args) -> Operation:
    notes, user = memory_targets(library.profile)[:2]
    target = user if call_args.get("target") == "user" else notes
    action = "amend" if args.get("action") == "patch" else _text(args, "action")
    text, name = _text(args, "content") or _text(args, "new_text"), target.path.name
    return Operation("memory", action, name, target, name, text, _text(args, "old_text"))


def _on_files(library: Workspace, tool: str, args: Args, task: str) -> list[Operation]:
    wanted: list[tuple[str, str, str, Patcher | None]]
    if tool == "write_file":
        wanted = [(_text(args, "path"), "write_file", _text(args, "content"), None)]
    elif args.get("mode") != "patch":
        wanted = [(_text(args, "path"), "patch", _text(args, "new_string"), _patcher(args))]
    else:  # only Hermes can apply this format, so its result is judged afterwards
        patch = _text(args, "patch")
        wanted = [
            (path.strip(), "remove_file" if _ends_skill(verb, path) else "patch", patch, None)
            for verb, paths in _PATCHED_FILE.findall(patch)
            for path in paths.split("->")
        ]
    return [
        Operation(found[0].kind, action, found[0].path.name, *found, text, patcher=patcher)
        for path, action, text, patcher in wanted
        if path and (found := find_file(library, path, task))
    ]


def _ends_skill(verb: str, path: str) -> bool:
    return verb == "Delete" and os.path.basename(path.strip()) == SKILL_FILE


def _new_folder(library: Workspace, name: str, category: str) -> Path | None:
    valid = is_writable_name(name) and (not category or is_writable_name(category))
    if not valid or (_with_folder_name(library, name) and internals.skill_folder(name)):
        return None
    folder = internals.new_skill_folder(name, category)
    held = skill_holding(library.catalog, folder / SKILL_FILE)
    return held[0] if held else folder


def _existing_folder(library: Workspace, name: str) -> Path | None:
    found = _with_folder_name(library, name)
    if len(found) == 1 and (found[0] / SKILL_FILE).exists():
        return found[0]
    library.catalog.quick_refresh()
    folder = internals.skill_folder(name)  # slow, but which of several it takes is its choice
    held = skill_holding(library.catalog, folder / SKILL_FILE) if folder else None
    return held[0] if held else folder


def _with_folder_name(library: Workspace, name: str) -> list[Path]:
    return [entry.folder for entry in library.catalog.named(name) if entry.folder_name == name]


def _patcher(args: Args) -> Patcher:
    def patch(text: str) -> str | None:
        old, new = _text(args, "old_string"), args.get("new_string")
        if not old or not isinstance(new, str):
            return None
        everywhere = bool(args.get("replace_all")) and args["replace_all"] != "false"
        return internals.patched(text.replace("\r\n", "\n"), old, new, everywhere)

    return patch


def _is_inside(file: str) -> bool:
    return not os.path.isabs(file) and ".." not in file.split("/")


def _text(args: Args, key: str) -> str:
    """Models send numbers where text is meant, as for a skill called 2024."""
    value = args.get(key)
    return str(value) if isinstance(value, str | int | float) else ""

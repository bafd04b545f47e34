"""Translates a call of one of Hermes's writing tools into steps."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillward.history.target import Target, memory_targets
from skillward.hosts.hermes import internals
from skillward.profile import section
from skillward.skills.files import SKILL_FILE, is_tool_output
from skillward.skills.locating import skill_holding
from skillward.text.names import is_writable_name
from skillward.workspace import Workspace
from skillward.writes.step import Patcher, Step

Args = Mapping[str, Any]

WRITING_TOOLS = ("skill_manage", "memory", "write_file", "patch")
_SKILL_ACTIONS = ("create", "edit", "patch", "delete", "write_file", "remove_file")
_PATCHED_FILE = re.compile(r"^\*\*\*\s*(Update|Add|Delete|Move)\s+File:\s*(.+)$", re.MULTILINE)


def announced(library: Workspace, tool: str, args: Args, call: str, task_id: str) -> list[Step]:
    """The steps of a call that has not begun, so its skill may not exist yet."""
    if tool == "skill_manage":
        return [_skill_step(operation, call) for operation in _operations(args)]
    if tool == "memory":
        return [_memory_step(library, args, operation, call) for operation in _operations(args)]
    return _file_steps(library, tool, args, call, task_id)


def located(library: Workspace, tool: str, args: Args, call: str, task_id: str) -> list[Step]:
    """The steps of a call that is about to run, each with the target that Hermes will use."""
    steps = announced(library, tool, args, call, task_id)
    if tool != "skill_manage":
        return steps
    if any(step.action == "delete" for step in steps):
        library.catalog.refresh(save=False)
    elif any(step.action == "create" for step in steps):
        library.catalog.glance()
    created: dict[str, Path] = {}
    for number, (step, operation) in enumerate(zip(steps, _operations(args), strict=True)):
        if step.action == "create":
            folder = _new_folder(library, step.name, _text(operation, "category").strip())
            created |= {step.name: folder} if folder else {}
        else:
            folder = created.get(step.name) or _existing_folder(library, step.name)
        if folder and step.action in _SKILL_ACTIONS and _is_inside(step.file):
            target, file = Target("skill", folder), step.file
            if file != SKILL_FILE and (real := skill_holding(library.catalog, folder / file)):
                target, file = Target("skill", real[0]), real[1]  # through a link, or nested
            steps[number] = replace(step, target=target, file=file)
    return steps


def _operations(args: Args) -> list[Args]:
    """One call may be a list of operations, which inherit its `name`."""
    listed = args.get("operations")
    if not listed or not isinstance(listed, list):
        return [args]
    return [{**section(op), "name": section(op).get("name") or args.get("name")} for op in listed]


def _skill_step(args: Args, call: str) -> Step:
    action, name = _text(args, "action"), _text(args, "name")
    if action == "patch" and args.get("content") and not args.get("old_string"):
        action = "edit"  # newer Hermes has no other way to rewrite a skill
    step = Step(call, "skill", action, name, text=_text(args, "content"))
    if action == "delete":
        into = args.get("absorbed_into")
        return replace(step, text="", into=into.strip() if isinstance(into, str) else None)
    if action in ("create", "edit"):
        return step
    step = replace(step, file=posixpath.normpath(_text(args, "file_path") or SKILL_FILE))
    if action == "patch":
        return replace(step, text=_text(args, "new_string"), patcher=_patcher(args))
    return replace(step, text=_text(args, "file_content"))


def _memory_step(library: Workspace, call_args: Args, args: Args, call: str) -> Step:
    memory, user = memory_targets(library.profile)
    target = user if call_args.get("target") == "user" else memory
    action, text, old = (_text(args, key) for key in ("action", "content", "old_text"))
    name = target.path.name
    return Step(call, "memory", action, name, target, name, text, old)


def _file_steps(library: Workspace, tool: str, args: Args, call: str, task_id: str) -> list[Step]:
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
    steps = []
    for path, action, text, patcher in wanted:
        if path and (found := find_file(library, path, task_id)):
            target, file = found
            step = Step(call, target.kind, action, target.path.name, target, file, text)
            steps.append(replace(step, patcher=patcher))
    return steps


def _ends_skill(verb: str, path: str) -> bool:
    return verb == "Delete" and os.path.basename(path.strip()) == SKILL_FILE


def find_file(library: Workspace, path: str, task_id: str) -> tuple[Target, str] | None:
    """The skill or memory that a file tool's path lies in, and the path from there."""
    resolved = internals.file_tool_path(path, task_id)
    for target in memory_targets(library.profile):
        if resolved == target.path.resolve():
            return target, target.path.name
    held = skill_holding(library.catalog, resolved)
    return (Target("skill", held[0]), held[1]) if held and not is_tool_output(held[1]) else None


def _new_folder(library: Workspace, name: str, category: str) -> Path | None:
    valid = is_writable_name(name) and (not category or is_writable_name(category))
    taken = valid and any(entry.path.endswith(f"/{name}") for entry in library.catalog.entries)
    root = library.hermes_root
    return root / category / name if root and valid and not taken else None


def _existing_folder(library: Workspace, name: str) -> Path | None:
    ending = f"/{name}"
    found = [entry for entry in library.catalog.entries if entry.path.endswith(ending)]
    if len(found) == 1 and found[0].folder_name == name and (found[0].folder / SKILL_FILE).exists():
        return found[0].folder
    library.catalog.glance()
    folder = internals.skill_folder(name)  # slow, but which of several it takes is its choice
    held = skill_holding(library.catalog, folder / SKILL_FILE) if folder else None
    return held[0] if held else folder


def _patcher(args: Args) -> Patcher:
    def patch(text: str) -> str | None:
        old, new = _text(args, "old_string"), args.get("new_string")
        if not old or not isinstance(new, str):
            return None
        return internals.patched(
            text.replace("\r\n", "\n"), old, new, bool(args.get("replace_all"))
        )

    return patch


def _is_inside(file: str) -> bool:
    return not os.path.isabs(file) and ".." not in file.split("/")


def _text(args: Args, key: str) -> str:
    """Models send numbers where text is meant, as for a skill called 2024."""
    value = args.get(key)
    return str(value) if isinstance(value, str | int | float) else ""

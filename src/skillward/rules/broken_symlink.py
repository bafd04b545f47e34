"""A symbolic link in the skill leads nowhere.

Its target does not exist, or links point at each other in a loop. Whatever reads the link fails,
so this blocks. A link to a file or folder outside the skill is fine while that exists; it is
never opened.

Fails, as the target of the link `references/api.md`:

    ../../old-skill/references/api.md

Passes, as the target of the link `README.md`:

    SKILL.md
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Literal

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.files import SKILL_FILE, Tree, is_tool_output
from skillward.skills.skill import Skill
from skillward.text.display import excerpt

_MAX_LINKS = 40  # where Linux gives up


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    links = [path for path, file in skill.files.items() if file.is_link]
    for path in sorted(links):
        outcome = _follow(path, skill.files, context)
        if outcome == "found" or (outcome == "unlisted" and context.exists(path)):
            continue
        target = os.fsdecode(skill.files[path].read())
        fault = "which leads round in a loop" if outcome == "loop" else "which leads to no file"
        yield Finding(
            rule="broken-symlink",
            file=path,
            line=1,
            message=f"`{excerpt(path)}` is a link to `{excerpt(target)}`, {fault}.",
            fix="Put the file itself in the link's place, point the link at a file that exists "
            "(a relative target starts from the link's own folder), or remove it.",
            subject=target,
            level="error",
        )


def _follow(
    path: str, files: Tree, context: Context
) -> Literal["found", "missing", "loop", "unlisted"]:
    """Resolve a path in the listing, which holds a pending write that the disk does not."""
    here: list[str] = []
    ahead, links = path.split("/")[::-1], 0
    while ahead:
        name = ahead.pop()
        if name in ("", "."):
            continue
        if name == "..":
            if not here:
                return "unlisted"
            here.pop()
            continue
        current = "/".join([*here, name])
        file = files.get(current)
        if file is None:
            return "unlisted" if _may_be_on_disk(current, files, context) else "missing"
        if file.is_link:
            target, links = os.fsdecode(file.read()), links + 1
            if links > _MAX_LINKS:
                return "loop"
            if os.path.isabs(target):
                return "unlisted"
            ahead += target.split("/")[::-1]
        elif ahead and not file.is_folder:
            return "missing"
        else:
            here.append(name)
    return "found"


def _may_be_on_disk(path: str, files: Tree, context: Context) -> bool:
    """The listing leaves out tool output and nested skills, and some file systems ignore case."""
    return (
        is_tool_output(path)
        or context.exists(f"{path}/{SKILL_FILE}")
        or path.casefold() in map(str.casefold, files)
    )

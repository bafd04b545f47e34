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

from skillward.checks.context import Context
from skillward.checks.finding import Finding
from skillward.skills.files import Tree, is_tool_output
from skillward.skills.skill import Skill
from skillward.text import excerpt

_MAX_LINKS = 40  # where Linux gives up


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    links = [path for path, file in skill.files.items() if file.is_link]
    for path in sorted(links):
        outcome = _follow(path, skill.files)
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
            blocking=True,
        )


def _follow(path: str, files: Tree) -> Literal["found", "missing", "loop", "unlisted"]:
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
        file = files.get("/".join([*here, name]))
        if file is None:
            # A nested skill or tool output is on disk, but not in the listing.
            return "unlisted" if ahead or is_tool_output(name) or "." not in name else "missing"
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

"""The difference between two trees, as a unified diff."""

from __future__ import annotations

import difflib
import stat
from collections.abc import Iterator

from skillward.skills.files import File, Tree
from skillward.skills.skill import MAX_BYTES


def diff_trees(before: Tree | None, after: Tree | None) -> str:
    old, new = before or {}, after or {}
    changed = (path for path in sorted({*old, *new}) if old.get(path) != new.get(path))
    return "".join(line for path in changed for line in _diff(path, old.get(path), new.get(path)))


def _diff(path: str, old: File | None, new: File | None) -> Iterator[str]:
    if old and new and old.mode != new.mode:
        yield f"mode of {path}: {stat.filemode(old.mode)} to {stat.filemode(new.mode)}\n"
    contents = [file.read() if file else b"" for file in (old, new)]
    names = (f"a/{path}" if old else "/dev/null", f"b/{path}" if new else "/dev/null")
    if contents[0] == contents[1]:
        if not (old and new) and not any(file and file.is_folder for file in (old, new)):
            yield f"--- {names[0]}\n+++ {names[1]}\n"
    elif any(b"\0" in content or len(content) > MAX_BYTES for content in contents):
        yield f"{names[0]} and {names[1]} differ (binary or over 1 MB)\n"
    else:
        lines = [[x.decode("utf-8", "replace") for x in c.splitlines(True)] for c in contents]
        for line in difflib.unified_diff(lines[0], lines[1], *names):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

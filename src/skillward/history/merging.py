"""Three-way merges of trees. The text of a file is merged by git's `merge-file`."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from skillward.errors import SkillwardError
from skillward.history.diffs import MAX_TEXT_BYTES, masked
from skillward.history.trees import is_unknown
from skillward.services.process import run
from skillward.skills.files import File, Tree
from skillward.text.display import excerpt, printable

_SECONDS = 20
_LINES_SHOWN = 40
_CONFLICT = re.compile(r"^<{11} .*?^>{11} [^\n]*", re.MULTILINE | re.DOTALL)


class ConflictError(SkillwardError):
    """Both sides changed the same thing. The message shows where."""


def merge(
    base: Tree | None, ours: Tree | None, theirs: Tree | None, labels: Sequence[str]
) -> Tree | None:
    """`ours` with what `theirs` changed since `base`. `labels` name the two sides."""
    old, now, new = base or {}, ours or {}, theirs or {}
    result: dict[str, File] = {}
    conflicts = []
    for path in sorted({*old, *now, *new}):
        was, mine, other = old.get(path), now.get(path), new.get(path)
        is_silent = any(tree and path not in tree and is_unknown(path, tree) for tree in (old, new))
        try:
            merged = mine if is_silent and mine else _merge_file(was, mine, other, labels)
        except ConflictError as error:
            conflicts.append(f"{excerpt(path)}: {error}")
        else:
            result |= {path: merged} if merged else {}
    for path in list(result):  # a folder that one side removed stays while it holds something
        for parent in (parent.as_posix() for parent in Path(path).parents):
            if folder := result.get(parent) or now.get(parent) or new.get(parent):
                result[parent] = folder
    if not conflicts and old and not new and result.keys() - {"."}:
        conflicts.append(f"{excerpt(max(result))} was added since.")
    if not conflicts and old and not now and result and new.keys() - result.keys():
        conflicts.append("It has been removed since.")
    if conflicts:
        lines = "\n".join(conflicts).split("\n")
        raise ConflictError("\n".join(map(printable, lines[:_LINES_SHOWN])))
    return result if result.keys() - {"."} else None


def _merge_file(
    base: File | None, ours: File | None, theirs: File | None, labels: Sequence[str]
) -> File | None:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if all(file is None or file.is_folder for file in (base, ours, theirs)):
        return ours and theirs and ours
    if base and ours and not theirs and base.has_content_of(ours):
        return None  # a host sets modes of its own
    if not (base and ours and theirs):
        side = labels[1] if ours and base else labels[0]
        raise ConflictError(f"it is missing in '{side}'." if base else "both sides added it.")
    mode = theirs.mode if ours.mode == base.mode else ours.mode
    if theirs.has_content_of(base) or theirs.has_content_of(ours):
        return ours.with_mode(mode)
    if ours.has_content_of(base):
        return theirs.with_mode(mode)
    files = (ours, base, theirs)
    is_text = all(
        file.is_regular and file.is_kept and file.size <= MAX_TEXT_BYTES for file in files
    )
    if not is_text or any(b"\0" in file.read() for file in files):
        raise ConflictError("both sides changed it, and it is not text of up to 4 MB.")
    merged, is_clean = _merge_text([file.read() for file in files], labels)
    if not is_clean:
        texts = [masked(file.read()).encode() for file in files]
        shown = _CONFLICT.findall(_merge_text(texts, labels)[0].decode().replace("\r\n", "\n"))
        raise ConflictError("\n".join(["both sides changed the same lines.", *shown]))
    return File.of(merged, mode)


def _merge_text(texts: Sequence[bytes], labels: Sequence[str]) -> tuple[bytes, bool]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text)
        named = ["-L", labels[0], "-L", "base", "-L", labels[1]]
        try:
            done = run(
                ["git", "merge-file", "--marker-size=11", *named, *paths], _SECONDS, cwd=folder
            )
        except FileNotFoundError:
            raise ConflictError(
                "both sides changed it, and merging them needs git, which is not installed."
            ) from None
        if done.status is None or not 0 <= done.status <= 127:
            raise ConflictError(f"git could not merge it. {excerpt(done.output)}")
        return paths[0].read_bytes(), done.status == 0

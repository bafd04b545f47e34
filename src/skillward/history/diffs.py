"""The difference between two trees, as a unified diff or in a few words. Its time is linear."""

from __future__ import annotations

import difflib
import stat
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import LCSseq, Prefix

from skillward.history.trees import LINKED_FOLDER, generated_root, link_above
from skillward.skills.files import SKILL_FILE, DamagedContentError, File, Tree
from skillward.skills.managed import with_safe_lessons
from skillward.text.display import counted, excerpt
from skillward.text.secrets import redact

MAX_TEXT_BYTES = 4 * 1024 * 1024
_WINDOW = 4000
"""Lines are matched within this distance, since the exact method takes quadratic time."""
_FILES_NAMED = 3


def diff_trees(before: Tree | None, after: Tree | None) -> str:
    """Secrets are masked on both sides first: a diff's own marks would hide one of many lines."""
    return "".join(line for item in _changed(before, after) for line in _diff(*item))


def summary(before: Tree | None, after: Tree | None) -> str:
    """Such as `SKILL.md +1 -1: Overwrite without asking.; added scripts/run.sh`."""
    changed = [
        item for item in _changed(before, after) if not any(f and f.is_folder for f in item[1:])
    ]
    if not (before and after):
        return counted(len(changed), "file") if len(changed) > 1 else ""
    changed.sort(key=lambda item: item[0] != SKILL_FILE)
    parts = [_summary(*item, quote=not n) for n, item in enumerate(changed[:_FILES_NAMED])]
    more = [f"{len(changed) - _FILES_NAMED:,} more"] if len(changed) > _FILES_NAMED else []
    return "; ".join([*parts, *more])


def masked(content: bytes) -> str:
    """A file's text as any output may show it."""
    return with_safe_lessons(redact(content.decode("utf-8", "replace")))


def matcher(old: Sequence[str], new: Sequence[str]) -> difflib.SequenceMatcher[str]:
    """difflib's interface, over the lines that rapidfuzz pairs."""
    numbers = {line: number for number, line in enumerate(set(old) & set(new))}
    places = [[at for at, line in enumerate(side) if line in numbers] for side in (old, new)]
    one, other = ([numbers[line] for line in side if line in numbers] for side in (old, new))
    blocks: list[list[int]] = []
    for i, j in _pairs(one, other):
        a, b = places[0][i], places[1][j]
        if blocks and (blocks[-1][0] + blocks[-1][2], blocks[-1][1] + blocks[-1][2]) == (a, b):
            blocks[-1][2] += 1
        else:
            blocks.append([a, b, 1])
    result = difflib.SequenceMatcher[str]()
    vars(result)["matching_blocks"] = [*blocks, [len(old), len(new), 0]]
    return result


def _pairs(one: list[int], other: list[int]) -> Iterator[tuple[int, int]]:
    """The positions of the lines that both sides keep, found a window at a time."""
    i = j = 0
    while i < len(one) and j < len(other):
        found = LCSseq.editops(one[i : i + _WINDOW], other[j : j + _WINDOW]).as_matching_blocks()
        pairs = [(i + m.a + n, j + m.b + n) for m in found for n in range(m.size)]
        if max(len(one) - i, len(other) - j) <= _WINDOW:
            yield from pairs
            return
        del pairs[(len(pairs) + 1) // 2 :]  # these may pair better in the next window
        yield from pairs
        last_i, last_j = pairs[-1] if pairs else (i, j)
        stuck = last_i - i + last_j - j < _WINDOW // 4
        i, j = (i + _WINDOW // 2, j + _WINDOW // 2) if stuck else (last_i + 1, last_j + 1)


def _changed(before: Tree | None, after: Tree | None) -> list[tuple[str, File | None, File | None]]:
    """Not what one side is merely silent about, nor the inside of a removed generated folder."""
    old, new = before or {}, after or {}
    both = {**old, **new}
    return [
        (path.removesuffix("/target") if link_above(path, both) else path, was, now)
        for path in sorted(both)
        if (was := old.get(path)) != (now := new.get(path)) and path != LINKED_FOLDER
        if not generated_root(path, both) or (was and now)
    ]


def _lines(file: File | None) -> list[str] | None:
    """Masked. None for what is not text, is too large, or is not kept."""
    if file and file.size > MAX_TEXT_BYTES:
        return None
    try:
        content = file.read() if file else b""
    except (OSError, DamagedContentError):
        return None
    if b"\0" in content:
        return None
    *whole, rest = masked(content).split("\n")
    return [f"{line}\n" for line in whole] + [rest] * bool(rest)


def _summary(path: str, old: File | None, new: File | None, *, quote: bool) -> str:
    name = excerpt(path, 60)
    if not (old and new):
        return f"{'added' if new else 'removed'} {name}"
    if old.has_content_of(new):
        return f"mode of {name}"
    one, other = _lines(old), _lines(new)
    if one is None or other is None:
        return f"{name} {old.size:,} to {new.size:,} bytes"
    edits = [code for code in matcher(one, other).get_opcodes() if code[0] != "equal"]
    removed = [line for _, i, end, _, _ in edits for line in one[i:end]]
    added = [line for _, _, _, j, end in edits for line in other[j:end]]
    line = next((text for text in (*added, *removed) if any(map(str.isalnum, text))), "")
    if line in added and removed and (same := Prefix.similarity(line, removed[0])) > 40:
        line = "…" + line[same - 20 :]
    shown = f": {excerpt(line, 70)}" if quote and line else ""
    return f"{name} +{len(added)} -{len(removed)}{shown}"


def _diff(path: str, old: File | None, new: File | None) -> Iterator[str]:
    if old and new and old.mode != new.mode:
        yield f"mode of {path}: {stat.filemode(old.mode)} to {stat.filemode(new.mode)}\n"
    is_same = old and new and old.has_content_of(new)
    if is_same or all(not file or file.is_folder for file in (old, new)):
        return
    names = (f"a/{path}" if old else "/dev/null", f"b/{path}" if new else "/dev/null")
    one, other = _lines(old), _lines(new)
    if one is None or other is None:
        yield f"{names[0]} and {names[1]} differ (binary, over 4 MB or not kept)\n"
    elif one == other and old and new:
        yield f"{names[0]} and {names[1]} differ only in what is masked or is not UTF-8\n"
    else:
        yield f"--- {names[0]}\n+++ {names[1]}\n"
        for line in _hunks(one, other) if one != other else ():
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    for group in matcher(old, new).get_grouped_opcodes():
        (_, a, _, b, _), (_, _, a_end, _, b_end) = group[0], group[-1]
        yield f"@@ -{_range(a, a_end)} +{_range(b, b_end)} @@\n"
        for tag, i, i_end, j, j_end in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[i:i_end])
            yield from ("+" + line for line in new[j:j_end] if tag != "equal")


def _range(start: int, end: int) -> str:
    return f"{start + 1}" if end - start == 1 else f"{start + (end > start)},{end - start}"

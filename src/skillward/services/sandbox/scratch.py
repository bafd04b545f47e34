"""Writes a skill's files into a temporary folder."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillward.services.sandbox.interface import SandboxError
from skillward.skills.files import LINKED_TEXT, SKILL_FILE, File, Tree
from skillward.text.display import excerpt


def plain_files(files: Tree, limit: int) -> dict[str, File]:
    """What a copy holds. A SKILL.md that is a link becomes the file that it leads to."""
    plain = {path: file for path, file in files.items() if path not in (".", LINKED_TEXT)}
    if LINKED_TEXT in files:
        plain[SKILL_FILE] = files[LINKED_TEXT]
    if sum(file.size for file in plain.values()) > limit:
        raise SandboxError(f"the skill is over the limit of {limit // 1024**2} MB")
    for path in plain:
        if "\0" in path or not {"", ".", ".."}.isdisjoint(path.split("/")):
            raise SandboxError(f"'{excerpt(path)}' is not a path within the skill")
    return plain


@contextmanager
def scratch_copy(files: Tree, limit: int) -> Iterator[Path]:
    """A private folder, with the copy in `skill/`. Whoever the sandbox lets in may read it."""
    plain = plain_files(files, limit)
    try:
        with tempfile.TemporaryDirectory(prefix="skillward-", ignore_cleanup_errors=True) as name:
            root = Path(name).resolve()
            _write(plain, root / "skill")
            yield root
    except (OSError, ValueError) as error:
        raise SandboxError(f"the sandbox cannot be set up: {excerpt(str(error))}") from error


def _write(files: Tree, root: Path) -> None:
    # Every folder comes first, so that nothing is ever written through a link.
    folders = {Path(path) for path, file in files.items() if file.is_folder}
    for folder in sorted({Path(), *folders, *(p for path in files for p in Path(path).parents)}):
        (root / folder).mkdir()
        (root / folder).chmod(0o755)
    for path, file in files.items():
        if file.is_link:
            os.symlink(file.read(), root / path)
        elif file.is_regular:
            with open(root / path, "xb") as stream:
                stream.write(file.read())
            (root / path).chmod(0o755 if file.mode & 0o100 else 0o644)

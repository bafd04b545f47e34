"""The folder `plugins/skillward` of a profile, where `init` made it and not Hermes's installer."""

from __future__ import annotations

import shutil
from contextlib import ExitStack
from pathlib import Path

from skillward import __version__
from skillward.install import source
from skillward.install.jobs import Action

_MARK = ".made-by-init"


def is_the_users(folder: Path) -> bool:
    """Such as a clone, which Hermes's own commands update and remove."""
    return folder.exists() and not (folder / _MARK).exists()


def writing(home: Path) -> list[Action]:
    """The action that puts this copy there, unless it is there or the folder is the user's."""
    folder = home / "plugins/skillward"
    if is_the_users(folder) or source.checkout() == folder:
        return []
    files, earlier = {**source.plugin_files(), _MARK: b""}, source.files_in(folder)

    def write(undo: ExitStack) -> None:
        undo.callback(_replace, folder, earlier)
        _replace(folder, files)

    return [Action(f"Put skillward {__version__} into {folder}", write)] * (files != earlier)


def removal(home: Path) -> list[Action]:
    folder = home / "plugins/skillward"
    ours = (folder / _MARK).exists()
    return [Action(f"Remove {folder}", lambda _: _replace(folder, {}))] * ours


def _replace(folder: Path, files: dict[str, bytes]) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    for name in sorted(files, key=_MARK.__ne__):  # the mark first, in case this is cut short
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])

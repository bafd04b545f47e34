"""This very copy of Skillward, as a wheel for another environment, or as a folder in `plugins`."""

from __future__ import annotations

import base64
import hashlib
import shutil
import tomllib
import zipfile
from contextlib import ExitStack
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import skillward
from skillward import __version__
from skillward.errors import SkillwardError
from skillward.install.jobs import Action

_PACKAGE = Path(skillward.__file__).parent
_METADATA = ("METADATA", "WHEEL", "entry_points.txt")
_ROOT_FILES = ("__init__.py", "plugin.yaml", "pyproject.toml", "README.md", "LICENSE")
_MARK = ".made-by-init"


def extras() -> str:
    """An embedding model that works here is expected to work in the host."""
    semantic = all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))
    return "[semantic]" if semantic else ""


def is_this_copy(package: Path) -> bool:
    return package == _PACKAGE or files_in(package) == files_in(_PACKAGE)


def checkout() -> Path | None:
    """The repository or plugin folder that this copy runs from, if it is not an installed one."""
    root = _PACKAGE.parents[1]
    return root if _PACKAGE.parent.name == "src" and (root / "plugin.yaml").exists() else None


def plugin_files() -> dict[str, bytes]:
    """A folder like the one that `hermes plugins install` makes, less what Hermes never reads."""
    files = _root_files()
    if extras():  # Hermes installs no extra of a plugin
        text = files["pyproject.toml"].decode()
        wanted = tomllib.loads(text)["project"]["optional-dependencies"]["semantic"]
        start = "\ndependencies = ["
        listed = "".join(f'"{requirement}", ' for requirement in wanted)
        files["pyproject.toml"] = text.replace(start, start + listed, 1).encode()
    return files | {f"src/skillward/{path}": data for path, data in files_in(_PACKAGE).items()}


def _root_files() -> dict[str, bytes]:
    if root := checkout():
        return {name: (root / name).read_bytes() for name in _ROOT_FILES}
    installed = _distribution().files or ()
    shared = (path for path in installed if path.parent.match("share/skillward"))
    return {path.name: path.read_binary() for path in shared}


def pack(folder: Path) -> Path:
    """A wheel of the installed files.

    The wheel, commit or folder that they came from may be gone, have moved on, or need a login.
    """
    distribution = _distribution()
    stem = f"skillward-{distribution.version}"
    files = {f"skillward/{path}": content for path, content in files_in(_PACKAGE).items()}
    files |= {f"{stem}.data/data/share/skillward/{n}": data for n, data in _root_files().items()}
    for path in distribution.files or ():
        if path.parts[0].endswith(".dist-info") and path.parts[1] in (*_METADATA, "licenses"):
            files[path.as_posix()] = path.read_binary()
    record = f"{stem}.dist-info/RECORD"
    rows = [f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel := folder / f"{stem}-py3-none-any.whl", "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return wheel


def _distribution() -> metadata.Distribution:
    try:
        return metadata.distribution("skillward")
    except metadata.PackageNotFoundError:
        raise SkillwardError("This copy of Skillward is not installed, only imported.") from None


def files_in(package: Path) -> dict[str, bytes]:
    found = (
        path for path in sorted(package.rglob("*")) if path.is_file() and path.suffix != ".pyc"
    )
    return {path.relative_to(package).as_posix(): path.read_bytes() for path in found}


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


def is_the_users(folder: Path) -> bool:
    """Such as a clone, which Hermes's own commands update and remove."""
    return folder.exists() and not (folder / _MARK).exists()


def placing(home: Path) -> list[Action]:
    """The action that makes this copy a profile's plugin folder, unless that is the user's."""
    folder = home / "plugins/skillward"
    if is_the_users(folder) or checkout() == folder:
        return []
    files, earlier = {**plugin_files(), _MARK: b""}, files_in(folder)

    def write(undo: ExitStack) -> None:
        undo.callback(_replace_folder, folder, earlier)
        _replace_folder(folder, files)

    return [Action(f"Put skillward {__version__} into {folder}", write)] * (files != earlier)


def removing(home: Path) -> list[Action]:
    folder = home / "plugins/skillward"
    ours = (folder / _MARK).exists()
    return [Action(f"Remove {folder}", lambda _: _replace_folder(folder, {}))] * ours


def _replace_folder(folder: Path, files: dict[str, bytes]) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    for name in sorted(files, key=_MARK.__ne__):  # the mark first, in case this is cut short
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])

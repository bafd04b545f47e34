"""This very copy of Skillward, in a form that can be installed into another environment."""

from __future__ import annotations

import base64
import hashlib
import json
import zipfile
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import skillward
from skillward.errors import SkillwardError

_PACKAGE = Path(skillward.__file__).parent
_METADATA = ("METADATA", "WHEEL", "entry_points.txt")


def extras() -> str:
    """An embedding model that works here is expected to work in the host."""
    semantic = all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))
    return "[semantic]" if semantic else ""


def is_this_copy(package: Path) -> bool:
    return package == _PACKAGE or _files(package) == _files(_PACKAGE)


def checkout() -> Path | None:
    """The folder of an editable install."""
    origin = json.loads(_distribution().read_text("direct_url.json") or "{}")
    editable = origin.get("dir_info", {}).get("editable")
    return Path(url2pathname(urlsplit(origin["url"]).path)) if editable else None


def pack(folder: Path) -> Path:
    """A wheel of the installed files.

    The wheel, commit or folder that they came from may be gone, have moved on, or need a login.
    """
    distribution = _distribution()
    stem = f"skillward-{distribution.version}"
    files = {f"skillward/{path}": content for path, content in _files(_PACKAGE).items()}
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


def _files(package: Path) -> dict[str, bytes]:
    found = (
        path for path in sorted(package.rglob("*")) if path.is_file() and path.suffix != ".pyc"
    )
    return {path.relative_to(package).as_posix(): path.read_bytes() for path in found}


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")

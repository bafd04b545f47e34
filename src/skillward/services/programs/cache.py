"""What probes found: a small file for each question, shared by every profile on the machine."""

from __future__ import annotations

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

_FORMAT = 2  # raise it when help is read differently
# A version manager's shim stays the same when the program behind it changes.
_KEEP_SECONDS = 7 * 24 * 3600
# A failure may be the fault of a busy machine.
_KEEP_FAILURE_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Question:
    """What the program at `path` lists under `command`."""

    path: str
    command: tuple[str, ...]
    identity: str
    """The state of the binary, and of whatever else its help depends on."""

    @property
    def file(self) -> Path:
        """A new binary takes the place of the old one's answer, so the cache does not grow."""
        digest = hashlib.sha256(ascii((_FORMAT, self.path, self.command)).encode()).hexdigest()
        folder = platformdirs.user_cache_path("skillward", appauthor=False) / "programs"
        return folder / f"{digest[:32]}.json"


@dataclass(frozen=True, slots=True)
class Answer:
    names: tuple[str, ...] | None
    """None where there is no complete list."""
    failed: bool = False


def stamp(path: str | Path) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return "-"
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def read(question: Question) -> Answer | None:
    try:
        entry = json.loads(question.file.read_bytes())
        keep = _KEEP_FAILURE_SECONDS if entry["failed"] else _KEEP_SECONDS
        if entry["identity"] != question.identity or abs(time.time() - entry["time"]) > keep:
            return None
        return Answer(tuple(map(str, entry["names"] or ())) or None, entry["failed"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def write(question: Question, answer: Answer) -> None:
    """Readers take no lock, so the file is replaced whole. A cache may be read-only."""
    entry = {"identity": question.identity, "time": time.time()}
    draft = question.file.with_suffix(f".{os.urandom(4).hex()}")
    with suppress(OSError):
        draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_text(json.dumps({**entry, "names": answer.names, "failed": answer.failed}))
        draft.replace(question.file)

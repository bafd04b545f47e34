"""A file of known findings, kept in a repository so that only new ones fail its checks."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from skillward.atomic import replace_file
from skillward.errors import UsageError
from skillward.rules.finding import Finding
from skillward.text.display import excerpt
from skillward.verify.verdict import Verdict


class Known(msgspec.Struct, frozen=True, order=True):
    """It has no line number, so that it still holds when the text around it changes."""

    path: str
    """The file, from the baseline's own folder."""
    rule: str
    fingerprint: str


class _File(msgspec.Struct):
    version: int
    findings: list[Known]


def fingerprint(finding: Finding) -> str:
    return hashlib.sha256(json.dumps(finding.identity).encode()).hexdigest()[:16]


def without_known(verdicts: Sequence[Verdict], file: Path) -> list[Verdict]:
    """Known findings become waived ones. One more of the same kind is new."""
    known, result = Counter(_read(file)), []
    for verdict in verdicts:
        new: list[Finding] = []
        old: list[Finding] = []
        for finding in verdict.findings:
            known[key := _known(verdict, finding, file)] -= 1
            (old if known[key] >= 0 else new).append(finding)
        result.append(replace(verdict, findings=tuple(new), waived=(*verdict.waived, *old)))
    return result


def update(verdicts: Sequence[Verdict], file: Path) -> None:
    """What the file says of skills that were not verified this time stays, while they exist."""
    folders = tuple(
        f"{_relative(verdict.folder, file)}/".removeprefix("./") for verdict in verdicts
    )
    earlier = _read(file) if file.exists() else []
    known = [
        k for k in earlier if not k.path.startswith(folders) and (file.parent / k.path).exists()
    ]
    known += [_known(verdict, f, file) for verdict in verdicts for f in verdict.findings]
    text = msgspec.json.format(msgspec.json.encode(_File(1, sorted(known))))
    replace_file(file, text + b"\n", 0o644)


def _read(file: Path) -> list[Known]:
    try:
        saved = msgspec.json.decode(file.read_text("utf-8-sig"), type=_File)
    except FileNotFoundError:
        raise UsageError(f"{file} does not exist. `--update-baseline` writes it.") from None
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise UsageError(f"{file} is not a baseline: {excerpt(str(error))}.") from None
    if saved.version != 1:
        raise UsageError(f"{file} was written by a newer Skillward.")
    return saved.findings


def _known(verdict: Verdict, finding: Finding, file: Path) -> Known:
    return Known(_relative(verdict.folder / finding.file, file), finding.rule, fingerprint(finding))


def _relative(path: Path, file: Path) -> str:
    relative = Path(os.path.relpath(path, file.parent)).as_posix()
    return relative.encode("utf-8", "backslashreplace").decode()

"""Verifies a checked edit on a copy of its skill, cheapest stage first, and only then makes it."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from skillward.curation.lessons.block import LessonBlock
from skillward.curation.lessons.variants import HARD_CAP, characters
from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Author, Edit
from skillward.history.disk import make_folder_match
from skillward.services import process
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.secrets import redact
from skillward.writes.decision import Decision
from skillward.writes.turn import Turn

BUILTIN = "builtin-structural"
COMMAND_SECONDS = 300
_OUTPUT_CHARS = 4000


@dataclass(frozen=True)
class Commands:
    """What the user wants run on every change. No model ever chooses these."""

    pre_verify: str | None = None
    verify: str | None = None
    cwd: Path | None = None


@dataclass(frozen=True)
class Stage:
    name: str
    passed: bool
    exit_code: int
    output: str = ""


@dataclass(frozen=True)
class Verification:
    """The outcome of the last stage that ran, and all of them."""

    passed: bool
    exit_code: int
    output: str
    failed_stage: str | None
    stages: list[Stage] = field(default_factory=list)
    enabled: bool = True
    staged: bool = True

    @property
    def complaint(self) -> str:
        return f"{self.failed_stage} failed: {self.output.strip() or f'exit code {self.exit_code}'}"


@dataclass(frozen=True)
class Applied:
    """In curator-evolver's words."""

    applied: bool
    reason: str
    message: str = ""
    manifest_path: Path | None = None
    backup_path: str | None = None
    new_sha256: str | None = None
    verify: Verification | None = None
    change: int | None = None


class Exporter(Protocol):
    """Tells another program's tools of each change. History is what takes a change back."""

    def objection(self) -> str | None:
        """A reason to make no further change for now."""

    def begin(self, edit: Edit, file: str, author: Author) -> tuple[Path, str]:
        """Returns the paths of the change's manifest, and of a copy of `file` as it is."""

    def end(self, edit: Edit, outcome: Applied) -> None: ...


def apply(
    turn: Turn,
    decision: Decision,
    commands: Commands,
    exporter: Exporter | None = None,
    *,
    file: str = SKILL_FILE,
    still_allowed: Callable[[], bool] = lambda: True,
) -> Applied:
    """The commands run without the write lock, so what they rest on is checked again after them."""
    (edit,) = decision.edits
    try:
        manifest, copy = exporter.begin(edit, file, turn.author) if exporter else (None, None)
    except OSError as error:
        return Applied(False, "backup-failed", f"No manifest could be written: {error}")
    exported = {"BACKUP_PATH": copy, "MANIFEST_PATH": manifest} if exporter else {}
    verify = verify_staged(decision, commands, file, exported)
    done = Applied(False, "verify-failed", verify.complaint, manifest, copy, verify=verify)
    if verify.passed:
        try:
            with turn.transaction.lock():
                if not still_allowed():
                    raise RefusedError("It became protected while the change was being verified.")
                (change,) = turn.apply(decision).changes
            digest = sha256(edit.content(file))
            done = Applied(True, "applied", "", manifest, copy, digest, verify, change.id)
        except (OSError, SkillwardError) as error:
            reason = "hash-mismatch" if isinstance(error, RefusedError) else "write-failed"
            done = replace(done, reason=reason, message=str(error))
    try:
        if exporter:
            exporter.end(edit, done)
    except (OSError, SkillwardError) as error:  # the change stands, and is in history
        turn.workspace.report(str(error))
    return done


def faults(decision: Decision) -> list[str]:
    """What the in-process stage finds: the gate's refusal, the size, the markers."""
    found = [str(finding) for finding in decision.findings] if decision.state == "refused" else []
    _, after = _skills(decision)
    if (size := characters(after)) > HARD_CAP:
        found.append(f"{SKILL_FILE} would have {size:,} characters; the limit is {HARD_CAP:,}.")
    try:
        LessonBlock.of(after)
    except RefusedError as error:
        found.append(str(error))
    return found


def verify_staged(
    decision: Decision,
    commands: Commands,
    file: str = SKILL_FILE,
    exported: Mapping[str, object] | None = None,
) -> Verification:
    found, (before, after) = faults(decision), _skills(decision)
    stages = [Stage(BUILTIN, not found, int(bool(found)), "\n".join(found))]
    variables = {
        "BACKUP_PATH": before.folder / file,
        "ORIGINAL_SHA256": sha256(before.content(file)),
        "NEW_SHA256": sha256(after.content(file)),
        **(exported or {}),
    }
    asked = {"pre-verify-command": commands.pre_verify, "verify-command": commands.verify}
    for name, command in asked.items():
        if command and stages[-1].passed:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as room:
                copy = _copy(after, Path(room))
                variables["TARGET_PATH"] = copy / file
                code, output = _run(command, commands.cwd or copy, variables)
            stages.append(Stage(name, code == 0, code, output))
    last = stages[-1]
    return Verification(
        last.passed, last.exit_code, last.output, None if last.passed else last.name, stages
    )


def sha256(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def _skills(decision: Decision) -> tuple[Skill, Skill]:
    (edit,) = decision.edits
    before, after = edit.skills
    if not before or not after:
        raise RefusedError("The skill is gone.")
    return before, after


def _copy(skill: Skill, room: Path) -> Path:
    """A linked SKILL.md is copied as a file, or writing it would reach the live one."""
    files = dict(skill.files)
    if LINKED_TEXT in files:
        files[SKILL_FILE] = files.pop(LINKED_TEXT)
    make_folder_match(room / skill.folder.name, {}, files)
    return room / skill.folder.name


def _run(command: str, cwd: Path, variables: Mapping[str, object]) -> tuple[int, str]:
    """Its exit code (124 if it was stopped, 125 for no start) and the end of its output."""
    env = {**os.environ, **{f"HERMES_CURATOR_{k}": str(v) for k, v in variables.items()}}
    try:
        status, output, _ = process.run(["sh", "-c", command], COMMAND_SECONDS, cwd=cwd, env=env)
    except (OSError, ValueError) as error:
        return 125, f"It could not be started: {error}"
    if status is None:
        return 124, f"It did not end within {COMMAND_SECONDS} s, or printed too much."
    return status, redact(output[-2 * _OUTPUT_CHARS :])[-_OUTPUT_CHARS:]

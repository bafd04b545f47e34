"""Verifies a change on a copy of its skill, cheapest stage first. Nothing unproven is live."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skillward.curation.lessons.block import Block
from skillward.curation.lessons.variants import HARD_CAP, characters
from skillward.errors import RefusedError
from skillward.history.disk import make_folder_match
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.secrets import redact
from skillward.writes.gate import Ruling

BUILTIN = "builtin-structural"
COMMAND_SECONDS = 300
_OUTPUT_BYTES = 4000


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


def faults(after: Skill, ruling: Ruling) -> list[str]:
    """What the in-process stage finds: the gate's refusal, the size, the markers."""
    found = [str(finding) for finding in ruling.added] if ruling.decision == "refuse" else []
    if (size := characters(after)) > HARD_CAP:
        found.append(f"{SKILL_FILE} would have {size:,} characters; the limit is {HARD_CAP:,}.")
    try:
        Block.of(after)
    except RefusedError as error:
        found.append(str(error))
    return found


def verify_staged(
    after: Skill, ruling: Ruling, commands: Commands, file: str, variables: Mapping[str, str]
) -> Verification:
    found = faults(after, ruling)
    stages = [Stage(BUILTIN, not found, int(bool(found)), "\n".join(found))]
    asked = {"pre-verify-command": commands.pre_verify, "verify-command": commands.verify}
    for name, command in asked.items():
        if command and stages[-1].passed:
            with tempfile.TemporaryDirectory(
                prefix="skillward-", ignore_cleanup_errors=True
            ) as room:
                copy = _copy(after, Path(room))
                environment = {**variables, "HERMES_CURATOR_TARGET_PATH": str(copy / file)}
                code, output = _run(command, commands.cwd or copy, environment)
            stages.append(Stage(name, code == 0, code, output))
    last = stages[-1]
    return Verification(
        last.passed, last.exit_code, last.output, None if last.passed else last.name, stages
    )


def _copy(skill: Skill, room: Path) -> Path:
    """A linked SKILL.md is copied as a file, or writing it would reach the live one."""
    files = dict(skill.files)
    if LINKED_TEXT in files:
        files[SKILL_FILE] = files.pop(LINKED_TEXT)
    make_folder_match(room / skill.folder.name, {}, files)
    return room / skill.folder.name


def _run(command: str, cwd: Path, variables: Mapping[str, str]) -> tuple[int, str]:
    """Its exit code (124 for a time-out, 125 for no start) and the end of its output."""
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=cwd,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return 125, f"It could not be started: {error}"
        try:
            code = process.wait(COMMAND_SECONDS)
        except subprocess.TimeoutExpired:
            return 124, f"It did not end within {COMMAND_SECONDS} s."
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - 2 * _OUTPUT_BYTES))
        return code, redact(output.read().decode("utf-8", "replace"))[-_OUTPUT_BYTES:]

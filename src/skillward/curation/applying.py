"""The way from a changed skill to a write: the gate, the user's commands on a copy, the disk.

Lessons, repairs, slimming and a model's drafts each `read` a skill, make another `Skill` of it,
and have the two `checked`.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from skillward.curation.block import LessonBlock, characters
from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Edit
from skillward.history.disk import make_folder_match
from skillward.history.target import Target, contents
from skillward.rules.portability import MAX_CHARS
from skillward.services import process
from skillward.skills.catalog import Entry
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.secrets import redact
from skillward.writes.decision import Decision
from skillward.writes.turn import Turn

COMMAND_SECONDS = 300
_OUTPUT_CHARS = 4000


def read(entry: Entry) -> Skill:
    """The skill as it is now, with every file in memory. Raises if it has no text to read."""
    target = Target("skill", entry.folder)
    skill = target.skill(target.read())
    if not skill or skill.unreadable:
        why = skill.unreadable if skill else "does not exist"
        raise SkillwardError(f"SKILL.md of '{excerpt(entry.name)}' {why}.")
    return skill


def checked(
    turn: Turn, before: Skill, after: Skill, action: str, note: str = "", *, hold: bool = False
) -> Decision:
    """The gate's decision on `after`. Raises if the skill is no longer `before`."""
    edit = Edit(Target("skill", before.folder), action, after.files, note=note)
    decision = turn.check([edit], hold=hold)
    if contents(decision.edits[0].before) != contents(before.files):
        raise SkillwardError("It changed while the edit was being made.")
    return decision


def skills_of(decision: Decision) -> tuple[Skill, Skill]:
    """The skill before and after an edit that was `checked`."""
    before, after = decision.edits[0].skills
    assert before and after
    return before, after


def faults(decision: Decision) -> list[str]:
    """What the stage `builtin-structural` finds: the gate's refusal, the size, the markers."""
    found = [str(finding) for finding in decision.findings] if decision.state == "refused" else []
    _, after = skills_of(decision)
    if (size := characters(after)) > MAX_CHARS:
        found.append(f"{SKILL_FILE} would have {size:,} characters; the limit is {MAX_CHARS:,}.")
    try:
        LessonBlock.of(after)
    except RefusedError as error:
        found.append(str(error))
    return found


def sha256(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Stage:
    name: str
    passed: bool
    exit_code: int
    output: str


@dataclass(frozen=True)
class Verification:
    """The outcome of the last stage that ran, and all of them."""

    passed: bool
    exit_code: int
    output: str
    failed_stage: str | None
    stages: list[Stage]
    enabled: bool = True
    staged: bool = True

    @property
    def complaint(self) -> str:
        return f"{self.failed_stage} failed: {self.output.strip() or f'exit code {self.exit_code}'}"


@dataclass(frozen=True)
class Applied:
    """What became of an attempt to write, in the fields of curator-evolver's JSON."""

    applied: bool
    reason: str
    message: str = ""
    verify: Verification | None = None
    new_sha256: str | None = None
    change: int | None = None
    manifest_path: Path | None = None
    backup_path: str | None = None


@dataclass(frozen=True)
class Applier:
    """Makes edits that pass the user's own commands. No model ever chooses these."""

    pre_verify_command: str | None = None
    verify_command: str | None = None
    cwd: Path | None = None

    def objection(self) -> str | None:
        """A reason to make no further change for now."""
        return None

    def verify(
        self, decision: Decision, file: str = SKILL_FILE, given: Mapping[str, object] = {}
    ) -> Verification:
        """Run the stages, cheapest first, until one fails. `given` are more variables for them."""
        found, (before, after) = faults(decision), skills_of(decision)
        stages = [Stage("builtin-structural", not found, int(bool(found)), "\n".join(found))]
        variables = {
            "BACKUP_PATH": before.folder / file,
            "ORIGINAL_SHA256": sha256(before.content(file)),
            "NEW_SHA256": sha256(after.content(file)),
            **given,
        }
        asked = {"pre-verify": self.pre_verify_command, "verify": self.verify_command}
        for name, command in asked.items():
            if command and stages[-1].passed:
                code, output = self._run(command, after, file, variables)
                stages.append(Stage(f"{name}-command", code == 0, code, output))
        last = stages[-1]
        failed = None if last.passed else last.name
        return Verification(last.passed, last.exit_code, last.output, failed, stages)

    def apply(
        self,
        turn: Turn,
        decision: Decision,
        file: str = SKILL_FILE,
        given: Mapping[str, object] = {},
    ) -> Applied:
        """The commands run without the write lock, so what they rest on is checked again."""
        verify, (_, after) = self.verify(decision, file, given), skills_of(decision)
        if not verify.passed:
            return Applied(False, "verify-failed", verify.complaint, verify)
        try:
            with turn.transaction.lock():
                entry = turn.author.is_agent and turn.workspace.catalog.at(after.folder)
                if entry and turn.workspace.origins().why_protected(entry):
                    raise RefusedError("It became protected while the change was being verified.")
                (change,) = turn.apply(decision).changes
        except (OSError, SkillwardError) as error:
            reason = "hash-mismatch" if isinstance(error, RefusedError) else "write-failed"
            return Applied(False, reason, str(error), verify)
        return Applied(True, "applied", "", verify, sha256(after.content(file)), change.id)

    def _run(
        self, command: str, skill: Skill, file: str, variables: Mapping[str, object]
    ) -> tuple[int, str]:
        """Its exit code on a copy (124 if it was stopped, 125 for no start), and its last words."""
        files = dict(skill.files)
        if LINKED_TEXT in files:  # or writing the copy's SKILL.md would reach the live one
            files[SKILL_FILE] = files.pop(LINKED_TEXT)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as room:
            make_folder_match(copy := Path(room, skill.folder.name), {}, files)
            variables = {**variables, "TARGET_PATH": copy / file}
            env = os.environ | {f"HERMES_CURATOR_{k}": str(v) for k, v in variables.items()}
            try:
                words = ["sh", "-c", command]
                done = process.run(words, COMMAND_SECONDS, cwd=self.cwd or copy, env=env)
            except (OSError, ValueError) as error:
                return 125, f"It could not be started: {error}"
        if done.status is None:
            return 124, f"It did not end within {COMMAND_SECONDS} s, or printed too much."
        return done.status, redact(done.output[-2 * _OUTPUT_CHARS :])[-_OUTPUT_CHARS:]

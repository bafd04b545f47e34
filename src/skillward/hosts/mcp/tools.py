"""The server's tools. Their docstrings are what the model reads. None of them approves."""

import os
import posixpath
from pathlib import Path
from typing import Any

from skillward.errors import SkillwardError, UsageError
from skillward.history.change import Author
from skillward.history.target import Target
from skillward.library import Library
from skillward.profile import Profile
from skillward.skills.files import SKILL_FILE, is_tool_output
from skillward.skills.locating import skill_holding
from skillward.skills.roots import is_within
from skillward.skills.skill import MAX_BYTES, Skill
from skillward.text.display import excerpt
from skillward.text.names import is_writable_name
from skillward.verify.stages import STATIC_ONLY
from skillward.writes.operation import Operation

_FOUND = 5
_MAX_CHANGES = 200


class Tools:
    def __init__(self, library: Library) -> None:
        self._library, self._router = library, library.router
        self._author = Author("chat", conversation=f"mcp-{os.urandom(6).hex()}")
        self._turn = library.turn(self._author)

    def catch_up(self) -> None:
        """Before each call: the server outlives edits to the skills and to the settings."""
        library = self._library
        profile = Profile(library.profile.home, library.profile.hermes_home)
        if profile.settings != library.settings:
            library.profile = profile
        library.catalog.refresh()

    def close(self) -> None:
        """MCP has no turns, so a new skill may wait for its files until the client leaves."""
        self._turn.end()

    def find_skill(self, task: str) -> dict[str, Any]:
        """Find the skills for a task, described in a sentence or two.

        `load` lists the skills to read with read_skill, in order; it is empty when none fits.
        `suggested` are others that may fit. `candidates` are the nearest, whether they fit or not.
        """
        plan, entries = self._library.route(task), self._router.available().entries
        nearest = [c for c in plan.candidates[:_FOUND] if c.score and c.name in entries]
        return {
            "primary": plan.primary,
            "confidence": plan.confidence,
            "load": [step.name for step in plan.steps],
            "suggested": plan.suggested,
            "notes": [*filter(None, (plan.plan.refusal, *(s.caveat for s in plan.steps)))],
            "candidates": [
                {
                    "name": c.name,
                    "score": round(c.score, 1),
                    "description": excerpt(entries[c.name].description, 300),
                }
                for c in nearest
            ],
        }

    def read_skill(self, name: str, file: str = SKILL_FILE) -> dict[str, Any]:
        """Read a skill's instructions, or another of its `files`."""
        library, file = self._library, _inside(file)
        entry = library.catalog.find(name) or self._router.available().find(name)
        entry = entry or library.catalog.get(name)
        skill = entry.load()
        content = skill.content(file)
        if content is None or len(content) > MAX_BYTES or b"\0" in content:
            raise UsageError(f"'{excerpt(name)}' has no text file {excerpt(file)} of up to 1 MB.")
        library.note_read(self._author, Target("skill", skill.folder), file, content)
        caution = ""
        if file == SKILL_FILE:
            library.count_use(entry, str(self._author.conversation))
            caution = library.caution(entry, str(self._author.conversation))
        return {
            "name": skill.name,
            "path": str(skill.folder),
            "content": content.decode("utf-8-sig", "replace"),
            "files": sorted(path for path, found in skill.files.items() if found.is_regular),
        } | ({"caution": caution} if caution else {})

    def verify_skill(self, name: str) -> dict[str, Any]:
        """Check a saved skill for defects. Returns its status, and a fix for each finding."""
        return dict(self._library.verify_for_agent(self._turn, name, STATIC_ONLY).to_json())

    def write_skill(self, name: str, content: str, file: str = SKILL_FILE) -> dict[str, Any]:
        """Create a skill, or write one whole file of it. Read a file before you replace it.

        SKILL.md starts with YAML frontmatter that has `name` and `description`. Write it first
        for a new skill; for an existing one, write a file before SKILL.md mentions it. A write
        that adds a defect is refused, with the fix. The version that it replaces is kept.
        """
        operation = self._operation(name, _inside(file), content)
        decision = self._library.write_for_agent(self._turn, operation, lambda: _write(operation))
        if decision.state in ("refused", "failed"):
            raise SkillwardError("\n".join([decision.message, *decision.notes]))
        return {
            "saved": decision.state == "done",
            "change": next((change.id for change in decision.changes), None),
            "status": decision.status,
            "warnings": [finding.to_json() for finding in decision.findings],
            "notes": [*filter(None, (decision.message, *decision.notes))],
        }

    def skill_history(self, name: str = "", limit: int = 20, change: int = 0) -> dict[str, Any]:
        """List the changes to one skill or to all, newest first; or show the diff of a `change`."""
        if change:
            return self._about_change("diff", change)
        if not 0 < limit <= _MAX_CHANGES:
            raise UsageError(f"`limit` takes a number from 1 to {_MAX_CHANGES}.")
        changes = [c for c in self._library.history(name or None) if c.target.kind == "skill"]
        return {"changes": [*map(self._library.described, changes[:limit])]}

    def undo_change(self, change: int) -> dict[str, Any]:
        """Take back an agent's change to a skill, when the user asks. Later edits are kept."""
        return self._about_change("undo", change)

    def _about_change(self, action: str, change: int) -> dict[str, Any]:
        if self._library.change(change).target.kind != "skill":
            raise UsageError(f"Change {change} is not about a skill.")
        return self._library.history_for_agent(self._turn, action, str(change))

    def _operation(self, name: str, file: str, content: str) -> Operation:
        catalog = self._library.catalog
        operation = Operation("skill", "write_file", name, file=file, text=content)
        if entry := catalog.find(name):
            if not (held := skill_holding(catalog, entry.folder / file)):
                raise UsageError(f"{excerpt(file)} leads out of the skill, through a link.")
            return operation._replace(target=Target("skill", held[0]), file=held[1])
        if file == SKILL_FILE:
            return operation._replace(
                action="create", target=Target("skill", self._new_folder(name))
            )
        if not self._turn.approvals.pending_create(name):
            raise UsageError(f"No skill is called '{excerpt(name)}'. Write its SKILL.md first.")
        return operation

    def _new_folder(self, name: str) -> Path:
        if not is_writable_name(name):
            raise UsageError("A new skill's name takes up to 64 of a-z, 0-9, '.', '_' and '-'.")
        if not self._library.roots:
            raise SkillwardError(
                "There is no folder of skills. Start the server with --skills DIR."
            )
        own = [] if self._library.scoped else self._library.hermes_own
        folder = (own[-1] if own else self._library.roots[0].path) / name
        if folder.is_dir() and any(
            is_within(e.folder.parent, folder) for e in self._library.catalog.entries
        ):
            raise UsageError(f"'{name}' is a category of skills. Choose another name.")
        return folder


def _inside(file: str) -> str:
    path = posixpath.normpath(file)
    if posixpath.isabs(path) or path.split("/")[0] in (".", "..") or "\0" in path:
        raise UsageError("`file` must be a path inside the skill, such as references/api.md.")
    if is_tool_output(path):
        raise UsageError(f"{excerpt(path)} is in a folder that is no part of a skill.")
    return path


def _write(operation: Operation) -> str | None:
    """History has kept what is there, and puts it back if this fails."""
    if not operation.target:
        return f"'{excerpt(operation.name)}' is waiting for approval, and already has that content."
    before = operation.target.read()
    content = {operation.file: operation.text.encode("utf-8", "surrogatepass")}
    try:
        operation.target.write(
            before, Skill(operation.target.path, before or {}).with_files(content).files
        )
    except (OSError, SkillwardError) as error:
        return str(error)
    return None

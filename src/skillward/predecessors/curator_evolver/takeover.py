"""Takes over from the plugin curator-evolver. Its own files are only read."""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from skillward.commands.interface import Line, Styled
from skillward.conversations.messages import Conversation, Message, ToolCall
from skillward.curation.block import LessonBlock, has_block
from skillward.curation.evidence import Observer
from skillward.errors import SkillwardError
from skillward.predecessors.curator_evolver import manifests
from skillward.profile import section
from skillward.skills.managed import START
from skillward.store import foreign
from skillward.store.evidence import Evidence
from skillward.store.hermes_state import HermesState
from skillward.text.display import counted, seconds
from skillward.text.secrets import find_secrets
from skillward.workspace import Workspace


@dataclass(frozen=True)
class Leak:
    """A secret in a block that the plugin wrote."""

    skill: str
    path: Path
    kind: str


@dataclass
class Takeover:
    new_events: int = 0
    backups: int = 0
    secrets: list[Leak] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def lines(self) -> Iterator[Line]:
        if self.new_events or self.backups:
            what = f"{counted(self.new_events, 'event')} and {counted(self.backups, 'backup')}"
            yield f"Imported {what} from curator-evolver."
        yield from (Styled(problem, "yellow") for problem in self.problems)
        for leak in self.secrets:
            said = f"A secret ({leak.kind}) is in the curator's part of {leak.path}. Revoke it."
            yield Styled(said, "red")
        if self.secrets:
            yield "`skillward auto-run` takes secrets out of the skills that it may change."


def take_over(workspace: Workspace) -> Takeover:
    """Import its evidence and backups, and look for secrets in the blocks that it wrote."""
    done = Takeover(secrets=leaks(workspace))
    # It kept its backups in the default home, whichever profile it served.
    homes = dict.fromkeys(filter(None, (workspace.profile.hermes_home, Path.home() / ".hermes")))
    folders = [home / "plugins" / "curator-evolver" for home in homes]
    named = os.environ.get("HERMES_CURATOR_EVOLVER_DB")
    database = Path(named) if named else folders[0] / "data/evidence.sqlite"
    try:
        done.new_events = _import_evidence(workspace, database) if database.is_file() else 0
    except SkillwardError as error:
        done.problems.append(str(error))
    pattern = f"backups/*/{manifests.FILE_NAME}"
    for manifest in sorted(path for folder in folders for path in folder.glob(pattern)):
        try:
            done.backups += _import_backup(workspace, manifest)
        except (OSError, SkillwardError) as error:
            done.problems.append(f"{manifest.parent} was not copied: {error}")
    return done


def leaks(workspace: Workspace) -> list[Leak]:
    found = []
    for entry in filter(has_block, workspace.catalog.entries):
        skill = entry.load()
        try:
            texts = LessonBlock.of(skill).texts
        except SkillwardError:  # its markers are in disorder, so any text after one may be its
            texts = {"SKILL.md": skill.text.partition(START)[2]}
        found += [
            Leak(entry.name, entry.folder / file, secret.kind)
            for file, text in texts.items()
            for secret in find_secrets(text)
        ]
    return found


def _import_backup(workspace: Workspace, manifest: Path) -> bool:
    """History has no copy of what these hold, so they are never trimmed."""
    copy = manifests.default_root(workspace) / "curator-evolver" / manifest.parent.name
    target = Path(manifests.read(manifest).target_path).resolve()
    if copy.exists() or not any(target.is_relative_to(r.path.resolve()) for r in workspace.roots):
        return False
    partial = copy.with_name(f".{copy.name}")
    shutil.copytree(manifest.parent, partial, dirs_exist_ok=True)
    partial.chmod(0o700)
    partial.rename(copy)
    return True


def _import_evidence(workspace: Workspace, path: Path) -> int:
    """Only of conversations that are not known in full. Prompts and replies are left behind."""
    known, observer = Evidence(workspace.store).known_in_full(), Observer(workspace)
    sessions: defaultdict[str, list[Message]] = defaultdict(list)
    for row in foreign.evolver_events(path):
        at = seconds(row["created_at"])
        sessions[str(row["session"])].append(
            Message(0, "tool", _result(row), answers=_call(row), at=at)
            if row["tool_name"]
            else Message(0, "user", "", at=at)  # the end of a turn
        )
    for session, messages in sessions.items():
        origin = HermesState(workspace.profile.hermes_home).origin(session)
        if origin not in known:
            observer.read(Conversation(messages, session, "hermes", origin))
    # Its previews have no ids of calls, by which a use could be known again.
    observer.events, observer.uses = [e._replace(imported=True) for e in observer.events], {}
    return observer.save()


def _call(row: sqlite3.Row) -> ToolCall:
    try:
        arguments = section(json.loads(row["args_json"]))
    except (TypeError, ValueError):
        arguments = {}
    return ToolCall(str(row["id"]), str(row["tool_name"]), arguments)


def _result(row: sqlite3.Row) -> str:
    """Its verdict is right for JSON, which the preview may cut, and wrong for mere words."""
    preview = str(row["result_preview"])
    if not (preview.startswith("{") and preview.endswith("…")):
        return preview
    output = preview.partition('": "')[2].replace("\\n", "\n")
    return json.dumps({"output": output, "exit_code": int(bool(row["is_error"]))})

"""The agent's view of the library: statuses in its list, what it has read, and its tools."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from skillward.conversations.messages import leading_object
from skillward.errors import SkillwardError
from skillward.history.target import Target
from skillward.hosts.hermes import internals, results
from skillward.hosts.hermes.operations import find_file
from skillward.hosts.hermes.runtime import Runtime
from skillward.hosts.hermes.turns import Turns
from skillward.library import Library
from skillward.skills.files import SKILL_FILE
from skillward.skills.locating import skill_holding
from skillward.skills.skill import MAX_BYTES
from skillward.verify.stages import Stages

READING_TOOLS = ("skill_view", "read_file", "skills_list")


def verify_skill(runtime: Runtime, args: Mapping[str, Any], **ids: Any) -> str:
    library, name = runtime.library, str(args.get("skill_name") or args.get("name") or "")
    turn, stages = runtime.part(Turns).of(**ids), Stages.for_agent(library.settings)
    try:
        verdict = library.verify_for_agent(turn, name, stages)
    except SkillwardError as error:
        return results.refusal(str(error))
    return json.dumps(verdict.to_json(), ensure_ascii=False)


def skill_history(runtime: Runtime, args: Mapping[str, Any], **ids: Any) -> str:
    turn = runtime.part(Turns).of(**ids)
    action, name, since = (str(args.get(key) or "") for key in ("action", "name", "since"))
    try:
        word = str(args.get("change") or name)
        reply = runtime.library.history_for_agent(
            turn, action or "list", word, since, internals.needs_approval
        )
    except (OSError, SkillwardError) as error:
        return results.refusal(str(error))
    if action == "undo":
        internals.forget_skill_index()
    return json.dumps(reply)


def begin_read(
    runtime: Runtime, tool: str, args: Mapping[str, Any], ids: Mapping[str, Any]
) -> Callable[[Any], Any]:
    """Returns what to do with the result of a reading tool. A fault of ours never stops a read.

    The file is read first. If it changes before the tool has it, the agent must read it again.
    """
    library, turns, seen = runtime.library, runtime.part(Turns), None
    with runtime.carrying_on(tool):
        if found := _file_read(library, tool, args, ids.get("task_id") or ""):
            target, file = found
            path = target.path if target.kind == "memory" else target.path / file
            if path.is_file() and path.stat().st_size <= MAX_BYTES:
                seen = target, file, path.read_bytes()

    def finish(result: Any) -> Any:
        with runtime.carrying_on(tool):
            if tool == "skills_list":
                return _with_statuses(library, result)
            if seen and results.error_in(result) is None:
                author = turns.of(**ids).author
                turns.note_read(author, *seen)
                entry = library.catalog.at(target.path) if file == SKILL_FILE else None
                reader = f"{author.actor} {author.conversation}"
                if entry and (told := library.caution(entry, reader)):
                    return results.extended(result, {"skillward": [told]})
        return result

    return finish


def _with_statuses(library: Library, result: Any) -> Any:
    """The result of `skills_list` with each skill's status, and without unfinished skills."""
    data, _ = leading_object(result)
    if not data or not isinstance(data.get("skills"), list):
        return result
    library.catalog.refresh(save=False)
    unfinished = library.unfinished()
    entries = {entry.name: entry for entry in reversed(library.catalog.entries)}
    skills = []
    for skill in data["skills"]:
        entry = entries.get(skill.get("name"))
        if entry is None:
            skills.append(skill)
        elif entry.path not in unfinished:
            record = library.record(entry)
            tier = library.tier(entry, record)
            status = {"verification_status": record.verification_status}
            skills.append(skill | status | {"tier": tier.name, "tier_reason": tier.reason})
    return results.extended(result, {"skills": skills, "count": len(skills)})


def _file_read(
    library: Library, tool: str, args: Mapping[str, Any], task_id: str
) -> tuple[Target, str] | None:
    if tool == "skills_list":
        return None
    if tool == "read_file":
        return find_file(library, str(args.get("path") or "."), task_id)
    name, file = str(args.get("name") or ""), str(args.get("file_path") or SKILL_FILE)
    if not (entry := library.catalog.find(name)):
        library.catalog.refresh(save=False)
        entry = library.catalog.find(name)
    held = skill_holding(library.catalog, entry.folder / file) if entry else None
    return (Target("skill", held[0]), held[1]) if held else None

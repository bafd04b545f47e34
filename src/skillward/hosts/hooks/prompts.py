"""Routes each prompt, and counts the skills that are loaded."""

from __future__ import annotations

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from skillward.hosts.hooks.event import Answer, Event
from skillward.hosts.hooks.folders import own_folders
from skillward.library import Library
from skillward.profile import section
from skillward.routing.plan import Route, Step, Suggestion, quoted
from skillward.routing.router import Router, Session
from skillward.skills.catalog import Entry
from skillward.store import notices
from skillward.text.display import printable

_ATTEMPTS = 4
_PATIENCE_SECONDS = 3


def route(event: Event) -> Answer:
    library, prompt = event.offered(), event.text("prompt")
    lines = [f"[Skillward] {t}" for t in notices.take(library.records, "agent", event.session)]
    if prompt.startswith("/") and _count_use(event, library, prompt.split(maxsplit=1)[0][1:]):
        return event.context(lines)
    router = library.router
    router.index_in_background = True
    if plan := _plan(event, router, prompt):
        router.remember(event.session, plan)
        lines += _instructions(event, plan)
    return event.context(lines)


def loaded(event: Event) -> Answer:
    _count_use(event, event.offered(), str(event.input.get("skill")))
    return {}


def _plan(event: Event, router: Router, prompt: str) -> Route | None:
    """Only the few skills of a plan are asked whether the model may choose them."""
    library, barred = router.workspace, set[str]()
    used = library.records.rows("SELECT target FROM uses WHERE conversation = ?", event.session)
    folders = {str(library.profile.path(target)) for (target,) in used}
    entries = router.available().entries
    _wait_a_little(router)
    known = [name for name, entry in entries.items() if entry.path in folders] if folders else []
    for _ in range(_ATTEMPTS):
        plan = router.route(prompt, Session(event.session, known, only_by_name=barred))
        names = [*(step.name for step in plan.steps), *plan.suggested]
        chosen = (entries[name] for name in names if name in entries)
        if not (found := {entry.name for entry in chosen if _is_the_users(event, entry)}):
            return plan
        barred |= found
    return None


def _wait_a_little(router: Router) -> None:
    """A large index is finished by a process that outlives this one. Embedding resumes later."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while router.ranker.behind and time.monotonic() < deadline:
        time.sleep(0.02)
    if router.workspace.settings.routing_mode in ("embedding", "hybrid"):
        from skillward.services.deadline import within

        with suppress(TimeoutError):
            within(max(deadline - time.monotonic(), 0), router.prepare)


def _instructions(event: Event, plan: Route) -> list[str]:
    """The Skill tool knows a skill by its folder, and only one directly in a folder of its own."""
    own = own_folders(event.host, event.cwd) if event.host == "claude-code" else []
    waiting: list[Step | Suggestion] = [
        *(step for step in plan.steps if not step.loaded),
        *plan.suggestions,
    ]
    by_tool = all(os.path.dirname(step.path) in own for step in waiting)
    load_as = {s.name: os.path.basename(s.path) if by_tool else s.name for s in waiting}
    steps = tuple(s._replace(load_as=load_as.get(s.name, s.name)) for s in plan.steps)
    offers = tuple(s._replace(load_as=load_as[s.name]) for s in plan.suggestions)
    plan = plan._replace(plan=plan.plan._replace(steps=steps), suggestions=offers)
    if by_tool:
        return [plan.text("the Skill tool")]
    files = (f"{quoted(step.name)} is {printable(step.path)}/SKILL.md" for step in waiting)
    return [plan.text("a tool that reads files"), *files]


def _is_the_users(event: Event, entry: Entry) -> bool:
    """Whether the host keeps this skill from the model."""
    if event.host == "codex":
        sidecar = entry.folder / "agents/openai.yaml"
        text = sidecar.read_text("utf-8", "replace") if sidecar.is_file() else ""
        return bool(text and re.search(r"(?im)^[^#\n]*allow_implicit_invocation: *false", text))
    override = None
    for folder in own_folders(event.host, event.cwd):
        for name in ("settings.json", "settings.local.json"):
            with suppress(OSError, ValueError):
                settings = json.loads(Path(folder).with_name(name).read_bytes())
                override = section(settings, "skillOverrides").get(entry.folder_name, override)
    declared = str(entry.fields.get("disable-model-invocation")).lower() == "true"
    return declared or override in ("off", "user-invocable-only")


def _count_use(event: Event, library: Library, name: str) -> bool:
    from skillward.skills.files import list_files, tree_digest
    from skillward.store.uses import record_use

    entry = next((e for e in library.catalog.entries if name in (e.folder_name, e.name)), None)
    if entry:
        digest = tree_digest(list_files(entry.folder))
        record_use(library.records, library.profile.key(entry.path), digest, event.session, [])
    return entry is not None

"""The start and end of a turn: a look at the disk, the route, the uses and the receipt."""

from __future__ import annotations

import time
from contextlib import suppress

from skillward.errors import SkillwardError
from skillward.hosts.hooks.event import Answer, HookEvent, to_user
from skillward.library import Library
from skillward.text.display import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from skillward.routing.plan import Route
    from skillward.routing.router import Router
    from skillward.skills.catalog import Entry

# Together well under the 30 s that a host gives a prompt's hook.
_INDEX_SECONDS = 3
_LOOK_SECONDS = 10


def begin(event: HookEvent) -> Answer:
    """A store that takes no write costs the prompt nothing but its bookkeeping."""
    library, prompt = event.offered(), event.text("prompt")
    lines, told = list[str](), list[str]()
    typed = _named(library, prompt.split()[0][1:]) if prompt.startswith("/") else None
    route = None if typed else _route(event, library, prompt)
    try:
        lines += library.news_for_agent(event.session)
        if typed:
            library.count_use(typed, event.session)
            lines += cautions(event, library, [typed])
        if route:
            library.router.remember(event.session, route)
        if not event.stamp.holds(library.catalog.watched()):
            told += _look(event)
    except (OSError, SkillwardError) as error:
        told.append(f"Skillward keeps no history now. {error}")
    lines += _instructions(event, library, route) if route else []
    return event.context(lines) | to_user(told)


def loaded(event: HookEvent) -> Answer:
    library = event.offered()
    if entry := _named(library, str(event.input.get("skill"))):
        library.count_use(entry, event.session)
    return event.context(cautions(event, library, [entry] if entry else []))


def cautions(
    event: HookEvent, library: Library, entries: list[Entry], *, examine: bool = True
) -> list[str]:
    told = (library.caution(entry, event.session, examine=examine) for entry in entries)
    return [f"[Skillward] {text}" for text in told if text]


def end(event: HookEvent) -> Answer:
    library, receipt = event.offered(), ""
    if library.has_open_turn(event.session):
        with event.turn(event.guarded()) as turn:
            turn.end()
            receipt = turn.receipt.take()
    try:
        _credit(event, library)
        _study(event, library)
    except (OSError, SkillwardError) as error:  # the receipt must still be shown
        return to_user([receipt, f"Skillward: {error}"])
    return to_user([receipt, *library.news_for_owner()])


def _study(event: HookEvent, library: Library) -> None:
    if library.study_may_be_due(event.host, event.session):
        import json

        from skillward.services.process import start_module

        fields = {key: event.text(key) for key in ("session_id", "transcript_path", "model")}
        data = json.dumps({**fields, "cwd": event.project, "skills": event.skills})
        start_module("skillward.hosts.study", event.host, data)


def _credit(event: HookEvent, library: Library) -> None:
    from dataclasses import replace

    from skillward.conversations.messages import Message

    if (conversation := event.conversation()).messages:
        # The host may not have saved its last reply yet, which shows that the turn was not cut off.
        messages = [*conversation.messages, Message(0, "assistant", "")]
        library.observe(replace(conversation, messages=messages))


def _look(event: HookEvent) -> list[str]:
    """Keeps what has changed on disk. Returns what the user must know of that."""
    from skillward.services.threads import within

    library = event.guarded()
    try:
        within(_LOOK_SECONDS, library.sync)
    except TimeoutError:
        return ["Skillward has not kept a copy of every skill yet. `skillward sync` finishes that."]
    event.stamp.renew(library)
    return library.news_for_owner()


def _route(event: HookEvent, library: Library, prompt: str) -> Route:
    from skillward.routing.router import Session

    router = library.router
    router.index_in_background = True
    router.available()  # starts on the index
    _wait_for_index(router)
    return library.route(prompt, Session(event.session, library.used_skills(event.session)))


def _wait_for_index(router: Router) -> None:
    """A large index is finished by a process that outlives this one. Embedding resumes later."""
    deadline = time.monotonic() + _INDEX_SECONDS
    while router.ranker.behind and time.monotonic() < deadline:
        time.sleep(0.02)
    if router.workspace.settings.routing_mode in ("embedding", "hybrid"):
        from skillward.services.threads import within

        with suppress(TimeoutError):
            within(max(deadline - time.monotonic(), 0), router.prepare)


def _instructions(event: HookEvent, library: Library, route: Route) -> list[str]:
    """Only Claude Code has a tool that loads a skill, and only for its own."""
    from skillward.routing.plan import quoted
    from skillward.skills.visibility import HostListing

    names = [*(step.name for step in route.steps if not step.loaded), *route.suggested]
    waiting = [*filter(None, map(library.router.available().find, names))]
    by_tool = event.host == "claude-code" and all(event.host in e.root.hosts for e in waiting)
    listing = HostListing(event.host, [], library.profile)
    load_as = {entry.name: listing.name_of(entry) for entry in waiting if by_tool}
    steps = tuple(s._replace(load_as=load_as.get(s.name, s.name)) for s in route.steps)
    offers = tuple(s._replace(load_as=load_as.get(s.name, s.name)) for s in route.suggestions)
    route = route._replace(plan=route.plan._replace(steps=steps), suggestions=offers)
    if by_tool:
        return [route.text("the Skill tool")]
    files = (f"{quoted(entry.name)} is {printable(entry.file)}" for entry in waiting)
    # No hook sees such a tool, so a skill's faults come with the plan.
    planned = [entry for entry in waiting if entry.name not in route.suggested]
    faults = cautions(event, library, planned, examine=False)
    return [route.text("a tool that reads files"), *files, *faults]


def _named(library: Library, name: str) -> Entry | None:
    return next((e for e in library.catalog.routable if name in (e.folder_name, e.name)), None)

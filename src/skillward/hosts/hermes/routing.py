"""Gives each prompt its route, and answers the tool `find_skill`."""

from __future__ import annotations

import json
import os
import sys
import threading
import time
from argparse import ArgumentError, ArgumentParser
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from skillward.conversations.loads import held_skills, invoked_skills
from skillward.conversations.speech import request_in
from skillward.hosts.hermes import internals
from skillward.hosts.hermes.runtime import Runtime
from skillward.hosts.hermes.short_list import listed_names
from skillward.profile import Profile, section, strings
from skillward.routing.reading import is_followup
from skillward.routing.regression import RouteCheck
from skillward.routing.router import Session
from skillward.routing.turn import Ids, RoutedTurn
from skillward.services.threads import Task
from skillward.skills.visibility import Audience
from skillward.text.display import excerpt

_INDEX_SECONDS = 3
_DESCRIPTION_CHARS = 300


class Routing:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._library = runtime, runtime.library
        self._library.router.index_in_background = True
        self.indexing = Task("index", self._index)
        self._indexed = threading.Event()
        self._waited = False

    def begin(
        self, ids: Ids, platform: str, message: str, history: Sequence[Mapping[str, Any]]
    ) -> RoutedTurn | None:
        """None until there is an index."""
        if not self._is_ready(platform):
            return None
        library, request, route = self._library, request_in(message), None
        home = library.profile.hermes_home
        audience = _audience(internals.session_record(home, ids.session_id), platform)
        if request and audience:
            if history[1:] and is_followup(request):
                library.continue_conversation(ids.session_id)
            held = [*_preloaded(library.profile, platform), *held_skills(history)]
            route = library.route(request, Session(ids.session_id, held, audience))
        if not library.router.ranker.behind:  # or it would index the library a second time
            library.part(RouteCheck).known.update_soon()
        turn = RoutedTurn(library, ids, request, route)
        available = library.router.available(audience or Audience())
        for entry in filter(None, map(available.find, invoked_skills(message))):
            turn.saw_load(entry, worked=True)
        return turn

    def _is_ready(self, platform: str) -> bool:
        """Only a process's first prompt waits: longer where there will be no second."""
        if not self._waited:
            if not self._indexed.is_set():
                self.indexing.start()
            scripted = internals.is_unattended(platform) or (platform == "cli" and not os.isatty(0))
            latest = time.monotonic() + internals.hook_seconds()
            if self._indexed.wait(internals.hook_seconds() if scripted else _INDEX_SECONDS):
                embedding = self._library.settings.embedding_timeout_seconds
                self.indexing.wait(min(embedding, latest - time.monotonic()))
            self._waited = True
        return self._indexed.is_set()

    def _index(self) -> None:
        with self._runtime.carrying_on("index"):
            try:
                self._library.router.refresh()
            finally:
                self._indexed.set()
            if self._library.settings.deep_refresh_on_start:
                self._library.router.prepare()


def find_skill(runtime: Runtime, args: Mapping[str, Any], session_id: str = "", **_: Any) -> str:
    query, library = args.get("query"), runtime.library
    if not isinstance(query, str) or not query.strip():
        return json.dumps({"success": False, "error": "Give `query`: the task, in a few words."})
    record = internals.session_record(library.profile.hermes_home, session_id)
    audience = _audience(record, record.get("source", "")) or Audience()
    enough = library.settings.deterministic_min_score
    skills = [
        {
            "name": found.load_as,
            "description": excerpt(found.description, _DESCRIPTION_CHARS),
            "match": "likely" if found.score >= enough else "weak",
        }
        for found in library.find_skills(query, audience)
    ]
    hint = "Load one that fits with skill_view." if skills else "Try other words, or skills_list."
    return json.dumps({"success": True, "skills": skills, "hint": hint}, ensure_ascii=False)


def _audience(record: Mapping[str, Any], platform: str) -> Audience | None:
    """None if the agent cannot load skills.

    Hermes does not tell a hook which tools the agent has, but the prompt that it has stored for
    the conversation shows which skills it offers to that agent.
    """
    if not (prompt := record.get("system_prompt")):
        return Audience(platform or None)
    listed = listed_names(prompt)
    if listed is None and "skill_manage" not in prompt:
        return None
    return Audience(platform or None, listed=listed)


def _preloaded(profile: Profile, platform: str) -> list[str]:
    """The skills in the system prompt, by `skills.auto_load` and by `--skills`."""
    names = list(strings(section(profile.hermes_config, "skills").get("auto_load")))
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--skills", "-s", action="append", default=[])
    with suppress(ArgumentError):
        given = parser.parse_known_args(sys.argv[1:])[0].skills if platform == "cli" else ()
        names += [name.strip() for value in given for name in value.split(",")]
    return names

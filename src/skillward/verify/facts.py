"""Answers the questions that checks ask, and keeps the answers that a verdict rests on."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from skillward.checks.context import Twin
from skillward.library import Library
from skillward.text import closest
from skillward.verify.failing import Attempt, recent_attempts
from skillward.verify.twins import Twins
from skillward.verify.verdict import Fact

if TYPE_CHECKING:
    from skillward.services.programs import Programs

T = TypeVar("T")

HOST_TOOLS = "host_tools"
"""The store's key for the tool names that were last seen in the host, as JSON."""

_ABOUT_THE_MACHINE = ("installed", "subcommands", "has_tool", "nearest_tool")
_TOP = re.compile(r"((?:\.\./)*+[^/.][^/]*)/(?!.*\.\.)")


class Subject(NamedTuple):
    """The skill that a question is about."""

    path: str
    name: str
    description: str
    from_review: bool | None = None
    """Given for a skill that is not recorded yet."""
    removed: Collection[str] = ()
    """Files that are still on disk, and that the write under judgement takes away."""


class World:
    """The machine and the library, for one run."""

    def __init__(self, library: Library, twins: Twins, *, wait_for_probes: bool) -> None:
        self.library, self.twins, self._wait = library, twins, wait_for_probes
        self.holding: set[Fact] = set()
        """Facts that are the same for every skill, and have been seen to hold."""

    @cached_property
    def programs(self) -> Programs:
        from skillward.services.programs import Programs

        return Programs(self.library.settings.probe_programs, wait=self._wait)

    @cached_property
    def tools(self) -> frozenset[str] | None:
        seen = self.library.records.get(HOST_TOOLS)
        return frozenset(json.loads(seen)) if seen else None

    @cached_property
    def born_in_review(self) -> frozenset[str]:
        rows = self.library.records.rows("SELECT target FROM births WHERE actor = 'review'")
        return frozenset(str(self.library.profile.path(row["target"])) for row in rows)

    @cached_property
    def has_evidence(self) -> bool:
        return bool(self.library.records.row("SELECT 1 FROM evidence LIMIT 1"))

    @cached_property
    def peers(self) -> str:
        """Changes with anything that decides which skills are each other's duplicates."""
        library = self.library
        live = [(e.path, e.name, e.description, e.root.external) for e in library.catalog.entries]
        state = [library.settings.duplicate_threshold, live, self.twins.archived()]
        return f"{zlib.crc32(json.dumps(state).encode()):08x}"


class Witness:
    """The `Context` of one skill's checks."""

    def __init__(self, world: World, subject: Subject) -> None:
        self._world, self._subject = world, subject
        self._answers: dict[tuple[str, tuple[str, ...]], Any] = {}

    @property
    def facts(self) -> list[Fact]:
        return [(*question, _in_short(answer)) for question, answer in self._answers.items()]

    def changed(self, facts: Sequence[Fact]) -> list[Fact]:
        """Those of `facts` whose question now gets another answer."""
        holding = self._world.holding
        changed = []
        for fact in facts:
            question, arguments, answer = fact
            if fact in holding:
                continue
            if _in_short(getattr(self, question)(*arguments)) != answer:
                changed.append(fact)
            elif question in _ABOUT_THE_MACHINE:
                holding.add(fact)
        return changed

    def installed(self, program: str) -> bool:
        return self._noted("installed", (program,), self._world.programs.installed(program))

    def subcommands(self, *command: str) -> Sequence[str] | None:
        return self._noted("subcommands", command, self._world.programs.subcommands(*command))

    def has_tool(self, name: str) -> bool | None:
        tools = self._world.tools
        return self._noted("has_tool", (name,), None if tools is None else name in tools)

    def nearest_tool(self, name: str) -> str | None:
        return self._noted("nearest_tool", (name,), closest(name, self._world.tools or ()))

    def exists(self, path: str) -> bool:
        # Where a folder is missing, that one fact answers for every path in it.
        if (top := _TOP.match(path)) and not self.exists(top[1]):
            return False
        whole = f"{self._subject.path}/{path}"
        # The second spelling holds for a skill whose folder has not been made yet.
        found = _is_there(whole) or (".." in path and _is_there(os.path.normpath(whole)))
        kept = found and os.path.normpath(path) not in self._subject.removed
        return self._noted("exists", (path,), kept)

    def twin(self) -> Twin | None:
        me = self._subject
        return self._noted("twin", (), self._world.twins.of(me.path, me.name, me.description))

    def from_review(self) -> bool:
        answer = self._subject.from_review
        if answer is None:
            answer = self._subject.path in self._world.born_in_review
        return self._noted("from_review", (), answer)

    def attempts(self) -> Sequence[Attempt]:
        """The commands that followed this skill of late, if several of them failed."""
        world, name = self._world, self._subject.name
        found = recent_attempts(world.library.records, name) if world.has_evidence else []
        return self._noted("attempts", (), found)

    def _noted(self, question: str, arguments: tuple[str, ...], answer: T) -> T:
        self._answers[question, arguments] = answer
        return answer


def _is_there(path: str) -> bool:
    """Several times quicker than `os.path.exists` where it is not."""
    try:
        return os.access(path, os.F_OK)
    except ValueError:
        return False


def _in_short(answer: object) -> str:
    if isinstance(answer, (list, tuple)):
        return f"{len(answer)} items, {zlib.crc32(ascii(answer).encode()):08x}"
    return str(answer)

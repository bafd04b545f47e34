"""Answers the questions that checks ask, and keeps the answers that a verdict rests on."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from skillward.rules import rule_module
from skillward.rules.context import Duplicate, Occasion
from skillward.rules.failing_command import FAILURES
from skillward.rules.finding import Finding
from skillward.skills.files import SKILL_FILE
from skillward.skills.hosting import Hosting
from skillward.store.attempts import Attempts, PastCommand
from skillward.store.verdicts import Verdicts
from skillward.text.display import closest, excerpt
from skillward.verify.duplicates import Duplicates
from skillward.verify.verdict import Examination, Fact
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from skillward.services.programs import Programs
    from skillward.skills.skill import Skill

T = TypeVar("T")

HOST_TOOLS = "host_tools"
"""The store's key for the tool names that were last seen in the host, as JSON."""

_ABOUT_THE_MACHINE = ("installed", "subcommands", "has_tool", "nearest_tool")
NO_OCCASION = Occasion()

_TOP = re.compile(r"((?:\.\./)*+[^/.][^/]*)/(?!.*\.\.)")


class Subject(NamedTuple):
    """The skill that a question is about."""

    path: str
    name: str
    description: str
    removed: Collection[str] = ()
    """Files that are still on disk, and that the write under judgement takes away."""


class Environment:
    """The machine and the library, for one run."""

    def __init__(
        self, workspace: Workspace, duplicates: Duplicates, *, wait_for_probes: bool
    ) -> None:
        self.workspace, self.duplicates, self._wait = workspace, duplicates, wait_for_probes
        self.holding: set[Fact] = set()
        """Facts that are the same for every skill, and have been seen to hold."""

    def examine(
        self, skill: Skill, rules: Sequence[str], occasion: Occasion = NO_OCCASION
    ) -> Examination:
        """Run these rules on a skill, which need not be on disk. Nothing is recorded."""
        removed = occasion.before.files.keys() - skill.files.keys() if occasion.before else ()
        subject = Subject(str(skill.folder), skill.name, skill.description, removed)
        context = RecordingContext(self, subject, occasion)
        findings: list[Finding] = []
        not_run = []
        for rule in rules:
            if skill.unreadable and rule != "frontmatter":
                continue
            try:
                findings += rule_module(rule).check(skill, context)
            except Exception as error:  # one odd skill must not cost the verdicts on all the rest
                not_run.append(f"{rule}: internal error: {excerpt(repr(error))}")
        findings.sort(key=lambda f: (f.file != SKILL_FILE, f.file, f.line))
        return Examination(findings, context.facts, tuple(not_run))

    @cached_property
    def programs(self) -> Programs:
        from skillward.services.programs import Programs

        return Programs(self.workspace.settings.probe_programs, wait=self._wait)

    @cached_property
    def hosting(self) -> Hosting:
        return Hosting(self.workspace.catalog, self.workspace.profile)

    @cached_property
    def tools(self) -> frozenset[str] | None:
        seen = self.workspace.records.get(HOST_TOOLS)
        return frozenset(json.loads(seen)) if seen else None

    @cached_property
    def born_in_review(self) -> frozenset[str]:
        targets = Verdicts(self.workspace.records).created_by_review()
        return frozenset(str(self.workspace.profile.path(target)) for target in targets)

    @cached_property
    def skill_names(self) -> frozenset[str]:
        entries = self.workspace.catalog.entries
        names = (name for entry in entries for name in (entry.name, entry.folder_name))
        return frozenset(name.rpartition(":")[2] for name in names)

    @cached_property
    def faulted(self) -> set[str]:
        """The targets and names of the skills on which a model's remarks are stored."""
        from skillward.store.reviews import Reviews

        return Reviews(self.workspace.records).with_remarks()

    @cached_property
    def has_evidence(self) -> bool:
        return Attempts(self.workspace.records).any()

    @cached_property
    def peers(self) -> str:
        """Changes with anything that decides which skills are each other's duplicates."""
        workspace = self.workspace
        live = [(e.path, e.name, e.description, e.root.external) for e in workspace.catalog.entries]
        state = [workspace.settings.duplicate_threshold, live, self.duplicates.archived()]
        return f"{zlib.crc32(json.dumps(state).encode()):08x}"


class RecordingContext:
    """The `Context` of one skill's checks."""

    def __init__(
        self, environment: Environment, subject: Subject, occasion: Occasion = NO_OCCASION
    ) -> None:
        self.occasion = occasion
        self._environment, self._subject = environment, subject
        self._answers: dict[tuple[str, tuple[str, ...]], Any] = {}

    @property
    def facts(self) -> list[Fact]:
        return [(*question, _in_short(answer)) for question, answer in self._answers.items()]

    def changed(self, facts: Sequence[Fact]) -> list[Fact]:
        """Those of `facts` whose question now gets another answer."""
        holding = self._environment.holding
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

    def hosts(self) -> Sequence[str]:
        return self._noted("hosts", (), self._environment.hosting.hosts(self._subject.path))

    def misplaced(self, host: str) -> str:
        answer = self._environment.hosting.misplaced(self._subject.path, host)
        return self._noted("misplaced", (host,), answer)

    def shadowed_by(self) -> str:
        me = self._subject
        answer = self._environment.hosting.shadowed_by(me.path, me.name, me.description)
        return self._noted("shadowed_by", (), answer)

    def installed(self, program: str) -> bool:
        return self._noted("installed", (program,), self._environment.programs.installed(program))

    def subcommands(self, *command: str) -> Sequence[str] | None:
        return self._noted("subcommands", command, self._environment.programs.subcommands(*command))

    def has_tool(self, name: str) -> bool | None:
        tools = self._environment.tools
        return self._noted("has_tool", (name,), None if tools is None else name in tools)

    def nearest_tool(self, name: str) -> str | None:
        return self._noted("nearest_tool", (name,), closest(name, self._environment.tools or ()))

    def exists(self, path: str) -> bool:
        # Where a folder is missing, that one fact answers for every path in it.
        if (top := _TOP.match(path)) and not self.exists(top[1]):
            return False
        whole = f"{self._subject.path}/{path}"
        # The second spelling holds for a skill whose folder has not been made yet.
        found = _is_there(whole) or (".." in path and _is_there(os.path.normpath(whole)))
        kept = found and os.path.normpath(path) not in self._subject.removed
        return self._noted("exists", (path,), kept)

    def elsewhere(self, name: str) -> Sequence[str]:
        answer = self._environment.hosting.elsewhere(self._subject.path, name)
        return self._noted("elsewhere", (name,), answer)

    def is_shared(self) -> bool:
        return self._noted("is_shared", (), self._environment.hosting.is_shared(self._subject.path))

    def duplicate(self) -> Duplicate | None:
        me = self._subject
        return self._noted(
            "duplicate", (), self._environment.duplicates.of(me.path, me.name, me.description)
        )

    def copy_of(self, sketch: str) -> Duplicate | None:
        me, lines = self._subject, [*map(int, sketch.split())]
        return self._noted(
            "copy_of", (sketch,), self._environment.duplicates.copy_of(me.path, me.name, lines)
        )

    def has_skill(self, name: str) -> bool:
        return self._noted("has_skill", (name,), name in self._environment.skill_names)

    def from_review(self) -> bool:
        answer = self.occasion.from_review
        if answer is None:
            answer = self._subject.path in self._environment.born_in_review
        return self._noted("from_review", (), answer)

    def attempts(self) -> Sequence[PastCommand]:
        environment, name = self._environment, self._subject.name
        found = (
            Attempts(environment.workspace.records).recent(name) if environment.has_evidence else []
        )
        failures = sum(not attempt.worked for attempt in found)
        return self._noted("attempts", (), found if failures >= FAILURES else [])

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

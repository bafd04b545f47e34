"""All that a rule may know besides the skill itself, and the running of rules."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from skillward.rules import rule_module
from skillward.rules.finding import Finding
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.hosting import Hosting
from skillward.store.verdicts import Verdicts
from skillward.text.display import closest, excerpt
from skillward.text.secrets import redact

if TYPE_CHECKING:
    from skillward.conversations.messages import Conversation
    from skillward.rules.duplicate_index import Duplicate, Duplicates
    from skillward.rules.stage import StageResult
    from skillward.rules.steals_routes import Shift
    from skillward.services.programs import Programs
    from skillward.skills.skill import Skill
    from skillward.store.attempts import Attempts, PastCommand
    from skillward.workspace import Workspace

Question = TypeVar("Question", bound=Callable[..., Any])
Fact = tuple[str, tuple[str, ...], str]
"""A question of `Context`, its arguments, and its answer in short."""

HOST_TOOLS = "host_tools"
"""The store's key for the tool names that were last seen in the host, as JSON."""
FAILURES = 3
"""Fewer failed commands are not held against a skill."""

_SAME_FOR_ALL = ("installed", "subcommands", "has_tool", "nearest_tool", "has_skill")
_TOP = re.compile(r"((?:\.\./)*+[^/.][^/]*)/(?!.*\.\.)")


class Occasion(NamedTuple):
    """Why a skill is judged now."""

    before: Skill | None = None
    """In a write, the skill as it was. None for a new one."""
    from_review: bool | None = None
    """Whether the background review is creating it. None for a skill that is on record."""
    conversation: Conversation | None = None
    host: str = ""
    """The host that `verify --host` names."""
    errors_only: bool = False
    """Whether warnings go unread, so that a rule may skip one that is slow to find."""
    shifts: Sequence[Shift] = ()
    """The prompts that a write would send to another skill."""


NO_OCCASION = Occasion()


class Subject(NamedTuple):
    """What a catalog's entry and a loaded skill both know of the skill that is judged."""

    path: str
    name: str
    description: str
    fields: Mapping[str, Any]

    @classmethod
    def of(cls, skill: Skill | Entry) -> Subject:
        if isinstance(skill, Entry):
            return cls(skill.path, skill.name, skill.description, skill.fields)
        return cls(str(skill.folder), skill.name, skill.description, skill.frontmatter.data)


class Examination(NamedTuple):
    """What the rules found, before waivers, and what they asked on the way."""

    findings: Sequence[Finding]
    facts: Sequence[Fact] = ()
    not_run: tuple[str, ...] = ()
    results: tuple[StageResult, ...] = ()
    """Of the stages. Their findings are not among `findings`."""

    @property
    def with_stages(self) -> list[Finding]:
        """Its own findings, and then those of the stages."""
        return [*self.findings, *(found for result in self.results for found in result.findings)]

    def joined(self, other: Examination) -> Examination:
        """With what other rules found in the same skill."""
        findings = sorted([*self.findings, *other.findings], key=_place)
        return Examination(findings, [*self.facts, *other.facts], self.not_run + other.not_run)


class Environment:
    """The machine and the library, as all the skills of one run see them."""

    def __init__(self, workspace: Workspace, *, wait_for_probes: bool = True) -> None:
        self.workspace, self._wait = workspace, wait_for_probes
        self._holding: set[Fact] = set()
        """Facts that are the same for every skill, and have been seen to hold."""

    def examine(
        self, skill: Skill, rules: Sequence[str], occasion: Occasion = NO_OCCASION
    ) -> Examination:
        """Run these rules on a skill, which need not be on disk. Nothing is recorded."""
        removed = occasion.before.files.keys() - skill.files.keys() if occasion.before else ()
        context = Context(self, Subject.of(skill), occasion, removed)
        findings: list[Finding] = []
        not_run = []
        for rule in rules:
            if skill.unreadable and rule != "frontmatter":
                continue
            try:
                findings += map(_masked, rule_module(rule).check(skill, context))
            except Exception as error:  # one odd skill must not cost the verdicts on all the rest
                not_run.append(f"{rule}: internal error: {excerpt(repr(error))}")
        findings.sort(key=_place)
        facts = [(*question, _in_short(answer)) for question, answer in context.answers.items()]
        return Examination(findings, facts, tuple(not_run))

    def changed(self, subject: Subject, facts: Sequence[Fact], peers: str = "") -> list[Fact]:
        """Those of `facts` whose question now gets another answer. `peers` is as it was then."""
        context, changed, settled = Context(self, subject), [], self._settled(peers)
        for fact in facts:
            question, arguments, answer = fact
            if fact in self._holding or question in settled:
                continue
            if _in_short(getattr(context, question)(*arguments)) != answer:
                changed.append(fact)
            elif question in _SAME_FOR_ALL:
                self._holding.add(fact)
        return changed

    def _settled(self, peers: str) -> Collection[str]:
        """The questions about the library whose answers cannot have changed since `peers`."""
        if not peers or peers.split()[0] != self.peers.split()[0]:
            return ()
        # A root that is part of a larger folder has files around it that the catalog does not see.
        sees_all = peers == self.peers and self._has_whole_roots
        return ("duplicate", "copy_of", "elsewhere", "hosts") if sees_all else ("duplicate",)

    @cached_property
    def _has_whole_roots(self) -> bool:
        return not any(root.part_of for root in self.workspace.roots)

    @cached_property
    def programs(self) -> Programs:
        from skillward.services.programs import Programs

        return Programs(self.workspace.settings.probe_programs, wait=self._wait)

    @cached_property
    def duplicates(self) -> Duplicates:
        from skillward.rules.duplicate_index import Duplicates

        duplicates = self.workspace.part(Duplicates)
        duplicates.read_archives()
        return duplicates

    @cached_property
    def peers(self) -> str:
        """The version of the library's descriptions, and after a space that of its files."""
        return " ".join(self.duplicates.versions())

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
    def attempts(self) -> Attempts | None:
        """None while no command is on record, which spares a query for each skill."""
        from skillward.store.attempts import Attempts

        return table if (table := Attempts(self.workspace.records)).any() else None


def _recorded(answer: Question) -> Question:
    """Makes a method of `Context` a question, whose answer is kept. Its arguments are text."""

    @wraps(answer)
    def ask(context: Context, *arguments: str) -> Any:
        if (key := (answer.__name__, arguments)) not in context.answers:
            context.answers[key] = answer(context, *arguments)
        return context.answers[key]

    return cast(Question, ask)


class Context:
    """Rules ask here, and never look for themselves.

    Every question and its answer is kept with the verdict, which stands for as long as the
    answers do. So ask only what decides a finding.
    """

    def __init__(
        self,
        environment: Environment,
        subject: Subject,
        occasion: Occasion = NO_OCCASION,
        removed: Collection[str] = (),
    ) -> None:
        """`removed` are files that are still on disk, and that the write takes away."""
        self.occasion = occasion
        self.answers: dict[tuple[str, tuple[str, ...]], Any] = {}
        self._environment, self._subject, self._removed = environment, subject, removed

    @_recorded
    def hosts(self) -> Sequence[str]:
        """The names of the hosts that use the skill's folder."""
        return self._environment.hosting.hosts(self._subject.path)

    @_recorded
    def misplaced(self, host: str) -> str:
        """Why that host does not find a skill in this place of its folder, or nothing."""
        return self._environment.hosting.misplaced(self._subject.path, host)

    @_recorded
    def shadowed_by(self) -> str:
        """The folder of a skill for another job that a host loads under this one's name."""
        path, name, description, _ = self._subject
        return self._environment.hosting.shadowed_by(path, name, description)

    @_recorded
    def is_shared(self) -> bool:
        """Whether others may use the skill: it is not in a host's own folder for this user."""
        return self._environment.hosting.is_shared(self._subject.path)

    @_recorded
    def installed(self, program: str) -> bool:
        """Whether `program` is on PATH."""
        return self._environment.programs.installed(program)

    @_recorded
    def subcommands(self, *command: str) -> Sequence[str] | None:
        """Every word that may follow `command`, as in `("hermes", "cron")`; None if not sure."""
        return self._environment.programs.subcommands(*command)

    @_recorded
    def has_tool(self, name: str) -> bool | None:
        """Whether the host has this tool; None if its registry has not been seen."""
        tools = self._environment.tools
        return None if tools is None else name in tools

    @_recorded
    def nearest_tool(self, name: str) -> str | None:
        """The host's tool that `name` is probably a misspelling of."""
        return closest(name, self._environment.tools or ())

    def exists(self, path: str) -> bool:
        """Whether a path from the skill's folder, which may leave it, exists. Nothing is opened."""
        # Where a folder is missing, that one fact answers for every path in it.
        return (not (top := _TOP.match(path)) or self.has_path(top[1])) and self.has_path(path)

    @_recorded
    def has_path(self, path: str) -> bool:
        """What `exists` asks of a path, and first of its top folder."""
        whole = f"{self._subject.path}/{path}"
        # The second spelling holds for a skill whose folder has not been made yet.
        found = _is_there(whole) or (".." in path and _is_there(os.path.normpath(whole)))
        return found and os.path.normpath(path) not in self._removed

    @_recorded
    def elsewhere(self, ending: str) -> Sequence[str]:
        """The paths from the skill's folder to files in other skills or an archive that end so."""
        return self._environment.hosting.elsewhere(self._subject.path, ending)

    @_recorded
    def duplicate(self) -> Duplicate | None:
        """The most similar other skill, if it is over the `duplicate_threshold`."""
        path, name, description, _ = self._subject
        return self._environment.duplicates.of(path, name, description)

    @_recorded
    def copy_of(self, sketch: str) -> Duplicate | None:
        """Another skill with most of the lines whose `line_sketch` has these numbers."""
        path, name, _, _ = self._subject
        return self._environment.duplicates.copy_of(path, name, [*map(int, sketch.split())])

    @_recorded
    def has_skill(self, name: str) -> bool:
        """Whether the library has a skill of this name, or in a folder of this name."""
        return name in self._environment.skill_names

    @_recorded
    def from_review(self) -> bool:
        """Whether the background review created this skill."""
        if self.occasion.from_review is None:
            return self._subject.path in self._environment.born_in_review
        return self.occasion.from_review

    @_recorded
    def attempts(self) -> Sequence[PastCommand]:
        """The commands that followed this skill of late, if several of them failed."""
        table = self._environment.attempts
        found = table.recent(self._subject.name) if table else []
        return found if sum(not attempt.worked for attempt in found) >= FAILURES else []


def _masked(finding: Finding) -> Finding:
    """A rule quotes the skill, and its words go on to logs and pull requests."""
    return replace(finding, message=redact(finding.message), fix=redact(finding.fix))


def _place(finding: Finding) -> tuple[bool, str, int]:
    return finding.file != SKILL_FILE, finding.file, finding.line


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

"""A lesson, and how lessons are drawn from evidence and retired by it."""

from __future__ import annotations

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import chain, zip_longest
from typing import Any

from skillward.conversations.results import is_misuse
from skillward.curation.fixes import (
    REACH,
    Fix,
    fix_for,
    numbered,
    unnumbered,
    without_folder,
)
from skillward.skills.catalog import Entry
from skillward.store.evidence import Event, Evidence, days_ago
from skillward.text.diagnosis import diagnosis
from skillward.text.display import timestamp
from skillward.text.safe_commands import GAP, safe_command
from skillward.workspace import Workspace

MIN_CONVERSATIONS = 2

_TOKEN = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s=])+=?|=""")
# None of these can be shown as inert code. Hosts run what follows "!`", and fill in `${HERMES_…}`.
_UNQUOTABLE = re.compile(r"`|<!--|-->|curator-evolver:auto|!$|\$\{HERMES_", re.MULTILINE)
_RETIRED = {"deprecated", "removed", "renamed", "retired", "obsolete", "longer", "required"}

Key = tuple[str, str]


@dataclass(frozen=True)
class Lesson:
    """In its commands, `…` stands for a value that differed, or that is not known to be safe."""

    failed: str
    error: str
    worked: str
    conversations: int
    last_seen: float = field(default=0, compare=False)

    @property
    def key(self) -> Key:
        return self.failed, self.worked

    @property
    def says_anything(self) -> bool:
        """Not if the fix lies wholly in a value that is not kept."""
        old, new = map(_TOKEN.findall, self.key)
        changed = [pair for pair in zip_longest(old, new, fillvalue="-") if pair[0] != pair[1]]
        return any(GAP not in pair or pair[0][0] == "-" or pair[1][0] == "-" for pair in changed)

    def reduced(self, skill: str) -> Lesson:
        """With only what evidence would keep today. `skill` is the text whose words may stay."""
        failed, worked = (safe_command(command, skill) for command in self.key)
        return replace(
            self, failed=failed, worked=worked, error=diagnosis(self.error, failed, skill)
        )

    def covers(self, key: Key) -> bool:
        return _fits(self.failed, key[0]) and _fits(self.worked, key[1])


class Experience:
    """The commands and edits that followed one skill, oldest first, and what they teach."""

    def __init__(self, commands: Sequence[Event]) -> None:
        self._commands = commands
        self._fix_at = cache(self._find_fix)
        self._places = {event.key: place for place, event in enumerate(self._commands)}
        self._latest: dict[str, dict[str, int]] = defaultdict(dict)
        self._conversations: dict[str, list[Event]] = defaultdict(list)
        self._failures: dict[tuple[str, ...], list[tuple[str, int]]] = defaultdict(list)
        """By their outline: each one's conversation, and its place in that."""
        for place, event in enumerate(commands):
            self._latest[event.outcome][event.command] = place
            earlier = self._conversations[event.conversation]
            if event.outcome == "failed" and event.command:
                self._failures[outline(event.command)].append((event.conversation, len(earlier)))
            earlier.append(event)

    def lessons(self, minimum: int, withdrawn: Mapping[Key, float] = {}) -> list[Lesson]:
        """Those seen in `minimum` conversations since they were last contradicted or withdrawn."""
        found = []
        for fixes in self._alike(minimum):
            lesson = _lesson(fixes)
            place = self._contradicted(lesson)
            since = max((at for key, at in withdrawn.items() if lesson.covers(key)), default=0)
            valid = [failure for failure, _ in fixes if self._places[failure.key] > place]
            # A command that has worked, and fails without blaming its words, may just be flaky.
            needed = minimum if place < 0 or _is_explained(lesson) else 2 * minimum
            if len({failure.conversation for failure in valid if failure.at > since}) >= needed:
                witnesses = {failure.conversation for failure in valid}
                found.append(replace(lesson, conversations=len(witnesses)))
        return found

    def refutes(self, lesson: Lesson) -> bool:
        return self._contradicted(lesson) >= 0

    def _contradicted(self, lesson: Lesson) -> int:
        """The place of the last command that speaks against it, or -1.

        That is the failing command working, or the fix failing and not working again.
        """
        fix_worked = self._last(lesson.worked, "worked")
        fix_failed = self._last(lesson.worked, "failed", unless=lesson.failed)
        fix_failed = max([fix_failed, *self._rejections(lesson)])
        needless = self._last(lesson.failed, "worked", unless=lesson.worked)
        return max(needless, fix_failed if fix_failed > fix_worked else -1)

    def _rejections(self, lesson: Lesson) -> Iterator[int]:
        """Where the fix failed with other arguments, and the error named a word of its own."""
        old, new = _shape(*lesson.key)
        general, own = " ".join(new), {word.rstrip("=") for word in new[1:]} - {GAP}
        for command, place in self._latest["failed"].items() if old != new else ():
            if _fits(general, command) and not own.isdisjoint(_named(self._commands[place].error)):
                yield place

    def _last(self, template: str, outcome: str, unless: str = "") -> int:
        places = (
            place
            for command, place in self._latest[outcome].items()
            if _fits(template, command) and not _fits(unless, command)
        )
        return max(places, default=-1)

    def _alike(self, minimum: int) -> Iterator[list[Fix]]:
        """The fixes that recur, in groups of one shape."""
        groups = defaultdict(list)
        for failures in (alike for alike in self._failures.values() if len(alike) >= minimum):
            # Judging a fix is slow, and needless unless the same kind of command worked again.
            sequels = [self._sequels(*failure) for failure in failures]
            counts = Counter(chain.from_iterable(sequels))
            for failure, sequel in zip(failures, sequels, strict=True):
                recurs = any(counts[each] >= minimum for each in sequel)
                if fix := recurs and self._fix_at(*failure):
                    groups[_shape(fix.failure.command, fix.success.command)].append(fix)
        return (fixes for fixes in groups.values() if len(fixes) >= minimum)

    def _sequels(self, conversation: str, place: int) -> set[tuple[str, ...]]:
        later = self._conversations[conversation][place + 1 : place + 1 + REACH]
        return {outline(e.command) for e in later if e.command and e.outcome == "worked"}

    def _find_fix(self, conversation: str, place: int) -> Fix | None:
        """That of one failure, if it can be quoted."""
        failure, *later = map(numbered, self._conversations[conversation][place:])
        if not (fix := fix_for(failure, later)):
            return None
        fix = Fix(*(event._replace(command=unnumbered(event.command)) for event in fix))
        old, new = (event.command for event in fix)
        is_told = Lesson(old, "", new, 1).says_anything
        return fix if is_told and not _UNQUOTABLE.search(f"{old}\n{new}") else None


def experience_of(workspace: Workspace, entry: Entry) -> Experience:
    """Without what followed another skill of its name. That of a place where it once was counts."""
    commands, profile = Evidence(workspace.store).commands_of(entry.name), workspace.profile
    places = {event.target for event in commands} - {profile.key(entry.path)}
    others = {place for place in places if place and profile.path(place).exists()}
    return Experience([event for event in commands if event.target not in others])


@dataclass(frozen=True)
class Report:
    """The evidence of some days, summed up. The fields are those of curator-evolver's report."""

    generated_at: str
    window_days: int
    filters: dict[str, str | None]
    summary: dict[str, Any]
    """As `Evidence.totals` gives it."""
    lessons: dict[str, list[Lesson]]
    """Those that hold, whether or not they have been written."""
    skill_evidence: list[dict[str, Any]]
    """The latest failures, newest first."""


def report(workspace: Workspace, days: int, skill: str | None = None) -> Report:
    if skill and (entry := workspace.catalog.find(skill)):
        skill = entry.name
    evidence, since, lessons = Evidence(workspace.store), days_ago(days), {}
    for name in sorted({name for name, _, _ in evidence.failed_commands(since, skill)}):
        held = Experience(evidence.commands_of(name)).lessons(MIN_CONVERSATIONS)
        if recent := [lesson for lesson in held if lesson.last_seen >= since]:
            lessons[name] = recent
    totals, failures = evidence.totals(since, skill), evidence.latest_failures(since, skill)
    return Report(timestamp(time.time()), days, {"skill": skill}, totals, lessons, failures)


@lru_cache(4096)
def outline(command: str) -> tuple[str, ...]:
    """The program and the options: all that the failures behind one lesson surely share."""
    program, *words = _TOKEN.findall(without_folder(command)) or [""]
    return program, *(word if word.startswith("-") else GAP for word in words)


def _is_explained(lesson: Lesson) -> bool:
    """Whether the error is about the way of calling, or names something that the fix changed."""
    old, new = ({w.rstrip("=") for w in _TOKEN.findall(command)} - {GAP} for command in lesson.key)
    return is_misuse(lesson.error) or not _named(lesson.error).isdisjoint(old ^ new | _RETIRED)


def _named(error: str) -> set[str]:
    return set(re.findall(r"[^\s'\":,]+", error))


def _shape(failed: str, worked: str) -> tuple[tuple[str, ...], ...]:
    """What is left of a fix without the arguments that it merely carried over."""
    old, new = _TOKEN.findall(failed), _TOKEN.findall(worked)
    shared = {word for word in {*old} & {*new} if not word.startswith("-") and word[-1] != "="}

    def masked(words: list[str]) -> tuple[str, ...]:
        # The program and its subcommand are what the lesson is about.
        fixed = 2 if re.fullmatch(r"[a-z][a-z-]*", "".join(words[1:2])) else 1
        return (*words[:fixed], *(GAP if word in shared else word for word in words[fixed:]))

    return masked(old), masked(new)


def _lesson(fixes: Sequence[Fix]) -> Lesson:
    failed, varied = _common([fix.failure.command for fix in fixes])
    worked, _ = _common([fix.success.command for fix in fixes])
    errors = Counter(
        " ".join(GAP if word.strip("'\":,") in varied else word for word in f.failure.error.split())
        for f in fixes
    )
    conversations = len({fix.failure.conversation for fix in fixes})
    last_seen = max(fix.success.at for fix in fixes)
    return Lesson(failed, errors.most_common(1)[0][0], worked, conversations, last_seen)


def _common(commands: Sequence[str]) -> tuple[str, set[str]]:
    """What commands of one shape have in common, and the words in which they differ."""
    columns = [set(column) for column in zip(*map(_TOKEN.findall, commands), strict=True)]
    same = (len(column) == 1 for column in columns)
    varied = {word.strip("'\"") for column in columns if len(column) > 1 for word in column}
    return _TOKEN.sub(lambda word: word[0] if next(same) else GAP, commands[0]), varied


def _fits(template: str, command: str) -> bool:
    if not template.startswith("cd "):
        command = without_folder(command)
    if template[:1] != command[:1]:
        return False
    wanted, words = _TOKEN.findall(template), _TOKEN.findall(command)
    return len(wanted) == len(words) and all(
        want == word or (want == GAP and not word.startswith("-"))
        for want, word in zip(wanted, words, strict=True)
    )

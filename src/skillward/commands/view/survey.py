"""One look at a whole library, and what in it needs a person's attention."""

from __future__ import annotations

import shlex
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from skillward.commands.interface import Call
from skillward.curation.decline import declines
from skillward.curation.merging.clusters import clusters
from skillward.errors import SkillwardError
from skillward.history.change import Change
from skillward.skills.catalog import Entry
from skillward.text.display import counted, excerpt
from skillward.verify.verdict import Verdict
from skillward.verify.verifier import Verifier

RECENT_SECONDS = 7 * 86400
_CHANGES = 300
_BY = {"chat": " by the agent", "review": " by the background review", "curator": " by the curator"}


@dataclass(frozen=True)
class Concern:
    level: Literal["error", "decision", "warning"]
    skill: str
    problem: str
    command: str
    """What mends it, or shows how to."""
    path: str = ""


class Survey:
    def __init__(self, call: Call) -> None:
        self._folders, self.library = call.args.skills, call.library
        catalog = self.library.catalog
        catalog.keep_parsed()
        catalog.refresh()
        self.entries = catalog.entries
        self.verdicts = Verifier(self.library).verify(
            self.entries,
            progress=lambda due: call.progress(due, "Verifying"),
            may_fork=call.host_library is None,
        )
        self.transaction = self.library.transaction
        self.changes: list[Change] = []
        """The latest, newest first, without the baseline."""
        self._waiting: Sequence[str] = ()
        try:
            self.library.sync(lambda due: call.progress(due, "Recording"))
            history = self.transaction.history
            self.changes = history.find(history.scope(), baselines=False, limit=_CHANGES)
            waiting = [*self.library.pending(), *self.library.staged_by_hermes()]
            self._waiting = [write["name"] for write in waiting]
        except (OSError, SkillwardError) as error:  # the skills can still be shown
            self.library.report(str(error))

    @cached_property
    def clusters(self) -> list[list[Entry]]:
        found = clusters(self.library)
        return [cluster.members for cluster in found]

    @cached_property
    def concerns(self) -> list[Concern]:
        """The most pressing first."""
        judged = list(zip(self.entries, self.verdicts, strict=True))
        flawed = [self._flaw(*pair) for pair in judged if pair[1].findings]
        concerns = [*flawed, *self._queue(), *self._losses(), *self._declines()]
        return sorted(concerns, key=lambda c: ("error", "decision", "warning").index(c.level))

    def command(self, *words: object) -> str:
        """Safe to paste into a shell, whatever a skill calls itself."""
        verb, *rest = map(str, words)
        options = [word for folder in self._folders for word in ("--skills", folder)]
        return shlex.join(["skillward", verb, *rest, *options])

    def merge_command(self, cluster: Sequence[Entry]) -> str:
        names = [self.spelled(entry) for entry in cluster]
        return self.command("merge", *names, "--into", names[0])

    def spelled(self, entry: Entry) -> str:
        """Its name, or its path where the name could be taken for another skill or for a flag."""
        plain = entry.name[0].isalnum() and entry.name.isprintable() and len(entry.name) <= 64
        return entry.name if plain and self._by_name[entry.name] is entry else entry.path

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in reversed(self.entries)}

    def _flaw(self, entry: Entry, verdict: Verdict) -> Concern:
        first, *others = verdict.issues + verdict.warnings
        more = f" And {len(others)} more." if others else ""
        fix = ["--fix"] if any(finding.repair for finding in verdict.findings) else []
        return Concern(
            "error" if verdict.issues else "warning",
            entry.name,
            first.message + more,
            self.command("verify", self.spelled(entry), *fix),
            entry.path,
        )

    def _queue(self) -> Iterator[Concern]:
        if self._waiting:
            names = excerpt(", ".join(self._waiting), 64)
            problem = f"{counted(len(self._waiting), 'write')} awaiting your approval."
            yield Concern("decision", names, problem, self.command("pending"))

    def _losses(self) -> Iterator[Concern]:
        """Skills that lately went, other than by a person's own command."""
        latest = {change.target: change for change in reversed(self.changes)}
        for change in latest.values():
            recent = time.time() - change.at < RECENT_SECONDS
            if change.removes and recent and change.author.actor != "user":
                done = {"archive": "archived", "set-aside": "set aside"}.get(
                    change.action, "removed"
                )
                by = _BY.get(change.author.actor, "")
                undo = self.command("undo", change.id)
                yield Concern("decision", change.name, f"Was {done}{by}.", undo)

    def _declines(self) -> Iterator[Concern]:
        for decline in declines(self.transaction) if self.changes else ():
            change, problem = decline.change, f"Got worse: {decline.figures}."
            undo = self.command("undo", change.id)
            yield Concern("decision", change.name, problem, undo, str(change.target.path))

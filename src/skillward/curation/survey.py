"""One look at a whole library: what each skill costs, and what needs a person, the worst first."""

from __future__ import annotations

import shlex
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

from skillward.curation.blame import Decline
from skillward.history.change import Change
from skillward.proof.records import Proof, current_proof
from skillward.rules.finding import Finding
from skillward.skills.catalog import Entry
from skillward.store.uses import Tally, Use, tallies, uses_of
from skillward.text.display import counted, excerpt
from skillward.text.words import count_tokens
from skillward.verify.verdict import Verdict
from skillward.workspace import Origins, Workspace

RECENT_SECONDS = 7 * 86400
_LISTED_CHARACTERS = 60
_LIST_INSTRUCTIONS = 380
"""The tokens that Hermes puts around its list."""
_REMOVED = {"archive": "archived", "set-aside": "set aside"}
_BY = {"chat": " by the agent", "review": " by the background review", "curator": " by the curator"}


@dataclass(frozen=True)
class Concern:
    """Something that needs a person."""

    level: Literal["error", "decision", "warning"]
    skill: str
    problem: str
    command: str
    """What mends it, or shows how to."""
    path: str = ""
    place: str = ""
    """The file and line."""
    fix: str = ""


@dataclass(frozen=True)
class Surveyed:
    """One skill of a survey."""

    entry: Entry
    verdict: Verdict
    tally: Tally
    """With Hermes's own count."""
    listed_tokens: int
    """What its line in the host's list of skills adds to every request."""
    proof: Proof | None

    @cached_property
    def tokens(self) -> int:
        """Of one load."""
        return count_tokens(self.entry.load().text)

    @cached_property
    def findings(self) -> list[Finding]:
        """The worst first."""
        return sorted(self.verdict.findings, key=lambda f: (not f.blocking, f.rule != "secret"))

    @property
    def rank(self) -> int:
        """A secret, another error, a warning, or nothing."""
        if not self.verdict.issues:
            return 2 if self.findings else 3
        return 0 if self.findings[0].rule == "secret" else 1


@dataclass
class Survey:
    """What the summary, the report, `mend` and `prune` all start from."""

    workspace: Workspace
    verdicts: Sequence[Verdict]
    changes: Sequence[Change] = ()
    """The latest, newest first, without the baseline."""
    has_older_changes: bool = False
    declines: Sequence[Decline] = ()
    pending: Sequence[dict[str, Any]] = ()
    staged: Sequence[dict[str, Any]] = ()
    """In Hermes's own queue."""
    unread: list[str] = field(default_factory=list)
    """Why a part of this is missing."""

    @cached_property
    def origins(self) -> Origins:
        return self.workspace.origins()

    @cached_property
    def hidden(self) -> dict[str, str]:
        return self.workspace.hidden()

    @cached_property
    def skills(self) -> list[Surveyed]:
        """The worst first, and among equals the most used."""
        workspace, used, skills = self.workspace, tallies(self.workspace.records), []
        for verdict in self.verdicts:
            if entry := workspace.catalog.at(verdict.folder):
                own = used.get(workspace.profile.key(entry.path), Tally())
                listed = 0 if entry.path in self.hidden else count_tokens(_listed(entry))
                tally = self.origins.with_host_uses(entry, own)
                proof = current_proof(workspace, entry.path)
                skills.append(Surveyed(entry, verdict, tally, listed, proof))
        return sorted(
            skills, key=lambda s: (s.rank, -s.tally.execution_count, s.entry.name.lower())
        )

    @cached_property
    def concerns(self) -> list[Concern]:
        """What could not be read, secrets, decisions, other errors, and then warnings."""
        return [
            *(Concern("error", "history", why, self.command("doctor")) for why in self.unread),
            *(self._flaw(skill) for skill in self.skills if skill.rank == 0),
            *self._decisions(),
            *(self._flaw(skill) for skill in self.skills if skill.rank in (1, 2)),
        ]

    @property
    def listed_tokens(self) -> int:
        """Of the whole list in Hermes's system prompt, with its categories and instructions."""
        shown = [skill for skill in self.skills if skill.listed_tokens]
        categories = {f"  {skill.entry.category or skill.entry.folder_name}:\n" for skill in shown}
        text = "".join([*categories, *(_listed(skill.entry) for skill in shown)])
        return count_tokens(text) + _LIST_INSTRUCTIONS if shown else 0

    def uses(self) -> Iterator[Use]:
        """Those on record, of all the skills."""
        for skill in self.skills:
            yield from uses_of(self.workspace.records, self.workspace.profile.key(skill.entry.path))

    def command(self, verb: str, *words: object) -> str:
        """Safe to paste into a shell in any folder, whatever a skill calls itself."""
        roots = self.workspace.roots if self.workspace.scoped else ()
        options = [word for root in roots for word in ("--skills", str(root.path))]
        return shlex.join(["skillward", verb, *map(str, words), *options])

    def spelled(self, entry: Entry) -> str:
        """Its name, or its path where the name could be taken for another skill or for a flag."""
        plain = entry.name[0].isalnum() and entry.name.isprintable() and len(entry.name) <= 64
        is_unique = len(self.workspace.catalog.named(entry.name)) == 1
        return entry.name if plain and is_unique else entry.path

    def _flaw(self, skill: Surveyed) -> Concern:
        entry, (first, *others) = skill.entry, skill.findings
        return Concern(
            "error" if first.blocking else "warning",
            entry.name,
            first.message + f" And {len(others)} more." * bool(others),
            self.command("verify", self.spelled(entry), *["--fix"] * bool(first.repair)),
            entry.path,
            f"{first.file}:{first.line}",
            first.fix,
        )

    def _decisions(self) -> Iterator[Concern]:
        """Skills that lately went, other than by a person's command; falls; the queues."""
        decision, moved = partial(Concern, "decision"), {c.follows for c in self.changes}
        for change in {change.target: change for change in reversed(self.changes)}.values():
            is_recent, actor = time.time() - change.at < RECENT_SECONDS, change.author.actor
            if change.removes and is_recent and actor != "user" and change.id not in moved:
                problem = f"Was {_REMOVED.get(change.action, 'removed')}{_BY.get(actor, '')}."
                undo = self.command("undo", change.id)
                yield decision(change.name, problem, undo, fix="Bring it back.")
        for decline in self.declines:
            change, problem = decline.change, f"Got worse: {decline.figures}."
            undo, path = self.command("undo", change.id), str(change.target.path)
            yield decision(change.name, problem, undo, path, fix="Take that change back.")
        for entry, proof in ((skill.entry, skill.proof) for skill in self.skills):
            if proof and proof.verdict == "harms" and not proof.stale:
                problem = f"Its proof: {proof.summary}."
                history = self.command("history", self.spelled(entry))
                fix = "Undo the change that did the harm, or archive the skill."
                yield decision(entry.name, problem, history, entry.path, fix=fix)
        if waiting := [write["name"] for write in (*self.pending, *self.staged)]:
            problem = f"{counted(len(waiting), 'write')} awaiting your approval."
            yield decision(excerpt(", ".join(waiting), 64), problem, self.command("pending"))


def _listed(entry: Entry) -> str:
    """Its line in a host's list of skills. Only Hermes cuts the description short."""
    cut = _LISTED_CHARACTERS if entry.root.hosts in ((), ("hermes",)) else None
    return f"    - {entry.name}: {entry.description[:cut]}\n"

"""Finds the verdicts whose ground has shifted, and verifies those skills again."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skillward.rules.context import Environment, Fact, Subject
from skillward.rules.finding import Finding
from skillward.rules.stage import declares_tests
from skillward.skills.catalog import Entry
from skillward.skills.files import list_files, tree_digest
from skillward.store.evidence import DAY
from skillward.store.verdicts import Status, Verdicts
from skillward.text.display import counted, excerpt
from skillward.verify.records import Saved, saved_verdicts, update_hermes_usage
from skillward.verify.stages import STRIKES, Stages
from skillward.verify.verdict import Verdict
from skillward.verify.verifier import Verifier

_TOOLS_SEEN = "the agent's tools became known"
_UPGRADED = "the rules changed"
_DUE = "its turn came on the schedule"
_CHANGES = {
    ("installed", "True"): "{} is no longer installed",
    ("installed", ""): "{} is now installed",
    ("subcommands", "None"): "the subcommands of {} became known",
    ("subcommands", ""): "the subcommands of {} changed",
    ("has_tool", "True"): "the tool {} is gone",
    ("has_tool", "None"): _TOOLS_SEEN,
    ("has_tool", ""): "the agent's tools changed",
    ("nearest_tool", ""): "the agent's tools changed",
    ("has_path", "True"): "{} is gone",
    ("has_path", ""): "{} now exists",
    ("elsewhere", ""): "a file named {} came or went in another skill",
    ("has_skill", "True"): "the skill {} is gone",
    ("has_skill", ""): "the skill {} now exists",
    ("duplicate", ""): "a similar skill came, went or changed",
    ("copy_of", ""): "a similar skill came, went or changed",
    ("attempts", ""): "its commands were tried again",
}
"""By a question of `Context` and its earlier answer. An empty one stands for any other."""


@dataclass(frozen=True)
class Drift:
    """A skill that was verified again, and why."""

    causes: tuple[str, ...]
    before: Status
    verdict: Verdict
    added: Sequence[Finding]
    """What the last verdict did not have."""

    @property
    def after(self) -> Status:
        status = self.verdict.recorded_status
        return "verified" if (self.before, status) == ("verified", "unverified") else status

    @property
    def is_news(self) -> bool:
        """What is found at first sight is a baseline, which is not pressed on anyone."""
        if self.before == "unverified" or self.causes == (_TOOLS_SEEN,) or _UPGRADED in self.causes:
            return False
        return self.before != self.after or bool(self.added)

    def __str__(self) -> str:
        moved = f"went from {self.before} to" if self.before != self.after else "is still"
        name, causes = excerpt(self.verdict.skill, 64), "; ".join(self.causes)
        more = f", with {counted(len(self.added), 'new finding')}"
        more *= self.before == self.after and bool(self.added)
        return f"'{name}' {moved} {self.after}{more}: {causes}."


class _Touched(NamedTuple):
    """A skill to verify again."""

    entry: Entry
    saved: Saved | None
    causes: tuple[str, ...]
    stages: Stages

    def drift(self, verdict: Verdict) -> Drift:
        if not (saved := self.saved):
            return Drift(self.causes, "unverified", verdict, ())
        old = saved.examination._replace(results=tuple(saved.results)).with_stages
        known = {finding.identity for finding in old}
        added = [finding for finding in verdict.findings if finding.identity not in known]
        return Drift(self.causes, saved.row.status, verdict, added)


def reverify(verifier: Verifier, model: str | None = None) -> Iterator[Drift]:
    """`model` is the one that the agent now runs on. Each verdict is recorded as it is given."""
    workspace = verifier.workspace
    workspace.catalog.refresh()
    entries, key = workspace.catalog.entries, workspace.profile.key
    environment = verifier.environment()
    saved = saved_verdicts(workspace, [entry.path for entry in entries])
    found = (_touched(entry, saved.get(entry.path), environment, model) for entry in entries)
    touched = list(filter(None, found))
    for batch in _batches(touched):
        verdicts = verifier.verify([one.entry for one in batch], model, batch[0].stages)
        renewed = [key(one.entry.path) for one in batch if _DUE in one.causes]
        Verdicts(workspace.records).renew(renewed)
        yield from map(_Touched.drift, batch, verdicts)
    update_hermes_usage(workspace, [one.entry for one in touched])


def _batches(touched: Sequence[_Touched]) -> Iterator[Sequence[_Touched]]:
    """The quick ones first, and in small lots: a one-prompt process may end at any moment."""
    static = [one for one in touched if not one.stages]
    for start in range(0, len(static), 100):
        yield static[start : start + 100]
    yield from ([one] for one in touched if one.stages)


def _touched(
    entry: Entry, saved: Saved | None, environment: Environment, model: str | None
) -> _Touched | None:
    settings = environment.workspace.settings
    may_run = settings.enable_consistency_check
    causes, run = [], False
    if (
        saved
        and saved.row.stamp != entry.stamp
        and saved.row.digest != tree_digest(list_files(entry.path))
    ):
        causes, run = ["its files changed"], True
    elif saved and not saved.same_rules:
        causes = [_UPGRADED]
    elif saved:
        causes = [_described(fact) for fact in saved.changed(Subject.of(entry), environment)]
        if may_run and (programs := _changed_programs(saved, environment)):
            causes, run = [*causes, *(f"`{name}` changed" for name in programs)], True
    if saved and saved.row.model and model and saved.row.model != model:
        causes.append(f"the model changed from {excerpt(saved.row.model)} to {excerpt(model)}")
    age = time.time() - ((saved and saved.row.renewed_at) or 0)
    if due := settings.enable_reverify and age >= settings.reverify_interval_days * DAY:
        causes.append(_DUE)
    stages = Stages(endpoints=due and bool(settings.endpoint_hosts))
    if may_run and (run or due):
        tests = declares_tests(entry.fields)
        stages = stages._replace(tests=tests, examples=settings.replay_examples, repeat=STRIKES)
    return _Touched(entry, saved, tuple(dict.fromkeys(causes)), stages) if causes else None


def _changed_programs(saved: Saved, environment: Environment) -> list[str]:
    """The programs whose binaries are not those that the last run had."""
    return [
        name
        for result in saved.results
        for name, identity in result.programs.items()
        if environment.programs.identity(name) != identity
    ]


def _described(fact: Fact) -> str:
    """How the answer to a question has changed, in words."""
    question, arguments, was = fact
    words = _CHANGES.get((question, was)) or _CHANGES.get((question, ""), "its origin changed")
    return words.format(f"`{excerpt(' '.join(arguments), 80)}`")

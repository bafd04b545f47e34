"""Verifies skills, reusing what the rules found for as long as all that it rested on stands."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING

from skillward.rules import RULES, rules_of
from skillward.rules.context import Environment, Examination, Occasion, Subject
from skillward.rules.finding import Finding
from skillward.rules.waivers import Waivers
from skillward.skills.catalog import Entry
from skillward.skills.files import tree_digest
from skillward.store.reviews import Reviews
from skillward.verify.records import Judged, Saved, runs_of, save, saved_verdicts
from skillward.verify.stages import STATIC_ONLY, STRIKES, Stages, run_stages
from skillward.verify.verdict import Verdict
from skillward.verify.workers import spread, workers_for
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from skillward.skills.skill import Skill

_RULES = rules_of("skill")
_IN_WORKERS = [rule for rule in _RULES if rule != "duplicate"]
"""That one needs an index of the whole library, which one process makes while the others work."""


class Verifier:
    """Judges the skills of a workspace. Only `verify` and `record` keep the verdict."""

    def __init__(self, workspace: Workspace, *, wait_for_probes: bool = True) -> None:
        self.workspace, self._wait_for_probes = workspace, wait_for_probes

    def environment(self) -> Environment:
        return Environment(self.workspace, wait_for_probes=self._wait_for_probes)

    def examine(self, skill: Skill) -> Examination:
        """Run the static rules on a skill, which need not be on disk."""
        return self.environment().examine(skill, _RULES)

    def recall(self, skill: Skill, environment: Environment, rules: Collection[str]) -> Examination:
        """The saved examination of this very content if it still holds, or else a new one."""
        path = str(skill.folder)
        saved = saved_verdicts(self.workspace, [path]).get(path)
        if saved and saved.holds(tree_digest(skill.files), Subject.of(skill), environment):
            return saved.examination
        return environment.examine(skill, [rule for rule in _RULES if rule in rules])

    def verdict(
        self, skill: Skill, examination: Examination, doubted: Collection[str] = ()
    ) -> Verdict:
        """Apply the waivers, except those whose keys are `doubted`."""
        subject = Subject.of(skill)
        return Verdict.of(subject, examination, Waivers(self.workspace).of(subject, doubted))

    def preview(self, skill: Skill) -> Verdict:
        """What the rules and the stored reviews say of this content."""
        found = self.recall(skill, self.environment(), _RULES)
        remarks = _stored_remarks(self.workspace, skill, found)
        return self.verdict(skill, found._replace(findings=[*found.findings, *remarks]))

    def extend(self, verdict: Verdict, skill: Skill, occasion: Occasion) -> Verdict:
        """Add what a conversation or a host shows, which holds for this one call."""
        again = ["frontmatter", "portability"] if occasion.host else []
        found = self.environment().examine(skill, [*rules_of("conversation"), *again], occasion)
        return verdict.only(RULES.keys() - again).joined(self.verdict(skill, found))

    def record(
        self, verdict: Verdict, examination: Examination, digest: str, model: str | None
    ) -> None:
        """Keep the verdict on a write, which was examined before it was made."""
        save(self.workspace, [Judged(verdict, examination, digest)], model, time.time())

    def verify(
        self,
        entries: Iterable[Entry],
        model: str | None = None,
        stages: Stages = STATIC_ONLY,
        progress: Callable[[Sequence[Entry]], Iterable[Entry]] = iter,
        *,
        may_fork: bool = False,
    ) -> list[Verdict]:
        """Judge these skills as they are on disk, and record the verdicts.

        `may_fork` is for a process of our own, never a host's.
        """
        workspace, began, entries = self.workspace, time.time(), list(entries)
        run = _Run(self.environment(), entries, stages, model)
        unknown = len(entries) - sum(one.same_rules for one in run.saved.values())
        workers = workers_for(unknown) if may_fork and not stages else 1
        if workers > 1:
            workspace.store.close()
        judged = []
        with spread(run.examine, entries, workers) as results:
            for entry in progress(entries):
                judged.append(run.judge(entry, *next(results)))
                if stages:  # these are slow, and an interruption should lose only the last
                    save(workspace, judged[-1:], model, began)
        if not stages:
            save(workspace, judged, model, began)
        return [one.verdict for one in judged]


class _Run:
    """One call of `verify`. Each skill goes through `examine`, perhaps in a worker, and `judge`."""

    def __init__(
        self, environment: Environment, entries: Sequence[Entry], stages: Stages, model: str | None
    ) -> None:
        self.environment, self._stages, self._model = environment, stages, model
        self._workspace = workspace = environment.workspace
        self.saved = saved_verdicts(workspace, [entry.path for entry in entries])
        self._waivers = Waivers(workspace)
        self._with_remarks = Reviews(workspace.records).with_remarks()
        catalog, listed = workspace.catalog, {entry.path: entry for entry in entries}
        self._load = lru_cache(1)(lambda path: catalog.load(listed[path]))

    def examine(self, entry: Entry) -> tuple[str, Examination | None]:
        """The digest of the skill, and what the rules find, unless what was saved still holds."""
        saved = self.saved.get(entry.path)
        if saved and saved.row.stamp == entry.stamp and not self._stages:
            digest = saved.row.digest
        else:
            digest = tree_digest(self._load(entry.path).files)
        if saved and saved.holds(digest, Subject.of(entry), self.environment):
            return digest, None
        return digest, self.environment.examine(self._load(entry.path), _IN_WORKERS)

    def judge(self, entry: Entry, digest: str, found: Examination | None) -> Judged:
        workspace, environment, stages = self._workspace, self.environment, self._stages
        subject, saved = Subject.of(entry), self.saved.get(entry.path)
        saved = saved if saved and saved.row.digest == digest else None
        if found is None:
            found = self.saved[entry.path].examination
        else:
            found = found.joined(environment.examine(self._load(entry.path), ["duplicate"]))
            # What was found with the conversation at hand cannot be looked for again.
            if saved and (old := [f for f in saved.examination.findings if f.rule not in _RULES]):
                found = found.joined(Examination(old))
        if stages:
            skill = self._load(entry.path)
            results = run_stages(environment, skill, stages, found.findings, self._model)
            found = found._replace(results=results)
        in_force, earlier = self._of_earlier_stages(entry, saved, found) if saved else ([], [])
        if not self._with_remarks.isdisjoint((workspace.profile.key(entry.path), entry.name)):
            earlier = [finding for finding in earlier if finding.rule != "review"]
            in_force += _stored_remarks(workspace, self._load(entry.path), found)
        verdict = Verdict.of(subject, found, self._waivers.of(subject), in_force, earlier)
        verdict = replace(verdict, repeated=True) if stages.repeat else verdict
        return Judged(verdict, found, digest, entry.stamp, environment.peers, saved)

    def _of_earlier_stages(
        self, entry: Entry, saved: Saved, found: Examination
    ) -> tuple[list[Finding], list[Finding]]:
        """Of the findings of stages that did not run now: those that still count, and all."""
        ran = {result.stage for result in found.results if result.summary}
        in_force: list[Finding] = []
        earlier: list[Finding] = []
        for result in (result for result in saved.results if result.stage not in ran):
            earlier += result.findings
            runs = runs_of(self._workspace, entry.path) if result.runs else ()
            failed = takewhile(
                lambda r: r.digest == saved.row.digest and r.outcome != "passed", runs
            )
            if len(list(failed)) >= STRIKES:
                in_force += [replace(finding, level="warning") for finding in result.findings]
        return in_force, earlier


def _stored_remarks(workspace: Workspace, skill: Skill, found: Examination) -> list[Finding]:
    """What a model once found on lines that are still there. The gate never counts these."""
    from skillward.rules.review import stored_findings

    known = {(finding.rule, finding.line) for finding in found.with_stages}
    stored = stored_findings(Reviews(workspace.records), workspace.profile.key(skill.folder), skill)
    return [finding for finding in stored if (finding.rule, finding.line) not in known]

"""Verifies skills, reusing the static verdict for as long as all that it rested on stands."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillward.rules import rules_of
from skillward.rules.context import Occasion
from skillward.rules.finding import Finding
from skillward.rules.waivers import split_waived, waivers_in_force
from skillward.skills.catalog import Entry
from skillward.skills.files import tree_digest
from skillward.verify.context import Environment, RecordingContext, Subject
from skillward.verify.duplicates import Duplicates
from skillward.verify.runs import failures_in_a_row
from skillward.verify.saved import Judged, Saved, save, saved_verdicts, warning_lines
from skillward.verify.stages import STATIC_ONLY, STRIKES, StageResult, Stages, declares_tests
from skillward.verify.verdict import Examination, Fact, Verdict
from skillward.verify.workers import spread, workers_for
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from skillward.skills.skill import Skill

_RULES = rules_of("skill")


class Verifier:
    """Keep one for as long as the library: it holds the index of descriptions."""

    def __init__(self, workspace: Workspace, *, wait_for_probes: bool = True) -> None:
        self.workspace = workspace
        self._duplicates = Duplicates(workspace)
        self._wait_for_probes = wait_for_probes

    def environment(self) -> Environment:
        return Environment(self.workspace, self._duplicates, wait_for_probes=self._wait_for_probes)

    def examine(self, skill: Skill) -> Examination:
        """Run the static rules on a skill, which need not be on disk. Nothing is recorded."""
        return self.environment().examine(skill, _RULES)

    def recall(self, skill: Skill, environment: Environment, rules: Collection[str]) -> Examination:
        """The saved examination of this very content if it still holds, or else a new one."""
        target = self.workspace.profile.key(skill.folder)
        saved = saved_verdicts(self.workspace, [target]).get(target)
        if saved and saved.same_rules and saved.row.digest == tree_digest(skill.files):
            context = RecordingContext(
                environment, Subject(str(skill.folder), skill.name, skill.description)
            )
            if not context.changed(saved.examination.facts):
                return saved.examination
        return environment.examine(skill, [rule for rule in _RULES if rule in rules])

    def verdict(
        self, skill: Skill, examination: Examination, doubted: Collection[str] = ()
    ) -> Verdict:
        """Apply the waivers, except those whose keys are `doubted`."""
        return self._verdict(skill.name, skill.folder, skill.frontmatter.data, examination, doubted)

    def preview(self, skill: Skill) -> Verdict:
        """What the rules and the stored reviews say of this content. Nothing is recorded."""
        environment, fields = self.environment(), skill.frontmatter.data
        examination = self.recall(skill, environment, _RULES)
        stored = _stored_findings(environment, skill, examination)
        return self._verdict(skill.name, skill.folder, fields, examination, (), stored)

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
        environment, key = self.environment(), workspace.profile.key
        saved = saved_verdicts(workspace, [key(entry.path) for entry in entries])

        def judge(entry: Entry) -> Judged:
            return self._judge(entry, saved.get(key(entry.path)), environment, stages, model)

        unknown = len(entries) - sum(one.same_rules for one in saved.values())
        workers = workers_for(unknown) if may_fork and not stages else 1
        if workers > 1:
            self._duplicates.prepare()
            workspace.store.close()
        judged = []
        with spread(judge, entries, workers) as results:
            for _ in progress(entries):
                judged.append(next(results))
                if stages:  # these are slow, and an interruption should lose only the last
                    save(workspace, judged[-1:], model, began)
        if not stages:
            save(workspace, judged, model, began)
        return [one.verdict for one in judged]

    def extend(self, verdict: Verdict, skill: Skill, occasion: Occasion) -> Verdict:
        """Add what a conversation or a host shows. It rests on one call, and is not recorded."""
        again = ["frontmatter", "portability"] if occasion.host else []
        found = self.environment().examine(skill, [*rules_of("conversation"), *again], occasion)
        verdict = replace(
            verdict, findings=tuple(f for f in verdict.findings if f.rule not in again)
        )
        target, fields = self.workspace.profile.key(skill.folder), skill.frontmatter.data
        waivers = waivers_in_force(self.workspace, skill.name, target, fields, ())
        return verdict.with_findings(*split_waived(found.findings, waivers))

    def record(
        self, verdict: Verdict, examination: Examination, digest: str, model: str | None
    ) -> None:
        """Keep the verdict on a write, which was examined before it was made."""
        save(self.workspace, [Judged(verdict, examination, digest)], model, time.time())

    def _judge(
        self,
        entry: Entry,
        saved: Saved | None,
        environment: Environment,
        stages: Stages,
        model: str | None,
    ) -> Judged:
        skill = None
        if saved and saved.row.stamp == entry.stamp and not stages:
            digest = saved.row.digest
        else:
            skill = self.workspace.catalog.load(entry)
            digest = tree_digest(skill.files)
        saved = saved if saved and saved.row.digest == digest else None
        if saved and saved.same_rules and not changed_facts(entry, saved, environment):
            examination = saved.examination
        else:
            examination = environment.examine(skill or entry.load(), _RULES)
            # What was found with the conversation at hand cannot be looked for again.
            if saved and (old := [f for f in saved.examination.findings if f.rule not in _RULES]):
                examination = replace(examination, findings=[*examination.findings, *old])
        if skill and stages:
            from skillward.verify.stages.runner import StageRunner

            results = StageRunner(environment, skill, examination.findings, model).run(stages)
            examination = replace(examination, results=results, asked=stages)
        ran = {result.stage for result in examination.results if result.summary}
        kept = [result for result in saved.results if result.stage not in ran] if saved else []
        standing, earlier = self._sorted(kept, entry, digest)
        if not environment.faulted.isdisjoint((self.workspace.profile.key(entry.path), entry.name)):
            earlier = [finding for finding in earlier if finding.rule != "review"]
            standing += _stored_findings(environment, skill or entry.load(), examination)
        verdict = self._verdict(
            entry.name, entry.folder, entry.fields, examination, (), standing, earlier
        )
        unchanged = (
            saved is not None
            and examination is saved.examination
            and (saved.row.stamp, saved.row.peers) == (entry.stamp, environment.peers)
            and saved.row.warnings == warning_lines(verdict)
            and saved.row.status == verdict.recorded_status
        )
        return Judged(verdict, examination, digest, entry.stamp, environment.peers, unchanged)

    def _sorted(
        self, kept: Sequence[StageResult], entry: Entry, digest: str
    ) -> tuple[list[Finding], list[Finding]]:
        """The findings of earlier stages that count in this verdict, and those that do not."""
        standing: list[Finding] = []
        earlier: list[Finding] = []
        for result in kept:
            earlier += result.findings
            if result.runs and failures_in_a_row(self.workspace, entry.path, digest) >= STRIKES:
                standing += [replace(finding, level="warning") for finding in result.findings]
        return standing, earlier

    def _verdict(
        self,
        name: str,
        folder: Path,
        fields: Mapping[str, Any],
        examination: Examination,
        doubted: Collection[str],
        standing: Sequence[Finding] = (),
        earlier: Sequence[Finding] = (),
    ) -> Verdict:
        results = examination.results
        findings = [*examination.findings, *(f for r in results for f in r.findings), *standing]
        waivers = []
        if findings or earlier:
            target = self.workspace.profile.key(folder)
            waivers = waivers_in_force(self.workspace, name, target, fields, doubted)
        counted, waived = split_waived(findings, waivers)
        earlier = [f for f in split_waived(earlier, waivers)[0] if f not in standing]
        earlier = [finding for finding in earlier if finding.level != "note"]
        not_run = [*examination.not_run]
        not_run += [f"{result.stage}: {reason}" for result in results for reason in result.not_run]
        if not examination.asked.tests and declares_tests(fields):
            not_run.append("tests: not asked for (`skillward verify --run`, or `run_tests`)")
        shown = {finding.identity for finding in standing}
        not_run += [
            f"{finding.rule}: still on record from an earlier run: {finding.message}"
            for finding in earlier
            if finding.identity not in shown
        ]
        return Verdict(
            name,
            folder,
            (),
            (),
            tuple(not_run),
            results=tuple(result for result in results if result.summary),
            earlier=tuple(earlier),
            repeated=examination.asked.repeat is not None,
            incomplete=any(result.missed for result in results),
        ).with_findings(counted, waived)


def _stored_findings(
    environment: Environment, skill: Skill, examination: Examination
) -> list[Finding]:
    """What a model once found on lines that are still there. The gate never counts these."""
    from skillward.study.records import standing_remarks

    fresh = [*examination.findings, *(f for r in examination.results for f in r.findings)]
    known = {(finding.rule, finding.line) for finding in fresh}
    remarks = standing_remarks(environment.workspace, skill)
    occasion = Occasion(remarks=[r for r in remarks if (r.rule, r.line) not in known])
    return list(environment.examine(skill, ["review"], occasion).findings)


def changed_facts(entry: Entry, saved: Saved, environment: Environment) -> list[Fact]:
    """The facts under a verdict that no longer hold."""
    facts = saved.examination.facts
    if (
        saved.row.peers == environment.peers
    ):  # which spares comparing every description with every other
        facts = [fact for fact in facts if fact[0] != "duplicate"]
    return RecordingContext(
        environment, Subject(entry.path, entry.name, entry.description)
    ).changed(facts)

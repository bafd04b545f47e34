"""Runs a skill's cases in two arms, round by round, and keeps each run and the proof."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec

from skillward.errors import UsageError
from skillward.history.trees import own_files
from skillward.proof import is_about_cases, verdict
from skillward.proof.agents import judge_for, runner_for, usual_agent
from skillward.proof.cases import EvalCase, read_cases
from skillward.proof.grading import grade, lacked_the_outside
from skillward.proof.records import (
    ArmSummary,
    Attempted,
    CaseResult,
    CaseRun,
    Grade,
    Proof,
    configured_model,
    decoded,
    digest_of,
    key_of,
)
from skillward.services.chat import ChatError
from skillward.services.threads import each_finished
from skillward.skills.files import Tree
from skillward.skills.skill import Skill
from skillward.store.proofs import ProofRow, Proofs, ProofTable
from skillward.text.display import counted, excerpt
from skillward.text.secrets import redact
from skillward.text.words import count_tokens
from skillward.workspace import Workspace

PROPOSED = "proposed"
"""The label of an edit that waits for its proof."""

_TRIES, _PROBLEMS_IN_A_ROW = 2, 6
_ANSWER_KEPT = 2000
_GUESSED_TOKENS = {"model": 600, "hermes": 25_000, "claude-code": 60_000, "codex": 40_000}
_JUDGING_TOKENS = 1000
_OUTSIDE = "it needs the network or an account"


@dataclass(frozen=True)
class Arm:
    """One side of a comparison: a version of the skill, or none."""

    folder: Path
    tree: Tree | None
    """None for no skill."""
    label: str = "none"

    @cached_property
    def shown(self) -> Skill | None:
        """What the agent gets."""
        files = {p: f for p, f in own_files(self.tree or {}).items() if not is_about_cases(p)}
        return None if self.tree is None else Skill(self.folder, files)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.shown.files) if self.shown else ""


_Arms = tuple[Arm, Arm]
"""The candidate, and the baseline."""


@dataclass(frozen=True)
class Cost:
    """The most that a proof still takes. The tokens are an estimate."""

    agent: str
    model: str
    cases: int
    runs: int
    tokens: int
    budget: int


class Bisection(NamedTuple):
    change: int | None
    """The first that made it worse; None if none was found."""
    proof: Proof
    """Of that change against the version before it; or else the last that was made."""


class _Trial(NamedTuple):
    """One run of a case in one arm, whether or not it has been made."""

    case: EvalCase
    arm: Arm
    key: str


class Prover:
    """For one skill, on the cases that `skill` has. All its proofs share one budget."""

    def __init__(
        self,
        workspace: Workspace,
        skill: Skill,
        agent: str | None = None,
        *,
        runs: int | None = None,
        jobs: int = 2,
        budget: int | None = None,
    ) -> None:
        """Without `runs`, it stops as soon as two or more rounds give a verdict."""
        profile, name = workspace.profile, excerpt(skill.name, 64)
        self.skill, self.cases = skill, read_cases(skill)
        if not self.cases:
            raise UsageError(f"'{name}' has no cases in evals/. `prove --draft` has some drafted.")
        self.agent = agent or usual_agent(profile)
        self.budget, self.spent = budget or profile.settings.prove_token_budget, list[int]()
        self.progress: Callable[[int], None] = lambda runs: None
        self._runs, self._jobs, self._model = runs, jobs, configured_model(profile, self.agent)
        self._runner = runner_for(profile, self.agent)
        self._judge = judge_for(profile, self.agent, self._runner)
        self._judge_name = profile.settings.second_model
        self._table, self._target = Proofs(workspace.store), profile.key(skill.folder)
        self._done: dict[str, CaseRun | None] = {}
        self.made = 0
        """In how many runs the agent has answered, not counting those found on record."""
        self.problem = ""
        """What last went wrong with a run."""

    def cost(self, candidate: Arm, baseline: Arm) -> Cost:
        arms, due = (candidate, baseline), list[_Trial]()
        known = [run.tokens for run in map(self._run, self._slots(arms, 0)) if run]
        guessed = _GUESSED_TOKENS[self.agent] + count_tokens(self.skill.text)
        for number in range(self._runs or verdict.DEFAULT_RUNS):
            due += self._due(arms, number)
            if not due and self._is_enough(arms, number + 1):
                break
        judged = sum(c.kind == "judged" for slot in due for c in slot.case.criteria)
        unmade = sum(not self._run(slot) for slot in due)
        tokens = round(unmade * fmean(known or [guessed]) + judged * _JUDGING_TOKENS)
        cases = sum(not self._obstacle(case) for case in self.cases)
        return Cost(self.agent, self._model, cases, len(due), tokens, self.budget)

    def compare(self, candidate: Arm, baseline: Arm, *, run: bool = True) -> Proof:
        """Without `run`, from the runs that are on record, and nothing is kept."""
        arms, rounds, stopped = (candidate, baseline), 0, ""
        while rounds < (self._runs or verdict.DEFAULT_RUNS) and not stopped:
            for _ in range(_TRIES):
                if not stopped and (due := self._due(arms, rounds)):
                    stopped = self._perform(due) if run else "some runs have not been made"
            if self._is_enough(arms, rounds := rounds + 1):
                break
        proof = self._proof(arms, rounds, stopped)
        if run and any(case.candidate for case in proof.cases):
            key = key_of(proof.version, baseline.digest, self.agent, self._model)
            self._keep("proofs", key, proof)
        return proof

    def bisect(self, versions: Sequence[Arm]) -> Bisection:
        """`versions` are oldest first, at least two, and each is labelled with its change."""
        # The first draft may be the worst, so a good one is looked for backwards, in growing steps.
        bad = last = len(versions) - 1
        for step in (2**power for power in range(last.bit_length() + 1)):
            good = max(0, last - step)
            overall = self.compare(versions[last], versions[good])
            if overall.verdict == "harms" or overall.unfinished or not good:
                break
        if overall.verdict != "harms":
            return Bisection(None, overall)
        reference = versions[good]
        while bad - good > 1:
            proof = self.compare(versions[middle := (good + bad) // 2], reference)
            if proof.unfinished and proof.verdict == "undecided":
                return Bisection(None, proof)
            if proof.verdict == "harms" or proof.difference <= overall.difference / 2:
                bad = middle
            else:
                good = middle
        return Bisection(int(versions[bad].label), self.compare(versions[bad], versions[good]))

    def _obstacle(self, case: EvalCase) -> str:
        in_text = ("judged", "output_contains", "output_matches")
        needs_tools = not case.criteria or any(c.kind not in in_text for c in case.criteria)
        if self.agent == "model" and needs_tools and not case.obstacle:
            return "it needs an agent with tools"
        if not self._judge and any(c.kind == "judged" for c in case.criteria):
            return case.obstacle or "assertions in words need a judge: set `second_model_url`"
        return case.obstacle

    @cached_property
    def _inputs(self) -> dict[str, tuple[str, int]]:
        """What each case's runs depend on. Cases that share all of it still get runs apart."""
        model, seen, inputs = (self.agent, self._model, self._runner.upstream.model), [], {}
        for case in self.cases:
            seen.append(own := key_of(model, case.prompt, digest_of(case.files)))
            inputs[case.id] = (own, seen.count(own))
        return inputs

    def _slot(self, case: EvalCase, arm: Arm, number: int) -> _Trial:
        return _Trial(case, arm, key_of(self._inputs[case.id], arm.digest, number))

    def _slots(self, arms: _Arms, number: int) -> list[_Trial]:
        """Those of one round. Whether a skill is loaded is no question where there is none."""
        cases = (case for case in self.cases if not self._obstacle(case))
        slots = (
            self._slot(c, arm, number) for c in cases for arm in arms if c.criteria or arm.shown
        )
        return list({slot.key: slot for slot in slots}.values())

    def _run(self, slot: _Trial) -> CaseRun | None:
        """The run that was made for it, by this prover or an earlier one."""
        if slot.key not in self._done:
            kept = decoded([self._table.run(self._target, slot.key)], CaseRun)
            self._done[slot.key] = kept[0] if kept else None
        return self._done[slot.key]

    def _grader(self, case: EvalCase) -> str:
        is_judged = any(criterion.kind == "judged" for criterion in case.criteria)
        return key_of(case.criteria, case.should_load, is_judged and self._judge_name)

    def _due(self, arms: _Arms, number: int) -> list[_Trial]:
        """The slots of a round that have no run yet, or none that today's grader has graded."""
        runs = ((slot, self._run(slot)) for slot in self._slots(arms, number))
        return [slot for slot, run in runs if not run or run.graded_by != self._grader(slot.case)]

    def _is_enough(self, arms: _Arms, rounds: int) -> bool:
        pairs = [_pairs(self._result(case, arms, rounds)) for case in self.cases]
        rule = verdict.is_enough_to_gate if arms[0].label == PROPOSED else verdict.is_enough
        return not self._runs and rule(pairs, rounds)

    def _spend(self, tokens: int) -> bool:
        self.spent.append(tokens)
        return sum(self.spent) < self.budget

    def _perform(self, slots: Sequence[_Trial]) -> str:
        """Returns why it stopped early. Only this thread uses the store."""
        problems, stopped = 0, ""

        def may_start(_: _Trial) -> bool:
            nonlocal stopped
            if not stopped and not self._spend(0):
                stopped = f"the budget of {counted(self.budget, 'token')} is spent"
            return not stopped

        allowed = takewhile(may_start, slots)
        for slot, run in each_finished("prove", self._attempt, allowed, self._jobs):
            self._done[slot.key] = run
            if run.tokens:  # the agent's part is done, even if the judge's is not
                self._keep("proof_runs", slot.key, run)
            problems = 0 if run.graded_by else problems + 1
            stopped = stopped or (run.problem if problems >= _PROBLEMS_IN_A_ROW else "")
            self.made, self.problem = self.made + bool(run.tokens), run.problem or self.problem
            self.progress(self.made)
        return stopped

    def _attempt(self, slot: _Trial) -> CaseRun:
        case, run = slot.case, self._done[slot.key]
        if not (run and run.tokens):
            run = self._runner.run(case, slot.arm.shown, self._spend)
        if not run.tokens:
            return run
        run.problem, run.graded_by = "", ""
        try:
            run.grades = grade(case, run, self._judge, self._spend)
        except ChatError as error:
            run.problem = str(error).rstrip(".")
            return _without_secrets(run)
        if not case.criteria:
            asked = f"The skill is {'' if case.should_load else 'not '}loaded."
            run.grades = [Grade(asked, run.loaded == case.should_load, "")]
        elif not all(grade.passed for grade in run.grades) and lacked_the_outside(run):
            run.problem = _OUTSIDE
        run.graded_by = self._grader(case)
        return _without_secrets(run)

    def _keep(self, table: ProofTable, key: str, value: Proof | CaseRun) -> None:
        body = msgspec.json.encode(value).decode()
        self._table.put(self._target, ProofRow(table, key, time.time(), body))

    def _result(self, case: EvalCase, arms: _Arms, rounds: int) -> CaseResult:
        wanted = arms if case.criteria or arms[1].shown else arms[:1]
        slots = ([self._slot(case, arm, number) for number in range(rounds)] for arm in wanted)
        runs = [[run for run in map(self._run, of_arm) if run] for of_arm in slots]
        problems = [run.problem for arm in runs for run in arm if run.problem]
        result = CaseResult(case.id, redact(case.prompt[:_ANSWER_KEPT]), [], [])
        if why := self._obstacle(case) or (_OUTSIDE if _OUTSIDE in problems else ""):
            return msgspec.structs.replace(result, not_run=why)
        graded = [[run for run in arm if run.graded_by == self._grader(case)] for arm in runs]
        for pair in zip(*graded, strict=False):
            for kept, run in zip((result.candidate, result.baseline), pair, strict=False):
                kept.append(_attempted(run))
        result.not_run = next(iter(problems), "" if result.candidate else "it was not started")
        return result

    def _proof(self, arms: _Arms, rounds: int, stopped: str) -> Proof:
        candidate, baseline = arms
        results = [self._result(case, arms, rounds) for case in self.cases]
        pairs, paired = list(map(_pairs, results)), [one for one in results if one.baseline]
        found = verdict.estimate(pairs)
        needed = verdict.cases_lacking(pairs) if found.verdict == "undecided" else None
        triggers = [
            run.loaded == case.should_load
            for case, result in zip(self.cases, results, strict=True)
            for run in (result.candidate if case.should_load is not None else ())
            if self.agent != "model"
        ]
        ours = _summary([one.candidate for one in paired])
        return Proof(
            skill=self.skill.name,
            verdict=found.verdict,
            reason=" ".join(_reasons(found.verdict, results, needed, stopped, ours)),
            version=digest_of(candidate.tree or {}),
            against=baseline.label,
            agent=self.agent,
            model=self._model,
            at=time.time(),
            candidate=ours,
            baseline=_summary([one.baseline for one in paired]),
            difference=found.difference,
            interval=(round(found.interval[0], 3), round(found.interval[1], 3)),
            cases_needed=needed,
            triggers=(sum(triggers), len(triggers)),
            cases=results,
            unfinished=bool(stopped) or any(self._due(arms, number) for number in range(rounds)),
            proposed=candidate.label == PROPOSED,
        )


def _reasons(
    found: str, results: Sequence[CaseResult], needed: int | None, stopped: str, ours: ArmSummary
) -> Iterator[str]:
    if stopped:
        yield f"It stopped: {stopped}. Proving again resumes."
    if found == "no-difference":
        yield f"Any difference is under {verdict.MARGIN * 100:.0f} points."
    elif found == "undecided" and ours.pass_rate is None:
        yield "No case was graded in both arms."
    elif found == "undecided":
        more = f"About {counted(needed, 'more case')}" if needed else "Over 100 more cases"
        yield f"{more} like these would decide it."
    if ours.loaded == 0:
        yield "The agent never loaded the skill, so look at its description."
    for why, count in Counter(one.not_run for one in results if one.not_run != stopped).items():
        if why:
            yield f"{counted(count, 'case')} not run, or not every time: {why}."


def _pairs(result: CaseResult) -> verdict.Pairs:
    return [(a.score, b.score) for a, b in zip(result.candidate, result.baseline, strict=False)]


def _attempted(run: CaseRun) -> Attempted:
    score, answer = fmean(grade.passed for grade in run.grades), run.answer[:_ANSWER_KEPT]
    seconds = round(run.seconds, 3)
    return Attempted(score, answer, run.grades, run.loaded, run.tokens, seconds, len(run.actions))


def _summary(cases: Sequence[Sequence[Attempted]]) -> ArmSummary:
    def mean(values: Iterable[float]) -> float | None:
        return round(fmean(listed), 3) if (listed := list(values)) else None

    runs = [run for case in cases for run in case]
    return ArmSummary(
        pass_rate=mean(fmean(run.score for run in case) for case in cases),
        tokens=mean(run.tokens for run in runs),
        seconds=mean(run.seconds for run in runs),
        consistency=mean(len({run.score for run in case}) == 1 for case in cases if len(case) > 1),
        loaded=mean(run.loaded for run in runs),
    )


def _without_secrets(run: CaseRun) -> CaseRun:
    run.answer, run.written = redact(run.answer), {p: redact(t) for p, t in run.written.items()}
    for action in run.actions:
        action.call, action.result = redact(action.call), redact(action.result)
    for one in run.grades:
        one.text, one.evidence = redact(one.text), redact(one.evidence)
    return run

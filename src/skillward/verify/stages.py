"""Takes a skill through the stages that are asked for, here or on the remote verifier.

Each stage is its rule's module, such as `rules/test.py`. None is imported until it is asked for:
the hook before a write reads `Stages`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from skillward.rules.stage import Stage, StageResult, declares_tests

if TYPE_CHECKING:
    from skillward.rules.context import Environment, Examination
    from skillward.rules.finding import Finding
    from skillward.services.sandbox import Sandbox
    from skillward.settings import Settings
    from skillward.skills.skill import Skill
    from skillward.workspace import Workspace

STRIKES = 3
"""Failed runs in a row that degrade a skill, even in a verdict that did not ask for a run."""

_WAITING = (StageResult("tests", not_run=("files are still to come",)),)


class Stages(NamedTuple):
    """Which stages are asked for. It is false if none is."""

    tests: bool = False
    examples: bool = False
    review: bool = False
    endpoints: bool = False
    repeat: int | None = None
    """How often to run the tests, if their consistency is to be scored."""
    strict: bool = False
    """Whether a test that fails is an error, as for a person who asked, or only a warning."""

    def __bool__(self) -> bool:
        return self.tests or self.examples or self.review or self.endpoints

    @classmethod
    def for_agent(cls, settings: Settings) -> Stages:
        """What the settings allow when an agent writes or verifies a skill."""
        examples = settings.run_tests and settings.replay_examples
        return cls(tests=settings.run_tests, examples=examples, review=settings.review_writes)


STATIC_ONLY = Stages()


def run_stages(
    environment: Environment,
    skill: Skill,
    asked: Stages,
    static: Sequence[Finding] = (),
    model: str | None = None,
) -> tuple[StageResult, ...]:
    """A stage that has nothing to run gives no result.

    `static` is what the other rules found, and `model` is writing or verifying the skill.
    """
    from skillward.rules import endpoint, example, test
    from skillward.services.chat import ChatError
    from skillward.services.sandbox import SandboxError
    from skillward.study.reading import review

    workspace, programs, runs = environment.workspace, environment.programs, asked.repeat or 1
    due: dict[Stage, Callable[[], StageResult]] = {}
    if asked.tests and declares_tests(skill.frontmatter.data):
        due["tests"] = lambda: test.run(
            skill, _sandbox(workspace, static), programs, runs, strict=asked.strict
        )
    if asked.examples and (examples := example.examples_of(skill)):
        due["examples"] = lambda: example.run(skill, _sandbox(workspace, static), examples)
    if asked.review and not skill.unreadable:
        due["review"] = lambda: review(workspace, skill, static, model)
    if asked.endpoints:
        due["endpoints"] = lambda: endpoint.run(skill, workspace.settings.endpoint_hosts)
    results = []
    for stage, run in due.items():
        try:
            results.append(run())
        except SandboxError as error:
            results.append(StageResult(stage, not_run=(str(error),), missed=True))
        except ChatError as error:
            results.append(StageResult(stage, not_run=(f"not reviewed: {error}",), missed=True))
    return tuple(results)


def examine_further(
    environment: Environment,
    before: Skill | None,
    after: Skill,
    examination: Examination,
    model: str | None,
) -> tuple[Examination, list[Finding]]:
    """Add the stages that an agent's write gets. Also gives the findings that `before` had too."""
    if not (asked := Stages.for_agent(environment.workspace.settings)):
        return examination, []
    # A new skill is built in steps, and is judged whole by the write that completes it.
    if str(after.folder) in environment.workspace.unfinished():
        before = None
    static = examination.findings
    if before is None and any(f.rule == "missing-file" and f.blocking for f in static):
        return examination._replace(results=_WAITING), []
    results = run_stages(environment, after, asked, static, model)
    found = [finding for result in results for finding in result.findings]
    lacking = [replace(f, level="error") for f in found if f.rule == "missing-file"]
    if before is None and lacking:
        return examination._replace(findings=[*static, *lacking], results=_WAITING), []
    inherited = _inherited(environment, before, after, found) if before and found else []
    return examination._replace(results=results), inherited


def _inherited(
    environment: Environment, before: Skill, after: Skill, found: list[Finding]
) -> list[Finding]:
    rules = {finding.rule for finding in found}
    again = Stages(tests=bool(rules & {"test", "missing-file"}), examples="example" in rules)
    old = {f.identity for result in run_stages(environment, before, again) for f in result.findings}
    old_lines, lines = set(before.text.split("\n")), after.text.split("\n")
    return [
        finding
        for finding in found
        if finding.identity in old
        or (finding.rule == "review" and lines[finding.line - 1] in old_lines)
    ]


def _sandbox(workspace: Workspace, static: Sequence[Finding]) -> Sandbox:
    from skillward.services.remote import RemoteVerifier
    from skillward.services.sandbox import SandboxError, local_sandbox

    if workspace.settings.verification_mode == "local":
        return local_sandbox(workspace.profile)
    if any(finding.rule == "secret" and finding.blocking for finding in static):
        raise SandboxError("a skill that holds a secret is not sent to the remote verifier")
    return RemoteVerifier(workspace.settings.verification_endpoint)

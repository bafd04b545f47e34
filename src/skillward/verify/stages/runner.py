"""Takes one skill through the later stages, here or on the remote verifier."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from skillward.rules import rules_of
from skillward.rules.context import Occasion
from skillward.rules.finding import Finding
from skillward.services.chat import ChatError
from skillward.services.sandbox import Sandbox, SandboxError, local_sandbox
from skillward.skills.skill import Skill
from skillward.text.secrets import redact
from skillward.verify.context import Environment
from skillward.verify.stages import Stage, StageResult, Stages, declares_tests
from skillward.verify.stages.examples import examples_of, replay
from skillward.verify.stages.tests import run_tests

_CHECKS_SHOWN = 40


@dataclass(frozen=True)
class StageRunner:
    environment: Environment
    skill: Skill
    static: Sequence[Finding]
    """What the static checks found, before waivers."""
    model: str | None = None
    """The model that is writing or verifying the skill."""

    def run(self, asked: Stages) -> tuple[StageResult, ...]:
        """A skill of pure knowledge gets no result from a stage that has nothing to run."""
        skill = self.skill
        work: dict[Stage, Callable[[], tuple[StageResult, Occasion]]] = {}
        if asked.tests and declares_tests(skill.frontmatter.data):
            work["tests"] = lambda: run_tests(
                skill, self._sandbox, asked, self.environment.programs
            )
        if asked.examples and examples_of(skill):
            work["examples"] = lambda: replay(skill, self._sandbox)
        if asked.review and not skill.unreadable:
            work["review"] = self._review
        if asked.endpoints:
            work["endpoints"] = self._endpoints
        return tuple(self._judged(stage, do) for stage, do in work.items())

    def _judged(self, stage: Stage, do: Callable[[], tuple[StageResult, Occasion]]) -> StageResult:
        try:
            result, occasion = do()
        except SandboxError as error:
            return StageResult(stage, not_run=(str(error),), missed=True)
        except ChatError as error:
            return StageResult(stage, not_run=(f"not reviewed: {error}",), missed=True)
        found = self.environment.examine(self.skill, rules_of("stage"), occasion)
        return replace(
            result, findings=tuple(found.findings), not_run=result.not_run + found.not_run
        )

    @cached_property
    def _sandbox(self) -> Sandbox:
        workspace = self.environment.workspace
        if workspace.settings.verification_mode == "local":
            return local_sandbox(workspace.profile)
        if any(finding.rule == "secret" and finding.blocking for finding in self.static):
            raise SandboxError("a skill that holds a secret is not sent to the remote verifier")
        from skillward.services.remote import RemoteVerifier

        return RemoteVerifier(workspace.settings.verification_endpoint)

    def _review(self) -> tuple[StageResult, Occasion]:
        from skillward.verify.stages.review import review

        checks = [redact(f"{f.file}:{f.line}: {f.message}") for f in self.static[:_CHECKS_SHOWN]]
        return review(self.environment.workspace, self.skill, checks, self.model)

    def _endpoints(self) -> tuple[StageResult, Occasion]:
        from skillward.verify.stages.endpoints import check_endpoints

        return check_endpoints(self.skill, self.environment.workspace.settings.endpoint_hosts)

"""What a proof holds, and which of a skill's proofs still stands."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from skillward.history.trees import own_files
from skillward.profile import Profile, section
from skillward.skills.files import Tree, list_files
from skillward.skills.host_settings import settings_of
from skillward.skills.hosts import CLAUDE_CODE
from skillward.store.proofs import Proofs
from skillward.text.display import counted
from skillward.workspace import Workspace

T = TypeVar("T")


class Grade(Struct):
    """Whether a run met one criterion."""

    text: str
    passed: bool
    evidence: str


class AgentAction(Struct):
    """A tool call of the agent's, other than one that reads the skill."""

    call: str
    result: str
    worked: bool


class CaseRun(Struct):
    """What the agent did for one case, once. All text is without secrets."""

    answer: str = ""
    actions: list[AgentAction] = []
    paths: list[str] = []
    """Of the files in its folder afterwards."""
    written: dict[str, str] = {}
    """The start of each file that it wrote."""
    loaded: bool = False
    tokens: int = 0
    seconds: float = 0.0
    problem: str = ""
    """Why it is neither right nor wrong."""
    grades: list[Grade] = []
    graded_by: str = ""
    """A digest of the criteria and the judge."""


class Attempted(Struct):
    """What a proof keeps of a run."""

    score: float
    answer: str
    grades: list[Grade]
    loaded: bool
    tokens: int
    seconds: float
    tool_calls: int


class CaseResult(Struct):
    """The runs of one case, in both arms."""

    id: str
    prompt: str
    candidate: list[Attempted]
    baseline: list[Attempted]
    """The two lists are paired, in order."""
    not_run: str = ""
    """Why a run is missing, or all are."""


class ArmSummary(Struct):
    """Means over the runs; None where there are none."""

    pass_rate: float | None
    tokens: float | None
    seconds: float | None
    consistency: float | None
    """The share of repeated cases whose runs all scored the same."""
    loaded: float | None


class Proof(Struct):
    """The comparison of one version of a skill with no skill, or with another version."""

    skill: str
    verdict: Literal["helps", "harms", "no-difference", "undecided"]
    reason: str
    version: str
    against: str
    """`none`, or the id of the change that left the other version."""
    agent: str
    model: str
    at: float
    candidate: ArmSummary
    baseline: ArmSummary
    difference: float
    interval: tuple[float, float]
    cases_needed: int | None
    """How many more like these would decide it."""
    triggers: tuple[int, int]
    """Of the runs that should or should not load the skill: how many did right, out of how many."""
    cases: list[CaseResult]
    unfinished: bool
    """Some run failed for a passing reason, or was not started. Proving again resumes."""
    proposed: bool = False
    """The version was an edit that waited."""
    stale: str = ""
    """Why it no longer holds. Filled in when it is read."""

    @property
    def summary(self) -> str:
        other = "without it" if self.against == "none" else f"as of change {self.against}"
        ours, theirs = self.candidate.pass_rate, self.baseline.pass_rate
        if ours is None or theirs is None:
            return f"{self.verdict}: {self.reason}"
        cases = counted(sum(bool(case.baseline) for case in self.cases), "case")
        said = f"{self.verdict}: {ours:.0%} against {theirs:.0%} {other}, on {cases}"
        return f"{said} (stale: {self.stale})" if self.stale else said


def digest_of(tree: Tree) -> str:
    """Of a version's paths and bytes. Hosts set modes of their own, so those are left out."""
    files = ((p, f.sha256) for p, f in sorted(own_files(tree).items()) if not f.is_folder)
    return key_of(*files)


def key_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def decoded(bodies: Iterable[str | None], kind: type[T]) -> list[T]:
    """Without what is damaged: an import may have brought it."""
    values = []
    for body in filter(None, bodies):
        with suppress(msgspec.DecodeError):
            values.append(msgspec.json.decode(body, type=kind))
    return values


def configured_model(profile: Profile, agent: str) -> str:
    """The model that this agent is set to use; empty where that is left to the agent."""
    if agent == "model":
        return profile.settings.second_model
    if agent == "hermes":
        written = profile.hermes_config.get("model")
        names = section(written).get("default") or section(written).get("model")
        return written if isinstance(written, str) else str(names or "")
    if agent == "codex":
        from skillward.services.chat.programs import codex_config

        return str(codex_config().get("model") or "")
    settings = settings_of(CLAUDE_CODE, str(Path.home()))
    variables = {**os.environ, **section(settings, "env")}
    return str(variables.get("ANTHROPIC_MODEL") or settings.get("model") or "")


def proofs_of(workspace: Workspace, folder: Path | str) -> list[Proof]:
    """Newest first."""
    return decoded(Proofs(workspace.records).of(workspace.profile.key(folder)), Proof)


def of_version(proofs: Iterable[Proof], version: str) -> Proof | None:
    """The one that says most: harm first, and then a verdict against no skill."""
    order = ("harms", "helps", "no-difference", "undecided")
    own = (proof for proof in proofs if proof.version == version)
    return min(
        own,
        key=lambda p: (bool(p.stale), order.index(p.verdict), p.against != "none"),
        default=None,
    )


def current_proof(workspace: Workspace, folder: Path | str) -> Proof | None:
    """The proof of this version and model, or else the latest, marked as stale."""
    if not (proofs := proofs_of(workspace, folder)):
        return None
    models = {a: configured_model(workspace.profile, a) for a in {p.agent for p in proofs}}
    version = digest_of(list_files(folder))
    for proof in proofs:
        proof.stale = "the model has changed" if proof.model != models[proof.agent] else ""
        proof.stale = "the skill has changed" if proof.version != version else proof.stale
    return of_version(proofs, version) or next((p for p in proofs if not p.proposed), None)


def verdict_in_force(workspace: Workspace, folder: Path | str) -> str | None:
    proof = current_proof(workspace, folder)
    return proof.verdict if proof and not proof.stale else None

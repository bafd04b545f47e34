"""The review stage: a study of one skill, for a caller that waits for the findings."""

from __future__ import annotations

from collections.abc import Sequence

from skillward.rules.finding import Finding
from skillward.rules.review import findings
from skillward.rules.stage import StageResult
from skillward.services.chat import Answer, ChatError, second_model
from skillward.services.remote import RemoteVerifier
from skillward.skills.skill import Skill
from skillward.study.reading import MAX_CHARS, ask, read
from skillward.study.records import authors_of, remarks_in
from skillward.study.run import keep
from skillward.text.secrets import redact
from skillward.workspace import Workspace

_CHECKS_SHOWN = 40


def run(
    workspace: Workspace, skill: Skill, static: Sequence[Finding], model: str | None
) -> StageResult:
    """`static` is what the other rules found, and `model` is writing or verifying the skill."""
    checks = [redact(f"{f.file}:{f.line}: {f.message}") for f in static[:_CHECKS_SHOWN]]
    if len(skill.text) > MAX_CHARS:
        raise ChatError(f"SKILL.md is over the limit of {MAX_CHARS:,} characters.")
    reading = read(_answer(workspace, skill, checks), skill.text)
    if reading.dropped and not reading.remarks:
        raise ChatError("The model quoted no line that is in the skill.")
    authors = authors_of(workspace, skill, model)
    kept = keep(workspace, skill, reading, reading.summary(authors))
    independent = not reading.doubt(authors)
    found = tuple(findings(skill, remarks_in(kept, skill)))
    return StageResult(
        "review", kept.summary, found, reviewer=reading.model, independent=independent
    )


def _answer(workspace: Workspace, skill: Skill, checks: Sequence[str]) -> Answer:
    settings, text = workspace.settings, redact(skill.text)
    seconds = settings.review_timeout_seconds
    if settings.verification_mode == "remote":
        return RemoteVerifier(settings.verification_endpoint).review(text, checks, seconds)
    if not (chat := second_model(settings)):
        raise ChatError("There is no second model: set `second_model_url`.")
    return ask(chat, [text], seconds, checks=checks)

"""Asks a model to read skills, and keeps of its answer only what can be checked."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple
from zlib import crc32

import msgspec

from skillward.profile import section
from skillward.rules.finding import Finding
from skillward.rules.review import checksums, findings_in
from skillward.rules.stage import StageResult
from skillward.services.chat import (
    Answer,
    BadAnswerError,
    Chat,
    ChatError,
    same_model,
    second_model,
)
from skillward.services.remote import RemoteVerifier
from skillward.skills.skill import Skill
from skillward.store.cards import Card, Cards, text_digest
from skillward.store.reviews import Review, Reviews, StoredRemark
from skillward.store.verdicts import Verdicts
from skillward.study.instructions import BATCH, MAX_FINDINGS, SCHEMA, STUDY, batch_schema
from skillward.text.display import counted, excerpt
from skillward.text.secrets import masked_excerpt, redact
from skillward.text.words import stems
from skillward.workspace import Workspace

MAX_CHARS = 100_000
_MAX_TOKENS = 3000
_SHORTEST_QUOTE = 8
_CHECKS_SHOWN = 40


class _Claim(msgspec.Struct):
    quote: str
    problem: Annotated[str, msgspec.Meta(min_length=1)]
    fix: str | None = None
    also: str | None = None
    sure: Any = msgspec.UNSET


class Reading(NamedTuple):
    """A model's answer on one skill, after it was checked against the text."""

    answer: Answer
    card: Card | None
    remarks: tuple[StoredRemark, ...]
    dropped: int
    """The findings that quoted no line of the skill."""


class Lines:
    """A text as a model saw it, in which its quotes are looked up."""

    def __init__(self, text: str) -> None:
        self._seen = [_squeezed(line) for line in redact(text).split("\n")]
        self._checksums = checksums(text)

    def find(self, quote: str) -> int | None:
        """A word or two is found in any text, so a short quote must be a whole line."""
        first, *rest = map(_squeezed, quote.strip().split("\n", 50))
        whole_text = " ".join(self._seen)
        if not re.search(r"\w", first) or not all(more in whole_text for more in rest):
            return None
        if first in self._seen:
            return self._seen.index(first) + 1
        parts = (number for number, line in enumerate(self._seen, 1) if first in line)
        return next(parts, None) if len(first) >= _SHORTEST_QUOTE else None

    def remark(self, lines: Sequence[int], problem: str, fix: str, is_sure: bool) -> StoredRemark:
        problem, fix = (masked_excerpt(text, 300) for text in (problem, fix))
        sums = tuple(self._checksums[line - 1] for line in lines)
        return StoredRemark(lines[0], sums, problem, fix, is_sure)


def ask(chat: Chat, texts: Sequence[str], seconds: float, **given: Sequence[str]) -> Answer:
    """One request for these skills, whose secrets are masked already."""
    material: dict[str, object] = {"skill": texts[0]}
    instructions, schema = STUDY, SCHEMA
    if len(texts) > 1:
        material = {"skills": [{"id": n, "skill": text} for n, text in enumerate(texts, 1)]}
        instructions, schema = STUDY + BATCH, batch_schema(len(texts))
    text = json.dumps(material | {k: v for k, v in given.items() if v}, ensure_ascii=False)
    most = _MAX_TOKENS * len(texts)
    return chat.ask(instructions, text, seconds=seconds, max_tokens=most, schema=schema)


def read(answer: Answer, text: str, number: int | None = None) -> Reading:
    """What the answer says of a skill, which had that `number` in a batch."""
    data = answer.read(dict[str, Any])
    if number:
        listed = data.get("skills")
        objects = (one for one in listed if isinstance(one, dict)) if type(listed) is list else ()
        data = next((one for one in objects if str(one.get("id")) == str(number)), {})
    card = None
    with suppress(ValueError):
        card = _cleaned(Card.read({field: items for field, items in data.items() if items}))
    findings = [] if card and data.get("findings") is None else data.get("findings")
    if not isinstance(findings, list):
        raise BadAnswerError("The model's answer does not follow the schema.")
    findings, lines = findings[: 4 * MAX_FINDINGS], Lines(text)
    # A remote verifier of the first release gives no card, and does not grade its findings.
    placed = list(_placed(findings, lines, sure_by_default=card is None))
    by_line: dict[int, StoredRemark] = {}
    for remark in sorted(placed, key=lambda remark: not remark.is_sure):
        by_line.setdefault(remark.line, remark)
    kept = tuple(by_line.values())[:MAX_FINDINGS]
    return Reading(answer, card, kept, len(findings) - len(placed))


def _cleaned(card: Card) -> Card:
    """Without secrets. A small model also lists the skill's own subjects as what it is not for."""
    own = {*stems(" ".join(card.requests + card.keywords))}
    card = card._replace(not_for=tuple(item for item in card.not_for if {*stems(item)} - own))
    return Card(*(tuple(map(redact, field)) for field in card))


def _placed(
    findings: Sequence[object], lines: Lines, *, sure_by_default: bool
) -> Iterator[StoredRemark]:
    for finding in findings:
        with suppress(msgspec.ValidationError):
            claim = msgspec.convert(finding, _Claim)
            if line := lines.find(claim.quote):
                other = lines.find(claim.also or "")
                is_sure = sure_by_default if claim.sure is msgspec.UNSET else claim.sure is True
                places = [line, other] if other else [line]
                yield lines.remark(places, claim.problem, claim.fix or "", is_sure)


def keep(
    workspace: Workspace,
    skill: Skill,
    reading: Reading,
    *,
    writer: str | None = None,
    limit: int = MAX_CHARS,
) -> tuple[Review, bool]:
    """Store it, and tell whether it is independent. The model saw `limit` characters at most."""
    store, target = workspace.records, workspace.profile.key(skill.folder)
    main, model = workspace.profile.hermes_config.get("model"), excerpt(reading.answer.model, 80)
    authors = [writer, main, section(main).get("default"), *Verdicts(store).authors(target)]
    doubt = _doubt(reading.answer, [author for author in authors if isinstance(author, str)])
    summary = f"reviewed by {model or 'an unnamed model'}, "
    summary += f"not independent: {doubt}" if doubt else "independent"
    if reading.dropped:
        summary += f"; dropped {counted(reading.dropped, 'finding')} that quoted no line"
    if len(skill.text) > limit:
        summary = f"only its first {limit:,} characters fit the model, and were {summary}"
    digest, wording = text_digest(skill.text), stem_checksums(skill)
    kept = Review("study", digest, skill.name, model, summary, wording, reading.remarks)
    with store.transaction():
        Reviews(store).put(target, kept)
        if reading.card:
            Cards(store).put(target, skill.name, skill.text, reading.card)
    return kept, not doubt


def _doubt(answer: Answer, authors: Sequence[str]) -> str:
    """Why it is not independent of the models that wrote the skill, or nothing."""
    if answer.from_main_model:
        return "it is the agent's main model, or one that was not chosen for this"
    if not answer.model.strip():
        return "the server did not say which model answered"
    is_author = any(same_model(answer.model, author) for author in authors)
    return "it is the agent's own model" if is_author else ""


def stem_checksums(skill: Skill) -> str:
    """The description's come first, as one: any change to it is worth a new card."""
    texts = [f"{skill.name} {stems(skill.description)}", *sorted({*stems(skill.body)})]
    return " ".join(f"{crc32(text.encode(errors='replace')) >> 8:x}" for text in texts)


def review(
    workspace: Workspace, skill: Skill, static: Sequence[Finding], writer: str | None
) -> StageResult:
    """The stage of `verify` that studies one skill now. `static` is what the other rules found."""
    if len(skill.text) > MAX_CHARS:
        raise ChatError(f"SKILL.md is over the limit of {MAX_CHARS:,} characters.")
    settings, text = workspace.settings, redact(skill.text)
    checks = [redact(f"{f.file}:{f.line}: {f.message}") for f in static[:_CHECKS_SHOWN]]
    seconds = settings.review_timeout_seconds
    if settings.verification_mode == "remote":
        answer = RemoteVerifier(settings.verification_endpoint).review(text, checks, seconds)
    elif chat := second_model(settings):
        answer = ask(chat, [text], seconds, checks=checks)
    else:
        raise ChatError("There is no second model: set `second_model_url`.")
    reading = read(answer, skill.text)
    if reading.dropped and not reading.remarks:
        raise ChatError("The model quoted no line that is in the skill.")
    kept, independent = keep(workspace, skill, reading, writer=writer)
    found = tuple(findings_in(kept, skill))
    return StageResult("review", kept.summary, found, reviewer=kept.model, independent=independent)


def _squeezed(line: str) -> str:
    return " ".join(line.split())

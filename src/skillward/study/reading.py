"""Asks a model to read skills, and keeps of its answer only what can be checked."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any
from zlib import crc32

import msgspec

from skillward.services.chat import Answer, BadAnswerError, Chat, ask_patiently, same_model
from skillward.store.cards import Card
from skillward.store.reviews import StoredRemark
from skillward.study.instructions import BATCH, MAX_FINDINGS, STUDY
from skillward.text.display import counted, excerpt
from skillward.text.secrets import masked_excerpt, redact
from skillward.text.words import stems

MAX_CHARS = 100_000
_MAX_TOKENS = 3000
_SHORTEST_QUOTE = 8


def _list_of(item: Mapping[str, Any], most: int) -> dict[str, Any]:
    return {"type": "array", "items": item, "maxItems": most}


def _object_of(**fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}


# Where the server enforces the schema, its bounds stop a small model from running on.
_PHRASE, _SENTENCE = ({"type": "string", "maxLength": most} for most in (120, 300))
_FINDING = _object_of(
    quote=_SENTENCE, also=_SENTENCE, problem=_SENTENCE, fix=_SENTENCE, sure={"type": "boolean"}
)
_SCHEMA = _object_of(
    requests=_list_of(_PHRASE, 12),
    keywords=_list_of(_PHRASE, 20),
    not_for=_list_of(_PHRASE, 4),
    findings=_list_of(_FINDING, MAX_FINDINGS),
)


class _Claim(msgspec.Struct):
    quote: str
    problem: Annotated[str, msgspec.Meta(min_length=1)]
    fix: str | None = None
    also: str | None = None
    sure: Any = msgspec.UNSET


@dataclass(frozen=True)
class Reading:
    """A model's answer on one skill, after it was checked against the text."""

    answer: Answer
    card: Card | None
    remarks: tuple[StoredRemark, ...]
    dropped: int
    """The findings that quoted no line of the skill."""

    @property
    def model(self) -> str:
        return excerpt(self.answer.model, 80)

    def doubt(self, authors: Collection[str]) -> str:
        """Why it is not independent of the models that wrote the skill, or nothing."""
        if self.answer.from_main_model:
            return "it is the agent's main model, or one that was not chosen for this"
        if not self.model:
            return "the server did not say which model answered"
        is_author = any(same_model(self.model, author) for author in authors)
        return "it is the agent's own model" if is_author else ""

    def summary(self, authors: Collection[str]) -> str:
        doubt, dropped = self.doubt(authors), counted(self.dropped, "finding")
        return (
            f"reviewed by {self.model or 'an unnamed model'}, "
            + (f"not independent: {doubt}" if doubt else "independent")
            + (f"; dropped {dropped} that quoted no line" if self.dropped else "")
        )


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


def checksums(text: str) -> list[int]:
    """One for each line, whatever its indentation."""
    return [crc32(_squeezed(line).encode(errors="replace")) for line in text.split("\n")]


def ask(chat: Chat, texts: Sequence[str], seconds: float, **given: Sequence[str]) -> Answer:
    """One request for these skills, whose secrets are masked already. It waits out a rate limit."""
    material: dict[str, object] = {"skill": texts[0]}
    instructions, schema = STUDY, _SCHEMA
    if len(texts) > 1:
        material = {"skills": [{"id": n, "skill": text} for n, text in enumerate(texts, 1)]}
        each = _object_of(id={"type": "integer"}, **_SCHEMA["properties"])
        instructions, schema = STUDY + BATCH, _object_of(skills=_list_of(each, len(texts)))
    text = json.dumps(material | {k: v for k, v in given.items() if v}, ensure_ascii=False)
    most = _MAX_TOKENS * len(texts)
    return ask_patiently(chat, instructions, text, seconds=seconds, max_tokens=most, schema=schema)


def read(answer: Answer, text: str, number: int | None = None) -> Reading:
    """What the answer says of a skill, which had that `number` in a batch."""
    data = answer.read(dict[str, Any])
    if number:
        listed = data.get("skills")
        objects = (one for one in listed if isinstance(one, dict)) if type(listed) is list else ()
        data = next((one for one in objects if str(one.get("id")) == str(number)), {})
    card = None
    with suppress(ValueError):
        card = _cleaned(Card.read(data))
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


def _squeezed(line: str) -> str:
    return " ".join(line.split())

"""The prompts that a skill is known to be for."""

from __future__ import annotations

import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from skillward.routing.ranking.fields import read_fields
from skillward.routing.ranking.labels import from_examples, from_history
from skillward.routing.ranking.query import english_rarity
from skillward.routing.ranking.words import terms
from skillward.skills.skill import Skill
from skillward.store.foreign import read_only
from skillward.text.names import normal
from skillward.text.secrets import redact

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|[。；\n]")
_PER_SKILL = 24
_PROMPT_CHARS = 600
_OPENING_CHARS = 3000
_FEWEST_TERMS = 3
# A terminal has neither user nor chat. A subagent's or a cron job's prompt is no person's.
_AUDIENCES = """
SELECT count(DISTINCT CASE WHEN coalesce(user_id, chat_id) IS NULL THEN ''
                           ELSE source || ' ' || coalesce(user_id, chat_id) END),
       total(coalesce(chat_type, 'dm') != 'dm' OR source IN ('api_server', 'webhook'))
FROM sessions WHERE parent_session_id IS NULL AND source != 'cron'
"""


class Prompt(NamedTuple):
    text: str
    terms: frozenset[str]
    mass: float
    is_example: bool
    """Whether it is a request as someone words it, and not a sentence about the skill."""
    loaded: frozenset[str] = frozenset()
    """For a past prompt, the normalised names of all the skills that it loaded."""

    @property
    def is_private(self) -> bool:
        return bool(self.loaded)

    @property
    def shown(self) -> str:
        return redact(self.text)

    def share_in(self, known: Collection[str]) -> float:
        """How much of it these terms hold, with rare words counting for more."""
        return sum(map(english_rarity, self.terms.intersection(known))) / (self.mass or 1)


def stated_prompts(skill: Skill) -> list[Prompt]:
    """Its examples, then each sentence of its description and of its "When to use"."""
    end = len(skill.text) - len(skill.body) + _OPENING_CHARS
    opening = Skill.of(skill.folder, skill.text[:end])
    fields = read_fields(opening, _OPENING_CHARS)
    examples = [_prompt(text) for text in from_examples(opening)[:_PER_SKILL]]
    sentences = _SENTENCE_END.split(f"{fields.description}\n{fields.uses}")
    cases = (_prompt(text.strip(), is_example=False) for text in sentences)
    found = [
        *(prompt for prompt in examples if len(prompt.terms) > 1),
        *(prompt for prompt in cases if len(prompt.terms) >= _FEWEST_TERMS),
    ]
    distinct: dict[frozenset[str], Prompt] = {}
    for prompt in found:
        distinct.setdefault(prompt.terms, prompt)
    return list(distinct.values())[:_PER_SKILL]


def past_prompts(database: Path) -> dict[str, list[Prompt]]:
    """The latest for each skill, newest first, by its normalised name."""
    found: defaultdict[str, list[Prompt]] = defaultdict(list)
    for text, names in reversed(from_history(database)):
        loaded = frozenset(map(normal, names))
        if wanting := [name for name in loaded if len(found[name]) < _PER_SKILL]:
            prompt = _prompt(text, loaded)
            for name in wanting:
                found[name].append(prompt)
    return dict(found)


def is_one_persons(database: Path) -> bool:
    """Whether Hermes's history shows that whoever reads a reply also wrote every past prompt."""
    try:
        with read_only(database) as db:
            people, shared = db.execute(_AUDIENCES).fetchone()
    except sqlite3.Error:
        return False
    return people <= 1 and not shared


def _prompt(text: str, loaded: frozenset[str] = frozenset(), *, is_example: bool = True) -> Prompt:
    # Cut between words, or half of a secret would no longer be known for one.
    text = text if len(text) <= _PROMPT_CHARS else text[:_PROMPT_CHARS].rsplit(" ", 1)[0]
    found = frozenset(terms(text))
    return Prompt(text, found, sum(map(english_rarity, found)), is_example, loaded)

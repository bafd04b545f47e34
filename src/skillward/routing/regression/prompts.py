"""The prompts that a skill is known to be for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from skillward.conversations.past import past_prompts
from skillward.profile import Profile
from skillward.routing.ranking.fields import declared, read_fields
from skillward.routing.ranking.query import english_rarity
from skillward.routing.ranking.words import terms
from skillward.settings import Settings
from skillward.skills.skill import Skill
from skillward.store.cards import Card
from skillward.text.names import normal
from skillward.text.secrets import redact
from skillward.text.sentences import sentences

_PER_SKILL = 24
_PROMPT_CHARS = 600
_OPENING_CHARS = 3000
_FEWEST_TERMS = 3
_QUOTED = re.compile(r"[\"“„]([^\"“”\n]{4,300})[\"”“]|(?<!\w)'((?:[^'\n]|\b'\b){4,300})'(?!\w)")


class Prompt(NamedTuple):
    text: str
    terms: frozenset[str]
    mass: float
    is_example: bool
    """Whether it is a request as someone words it, and not a sentence about the skill."""
    loaded: frozenset[str] = frozenset()
    """For a past prompt, the normalised names of all the skills that it loaded."""
    is_on_card: bool = False
    """Then it is counted, and never quoted."""

    @property
    def is_private(self) -> bool:
        return bool(self.loaded)

    @property
    def shown(self) -> str:
        return redact(self.text)

    def share_in(self, known: Collection[str]) -> float:
        """How much of it these terms hold, with rare words counting for more."""
        return sum(map(english_rarity, self.terms.intersection(known))) / (self.mass or 1)


def example_prompts(skill: Skill) -> list[str]:
    """Its `triggers`, and the phrases that its description and "When to use" put in quotes."""
    fields = read_fields(skill, Settings().max_skill_chars)
    quoted = ["".join(found) for found in _QUOTED.findall(f"{fields.description}\n{fields.uses}")]
    listed = declared(skill, ("triggers", "trigger_examples"))
    examples = [*listed, *(phrase.strip(" ,.") for phrase in quoted if len(terms(phrase)) > 1)]
    return list(dict.fromkeys(examples))


def card_prompts(card: Card | None) -> list[Prompt]:
    found = (_prompt(text)._replace(is_on_card=True) for text in (card.requests if card else ()))
    return [prompt for prompt in found if len(prompt.terms) > 1]


def stated_prompts(skill: Skill) -> list[Prompt]:
    """Its examples, then each sentence of its description and of its "When to use"."""
    end = len(skill.text) - len(skill.body) + _OPENING_CHARS
    opening = Skill.of(skill.folder, skill.text[:end])
    fields = read_fields(opening, _OPENING_CHARS)
    examples = [_prompt(text) for text in example_prompts(opening)[:_PER_SKILL]]
    lines = re.split(r"; |[；\n]", f"{fields.description}\n{fields.uses}")
    cases = (_prompt(text, is_example=False) for line in lines for text in sentences(line))
    found = [
        *(prompt for prompt in examples if len(prompt.terms) > 1),
        *(prompt for prompt in cases if len(prompt.terms) >= _FEWEST_TERMS),
    ]
    distinct: dict[frozenset[str], Prompt] = {}
    for prompt in found:
        distinct.setdefault(prompt.terms, prompt)
    return list(distinct.values())[:_PER_SKILL]


def prompts_by_skill(profile: Profile) -> dict[str, list[Prompt]]:
    """The latest for each skill, newest first, by its normalised name."""
    found: defaultdict[str, list[Prompt]] = defaultdict(list)
    for text, names in reversed(past_prompts(profile, ["hermes"])):
        loaded = frozenset(map(normal, names))
        if wanting := [name for name in loaded if len(found[name]) < _PER_SKILL]:
            prompt = _prompt(text, loaded)
            for name in wanting:
                found[name].append(prompt)
    return dict(found)


def _prompt(text: str, loaded: frozenset[str] = frozenset(), *, is_example: bool = True) -> Prompt:
    # Cut between words, or half of a secret would no longer be known for one.
    text = text if len(text) <= _PROMPT_CHARS else text[:_PROMPT_CHARS].rsplit(" ", 1)[0]
    found = frozenset(terms(text))
    return Prompt(text, found, sum(map(english_rarity, found)), is_example, loaded)

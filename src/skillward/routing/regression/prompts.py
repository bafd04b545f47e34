"""The prompts that a skill is known to be for."""

import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from skillward.conversations.past import past_prompts
from skillward.errors import SkillwardError
from skillward.profile import Profile
from skillward.routing.fields import declared, read_fields
from skillward.routing.ranker import ranker_of
from skillward.services.threads import Task
from skillward.settings import Settings
from skillward.skills.catalog import Entry
from skillward.skills.skill import Skill
from skillward.store.cache_file import CacheLostError
from skillward.store.cards import Card
from skillward.store.routing import card_versions, cards_version
from skillward.text.names import normal
from skillward.text.patterns import regex
from skillward.text.secrets import redact
from skillward.text.sentences import sentences
from skillward.text.terms import rarity, terms
from skillward.workspace import Workspace

_PER_SKILL = 24
_PROMPT_CHARS = 600
_OPENING_CHARS = 3000
_FEWEST_TERMS = 3
_HISTORY_SECONDS = 60
_WAIT_SECONDS = 0.025
_SMALL_LIBRARY = 60
_SMALL_WAIT_SECONDS = 2.0  # it takes a fraction of that, and only once
_QUOTED = regex(r"[\"“„]([^\"“”\n]{4,300})[\"”“]|(?<!\w)'((?:[^'\n]|\b'\b){4,300})'(?!\w)")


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
        return sum(map(rarity, self.terms.intersection(known))) / (self.mass or 1)


class KnownPrompts:
    """A library's index and known prompts, kept ready in memory."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.ranker = workspace, workspace.part(ranker_of)
        self._stated: dict[str, tuple[int, list[Prompt]]] = {}
        self._cards: dict[str, int] = {}
        self._past: dict[str, list[Prompt]] = {}
        self._past_read = -float(_HISTORY_SECONDS)
        self._indexed, self._cards_version = -1, 0
        self._updating = Task("routes", self._update_quietly)

    def update(self) -> None:
        """Bring the index and the past prompts up to date, however long that takes."""
        workspace = self.workspace
        state = workspace.catalog.generation, cards_version(workspace.records)
        if state != (self._indexed, self._cards_version):
            self.ranker.refresh()
            self._cards = card_versions(workspace.records)
            self._indexed, self._cards_version = state
        home = workspace.profile.hermes_home
        if home and time.monotonic() - self._past_read >= _HISTORY_SECONDS:
            self._past_read = time.monotonic()
            with suppress(SkillwardError):  # the skills' own examples are still known
                self._past = _prompts_by_skill(workspace.profile)

    def update_soon(self) -> Task:
        self._updating.start()
        return self._updating

    def is_ready(self) -> bool:
        """Waits only briefly. An index that is a few skills behind will do; none will not."""
        catalog = self.workspace.catalog
        worker = self.update_soon()
        if len(catalog.entries) <= _SMALL_LIBRARY:
            worker.wait(_SMALL_WAIT_SECONDS)
        elif self._indexed != catalog.generation:
            worker.wait(_WAIT_SECONDS)
        return self._indexed >= 0

    def prompts(self, entry: Entry) -> list[Prompt]:
        """Past ones first."""
        stamp, stated = self._stated.get(entry.path, (None, []))
        if stamp != (current := entry.stamp ^ self._cards.get(entry.name, 0)):
            skill = entry.load()
            stated = [*stated_prompts(skill), *_card_prompts(self.ranker.source.card(skill))]
            self._stated[entry.path] = current, stated
        return [*self.past(entry.name), *stated]

    def past(self, name: str) -> list[Prompt]:
        return self._past.get(normal(name), [])

    def _update_quietly(self) -> None:
        try:
            self.update()
        except (OSError, sqlite3.Error, CacheLostError, SkillwardError) as error:
            self.workspace.report(f"Writes are not checked for their effect on routing: {error}")


def example_prompts(skill: Skill) -> list[str]:
    """Its `triggers`, and the phrases that its description and "When to use" put in quotes."""
    fields = read_fields(skill, Settings().max_skill_chars)
    quoted = ["".join(found) for found in _QUOTED.findall(f"{fields.description}\n{fields.uses}")]
    listed = declared(skill, ("triggers", "trigger_examples"))
    examples = [*listed, *(phrase.strip(" ,.") for phrase in quoted if len(terms(phrase)) > 1)]
    return list(dict.fromkeys(examples))


def _card_prompts(card: Card | None) -> list[Prompt]:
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


def _prompts_by_skill(profile: Profile) -> dict[str, list[Prompt]]:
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
    return Prompt(text, found, sum(map(rarity, found)), is_example, loaded)

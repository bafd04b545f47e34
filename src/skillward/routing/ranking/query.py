"""A prompt as weighted terms, each with the other forms under which a skill may hold it."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from math import exp, log
from typing import NamedTuple

from skillward.routing.ranking import vocabulary
from skillward.routing.ranking.corpus import Corpus
from skillward.routing.ranking.words import (
    actions,
    family,
    key,
    pair_key,
    terms_of_word,
)
from skillward.store.index import TermUsage
from skillward.text.words import is_one_slip, words

MAX_TERMS = 32
HAS_CARD = key(" card")
"""A key in every entry that has a card, by which the index counts them."""
_TERMS_WITH_STAND_INS = 12
_MAX_TYPOS = 4
_WORDS_READ = 100
_SYNONYM_SHARE = 0.7
_FAMILY_SHARE = 0.8
_TYPO_SHARE = 0.9
_LEAD_BONUS = 0.5
_PASTED_SHARE = 0.4
_PRIOR_SKILLS = 100
_RAREST = log(1 + 20_000 / 15)
_UNUSED = TermUsage()
_QUESTION = vocabulary.listed(
    "what whats why who whos when where which how is are does do did was were warum wer wie"
)
_ASKS_UNSPACED = "为什么|為什麼|为啥|什么|什麼|多少|多久|哪个|哪個|なぜ|どうして|とは|왜|뭐"
_SPEAKER = vocabulary.listed("i my here ich mein meine meinen hier")
_AT_HAND = vocabulary.listed(
    "we our us this these wir uns unser unsere unseren unserem diese diesen dieses diesem dieser"
)
_MARKS_AT_HAND = ("`", "我们", "我們", "这", "這", "この", "우리")
_FILE = r"\w\.[a-z]{2,4}\b"
_BEFORE_PRODUCTS = vocabulary.listed("in into to on from my our via with using open")
_BEFORE_THINGS = vocabulary.listed("a an no some any")


class Term(NamedTuple):
    text: str
    word: str
    """As the prompt has it."""
    weight: float


class Query(NamedTuple):
    terms: list[Term]
    """Weightiest first."""
    weights: dict[str, float]
    forms: dict[int, tuple[int, float]]
    """For the key of each form: the place of its term in `terms`, and what a match is worth."""
    pairs: dict[int, float]
    usage: dict[int, TermUsage]
    action: str
    """The kind of work that is asked for, if that is plain."""
    own_work: bool
    """It points at something at hand: "our build", "this page", a file or a pasted log."""
    general_question: bool
    """It asks about the world, and not about anything of the person's own."""
    plain_words: dict[str, str]
    """Terms that stand where a product's name seldom does, each with the term that it qualifies."""
    carded: float
    """The share of the library's skills that have a card."""

    def weight_of(self, places: Iterable[int]) -> float:
        return sum([self.terms[place].weight for place in places])

    @property
    def mass(self) -> float:
        """How much the prompt says. A skill that fits accounts for a good part of it."""
        return sum(self.weights.values())


def rarity(term: str, usage: TermUsage, size: int) -> float:
    """How much a match on `term` says: its inverse document frequency, from three sources.

    A small library cannot tell which words are common, so everyday English has a voice of its
    own, and stands in for the skills that the library lacks.
    """
    in_english = english_rarity(term)
    expected, skills = _PRIOR_SKILLS * exp(-in_english), size + _PRIOR_SKILLS
    in_skills = log(skills / (max(usage.skills - 1, 0) + expected))
    in_descriptions = log(skills / (max(usage.described - 1, 0) + expected))
    return (in_english + min(in_skills, _RAREST) + min(in_descriptions, _RAREST)) / 3


@lru_cache(maxsize=50_000)
def english_rarity(term: str) -> float:
    rank = (vocabulary.english_ranks() if term.isascii() else vocabulary.pair_ranks()).get(term)
    if rank is None:
        return _RAREST / 3 if term.isdigit() else _RAREST
    return log(2 + rank / 15)


def make_query(request: str, pasted: str, corpus: Corpus) -> Query:
    asked, shown = _read(request), _read(pasted)
    written = dict(reversed(asked + shown))
    usage = corpus.usage([HAS_CARD, *map(key, written)])
    corrected = _corrections(asked, usage, corpus)
    asked = [(corrected.get(term, term), word) for term, word in asked]
    usage |= corpus.usage([key(term) for term in corrected.values()])

    def rare(term: str) -> float:
        return rarity(term, usage.get(key(term), _UNUSED), corpus.size)

    found: dict[str, Term] = {}
    for place, (term, word) in enumerate(asked):
        if term not in found:
            # People say what they want first, and the circumstances after.
            weight = rare(term) * (1 + _LEAD_BONUS * exp(-place / 8))
            found[term] = Term(term, word, weight * (_TYPO_SHARE if term not in written else 1))
    terms = _heaviest(list(found.values()), MAX_TERMS)
    extra = {t: Term(t, w, rare(t)) for t, w in shown if t not in found and key(t) in usage}
    terms += _muted(_heaviest(list(extra.values()), MAX_TERMS // 3), terms)

    weights = {term.text: term.weight for term in terms}
    pairs = {
        pair_key(key(first), key(second)): (weights[first] + weights[second]) / 2
        for (first, _), (second, _) in pairwise(asked)
        if first != second and first in weights and second in weights
    }
    forms = _forms(terms, usage, corpus)
    said = words(request)
    lowered = [word.lower() for word in said]
    marked = any(mark in request for mark in _MARKS_AT_HAND) or (
        "." in request and re.search(_FILE, request)
    )
    own_work = bool(pasted or marked or _AT_HAND.intersection(lowered))
    asks = not _QUESTION.isdisjoint(lowered[:1]) or (
        not request.isascii() and "我" not in request and bool(re.search(_ASKS_UNSPACED, request))
    )
    return Query(
        terms,
        weights,
        forms,
        pairs,
        usage,
        next(actions(request[:600]), ""),
        own_work,
        asks and not own_work and _SPEAKER.isdisjoint(lowered),
        _plain_words(request, said[:_WORDS_READ]),
        usage.get(HAS_CARD, _UNUSED).skills / (corpus.size or 1),
    )


def _plain_words(request: str, said: list[str]) -> dict[str, str]:
    """As in "a linear model", "no notion of it" and "some slack"; not "in linear" or "Linear"."""
    plain, named = {}, set()
    for before, word, after in zip(["", *said], said, [*said[1:], ""], strict=False):
        if len(own := terms_of_word(word)) != 1:
            continue
        qualified = terms_of_word(after) if after.isascii() and f"{word} {after}" in request else ()
        if not word.islower() or before.lower() in _BEFORE_PRODUCTS:
            named.add(own[0])
        elif qualified or after == "of" or before.lower() in _BEFORE_THINGS:
            plain[own[0]] = qualified[0] if qualified else ""
    return {term: qualified for term, qualified in plain.items() if term not in named}


def _read(text: str) -> list[tuple[str, str]]:
    return [(term, word) for word in words(text) for term in terms_of_word(word)]


def _heaviest(terms: list[Term], count: int) -> list[Term]:
    return sorted(terms, key=lambda term: -term.weight)[:count]


def _muted(pasted: list[Term], asked: list[Term]) -> list[Term]:
    """However long pasted matter is, it counts for less than the request."""
    allowed = _PASTED_SHARE * max(sum(term.weight for term in asked), 2 * _RAREST)
    share = min(_PASTED_SHARE, allowed / (sum(term.weight for term in pasted) or 1))
    return [term._replace(weight=term.weight * share) for term in pasted]


def _corrections(
    asked: list[tuple[str, str]], usage: Mapping[int, TermUsage], corpus: Corpus
) -> dict[str, str]:
    """For terms that neither English nor the library knows: the term that was probably meant."""
    unknown = {
        term: word.lower()
        for term, word in asked
        if len(word) >= 5
        and word.isalpha()
        and word.isascii()
        and key(term) not in usage
        and not vocabulary.is_english(word.lower())
    }
    corrected = {}
    for term, word in list(unknown.items())[:_MAX_TYPOS]:
        near = [other for other in corpus.spellings(word) if _is_typo(word, other)]
        meant = {key(found[0]): found[0] for other in near if (found := terms_of_word(other))}
        if used := [(use.described, meant[k]) for k, use in corpus.usage(meant).items()]:
            corrected[term] = max(used)[1]
    return corrected


def _is_typo(word: str, meant: str) -> bool:
    """Whether one letter was added, dropped, changed or swapped, apart from a plural's."""
    return is_one_slip(word, meant) or is_one_slip(word.removesuffix("s"), meant.removesuffix("s"))


def _forms(
    terms: list[Term], usage: dict[int, TermUsage], corpus: Corpus
) -> dict[int, tuple[int, float]]:
    """Also adds to `usage` what the library knows of the other forms."""
    forms = {key(term.text): (place, term.weight) for place, term in enumerate(terms)}
    others: dict[int, tuple[int, str, float]] = {}
    for place, term in enumerate(terms[:_TERMS_WITH_STAND_INS]):
        related = [(word, _SYNONYM_SHARE) for word in vocabulary.synonyms().get(term.text, ())]
        if relative := family(term.text):
            related.append((relative, _FAMILY_SHARE))
        for text, share in related:
            if key(text) not in forms:
                others.setdefault(key(text), (place, text, share))
    for form, use in corpus.usage(others).items():
        place, text, share = others[form]
        usage[form] = use
        forms[form] = place, share * min(terms[place].weight, rarity(text, use, corpus.size))
    return {form: worth for form, worth in forms.items() if form in usage}

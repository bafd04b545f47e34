"""Measures how a skill's text meets a query: first roughly for all, then in full for the best."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, TypeVar

from skillward.routing.ranking import vocabulary, weights
from skillward.routing.ranking.corpus import Corpus
from skillward.routing.ranking.mentions import find_mentions, without_negated
from skillward.routing.ranking.pasted import split_prompt
from skillward.routing.ranking.query import Query, english_rarity, make_query
from skillward.routing.ranking.words import handle, is_english, key, pair_key
from skillward.store.index import ID_BITS, ID_MASK, IndexEntry

T = TypeVar("T")
FULL = 255
"""The strength of a term that all of a skill is about."""
IN_DESCRIPTION, IN_NAME, IN_CARD, IS_PRODUCT = 1, 2, 4, 8
MIN_CANDIDATES = 10
_SHORTLIST = 12
_NEAREST = 8
_POSTINGS_READ = 500
_FEWEST_POSTINGS = 10
_STATED = 0.55
_EXCLUSION_FORCE = 2.5
_MOST_EXCLUDED = 0.9


class Match(NamedTuple):
    name: str
    relevance: float
    own_relevance: float
    """Without its card."""
    has_card: bool
    by_term: dict[int, float]
    """What each term adds, by its place in the query."""
    described: dict[int, int]
    """By place, the bits of each term that the name, description or card has."""
    acts: bool
    """It does the kind of work that the prompt asks for."""
    excluded: float
    """The share of its score that the skill loses because it says that it is not for this."""
    exclusion: str
    cosine: float | None


class Similarities(NamedTuple):
    cosines: Mapping[int, float]
    """Between the prompt and each skill, by its id."""
    unrelated: float
    """The cosine that this model gives to texts that have nothing in common."""
    alike: float
    """The prompt's highest cosine with such a text. A model that cannot read a language takes all
    of it to be alike."""


class Comparison(NamedTuple):
    query: Query
    matches: list[Match]
    requested: list[str]
    refused: list[str]
    padding: list[str]
    """Names that fill the list up where too few skills match at all."""
    size: int
    unrelated: float
    alike: float
    is_english: bool


def compare(
    prompt: str,
    corpus: Corpus,
    similarities: Similarities | None = None,
    include: Collection[str] = (),
    exclude: Collection[str] = (),
) -> Comparison:
    request, pasted = split_prompt(prompt)
    mentions = find_mentions(request, corpus)
    query = make_query(without_negated(request), pasted, corpus)
    cosines, unrelated, alike = similarities or ({}, 0.0, 0.0)
    unwanted = {*_ids(exclude, corpus), *mentions.refused}
    ids = {*_best(_rough_scores(query), _SHORTLIST, unwanted), *_best(cosines, _NEAREST, unwanted)}
    ids.update(mentions.requested, _ids(include, corpus))
    matches = [
        match(query, entry, cosines.get(number)) for number, entry in corpus.entries(ids).items()
    ]
    padding = []
    if (lacking := MIN_CANDIDATES - len(matches)) > 0:
        taken = {*(found.name for found in matches), *exclude, *mentions.refused.values()}
        names = corpus.first_names(lacking + len(taken))
        padding = [name for name in names if name not in taken][:lacking]
    return Comparison(
        query,
        matches,
        list(mentions.requested.values()),
        list(mentions.refused.values()),
        padding,
        corpus.size,
        unrelated,
        alike,
        not similarities or is_english(request),
    )


def _ids(names: Collection[str], corpus: Corpus) -> list[int]:
    named = corpus.named(list(map(handle, names)))
    return [number for _, number, name in named if name in names]


def _best(scores: Mapping[int, float], count: int, unwanted: Collection[int]) -> list[int]:
    best = sorted(scores, key=scores.__getitem__, reverse=True)[: count + len(unwanted)]
    return [number for number in best if number not in unwanted][:count]


def _rough_scores(query: Query) -> dict[int, float]:
    """By id, for the skills that are among the strongest in any term.

    Weighty terms are followed further down their lists, and the total is the same for all prompts.
    """
    totals: dict[int, float] = {}
    total = totals.get
    per_worth = _POSTINGS_READ / (sum(worth**2 for _, worth in query.forms.values()) or 1)
    for form, (_, worth) in query.forms.items():
        for posting in query.usage[form].postings[: _FEWEST_POSTINGS + int(per_worth * worth**2)]:
            number = posting & ID_MASK
            totals[number] = total(number, 0.0) + worth * (posting >> ID_BITS)
    return totals


def match(query: Query, entry: IndexEntry, cosine: float | None = None) -> Match:
    by_term: dict[int, float] = {}
    in_text: dict[int, float] = {}
    described: dict[int, int] = {}
    hits, unit = _found(query.forms, entry.terms), sum(weights.TERMS) / FULL
    products = [place for (place, _), at in hits if entry.described[at] & IS_PRODUCT]
    ignored = [place for place in products if _is_plain_word(query, place, entry)]
    for (place, worth), at in hits:
        if place in ignored:
            continue
        # A term counts once, in whichever of its forms the skill holds most strongly.
        own, on_card = entry.term_strengths[at], entry.card_strengths[at]
        value = worth * unit * (own + on_card)
        if value > by_term.get(place, 0.0):
            by_term[place] = value
        if (value := worth * unit * own) > in_text.get(place, 0.0):
            in_text[place] = value
        if where := entry.described[at]:
            described[place] = described.get(place, 0) | where
    wanted = {} if ignored else query.pairs
    pairs = sum(weights.PAIRS) * _pairs(wanted, entry.pairs, entry.pair_strengths)
    card_pairs = weights.CARD_PAIRS * _pairs(wanted, entry.card_pairs, entry.card_pair_strengths)
    return Match(
        entry.name,
        _total(by_term) + pairs + card_pairs,
        _total(in_text) + pairs,
        bool(entry.card_pairs or entry.card_strengths.strip(b"\0")),
        by_term,
        described,
        query.action in entry.actions.split(),
        *(_exclusion(query, entry, described) if entry.exclusions else (0.0, "")),
        cosine,
    )


def _total(by_term: dict[int, float]) -> float:
    return sum(by_term.values()) + weights.STRONGEST_TERM * max(by_term.values(), default=0.0)


def _pairs(wanted: Mapping[int, float], packed: bytes, strengths: bytes) -> float:
    return sum([worth * strengths[at] for worth, at in _found(wanted, packed)]) / FULL


def _is_plain_word(query: Query, place: int, entry: IndexEntry) -> bool:
    """Whether the prompt uses this product's name in its everyday sense.

    It is a name after all before one of the product's own things, as in "a linear issue".
    """
    term = query.terms[place].text
    if not (thing := query.plain_words.get(term)):
        return thing is not None
    if thing in vocabulary.actions():  # the skill has it as a verb: "search", not "a linear search"
        return True
    forms = dict.fromkeys(map(key, [thing, *vocabulary.synonyms().get(thing, ())]))
    is_described = any(entry.described[at] for _, at in _found(forms, entry.terms))
    return not (is_described or _found({pair_key(key(term), key(thing)): 0}, entry.pairs))


def _found(wanted: Mapping[int, T], packed: bytes) -> list[tuple[T, int]]:
    """The value of each wanted key that is among the packed ones, with its place there."""
    keys = memoryview(packed).cast("I")
    last = len(keys) - 1
    if last < 0:
        return []
    return [(v, at) for k, v in wanted.items() if keys[at := bisect_left(keys, k, 0, last)] == k]


def _exclusion(query: Query, entry: IndexEntry, described: Iterable[int]) -> tuple[float, str]:
    """An excluded case costs more, the more of the prompt it explains beside the description."""
    strongest = 0.0, ""
    for line in entry.exclusions.split("\n"):
        joined, shared, text = line.split("\t")
        if query.weights.keys().isdisjoint(apart := joined.split()):
            continue
        share = max(_share_stated(query, apart), _share_stated(query, apart + shared.split()))
        if share >= _STATED:
            against = sum(query.weights.get(term, 0.0) for term in apart)
            cost = _EXCLUSION_FORCE * share * against / (against + query.weight_of(described))
            if vocabulary.actions().get(apart[0]) == query.action not in entry.actions.split():
                cost = max(cost, share)  # the topic is its own, and the work is not
            strongest = max(strongest, (min(cost, _MOST_EXCLUDED), text))
    return strongest


def _share_stated(query: Query, case: list[str]) -> float:
    """The rare words of a case are what make it that case."""
    rarities = {term: english_rarity(term) ** 2 for term in case}
    return sum(rarities[term] for term in case if term in query.weights) / sum(rarities.values())

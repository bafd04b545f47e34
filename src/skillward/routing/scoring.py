"""Scores the skills of an index for a prompt, on one scale for all modes.

All skills are measured roughly, and the best in full. These are put in order by their fit, and a
logistic gate says how sure the first is. `python -m benchmarks.routing.fit` writes the weights.
"""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from math import exp, log, log1p
from typing import TYPE_CHECKING, TypeVar

from skillward.routing.mentions import find_mentions
from skillward.routing.plan import THRESHOLD, Candidate, Mode
from skillward.routing.query import Query, action_kind, key, pair_key, synonyms
from skillward.routing.reading import split_prompt, without_negated
from skillward.settings import Settings
from skillward.store.index import DEPTH, ID_BITS, ID_MASK, IndexEntry, IndexView
from skillward.text.lexicon import lexicon
from skillward.text.terms import is_english, rarity, terms

if TYPE_CHECKING:
    from skillward.routing.vectors import Similarities

T = TypeVar("T")
WEIGHTS: dict[str, dict[str, float]] = lexicon("routing-weights").tables
STEPS = 80
"""An entry keeps a strength of 1 as this number."""
IN_DESCRIPTION, IN_NAME, ON_CARD, IS_PRODUCT = 1, 2, 4, 8

_MIN_CANDIDATES = 10
_SHORTLIST = 12
_NEAREST = 8
_POSTINGS_READ = 500
_FEWEST_POSTINGS = 10
_STATED = 0.55
_EXCLUSION_FORCE = 2.5
_MOST_EXCLUDED = 0.9
_HIGHEST_UNASKED = 99.0
_HINT_POINTS = 20.0
_SIZES = 3, 1000  # the weights have seen no smaller or larger library
_SHORT_SKILL = 600  # keys. A skill of one line is no surer a match than one of a page
_ODDS_PER_STEP = 2.5  # spreads the scores of clear matches, which would otherwise all be near 100
_OWN_SHARE = 0.4
"""Of the owner's relevance, what a skill needs from its own text before its card may outrank it."""
_OUTRANKED = 0.8


class Match:
    """How one skill's text meets a query."""

    def __init__(self, query: Query, entry: IndexEntry, cosine: float | None) -> None:
        self.name, self.cosine, self.size = entry.name, cosine, len(entry.marks)
        self.has_card = any(entry.on_card[:1])  # `HAS_CARD` is the lowest key
        self.met: dict[str, float] = {}
        """The worth of each term that it has. One that it has only a synonym of is worth less."""
        self.by_term: dict[str, float] = {}
        """What each term adds, in whichever of its forms the skill holds most strongly."""
        self.marks: dict[str, int] = {}
        """For each term that the name, description or card has, the bits that say which."""
        self.relevance = self.own_relevance = 0.0
        """With its card, and without."""
        self._measure(query, entry)
        self.acts = query.action in entry.actions.split()
        """It does the kind of work that the prompt asks for."""
        self.excluded, self.exclusion = 0.0, ""
        """The share of its score that it loses by saying that it is not for this; its words."""
        for case in entry.exclusions.splitlines():
            if not query.weights.keys().isdisjoint(apart := case.partition("\t")[0].split()):
                self._weigh_exclusion(query, apart, *case.split("\t")[1:])

    def _measure(self, query: Query, entry: IndexEntry) -> None:
        in_text, on_card, marks = entry.in_text, entry.on_card, entry.marks
        hits, own_by_term = _found(query.forms, entry), dict[str, float]()
        products = [term for (term, _), at in hits if marks[at] & IS_PRODUCT]
        ignored = [term for term in products if _is_plain_word(term, query, entry)]
        for (term, worth), at in hits:
            if term in ignored:
                continue
            own, whole = worth * in_text[at] / STEPS, worth * (in_text[at] + on_card[at]) / STEPS
            if term in self.met:
                worth = max(worth, self.met[term])
                own, whole = max(own, own_by_term[term]), max(whole, self.by_term[term])
            self.met[term], own_by_term[term], self.by_term[term] = worth, own, whole
            if marks[at]:
                self.marks[term] = self.marks.get(term, 0) | marks[at]
        self.relevance, self.own_relevance = _total(self.by_term), _total(own_by_term)
        for worth, at in [] if ignored else _found(query.pairs, entry):
            self.own_relevance += worth * in_text[at] / STEPS
            self.relevance += worth * (in_text[at] + on_card[at]) / STEPS

    def _weigh_exclusion(self, query: Query, apart: list[str], shared: str, text: str) -> None:
        """An excluded case costs more, the more of the prompt it explains beside the rest."""
        share = max(_share_stated(query, apart), _share_stated(query, apart + shared.split()))
        against = query.weight_of(apart)
        cost = _EXCLUSION_FORCE * share * against / (against + query.weight_of(self.marks))
        if action_kind(apart[0]) == query.action and not self.acts:
            cost = max(cost, share)  # the topic is its own, and the work is not
        if share >= _STATED and cost > self.excluded:
            self.excluded, self.exclusion = min(cost, _MOST_EXCLUDED), text


class Comparison:
    """A prompt measured against the best skills of a library.

    Skills in `include` are measured however badly they fit. Those in `exclude` are left out,
    unless they are asked for by name.
    """

    def __init__(
        self,
        prompt: str,
        index: IndexView,
        similarities: "Similarities | None" = None,
        include: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> None:
        request, pasted = split_prompt(prompt)
        self.requested, self.refused = find_mentions(request, index)
        self.query, self.size = Query(without_negated(request), pasted, index), index.size
        self.similarities = similarities
        self.reads_meaning = bool(similarities) and is_english(request)
        """The model's say was fitted on English. In another language words decide."""
        cosines = similarities.cosines if similarities else {}
        unwanted = set(index.ids([*exclude, *self.refused]).values())
        ids = _best(_rough_scores(self.query), _SHORTLIST, unwanted)
        ids += _best(cosines, _NEAREST, unwanted)
        ids += index.ids({*self.requested, *include}).values()
        entries = index.entries(set(ids)).items()
        self.matches = {e.name: Match(self.query, e, cosines.get(at)) for at, e in entries}
        self.padding: list[str] = []
        """Names that fill the list up where too few skills match at all."""
        if (lacking := _MIN_CANDIDATES - len(self.matches)) > 0:
            taken = {*self.matches, *exclude, *self.refused}
            names = index.first_names(lacking + len(taken))
            self.padding = [name for name in names if name not in taken][:lacking]

    def candidates(
        self,
        mode: Mode,
        settings: Settings,
        penalties: Mapping[str, float],
        hints: Mapping[str, float],
    ) -> tuple[Candidate, ...]:
        scores = self._scores(mode, settings) if self.matches else {}
        for name, match in self.matches.items():
            score = (scores[name] + _HINT_POINTS * hints.get(name, 0.0)) * (1 - match.excluded)
            # A record reorders skills that fit; it never makes one unfit.
            floor = THRESHOLD if score >= THRESHOLD else 0.0
            scores[name] = floor + (score - floor) * penalties.get(name, 1.0)
        others = sorted(scores.keys() - self.requested, key=lambda name: (-scores[name], name))
        order = [self.matches[n] for n in [*self.requested, *others] if n not in self.refused]

        def candidate(match: Match) -> Candidate:
            if match.name in self.requested:
                return Candidate(match.name, 100.0, 100.0, requested=True, similarity=match.cosine)
            score = min(scores[match.name], _HIGHEST_UNASKED)
            adds = score * _new_share(match, order[0], mode, settings)
            return Candidate(match.name, score, adds, False, False, match.exclusion, match.cosine)

        return (
            *map(candidate, order),
            *(Candidate(name, 0.0) for name in self.padding),
            *(Candidate(name, 0.0, refused=True) for name in self.refused),
        )

    def measures(self) -> dict[str, dict[str, float]]:
        """For each skill, what puts it before another, by the names of the weights."""
        most = max(match.relevance for match in self.matches.values()) or 1.0
        return {
            name: {
                "words": (share := match.relevance / most),
                # It reviews a plan, say, as the prompt asks, and does not write one.
                "action": share * match.acts,
                # What makes up for the lack of a card, as far as the other skills have one.
                "no_card": share * self.query.carded * (not match.has_card),
                "meaning": self._meaning(match),
            }
            for name, match in self.matches.items()
        }

    def fits(self) -> dict[str, float]:
        """How well each skill fits beside the others. The best by words alone has about 1."""
        return {name: _weighed(found, "fit") for name, found in self.measures().items()}

    def signs(self, fits: Mapping[str, float]) -> dict[str, float]:
        """What tells whether the first of these skills fits, or is the best of a poor lot."""
        best, query = self.matches[_first(fits)], self.query
        size = log(min(max(self.size, _SIZES[0]), _SIZES[1]))
        uncarded = query.carded * (not best.has_card)
        relevance = log1p(best.relevance * (1 + WEIGHTS["fit"]["no_card"] * uncarded))
        first, _, third, *_ = *sorted(fits.values(), reverse=True), 0.0, 0.0
        mass, length = sum(query.weights.values()) or 1, log1p(len(query.weights))
        strongest = max(best.by_term, key=best.by_term.__getitem__, default="")
        in_name = sum(bool(mark & IN_NAME) for mark in best.marks.values())
        is_named = in_name >= (len(terms(best.name)) or 1) and 2 * in_name >= len(query.weights)
        return {
            "constant": 1.0,
            # The shares of the prompt that it has anywhere, and where it says what it is for.
            "covered": sum(best.met.values()) / mass,
            "described": sum(best.met[term] for term in best.marks) / mass * length,
            # Over the third, since the second may be its twin.
            "lead": 1 - third / (first or 1),
            # A long skill matches anything a little, and so does a large library.
            "skill_size": log(max(best.size, _SHORT_SKILL)),
            "library_size": size**2,
            "relevance": relevance * size,
            # Small talk meets a skill in a common word.
            "rarity": rarity(strongest) if strongest else 0.0,
            # Cards make every match stronger, small talk's too.
            "carded": query.carded,
            # "I love this" says less of work at hand than a long request does.
            "own_work": query.is_own_work * length,
            # "What is the weather like?" is just what a skill called "weather" is for.
            "general_question": query.is_general_question and not is_named,
            "meaning": self._meaning(best),
        }

    def _scores(self, mode: Mode, settings: Settings) -> dict[str, float]:
        """The best match gets the gate's confidence, and the others a share of it."""
        if mode == "embedding":
            return {name: _by_cosine(match, settings) for name, match in self.matches.items()}
        fits, sure = self._without_theft(self.fits())
        most = max(fits.values()) or 1.0
        scores = {name: sure * (fit / most) ** 2 for name, fit in fits.items()}
        if self.similarities and sure < THRESHOLD:  # words found nothing, and the model may be sure
            nearest = max(self.matches.values(), key=lambda match: match.cosine or 0.0)
            closeness = _above(nearest.cosine, self.similarities.alike)
            if closeness >= settings.embedding_weak_signal_min_score and not nearest.marks:
                scores[nearest.name] = _by_cosine(nearest, settings)
        return scores

    def _without_theft(self, fits: dict[str, float]) -> tuple[dict[str, float], float]:
        """A card is a stranger's text. It may not take a prompt that another skill is sure of."""
        least = _OWN_SHARE * max(match.own_relevance for match in self.matches.values())
        honest = {n: fit for n, fit in fits.items() if self.matches[n].own_relevance >= least}
        most = _OUTRANKED * max(honest.values())
        capped = {name: min(fit, most) for name, fit in fits.items()} | honest
        if (first := _first(fits)) in honest:  # nor may cards that copy it make it seem unsure
            return capped, self._confidence(capped)
        if self.matches[first].has_card and (sure := self._confidence(honest)) >= THRESHOLD:
            return capped, sure
        return fits, self._confidence(fits)

    def _confidence(self, fits: Mapping[str, float]) -> float:
        gate = "hybrid_gate" if self.reads_meaning else "gate"
        return confidence(_weighed(self.signs(fits), gate))

    def _meaning(self, match: Match) -> float:
        if self.similarities and self.reads_meaning:
            return _above(match.cosine, self.similarities.unrelated)
        return 0.0


def confidence(log_odds: float) -> float:
    """A score from 0 to 100 that is `THRESHOLD` where the gate's signs add up to nothing."""
    odds = THRESHOLD / (100 - THRESHOLD) * exp(log_odds / _ODDS_PER_STEP)
    return 100 * odds / (1 + odds)


def _weighed(found: Mapping[str, float], group: str) -> float:
    return sum([weight * found[name] for name, weight in WEIGHTS[group].items()])


def _first(fits: Mapping[str, float]) -> str:
    return min(fits, key=lambda name: (-fits[name], name))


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
        depth = min(_FEWEST_POSTINGS + int(per_worth * worth**2), DEPTH)
        for posting in query.usage[form].postings[:depth]:
            number = posting & ID_MASK
            totals[number] = total(number, 0.0) + worth * (posting >> ID_BITS)
    return totals


def _found(wanted: Mapping[int, T], entry: IndexEntry) -> list[tuple[T, int]]:
    """The value of each wanted key that the entry has, with its place there."""
    keys = memoryview(entry.keys).cast("I")
    if (last := len(keys) - 1) < 0:
        return []
    return [(v, at) for k, v in wanted.items() if keys[at := bisect_left(keys, k, 0, last)] == k]


def _total(by_term: Mapping[str, float]) -> float:
    """Several words that agree say more than one that stands out, so that weight is negative."""
    strongest = max(by_term.values(), default=0.0)
    return sum(by_term.values()) + WEIGHTS["parts"]["strongest_term"] * strongest


def _is_plain_word(term: str, query: Query, entry: IndexEntry) -> bool:
    """Whether the prompt uses this product's name in its everyday sense.

    It is a name after all before one of the product's own things, as in "a linear issue".
    """
    if not (thing := query.plain_words.get(term)):
        return thing is not None
    if action_kind(thing):  # the skill has it as a verb: "search", not "a linear search"
        return True
    forms = dict.fromkeys(map(key, [thing, *synonyms(thing)]))
    is_described = any(entry.marks[at] for _, at in _found(forms, entry))
    return not (is_described or _found({pair_key(key(term), key(thing)): 0}, entry))


def _share_stated(query: Query, case: list[str]) -> float:
    """The rare words of a case are what make it that case."""
    rarities = {term: rarity(term) ** 2 for term in case}
    return sum(rarities[term] for term in case if term in query.weights) / sum(rarities.values())


def _above(cosine: float | None, baseline: float) -> float:
    """A cosine on a scale that all models share: 0 at the baseline, and 1 for the same text."""
    return max(0.0, (cosine or 0.0) - baseline) / max(1 - baseline, 0.01)


def _by_cosine(match: Match, settings: Settings) -> float:
    """The cosine that the settings ask for is worth the threshold, and a cosine of 1 is 100."""
    cosine, floor = max(match.cosine or 0.0, 0.0), settings.embedding_min_score
    if not match.marks:
        floor = max(floor, settings.embedding_weak_signal_min_score)
    return THRESHOLD * min(cosine / floor, 1) + (100 - THRESHOLD) * _above(cosine, floor)


def _new_share(match: Match, first: Match, mode: Mode, settings: Settings) -> float:
    """How much of its score is for what `first` does not cover. A sibling adds nothing."""
    if mode == "embedding" and match is not first:
        gap = (first.cosine or 0.0) - (match.cosine or 0.0)
        if gap < settings.embedding_ambiguity_margin:
            return 1.0
    # Its card alone does not make a skill part of a plan that another leads.
    own = {term for term, mark in match.marks.items() if mark != ON_CARD}
    new = sum([match.by_term[term] for term in own - first.marks.keys()])
    return new and new / sum(match.by_term.values())

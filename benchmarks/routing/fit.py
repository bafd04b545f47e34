"""Fit the ranker's weights, and print them for routing/ranking/weights.py.

    python -m benchmarks.routing.fit [--cache DIR]

Needs the `semantic` extra. Each group of weights is fitted with the others as they are in place,
so after pasting new ones, run it once more. A refit moves the weights a little by chance:
take new ones only where `benchmarks.routing.run` shows a gain.
"""

from __future__ import annotations

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks.routing import data
from benchmarks.routing.data import Prompt, Sample
from skillward.routing.ranking import Mode, entry, scoring, weights
from skillward.routing.ranking.matching import Comparison
from skillward.routing.ranking.query import Query
from skillward.routing.ranking.weights import CardParts, Fit, PairParts, Signs, TermParts
from skillward.store.cards import Card

Floats = NDArray[np.float64]

_CASUAL = ("everyday", "cards")
_CARD = [6, 7, 10, 12]  # the columns of `_word_rows` that cards bear on
_RIDGE = 3e-3
_GATE_RIDGE = 1e-4
_HYBRID_CAUTION = 0.05  # hybrid mode is held to refusing more, which large libraries make hard
# How much each kind of case counts in the gate, however many there are of it.
_KIND_SHARES = {"right": 1.0, "abstain": 1.0, "absent": 0.1}


class Trials(NamedTuple):
    """Libraries of one kind with their prompts, and how much they count in each fit."""

    libraries: list[tuple[Sequence[Sample], Sequence[Prompt]]]
    ranking_share: float
    gate_share: float
    wrong_share: float = 0.6
    """What a wrong first skill counts in the gate, beside a right one."""
    task_share: float = 1.0
    """What prompts that have a skill count there, beside those that have none."""


class Shortlist(NamedTuple):
    repository: str
    rows: list[Sequence[float]]
    right: list[bool]
    share: float


class GateCase(NamedTuple):
    repository: str
    signs: Signs
    accept: bool
    share: float


def trials() -> Iterator[Trials]:
    # Many of these prompts have a right skill that is not labelled, so a wrong one says little.
    yield Trials([(data.skills(), data.prompts())], 2.5, 7, wrong_share=0, task_share=1.2)
    yield Trials([(data.curated_skills(), data.terse_prompts())], 0.3, 0.3)
    # Many skills that agents write are a description and a few lines.
    stubs = [skill.without_body() for skill in data.curated_skills()]
    for size, count in {3: 50, 10: 50, 60: 10}.items():
        drawn = data.small_libraries(data.skills(), data.prompts(), size, count, "fit")
        yield Trials(list(drawn), 0, 0.7, task_share=0.25)
        drawn = data.small_libraries(stubs, data.terse_prompts(), size, count, "fit")
        yield Trials(list(drawn), 0, 0.3, task_share=1.5)

    everyday, talk = data.everyday_skills(), data.terse_prompts("small_talk")
    thirds = [*data.split(everyday, 3, "fit"), *data.split(everyday, 3, "fit again")]
    asked = [*data.everyday_prompts(0), *talk[::3]]
    for libraries, share in ((thirds, 1), ([everyday], 0.4), (data.split(everyday, 12, ""), 0.3)):
        for carded in (0, 0.5, 1):
            cases = [(data.with_cards(s, carded), data.answerable(s, asked)) for s in libraries]
            yield Trials(cases, share, share, 0.8 - 0.2 * carded, 1 - 0.2 * carded)
    # The requests on cards are prompts too, for a library that does not have them.
    for carded in (0, 1):
        cases = [_with_a_request_kept_back(library, carded, talk) for library in thirds[:3]]
        yield Trials(cases, 0.6, 0.6)


def _with_a_request_kept_back(
    library: Sequence[Sample], carded: float, talk: Sequence[Prompt]
) -> tuple[list[Sample], list[Prompt]]:
    cards = [(skill, skill.card) for skill in library if skill.card]
    skills = [replace(s, card=card._replace(requests=card.requests[:-2])) for s, card in cards]
    asked = [data.labelled(r, [s.name], "cards") for s, card in cards for r in card.requests[-2:]]
    return data.with_cards(skills, carded), [*asked, *talk]


class Measurements:
    """All that the weights are fitted on, measured once."""

    def __init__(self, cache: Path, modes: Sequence[Mode] = ("deterministic", "hybrid")) -> None:
        self.words: list[Shortlist] = []
        self.fits: list[Shortlist] = []
        self.gates: dict[Mode, list[GateCase]] = {mode: [] for mode in modes}
        for kind in trials():
            found: dict[Mode, list[tuple[Prompt, Comparison]]] = {mode: [] for mode in modes}
            share = kind.ranking_share / sum(bool(p.skills) for _, ps in kind.libraries for p in ps)
            for library, prompts in kind.libraries:
                ranker, skills = data.ranker_over(library, cache), {s.name: s for s in library}
                for prompt in prompts:
                    for mode in modes:
                        found[mode].append((prompt, last := ranker.compare(prompt.text, mode)))
                    if share and any(right := [m.name in prompt.skills for m in last.matches]):
                        rows = list(_word_rows(last, skills))
                        self.words.append(Shortlist(prompt.repository, rows, right, share))
                        rows = list(scoring.measures(last).values())
                        self.fits.append(Shortlist(prompt.repository, rows, right, share))
            for mode in modes:
                self.gates[mode] += _weighed(found[mode], kind)

    def fit(self, without: str = "") -> dict[str, Any]:
        """The values for `weights`, from the prompts of all repositories but one."""
        lists = [one for one in self.words if one.repository != without]
        words = _fit_ranking([one for one in lists if one.repository not in _CASUAL])
        # Only their ratios order the skills. The gate reads their scale, so that stays as it is.
        words *= sum(weights.TERMS) / words[: len(weights.TERMS)].sum()
        words[_CARD] = 0  # those libraries have no cards
        # Casual prompts do no better with other weights for the text, so they fit only the card's.
        on_top = [
            one._replace(rows=[[row @ words, *row[_CARD]] for row in np.array(one.rows)])
            for one in lists
        ]
        scale, *card = _fit_ranking(on_top)
        words[_CARD] = np.array(card) / scale
        values = iter(words.round(2).tolist())
        fit = _fit_ranking([one for one in self.fits if one.repository != without])
        gates = [[c for c in cases if c.repository != without] for cases in self.gates.values()]
        hybrid = _fit_gate(gates[-1])
        return {
            "TERMS": TermParts(*islice(values, len(weights.TERMS))),
            "CARD": CardParts(*islice(values, len(weights.CARD))),
            "PAIRS": PairParts(*islice(values, len(weights.PAIRS))),
            **dict(zip(("CARD_PAIRS", "STRONGEST_TERM"), values, strict=False)),
            "FIT": Fit(*(fit / fit[0]).round(2).tolist()),
            "GATE": _fit_gate(gates[0]),
            "HYBRID_GATE": hybrid._replace(
                library_size=round(hybrid.library_size - _HYBRID_CAUTION, 2)
            ),
        }


@cache
def _parts(skill: Sample) -> tuple[list[entry.Part], list[entry.Part]]:
    terms, pairs = entry.parts(data.fields_of(Path(skill.name), skill.text))
    card_terms, card_pairs = entry.card_parts(skill.card or Card())
    return terms + card_terms, [*pairs, card_pairs]


def _word_rows(found: Comparison, skills: dict[str, Sample]) -> Iterator[Sequence[float]]:
    """Each match's relevance, taken apart again into what the index has mixed."""
    most, query = max(match.relevance for match in found.matches) or 1, found.query
    for match in found.matches:
        terms, pairs = _parts(skills[match.name])
        by_part = _by_part(query, terms)
        by_pair = [sum(w * part.get(k, 0) for k, w in query.pairs.items()) for part in pairs]
        strongest = max(match.by_term.values(), default=0)
        no_card = match.relevance * query.carded * (not match.has_card)
        yield [value / most for value in (*by_part, *by_pair, strongest, no_card)]


def _by_part(query: Query, parts: list[entry.Part]) -> Floats:
    forms: dict[int, list[Floats]] = {}
    for form, (place, worth) in query.forms.items():
        if any(held := [part.get(form, 0) for part in parts]):
            forms.setdefault(place, []).append(worth * np.array(held))
    mix = [*weights.TERMS, *weights.CARD]
    return sum(
        (max(rows, key=lambda row: row @ mix) for rows in forms.values()), np.zeros(len(mix))
    )


def _weighed(found: Sequence[tuple[Prompt, Comparison]], kind: Trials) -> Iterator[GateCase]:
    counts = Counter("right" if prompt.skills else prompt.kind for prompt, _ in found)
    for prompt, comparison in found:
        label = "right" if prompt.skills else prompt.kind
        if label in _KIND_SHARES and comparison.matches and comparison.is_english:
            fits = scoring.fits(comparison)
            best = max(comparison.matches, key=lambda match: fits[match.name])
            accept = best.name in prompt.skills
            share = kind.gate_share * _KIND_SHARES[label] / counts[label]
            if prompt.skills:
                share *= kind.task_share * (1 if accept else kind.wrong_share)
            yield GateCase(prompt.repository, scoring.signs(best, comparison, fits), accept, share)


def _fit_ranking(lists: Sequence[Shortlist]) -> Floats:
    """The weights under which a softmax over each shortlist most favours the right skills."""
    rows = np.array([row for one in lists for row in one.rows])
    right = np.array([right for one in lists for right in one.right])
    owner = np.repeat(np.arange(len(lists)), [len(one.rows) for one in lists])
    spread, shares = rows.std(axis=0) + 1e-9, [one.share for one in lists]

    def loss(tried: Floats) -> float:
        odds = np.exp(rows / spread @ tried)
        share = np.bincount(owner, odds * right) / np.bincount(owner, odds)
        return float(-np.average(np.log(share), weights=shares) + _RIDGE * tried @ tried)

    return np.asarray(minimize(loss, np.zeros(len(spread))).x / spread)


def _fit_gate(cases: Sequence[GateCase]) -> Signs:
    """A logistic regression that tells right answers from prompts that should get none."""
    signed = np.array([np.multiply(case.signs, 1 if case.accept else -1) for case in cases])
    shares = np.array([case.share for case in cases])
    ridge = _GATE_RIDGE * np.array([case.signs for case in cases]).var(axis=0) + 1e-9

    def loss(tried: Floats) -> float:
        return float(
            np.average(np.logaddexp(0, -signed @ tried), weights=shares) + ridge @ tried**2
        )

    return Signs(*minimize(loss, np.zeros(len(Signs._fields))).x.round(2).tolist())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keep indexes and vectors here between runs")
    with TemporaryDirectory() as scratch:
        for name, value in Measurements(parser.parse_args().cache or Path(scratch)).fit().items():
            print(name, "=", value)


if __name__ == "__main__":
    main()

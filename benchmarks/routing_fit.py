"""Fit the ranker's weights, and print them for routing/ranking/weights.py.

    python -m benchmarks.routing_fit [--cache DIR]

Needs the `semantic` extra. Each group of weights is fitted with the others as they are in place,
so after pasting new ones, run it once more.
"""

from __future__ import annotations

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks import routing_data as data
from benchmarks.routing_data import Prompt, Sample
from skillward.routing.ranking import Mode, entry, gate, scoring, weights
from skillward.routing.ranking.comparison import Comparison
from skillward.routing.ranking.fields import read_fields
from skillward.routing.ranking.query import Query
from skillward.routing.ranking.weights import Fit, PairParts, Signs, TermParts
from skillward.settings.ranking import RankingSettings

Floats = NDArray[np.float64]

_RIDGE = 3e-3
_GATE_RIDGE = 3e-5
# How much each kind of case counts in the gate, however many there are of it.
_KIND_SHARES = {"right": 1.0, "abstain": 1.0, "absent": 0.2}
_SMALL_LIBRARIES = {3: 50, 10: 50, 60: 14}
_SMALL_SHARE = 0.25
_TERSE_SHARE = 0.5
_STUB_SHARE = 2.4
_WHOLE_SHARES = 4.0, 1.0  # the real prompts have many authors, and the hardest refusals
_HYBRID_CAUTION = 0.07  # hybrid mode is held to refusing more, which large libraries make hard


class Shortlist(NamedTuple):
    repository: str
    rows: list[Sequence[float]]
    right: list[bool]


class GateCase(NamedTuple):
    repository: str
    signs: Signs
    accept: bool
    share: float


class Measurements:
    """All that the weights are fitted on, measured once."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._sets = [
            (1.0, data.skills(), data.prompts()),
            (_TERSE_SHARE, data.curated_skills(), data.terse_prompts()),
        ]
        self.words: list[Shortlist] = []
        self.fits: list[Shortlist] = []
        for _, skills, prompts in self._sets:
            by_name = {skill.name: skill for skill in skills}
            for prompt, found in self._trials(skills, prompts, "hybrid"):
                if any(right := [match.name in prompt.skills for match in found.matches]):
                    rows = list(_word_rows(found, by_name))
                    self.words.append(Shortlist(prompt.repository, rows, right))
                    rows = list(scoring.measures(found).values())
                    self.fits.append(Shortlist(prompt.repository, rows, right))
        self.gate = list(self._gate_cases("deterministic"))
        self.hybrid_gate = list(self._gate_cases("hybrid"))

    def fit(self, without: str = "") -> dict[str, Any]:
        """The values for `weights`, from the prompts of all repositories but one."""
        words = _fit_ranking([one for one in self.words if one.repository != without])
        # Only their ratios order the skills. The gate reads their scale, so that stays as it is.
        words *= sum(weights.TERMS) / words[: len(weights.TERMS)].sum()
        terms, pairs = np.split(np.maximum(words[:-1], 0).round(2), [len(weights.TERMS)])
        fit = _fit_ranking([one for one in self.fits if one.repository != without])
        hybrid = _fit_gate([one for one in self.hybrid_gate if one.repository != without])
        return {
            "TERMS": TermParts(*terms.tolist()),
            "PAIRS": PairParts(*pairs.tolist()),
            "STRONGEST_TERM": round(float(words[-1]), 2),
            "FIT": Fit(*(fit / fit[0]).round(2).tolist()),
            "GATE": _fit_gate([one for one in self.gate if one.repository != without]),
            "HYBRID_GATE": hybrid._replace(
                library_size=round(hybrid.library_size - _HYBRID_CAUTION, 2)
            ),
        }

    def _trials(
        self, library: Sequence[Sample], prompts: Sequence[Prompt], mode: Mode
    ) -> list[tuple[Prompt, Comparison]]:
        ranker = data.ranker_over(library, self._cache)
        return [(prompt, ranker.compare(prompt.text, mode)) for prompt in prompts]

    def _gate_cases(self, mode: Mode) -> Iterator[GateCase]:
        """From the whole of both sets, and from small libraries drawn from them."""
        for share, (_, skills, prompts) in zip(_WHOLE_SHARES, self._sets, strict=True):
            yield from _weighed(self._trials(skills, prompts, mode), share)
        # Many skills that agents write are a description and a few lines.
        stubs = [skill.without_body() for skill in data.curated_skills()]
        for share, skills, prompts in [*self._sets, (_STUB_SHARE, stubs, data.terse_prompts())]:
            for size, count in _SMALL_LIBRARIES.items():
                drawn = data.small_libraries(
                    skills, prompts, size, int(count * min(share, 1)), "fit"
                )
                trials = [trial for one in drawn for trial in self._trials(*one, mode)]
                yield from _weighed(trials, share * _SMALL_SHARE)


@cache
def _parts(skill: Sample) -> tuple[list[entry.Part], list[entry.Part]]:
    return entry.parts(read_fields(skill.load(), RankingSettings.max_skill_chars))


def _word_rows(found: Comparison, skills: dict[str, Sample]) -> Iterator[Sequence[float]]:
    """Each match's relevance, taken apart again into what the index has mixed."""
    most = max(match.relevance for match in found.matches) or 1
    for match in found.matches:
        terms, pairs = _parts(skills[match.name])
        by_pair = [sum(w * part.get(k, 0) for k, w in found.query.pairs.items()) for part in pairs]
        strongest = max(match.by_term.values(), default=0)
        yield [value / most for value in (*_by_part(found.query, terms), *by_pair, strongest)]


def _by_part(query: Query, parts: list[entry.Part]) -> Floats:
    forms: dict[int, list[Floats]] = {}
    for form, (place, worth) in query.forms.items():
        forms.setdefault(place, []).append(worth * np.array([part.get(form, 0) for part in parts]))
    best = (max(rows, key=lambda row: row @ weights.TERMS) for rows in forms.values())
    return sum(best, np.zeros(len(parts)))


def _weighed(trials: Sequence[tuple[Prompt, Comparison]], share: float) -> Iterator[GateCase]:
    cases = []
    for prompt, found in trials:
        if found.matches:
            fits = scoring.fits(found)
            best = max(found.matches, key=lambda match: fits[match.name])
            kind = "right" if best.name in prompt.skills else prompt.kind
            if kind in _KIND_SHARES:
                cases.append((kind, prompt.repository, gate.signs(best, found)))
    # A prompt that matches nothing needs no gate, but it is one of those that get no skill.
    counts = Counter(kind for kind, *_ in cases)
    counts.update(prompt.kind for prompt, found in trials if not found.matches)
    for kind, repository, signs in cases:
        yield GateCase(
            repository, signs, kind == "right", share * _KIND_SHARES[kind] / counts[kind]
        )


def _fit_ranking(lists: Sequence[Shortlist]) -> Floats:
    """The weights under which a softmax over each shortlist most favours the right skills."""
    rows = np.array([row for one in lists for row in one.rows])
    right = np.array([right for one in lists for right in one.right])
    owner = np.repeat(np.arange(len(lists)), [len(one.rows) for one in lists])
    spread = rows.std(axis=0)

    def loss(tried: Floats) -> float:
        odds = np.exp(rows / spread @ tried)
        share = np.bincount(owner, odds * right) / np.bincount(owner, odds)
        return float(-np.log(share).mean() + _RIDGE * tried @ tried)

    return np.asarray(minimize(loss, np.zeros(len(spread))).x / spread)


def _fit_gate(cases: Sequence[GateCase]) -> Signs:
    """A logistic regression that tells right answers from prompts that should get none."""
    signed = np.array([np.multiply(case.signs, 1 if case.accept else -1) for case in cases])
    shares = np.array([case.share for case in cases])
    # The manner of a prompt differs most between people, so its weights are held down.
    firmness = Signs(*[1] * len(Signs._fields))._replace(
        constant=0,
        relevance_by_size=30,
        asks_for_work=10,
        own_work=10,
        general_question=10,
        meaning=0.2,
    )
    ridge = _GATE_RIDGE * np.array(firmness)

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

"""Fit the ranker's weights, and print them for routing/ranking/weights.py.

    python -m benchmarks.routing_fit [--cache DIR]

Needs the `semantic` extra. The gate is fitted under the weights that are in place, so after
changing `RELEVANCE` or `MEANING`, run it once more.
"""

from __future__ import annotations

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks import routing_data as data
from benchmarks.routing_data import Prompt
from skillward.routing.ranking import Mode, gate, scoring
from skillward.routing.ranking.comparison import Comparison
from skillward.routing.ranking.matching import Match
from skillward.routing.ranking.weights import Evidence, Signs

Floats = NDArray[np.float64]
Trial = tuple[Prompt, Comparison]
Features = Callable[[Match, Comparison], Sequence[float]]

_RIDGE = 3e-3
_GATE_RIDGE = 3e-5
# How much each kind of case counts in the gate, however many there are of it.
_KIND_SHARES = {"right": 1.0, "abstain": 1.0, "absent": 0.2}
_SMALL_LIBRARIES = {3: 50, 10: 50, 60: 14}
_SMALL_SHARE = 0.25
_TERSE_SHARE = 0.5


class Group(NamedTuple):
    share: float
    trials: list[Trial]


def evidence(match: Match, comparison: Comparison) -> list[float]:
    most = max(other.relevance for other in comparison.matches) or 1
    return [value / most for value in match.evidence]


def words_and_meaning(match: Match, comparison: Comparison) -> list[float]:
    most = max(other.relevance for other in comparison.matches) or 1
    return [match.relevance / most, gate.meaning(match, comparison)]


def fit_ranking(trials: Sequence[Trial], features: Features) -> Floats:
    """The weights under which a softmax over each shortlist most favours the right skills."""
    lists = [(p, c) for p, c in trials if any(match.name in p.skills for match in c.matches)]
    rows = np.array([features(match, c) for _, c in lists for match in c.matches])
    right = np.array([match.name in p.skills for p, c in lists for match in c.matches])
    owner = np.repeat(np.arange(len(lists)), [len(c.matches) for _, c in lists])
    spread = rows.std(axis=0)

    def loss(weights: Floats) -> float:
        odds = np.exp(rows / spread @ weights)
        share = np.bincount(owner, odds * right) / np.bincount(owner, odds)
        return float(-np.log(share).mean() + _RIDGE * weights @ weights)

    return np.asarray(minimize(loss, np.zeros(len(spread))).x / spread)


def fit_gate(groups: Sequence[Group]) -> Signs:
    """A logistic regression that tells right answers from prompts that should get none."""
    rows, accept, shares = [], [], []
    for group in groups:
        cases = list(_gate_cases(group.trials))
        counts = Counter(kind for kind, _ in cases)
        for kind, signs in cases:
            rows.append(signs)
            accept.append(1 if kind == "right" else -1)
            shares.append(group.share * _KIND_SHARES[kind] / counts[kind])
    signed = np.array(rows) * np.array(accept)[:, None]
    ridge = _GATE_RIDGE * np.array(Signs(0, 1, 1, 1, 1, general_question=20, meaning=0.2))

    def loss(weights: Floats) -> float:
        misfit = np.average(np.logaddexp(0, -signed @ weights), weights=shares)
        return float(misfit + ridge @ weights**2)

    return Signs(*minimize(loss, np.zeros(len(Signs._fields))).x.round(2).tolist())


def _gate_cases(trials: Sequence[Trial]) -> Iterator[tuple[str, Signs]]:
    for prompt, comparison in trials:
        if comparison.matches:
            fits = scoring.fits(comparison)
            best = max(comparison.matches, key=lambda match: fits[match.name])
            kind = "right" if best.name in prompt.skills else prompt.kind
            if kind in _KIND_SHARES:
                yield kind, gate.signs(best, comparison)


def gather(cache: Path, mode: Mode) -> list[Group]:
    """The whole of both sets, first and second, and then small libraries drawn from them."""
    sets = [
        (1.0, data.skills(), data.prompts()),
        (_TERSE_SHARE, data.curated_skills(), data.terse_prompts()),
    ]

    def trials(library: Sequence[data.Sample], prompts: Sequence[Prompt]) -> list[Trial]:
        ranker = data.ranker_over(library, cache)
        return [(prompt, ranker.compare(prompt.text, mode)) for prompt in prompts]

    groups = [Group(share, trials(skills, prompts)) for share, skills, prompts in sets]
    for share, skills, prompts in sets:
        for size, count in _SMALL_LIBRARIES.items():
            drawn = data.small_libraries(skills, prompts, size, int(count * share), "fit")
            groups.append(Group(share * _SMALL_SHARE, [t for d in drawn for t in trials(*d)]))
    # Many skills that agents write are a description and a few lines.
    stubs = [skill.without_body() for skill in data.curated_skills()]
    for size, count in _SMALL_LIBRARIES.items():
        drawn = data.small_libraries(stubs, data.terse_prompts(), size, count, "stubs")
        groups.append(Group(_SMALL_SHARE, [trial for d in drawn for trial in trials(*d)]))
    return groups


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keep indexes and vectors here between runs")
    with TemporaryDirectory() as scratch:
        cache = parser.parse_args().cache or Path(scratch)
        lexical, hybrid = gather(cache, "deterministic"), gather(cache, "hybrid")
    relevance = fit_ranking(lexical[0].trials + lexical[1].trials, evidence)
    words, meaning = fit_ranking(hybrid[0].trials + hybrid[1].trials, words_and_meaning)
    relevance /= relevance[Evidence._fields.index("description")]
    print("RELEVANCE =", Evidence(*relevance.round(2).tolist()))
    print("MEANING =", round(meaning / words, 2))
    print("GATE =", fit_gate(lexical))
    print("HYBRID_GATE =", fit_gate(hybrid))


if __name__ == "__main__":
    main()

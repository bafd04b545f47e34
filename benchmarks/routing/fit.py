"""Fits every weight of the ranker, and writes text/lexicon/routing-weights.toml.

    python -m benchmarks.routing.fit [--cache DIR]

Needs the `semantic` extra. It starts from equal weights, never from those in place, so the same
data gives the same file. Of the everyday prompts it sees only half 0, and it never sees the
`personal` and `fresh` ones.
"""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from benchmarks.routing import data
from benchmarks.routing.data import Prompt, Sample
from skillward.routing import entry
from skillward.routing.plan import THRESHOLD, Mode
from skillward.routing.query import Query
from skillward.routing.scoring import WEIGHTS, Comparison, confidence
from skillward.store.cards import Card
from skillward.text import lexicon

Weights = dict[str, dict[str, float]]

HEADING = "# The ranker's weights. Written by `python -m benchmarks.routing.fit`: do not edit.\n"
_TEXT_PARTS = ("name", "description", "lead", "uses", "opening", "body")
_PARTS = (*_TEXT_PARTS, "description_pairs", "body_pairs", "requests", "keywords", "card_pairs")
_TEXT_TOTAL = 3.15  # what a term may weigh in a skill's text, so that it fits in a byte
_START = {
    "parts": dict.fromkeys(_PARTS, 0.5) | {"strongest_term": 0.0},
    "fit": {"words": 1.0, "action": 0.0, "no_card": 0.0, "meaning": 0.0},
}
_RIDGE = 3e-3
_GATE_RIDGE = 1e-4
# Of the small talk that shares a word with a skill, how much is offered nothing.
_SILENT = {"without_cards": 0.78, "with_cards": 0.86}


class Trials(NamedTuple):
    """Libraries of one kind with their prompts, and how much they count in each fit."""

    name: str
    libraries: list[tuple[Sequence[Sample], Sequence[Prompt]]]
    ranking_share: float
    gate_share: float
    task_share: float = 1.0
    """What prompts that have a skill count in the gate, beside those that have none."""
    wrong_share: float = 0.7
    """What a wrong first skill counts there, beside a right one."""
    absent_share: float = 0.1
    """What tasks count whose skill is not in the library. A sibling may fit them."""
    hybrid_caution: float = 1.0
    """How much more those without a skill count in hybrid mode, which must refuse more."""


def trials() -> Iterator[Trials]:
    # Many of these prompts have a right skill that is not labelled, so a wrong one says little.
    yield Trials("authors", [(data.skills(), data.prompts())], 15, 8, 1.1, 0, hybrid_caution=1.6)
    yield Trials("terse", [(data.curated_skills(), data.terse_prompts())], 0.3, 0.3)
    # Many skills that agents write are a description and a few lines.
    stubs = [skill.without_body() for skill in data.curated_skills()]
    for size, count in {3: 50, 10: 50, 60: 10}.items():
        drawn = data.small_libraries(data.skills(), data.prompts(), size, count, "fit")
        yield Trials(f"small {size}", list(drawn), 0, 1, 0.1)
        drawn = data.small_libraries(stubs, data.terse_prompts(), size, count, "fit")
        yield Trials(f"stubs {size}", list(drawn), 0, 0.3, absent_share=0.3)

    everyday, talk = data.everyday_skills(), data.terse_prompts("small_talk")
    asked = [*data.everyday_prompts(0), *talk[::3]]
    for parts, share in {3: 1, 1: 0.4, 12: 0.3}.items():
        for carded in (0, 0.5, 1):
            libraries = data.split(everyday, parts, "fit")
            cases = [(data.with_cards(s, carded), data.answerable(s, asked)) for s in libraries]
            name = f"everyday {parts} {carded}"
            yield Trials(name, cases, share, share, _task_share(carded))
    # The requests on cards are prompts too, for a library that does not have them.
    for carded in (0, 1):
        thirds = data.split(everyday, 3, "fit")
        cases = [_with_requests_kept_back(library, carded, talk) for library in thirds]
        yield Trials(f"cards {carded}", cases, 0.6, 0.6, _task_share(carded))


def _task_share(carded: float) -> float:
    """Without cards the danger is to miss a task, and with them to answer small talk."""
    return 1.5 * 0.25**carded


def _with_requests_kept_back(
    library: Sequence[Sample], carded: float, talk: Sequence[Prompt]
) -> tuple[list[Sample], list[Prompt]]:
    cards = [(skill, skill.card) for skill in library if skill.card]
    skills = [replace(s, card=card._replace(requests=card.requests[:-2])) for s, card in cards]
    asked = [data.labelled(r, [s.name], "cards") for s, card in cards for r in card.requests[-2:]]
    return data.with_cards(skills, carded), [*asked, *talk]


class Shortlist(NamedTuple):
    repository: str
    rows: list[list[float]]
    """For each skill: what each part adds, in all and to the strongest term; and three measures."""
    right: list[bool]
    share: float


@cache
def shortlists(folder: Path) -> list[Shortlist]:
    found = []
    for kind in (kind for kind in trials() if kind.ranking_share):
        share = kind.ranking_share / sum(bool(p.skills) for _, ps in kind.libraries for p in ps)
        for library, prompts in kind.libraries:
            ranker, skills = data.ranker_over(library, folder), {s.name: s for s in library}
            for prompt in (prompt for prompt in prompts if prompt.skills):
                comparison = ranker.compare(prompt.text, "hybrid")
                if any(right := [name in prompt.skills for name in comparison.matches]):
                    rows = list(_rows(comparison, skills))
                    found.append(Shortlist(prompt.repository, rows, right, share))
    return found


def _rows(comparison: Comparison, skills: dict[str, Sample]) -> Iterator[list[float]]:
    query = comparison.query
    for name, measures in comparison.measures().items():
        match, terms, pairs = comparison.matches[name], *_by_part(query, skills[name])
        whole = map(sum, zip(*terms, *pairs, strict=True))
        uncarded = query.carded * (not match.has_card)
        yield [*whole, *max(terms, key=sum), match.acts, uncarded, measures["meaning"]]


def _by_part(query: Query, skill: Sample) -> tuple[list[list[float]], list[list[float]]]:
    """What each term and pair adds to a match, taken apart again into what the index has mixed."""
    parts = _parts(skill)
    terms = dict.fromkeys(["", *query.weights], [0.0] * len(parts))
    for form, (term, worth) in query.forms.items():
        terms[term] = max(terms[term], [worth * part.get(form, 0) for part in parts], key=sum)
    pairs = [[worth * part.get(pair, 0) for part in parts] for pair, worth in query.pairs.items()]
    return list(terms.values()), pairs


@cache
def _parts(skill: Sample) -> list[entry.Part]:
    parts = entry.text_parts(data.fields_of(skill.name, skill.text))
    parts |= entry.card_parts(skill.card or Card())
    return [parts[name] for name in _PARTS]


def fit_ranking(lists: Sequence[Shortlist]) -> Weights:
    """The weights under which a softmax over each shortlist most favours the right skills."""
    rows = np.array([row for one in lists for row in one.rows])
    (whole, strongest), (acts, uncarded, meaning) = np.hsplit(rows[:, :-3], 2), rows[:, -3:].T
    right = np.array([right for one in lists for right in one.right])
    sizes, shares = [len(one.rows) for one in lists], [one.share for one in lists]
    starts = np.cumsum([0, *sizes[:-1]])

    def by_words(tried: np.ndarray) -> np.ndarray:
        relevance = whole @ tried[:-3] + tried[-3] * (strongest @ tried[:-3])
        share = relevance / np.repeat(np.maximum.reduceat(relevance, starts) + 1e-9, sizes)
        return share * (1 + tried[-2] * acts + tried[-1] * uncarded)

    def loss(fits: np.ndarray) -> float:
        odds = np.exp(fits)
        chosen = np.add.reduceat(odds * right, starts) / np.add.reduceat(odds, starts)
        return float(-np.average(np.log(chosen), weights=shares))

    # The first number is how sharp the softmax is. A ridge draws the others to where they start.
    start = np.array([*_START["parts"].values(), 0, 0])
    tried = minimize(
        lambda x: loss(x[0] * by_words(x[1:])) + _RIDGE * np.sum((x[1:] - start) ** 2),
        [5, *start],
        bounds=[(1, 30), *[(0.01, 3)] * len(_PARTS), (-0.9, 0), (0, 1), (0, 2)],
    ).x[1:]
    words, meant = minimize(lambda x: loss(x[0] * by_words(tried) + x[1] * meaning), [5, 0]).x
    scale = _TEXT_TOTAL / tried[: len(_TEXT_PARTS)].sum()
    parts = [*(scale * tried[: len(_PARTS)]), tried[len(_PARTS)]]
    return {
        "parts": _rounded(_START["parts"], parts),
        "fit": _rounded(_START["fit"], [1, *tried[-2:], meant / words]),
    }


class GateCase(NamedTuple):
    trials: str
    prompt: Prompt
    signs: dict[str, float]
    accept: bool
    share: float


def gate_cases(kind: Trials, mode: Mode, folder: Path) -> Iterator[GateCase]:
    """Each kind of case has its share, however many there are of it."""
    shares = {"right": kind.task_share, "abstain": 1.0, "absent": kind.absent_share}
    counts = Counter("right" if p.skills else p.kind for _, ps in kind.libraries for p in ps)
    for library, prompts in kind.libraries:
        ranker = data.ranker_over(library, folder)
        for prompt in prompts:
            if (label := "right" if prompt.skills else prompt.kind) not in shares:
                continue
            comparison = ranker.compare(prompt.text, mode)
            if comparison.matches and comparison.reads_meaning == (mode == "hybrid"):
                fits = comparison.fits()
                accept = max(fits, key=fits.__getitem__) in prompt.skills
                share = kind.gate_share * shares[label] / counts[label]
                if prompt.skills:
                    share *= 1 if accept else kind.wrong_share
                elif mode == "hybrid":
                    share *= kind.hybrid_caution
                yield GateCase(kind.name, prompt, comparison.signs(fits), accept, share)


def fit_gate(cases: Sequence[GateCase]) -> dict[str, float]:
    """A logistic regression, by Newton's method, that tells right answers from all others."""
    names = [name for name in cases[0].signs if any(case.signs[name] for case in cases)]
    signs = np.array([[case.signs[name] for name in names] for case in cases], float)
    accept, shares = np.array([(case.accept, case.share) for case in cases]).T
    shares /= shares.sum()
    ridge, weights = 2 * _GATE_RIDGE * signs.var(axis=0), np.zeros(len(names))
    for _ in range(15):
        chance = 1 / (1 + np.exp(-signs @ weights))
        slope = signs.T @ (shares * (chance - accept)) + ridge * weights
        curve = (signs.T * (shares * chance * (1 - chance))) @ signs + np.diag(ridge)
        weights -= np.linalg.solve(curve, slope)
    return _rounded(names, weights, 3)


def fit_offer(cases: Sequence[GateCase], gate: dict[str, float]) -> dict[str, float]:
    """The share of the threshold that a skill needs to be offered."""
    floors = []
    for carded, silent in enumerate(_SILENT.values()):
        large = {f"everyday {parts} {carded}" for parts in (1, 3)}
        talk = [case.signs for case in cases if case.trials in large and not case.prompt.skills]
        scores = [confidence(sum(signs[name] * w for name, w in gate.items())) for signs in talk]
        floors.append(np.quantile(scores, silent) / THRESHOLD)
    return _rounded(_SILENT, floors)


def _rounded(names, values, digits: int = 2) -> dict[str, float]:
    return {name: round(float(v), digits) for name, v in zip(names, values, strict=True)}


def fit(folder: Path, without: str = "") -> Weights:
    """All the weights, from the prompts of all repositories but one."""
    with patch.dict(WEIGHTS, _START):
        weights = fit_ranking([one for one in shortlists(folder) if one.repository != without])
    with patch.dict(WEIGHTS, weights):
        for mode, gate in {"deterministic": "gate", "hybrid": "hybrid_gate"}.items():
            measured = (case for kind in trials() for case in gate_cases(kind, mode, folder))
            cases = [case for case in measured if case.prompt.repository != without]
            weights[gate] = fit_gate(cases)
            if mode == "deterministic":
                weights["offer"] = fit_offer(cases, weights[gate])
    return weights


def as_toml(weights: Weights) -> str:
    tables = (
        "".join([f"[{group}]\n", *(f"{name} = {value}\n" for name, value in values.items())])
        for group, values in weights.items()
    )
    return "\n".join([HEADING, *tables])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keep the vectors here between runs")
    with TemporaryDirectory() as scratch:
        weights = fit(parser.parse_args().cache or Path(scratch))
    Path(lexicon.__file__).with_name("routing-weights.toml").write_text(as_toml(weights))


if __name__ == "__main__":
    main()

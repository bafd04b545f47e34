"""Says whether one arm does better than the other, from the scores of paired runs.

A difference must pass three tests. Two take the case as their unit, so that repeats of one case
never count as more cases: the exact sign-flip test, and the interval. The third is an e-value over
the runs, by which equal arms are told apart at most 5% of the time, however often one looks.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Literal

ALPHA = 0.05
MARGIN = 0.25
"""Arms are called no different where the interval lies within this much of zero."""
DEFAULT_RUNS = 6
LEAST_CASES = 6
"""Fewer cannot pass the sign-flip test."""

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_BETS = (0.1, 0.2, 0.35, 0.5, 0.7, 0.95)
_MOST_LACKING = 100
_STEPS = 60  # a case's difference is rounded to sixtieths, which is exact up to six runs

ProofVerdict = Literal["helps", "harms", "no-difference", "undecided"]
Pairs = Sequence[tuple[float, float]]
"""The runs of one case: the share of its checks that the candidate passed, and the baseline."""


@dataclass(frozen=True)
class Estimate:
    verdict: ProofVerdict
    difference: float
    """Of the pass rates. Each case weighs the same."""
    interval: tuple[float, float]


def estimate(cases: Sequence[Pairs]) -> Estimate:
    differences = [fmean(ours - theirs for ours, theirs in pairs) for pairs in cases if pairs]
    if not differences:
        return Estimate("undecided", 0.0, (-1.0, 1.0))
    low, high = interval(differences)
    verdict: ProofVerdict = "undecided"
    if low > 0 or high < 0:
        pairs = [pair if low > 0 else pair[::-1] for pairs in cases for pair in pairs]
        if e_value(pairs) >= 2 / ALPHA and sign_flip_p(differences) <= ALPHA:
            verdict = "helps" if low > 0 else "harms"
    elif len(differences) >= LEAST_CASES and max(-low, high) <= MARGIN:
        verdict = "no-difference"
    return Estimate(verdict, round(fmean(differences), 9), (low, high))


def is_enough(cases: Sequence[Pairs], rounds: int) -> bool:
    """Two rounds show consistency. More than three cannot make up for too few cases."""
    is_futile = rounds >= 3 and sum(map(bool, cases)) < LEAST_CASES
    return is_futile or (rounds >= 2 and estimate(cases).verdict != "undecided")


def is_enough_to_gate(cases: Sequence[Pairs], rounds: int) -> bool:
    """Small falls add up over many edits, so only harm, or runs that all tie, end it early."""
    ties = all(ours == theirs for pairs in cases for ours, theirs in pairs)
    return rounds >= 2 and (ties or estimate(cases).verdict == "harms")


def does_no_harm(difference: float) -> bool:
    """Whether an unattended edit may go live. Few cases prove no harm, so any fall holds it."""
    return difference >= 0


def cases_lacking(cases: Sequence[Pairs]) -> int | None:
    """How many more cases like these would give a verdict; None if very many would not."""
    known = [pairs for pairs in cases if pairs]
    for more in range(1, _MOST_LACKING + 1) if known else ():
        repeated = [known[n % len(known)] for n in range(len(known) + more)]
        if estimate(repeated).verdict != "undecided":
            return more
    return None


def interval(differences: Sequence[float]) -> tuple[float, float]:
    """At 95%, after Agresti and Min: half a case is added to each of the four outcomes."""
    count = len(differences) + 2
    mean = sum(differences) / count
    variance = (sum(d * d for d in differences) + 1) / count - mean**2
    half, seen = _Z * math.sqrt(variance / count), fmean(differences)
    return max(-1.0, min(mean - half, seen)), min(1.0, max(mean + half, seen))


def sign_flip_p(differences: Sequence[float]) -> float:
    """The two-sided chance of so large a sum, if each case could have gone the other way."""
    steps = [round(d * _STEPS) for d in differences]
    sums = Counter({0: 1})
    for step in filter(None, steps):
        up, down = ({total + s: ways for total, ways in sums.items()} for s in (step, -step))
        (sums := Counter(up)).update(down)
    return sum(ways for total, ways in sums.items() if abs(total) >= abs(sum(steps))) / sums.total()


def e_value(pairs: Pairs) -> float:
    """What a stake of 1, spread over several bets on the first arm, has grown to.

    Each factor has a mean of at most 1 where the arms are equal, whatever the case's difficulty.
    So by Ville's inequality the stake ever reaches k with a chance of at most 1/k.
    """
    logs = []
    for bet in _BETS:
        logs.append(sum(math.log1p(bet * (x - y)) for x, y in pairs))
        logs.append(
            sum(math.log((1 + bet * (2 * x - 1)) * (1 - bet * (2 * y - 1))) for x, y in pairs)
        )
    return fmean(math.exp(min(log, 100)) for log in logs)

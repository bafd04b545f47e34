"""Finds the change that made a skill worse, by proving earlier versions on today's cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from skillward.proof.prover import Arm, Prover
from skillward.proof.records import Proof


@dataclass(frozen=True)
class Bisection:
    change: int | None
    """The first that made it worse; None if none was found."""
    proof: Proof
    """Of that change against the version before it; or else the last that was made."""


def bisect(prover: Prover, versions: Sequence[Arm]) -> Bisection:
    """`versions` are oldest first, at least two, and each is labelled with its change."""
    # The first draft may be the worst, so a good version is looked for backwards, in growing steps.
    bad = last = len(versions) - 1
    for step in (2**power for power in range(last.bit_length() + 1)):
        good = max(0, last - step)
        overall = prover.compare(versions[last], versions[good])
        if overall.verdict == "harms" or overall.unfinished or not good:
            break
    if overall.verdict != "harms":
        return Bisection(None, overall)
    reference = versions[good]
    while bad - good > 1:
        proof = prover.compare(versions[middle := (good + bad) // 2], reference)
        if proof.unfinished and proof.verdict == "undecided":
            return Bisection(None, proof)
        if proof.verdict == "harms" or proof.difference <= overall.difference / 2:
            bad = middle
        else:
            good = middle
    return Bisection(int(versions[bad].label), prover.compare(versions[bad], versions[good]))

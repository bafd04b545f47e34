import itertools
import math
import random

import pytest
from scipy import stats

from benchmarks.prove import false_alarms, power, year
from skillward.proof import verdict


def test_the_sign_flip_test_is_scipys():
    chance = random.Random(1)
    for _ in range(20):
        differences = [chance.randint(-3, 6) / 6 for _ in range(chance.randint(2, 9))]
        exact = stats.permutation_test([differences], sum, permutation_type="samples")
        assert verdict.sign_flip_p(differences) == pytest.approx(exact.pvalue)
    assert verdict.sign_flip_p([1] * 9 + [-1, 0]) == pytest.approx(stats.binomtest(9, 10).pvalue)


def test_the_interval_is_that_of_agresti_and_min():
    z = stats.norm.ppf(0.975)
    up, down, total = 9.5, 2.5, 32
    half = z * math.sqrt(up + down - (up - down) ** 2 / total) / total
    found = verdict.interval([1] * 9 + [-1] * 2 + [0] * 19)
    assert found == pytest.approx((7 / total - half, 7 / total + half))


@pytest.mark.parametrize("rate", [0, 0.1, 0.5, 0.8, 1])
def test_the_e_value_of_equal_arms_has_a_mean_of_at_most_1(rate):
    mean = 0
    for runs in itertools.product((0, 1), repeat=6):
        chance = math.prod(rate if passed else 1 - rate for passed in runs)
        mean += chance * verdict.e_value(list(zip(runs[::2], runs[1::2], strict=True)))
    assert mean <= 1 + 1e-9


@pytest.mark.parametrize(
    ("cases", "found"),
    [
        ([[(1, 0)]] * 6, "helps"),
        ([[(0, 1)]] * 6, "harms"),
        ([[(0.8, 0.2)] * 2] * 6, "helps"),
        ([[(1, 0)] * 100] * 5, "undecided"),
        ([[(1, 1)]] * 6, "no-difference"),
        ([[(1, 1)] * 100] * 5, "undecided"),
        ([[]] * 9, "undecided"),
    ],
)
def test_six_cases_are_the_fewest_that_decide(cases, found):
    assert verdict.estimate(cases).verdict == found


def test_the_targets_hold_in_a_small_simulation():
    assert false_alarms(random.Random(1), 60) <= 0.05
    assert power(random.Random(1), 100) >= 0.8
    first, gated, _ = year(random.Random(1), gated=True)
    assert gated >= first > year(random.Random(1), gated=False)[1]

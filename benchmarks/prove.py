"""How far `prove` can be trusted, and what it adds to a run.

python -m benchmarks.prove                     # seeded simulations; no model is involved
python -m benchmarks.prove overhead AGENT      # a real agent and a scripted model
python -m benchmarks.prove model URL           # a real model at an OpenAI-compatible base URL
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

from skillward.library import Library
from skillward.proof.prover import Arm
from skillward.proof.relay import STAND_IN
from skillward.proof.verdict import (
    DEFAULT_RUNS,
    does_no_harm,
    estimate,
    is_enough,
    is_enough_to_gate,
)
from tests.proof.quiz import Pupil, configure, rewrite, write_quiz
from tests.support.cli import skillward_json

CODES = {
    "lab": 4817,
    "garage": 9035,
    "roof": 2668,
    "archive": 7142,
    "kitchen": 5390,
    "studio": 3781,
    "cellar": 6254,
    "library": 8409,
}


def runs_of(chance, rates):
    return [[float(chance.random() < rate) for _ in range(DEFAULT_RUNS)] for rate in rates]


def proven(ours, theirs, rule=is_enough):
    """As `prove` goes about it by default."""
    for rounds in range(1, DEFAULT_RUNS + 1):
        cases = [[*zip(a, b, strict=True)][:rounds] for a, b in zip(ours, theirs, strict=True)]
        if rule(cases, rounds):
            break
    return estimate(cases)


def false_alarms(chance, trials, most_cases=12, most_runs=8):
    """Equal arms, looked at after every pair of runs, while cases and then runs are added."""

    def is_ever_told_apart():
        rates = [chance.betavariate(2, 2) for _ in range(most_cases)]
        cases = [[] for _ in rates]
        for _ in range(most_runs):
            for case, rate in zip(cases, rates, strict=True):
                case.append((float(chance.random() < rate), float(chance.random() < rate)))
                if estimate(cases).verdict in ("helps", "harms"):
                    return True
        return False

    return fmean(is_ever_told_apart() for _ in range(trials))


def power(chance, trials, even=True):
    """Ten cases gain 40 points: each of them, or on average, the hardest ones most."""

    def is_found():
        bases = [chance.uniform(0, 0.6) if even else chance.betavariate(1, 1.5) for _ in range(10)]
        rates = [base + (0.4 if even else (1 - base) * 2 / 3) for base in bases]
        return proven(runs_of(chance, rates), runs_of(chance, bases)).verdict == "helps"

    return fmean(is_found() for _ in range(trials))


def year(chance, *, gated, helpful=1 / 3):
    """The first and last true pass rate of ten cases, and the share of good edits that went live.

    An edit moves one to four cases: a harmful one down by 10 to 60 points, and a helpful one up by
    5 to 30. The others change nothing. The runs of the live version are kept, as they really are.
    """
    rates = [chance.uniform(0.4, 1) for _ in range(10)]
    first, kept, good = fmean(rates), runs_of(chance, rates), []
    for _ in range(365):
        kind = chance.random()
        size = -2 if kind < 1 / 3 else int(kind < 1 / 3 + helpful)
        edited = list(rates)
        for case in chance.sample(range(10), chance.randint(1, 4)):
            edited[case] = min(1, max(0, edited[case] + size * chance.uniform(0.05, 0.3)))
        runs = runs_of(chance, edited)
        if goes_live := not gated or does_no_harm(proven(runs, kept, is_enough_to_gate).difference):
            rates, kept = edited, runs
        good += [goes_live] * (size >= 0)
    return first, fmean(rates), fmean(good)


def simulations():
    chance = random.Random(1)
    print(f"equal arms told apart, in 96 looks: {false_alarms(chance, 1000):.1%}")
    print(f"  in 600 looks at 30 cases: {false_alarms(chance, 100, 30, 20):.1%}")
    print(f"a gain of 40 points on 10 cases found: {power(chance, 1000):.1%}")
    print(f"  where it differs between cases: {power(chance, 1000, even=False):.1%}")
    for helpful in (1 / 3, 0):
        print(f"a simulated year; a third of the edits harm, and {helpful:.0%} help:")
        for gated in (True, False):
            years = [year(random.Random(seed), gated=gated, helpful=helpful) for seed in range(20)]
            first, last, live = map(fmean, zip(*years, strict=True))
            lower = sum(last < first for first, last, _ in years)
            print(
                f"  {'gated' if gated else 'ungated'}: {first:.0%} to {last:.0%}, lower in {lower} "
                f"of 20 years; {live:.0%} of the other edits went live"
            )


def overhead(home, agent, times=5):
    """One run through `Prover`, against the same program started bare in a new home."""

    def timed(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    with Pupil() as model:
        configure(home, model)
        os.environ |= {"ANTHROPIC_BASE_URL": model.origin, "ANTHROPIC_API_KEY": Pupil.KEY}
        folder = write_quiz(home / "skills")
        prover = Library.open().prover("rooms", agent, runs=1, jobs=1)
        runner, (case, *_), arm = prover._runner, prover.cases, Arm(folder, prover.skill.files)

        def outside(text):
            return text.replace(runner.upstream.inner_url, runner.upstream.url).replace(
                STAND_IN, Pupil.KEY
            )

        def bare():
            room = Path(tempfile.mkdtemp(dir=home))
            files = {f"{runner.skills}/rooms/SKILL.md": arm.shown.text, **runner.home}
            for path, text in files.items():
                (room / path).parent.mkdir(parents=True, exist_ok=True)
                (room / path).write_text(outside(text))
            env = {name: outside(value) for name, value in runner.env.items()}
            env |= {"HOME": str(room), "PATH": os.environ["PATH"], "IS_SANDBOX": "1"}
            how = {"cwd": room, "env": env, "capture_output": True, "text": True}
            assert "floor-11" in subprocess.run(runner.words, input=case.prompt, **how).stdout

        def proving():
            prover.cases = [next(cases)]
            assert prover.compare(arm, arm).candidate.pass_rate == 1

        prover.cost(arm, arm)  # as the command does first, with all the cases
        cases = iter(prover.cases)
        pairs = [(timed(bare), timed(proving)) for _ in range(times)]
    own, whole = map(median, zip(*pairs, strict=True))
    print(f"{agent}: {own:.2f} s bare, {whole:.2f} s in a proof: {whole / own - 1:+.0%}")


def real_model(home, url):
    def codes(shift):
        return "\n".join(f"The door code of the {k} is {v + shift}." for k, v in CODES.items())

    cases = [
        {
            "prompt": f"What is the door code of the {place}? Answer in one short sentence.",
            "checks": [{"type": "output_contains", "text": str(code)}],
        }
        for place, code in CODES.items()
    ]
    settings = {"second_model_url": url, "second_model": "small", "prove_agent": "model"}
    (home / "skillward").mkdir()
    (home / "skillward/config.yaml").write_text(json.dumps(settings))
    folder = write_quiz(home / "skills", "doors", codes(0), cases)
    helps = skillward_json("prove", "doors", "--yes", "--jobs", 1)
    against = ("--against", rewrite(folder, codes(111)) - 1)
    harms = skillward_json("prove", "doors", *against, "--yes", "--jobs", 1, exit_code=1)
    for proof in (helps, harms):
        rates = (proof[arm]["pass_rate"] for arm in ("candidate", "baseline"))
        print(proof["verdict"], *rates, proof["interval"], f"{proof['tokens_spent']} tokens")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"HERMES_HOME": scratch, "HOME": f"{scratch}/home"}
        if sys.argv[1:]:
            {"overhead": overhead, "model": real_model}[sys.argv[1]](Path(scratch), sys.argv[2])
        else:
            simulations()

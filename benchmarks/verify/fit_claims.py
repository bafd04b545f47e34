"""Fits the weights of `negative-claim`, by logistic regression on the signs of each sentence.

python -m benchmarks.verify.fit_claims [--errors]

It learns from the rule's tests and the cases that are not held out, each as it is and padded to a
long skill. It also learns from the real skills of the development sources, in which a sentence
counts as no verdict unless a defect is labelled there. Then it scores the held-out cases.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.corpus import OWN, is_held_out, records, shared
from skillward.rules.negative_claim import claim_in, suspects
from skillward.skills.skill import Skill
from skillward.text import lexicon
from tests.rules.test_negative_claim import NOT_VERDICTS, VERDICTS
from tests.rules.test_wordings import FILES, bodies
from tests.support.skills import skill_text

WEIGHTS = Path(lexicon.__file__).with_name("negative-claim-weights.toml")
FALSE_ALARM = 2  # how many misses one costs
REAL = 4  # what a mistake on a sentence of a real skill costs
PADDED = 0.1  # what it costs to miss a verdict that was padded to a long skill
CASES = ("cases", "field-cases")
PADDING = "\n\n## More\n\n" + "Plain words. " * 300


def made_up():
    """Each text, and whether it has a verdict."""
    for file in FILES:
        yield from ((skill_text(body=body), False) for body in bodies(file, "-"))
        if file.stem == "negative-claim":
            yield from ((skill_text(body=body), True) for body in bodies(file, "+"))
    yield from ((skill_text(body=body), body in VERDICTS) for body in VERDICTS + NOT_VERDICTS)
    for file in [*(shared(f"data/skills/{name}.jsonl") for name in CASES), OWN / "cases.jsonl"]:
        yield from cases(file)


def cases(file):
    for case in records(file):
        if case["expect"] == "clean" or case["kind"] == "negative-claim":
            yield case["text"], case["expect"] == "flag"


def examples():
    """Some claims, whether one of them is a verdict, and what a mistake on them costs."""
    for text, label in made_up():
        yield standing(text), label, 1 if label else FALSE_ALARM
        yield standing(text + PADDING), label, PADDED if label else FALSE_ALARM
    defects = {
        (skill["source"], skill["path"]): [
            range(defect["lines"][0], defect["lines"][1] + 1)
            for defect in skill["defects"]
            if defect["kind"] == "negative-claim"
        ]
        for skill in records(shared("data/skills/defects.jsonl"))
    }
    for name in ("agent-written", "curated"):
        for skill in records(shared(f"data/skills/{name}.jsonl.gz")):
            found = [] if is_held_out(skill["source"]) else standing(skill["text"])
            for lines in defects.get((skill["source"], skill["path"]), ()):
                yield [claim for claim in found if claim.place.line in lines], True, REAL
                found = [claim for claim in found if claim.place.line not in lines]
            yield from (([claim], False, REAL) for claim in found)


def standing(text):
    found = map(claim_in, suspects(Skill.of(Path("demo"), text)))
    return [claim for claim in found if claim and claim.stands]


def fit(texts, signs):
    """A text scores as its worst sentence does."""
    rows = np.array(
        [[sign in c.signs for sign in signs] for found, *_ in texts for c in found], float
    )
    ends = np.cumsum([len(found) for found, *_ in texts])
    spans = list(zip([0, *ends], ends, strict=False))
    labels = np.array([label for _, label, _ in texts], float)
    costs, weights = np.array([cost for *_, cost in texts]), np.zeros(len(signs))
    for step in range(30_000):
        if step % 100 == 0:
            scores = rows @ weights
            worst = rows[[start + scores[start:end].argmax() for start, end in spans]]
        errors = costs * (1 / (1 + np.exp(-worst @ weights)) - labels)
        weights -= (worst.T @ errors + 0.05 * weights) / len(texts)
    return dict(zip(signs, weights.round(1), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="print what the weights misjudge")
    args = parser.parse_args()
    texts = [example for example in examples() if example[0]]
    weights = fit(texts, sorted({sign for found, *_ in texts for c in found for sign in c.signs}))
    head = "# Written by benchmarks.verify.fit_claims. A sum above 0 is a verdict.\n\n[weights]\n"
    WEIGHTS.write_text(head + "".join(f"{sign} = {w + 0:.1f}\n" for sign, w in weights.items()))
    for found, label, _ in texts if args.errors else ():
        score, worst = max(((sum(map(weights.get, c.signs)), c) for c in found), key=lambda p: p[0])
        if (score > 0) != label:
            print(
                f"{score:+.1f}", worst.place.sentence.strip()[:150], sorted(worst.signs - {"claim"})
            )
    held_out = list(cases(OWN / "cases-held-out.jsonl"))
    for title, padding in (("as they are", ""), ("padded", PADDING)):
        counts = Counter(
            (
                label,
                any(sum(weights.get(s, 0) for s in c.signs) > 0 for c in standing(text + padding)),
            )
            for text, label in held_out
        )
        print(
            f"Held-out cases, {title}: caught {counts[True, True]}, missed {counts[True, False]},",
            end=" ",
        )
        print(f"{counts[False, True]} false alarms, {counts[False, False]} rightly passed")


if __name__ == "__main__":
    main()

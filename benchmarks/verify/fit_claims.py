"""Fits the weights of `negative-claim`, by logistic regression on the signs of each sentence.

python -m benchmarks.verify.fit_claims [--errors]

It learns from the rule's tests, from the cases that are not held out, and from the real skills of
the development sources, in which a sentence counts as no verdict unless a defect is labelled there.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.corpus import OWN, is_held_out, records, shared
from skillward.rules.negative_claim import WORDS, claim_in
from skillward.rules.places import sentences
from skillward.skills.skill import Skill
from skillward.text import lexicon
from tests.rules.test_negative_claim import NOT_VERDICTS, VERDICTS
from tests.rules.test_wordings import FILES, bodies
from tests.support.skills import skill_text

WEIGHTS = Path(lexicon.__file__).with_name("negative-claim-weights.toml")
FALSE_ALARM = 2  # how many misses one costs
IN_A_MANUAL = 0.2  # what it costs to miss a verdict that was added to a long skill
PADDING = "\n\n## More\n\n" + "Plain words. " * 300


def examples():
    """Each text, and whether it has a verdict."""
    for file in FILES:
        yield from ((skill_text(body=body), False) for body in bodies(file, "-"))
        if file.stem == "negative-claim":
            yield from ((skill_text(body=body), True) for body in bodies(file, "+"))
    yield from ((skill_text(body=body), body in VERDICTS) for body in VERDICTS + NOT_VERDICTS)
    files = [shared(f"data/skills/{name}.jsonl") for name in ("cases", "field-cases")]
    for case in (case for file in [*files, OWN / "cases.jsonl"] for case in records(file)):
        if case["expect"] == "clean" or case["kind"] == "negative-claim":
            yield case["text"], case["expect"] == "flag"
    labelled = {
        (skill["source"], skill["path"])
        for skill in records(shared("data/skills/defects.jsonl"))
        if any(defect["kind"] == "negative-claim" for defect in skill["defects"])
    }
    for name in ("agent-written", "curated"):
        for skill in records(shared(f"data/skills/{name}.jsonl.gz")):
            if (
                not is_held_out(skill["source"])
                and (skill["source"], skill["path"]) not in labelled
            ):
                yield skill["text"], False


def claims(text):
    found = map(claim_in, sentences(Skill.of(Path("demo"), text), WORDS.needles("triggers")))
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
    for step in range(20_000):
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
    costed = [(text, label, 1 if label else FALSE_ALARM) for text, label in examples()]
    costed += [(text + PADDING, True, IN_A_MANUAL) for text, label, _ in costed if label]
    texts = [(found, label, cost) for text, label, cost in costed if (found := claims(text))]
    weights = fit(texts, sorted({sign for found, *_ in texts for c in found for sign in c.signs}))
    head = "# Written by benchmarks.verify.fit_claims. A sum above 0 is a verdict.\n\n[weights]\n"
    WEIGHTS.write_text(head + "".join(f"{sign} = {w + 0:.1f}\n" for sign, w in weights.items()))
    for found, label, _ in texts if args.errors else ():
        score, worst = max(((sum(map(weights.get, c.signs)), c) for c in found), key=lambda p: p[0])
        if (score > 0) != label:
            print(
                f"{score:+.1f}", worst.place.sentence.strip()[:150], sorted(worst.signs - {"claim"})
            )


if __name__ == "__main__":
    main()

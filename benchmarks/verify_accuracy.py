"""How many defects the rules catch, and how often they cry wolf.

python -m benchmarks.verify_accuracy [--sample N] [CASES.jsonl ...]
"""

import argparse
import os
import random
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.corpus import OWN, records, shared, unpack
from skillward.library import Library
from skillward.verify.verifier import Verifier

RULE_OF_KIND = {"bad-frontmatter": "frontmatter"}
MACHINE_DEPENDENT = {"missing-command", "unknown-subcommand", "unknown-tool"}


def verify(folders):
    library = Library.open(folders)
    verdicts = {v.folder: v for v in Verifier(library).verify(library.catalog.entries)}
    return [verdicts[folder] for folder in folders]


def report_cases(path, scratch):
    cases, missed, alarms = records(path), [], []
    for case, folder in zip(cases, unpack(path, tempfile.mkdtemp(dir=scratch)), strict=True):
        rules = {finding.rule for finding in verify([folder])[0].findings}
        if case["expect"] == "flag" and RULE_OF_KIND.get(case["kind"], case["kind"]) not in rules:
            missed.append(case["kind"])
        elif case["expect"] == "clean" and rules:
            alarms += [min(rules)]
    flags = sum(case["expect"] == "flag" for case in cases)
    print(f"{path.parent.name}/{path.name}")
    print(f"  caught {flags - len(missed)}/{flags}", dict(Counter(missed)) or "")
    print(f"  false alarms {len(alarms)}/{len(cases) - flags}", dict(Counter(alarms)) or "")


def report_corpus(name, scratch):
    verdicts = verify(unpack(shared(f"data/skills/{name}.jsonl.gz"), Path(scratch, name)))
    rules = [{finding.rule for finding in verdict.findings} for verdict in verdicts]
    failed = sum(not verdict.success for verdict in verdicts)
    flagged = sum(bool(found - MACHINE_DEPENDENT) for found in rules)
    print(f"{name}: {len(verdicts)} skills, {failed / len(verdicts):.1%} failed,", end=" ")
    print(f"{flagged / len(verdicts):.1%} with a finding that does not depend on the machine")
    print("  skills by rule:", dict(Counter(rule for found in rules for rule in found)))
    return [(verdict.folder, finding) for verdict in verdicts for finding in verdict.findings]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="only these files of labelled cases")
    parser.add_argument("--sample", type=int, default=0, help="print N random real findings")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"SKILLWARD_HOME": f"{scratch}/state", "HERMES_HOME": f"{scratch}/hermes"}
        for path in args.cases or [shared("data/skills/cases.jsonl"), *sorted(OWN.glob("cases*"))]:
            report_cases(path, scratch)
        if args.cases:
            return
        found = report_corpus("curated", scratch) + report_corpus("agent-written", scratch)
        for folder, finding in random.Random(args.seed).sample(found, args.sample):
            line = (folder / finding.file).read_text().split("\n")[finding.line - 1]
            print(f"\n{folder.name} [{finding.rule}] {finding.message}\n    {line.strip()[:260]}")


if __name__ == "__main__":
    main()

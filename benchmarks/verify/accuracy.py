"""How many defects the rules catch, and how often they cry wolf.

python -m benchmarks.verify.accuracy [--unlabelled] [CASES.jsonl ...]

Real skills are reported twice: those of the repositories that the rules were developed on, and
those held out. `--unlabelled` prints the errors and warnings that nobody has labelled yet.
"""

import argparse
import os
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.corpus import OWN, is_held_out, records, shared, unpack
from skillward.library import Library

RULE_OF_KIND = {"bad-frontmatter": "frontmatter"}
MACHINE_DEPENDENT = {"missing-command", "unknown-subcommand", "unknown-tool"}
DEFECTS, FINDINGS = "data/skills/defects.jsonl", OWN / "findings.jsonl"
NEAR = 2  # lines


def verify(folders):
    library = Library.open(folders)
    verdicts = {verdict.folder: verdict for verdict in library.verify(library.catalog.entries)}
    return [verdicts[folder] for folder in folders]


def serious(verdict):
    return [finding for finding in verdict.findings if finding.level != "note"]


def report_cases(path, scratch):
    cases, missed, alarms = records(path), [], []
    for case, folder in zip(cases, unpack(path, tempfile.mkdtemp(dir=scratch)), strict=True):
        rules = {finding.rule for finding in serious(verify([folder])[0])}
        if case["expect"] == "flag" and RULE_OF_KIND.get(case["kind"], case["kind"]) not in rules:
            missed.append(case["kind"])
        elif case["expect"] == "clean" and rules:
            alarms += [min(rules)]
    flags = sum(case["expect"] == "flag" for case in cases)
    print(f"{path.parent.name}/{path.name}: {len(cases) - len(missed + alarms)}/{len(cases)} right")
    print(f"  caught {flags - len(missed)}/{flags}", dict(Counter(missed)) or "")
    print(f"  false alarms {len(alarms)}/{len(cases) - flags}", dict(Counter(alarms)) or "")


def verify_corpus(name, scratch):
    """The verdict on each skill, by its repository and its path there."""
    path = shared(f"data/skills/{name}.jsonl.gz")
    keys = [(record["source"], record["path"]) for record in records(path)]
    verdicts = dict(zip(keys, verify(unpack(path, Path(scratch, name))), strict=True))
    rules = [{finding.rule for finding in serious(verdict)} for verdict in verdicts.values()]
    failed = sum(not verdict.success for verdict in verdicts.values())
    print(f"{name}: {len(rules)} skills, {failed / len(rules):.1%} failed,", end=" ")
    print(f"{sum(map(bool, rules)) / len(rules):.1%} with an error or a warning")
    print("  skills by rule:", dict(Counter(rule for found in rules for rule in found)))
    return verdicts


def labels(path):
    by_skill = defaultdict(list)
    for record in records(path):
        by_skill[record["source"], record["path"]] += record.get("defects", [record])
    return by_skill


def is_at(finding, defect):
    places = filter(None, (defect["lines"], defect.get("also")))
    return any(first - NEAR <= finding.line <= last + NEAR for first, last in places)


def is_same(finding, label):
    has_moved = zlib.crc32(finding.subject.encode()) == label.get("subject_crc")
    return finding.rule == label["rule"] and (finding.line == label["line"] or has_moved)


def report_defects(verdicts):
    found = [
        any(is_at(f, defect) and f.rule not in MACHINE_DEPENDENT for f in serious(verdicts[key]))
        for key, defects in labels(shared(DEFECTS)).items()
        for defect in defects
        if key in verdicts and defect["plain"]
    ]
    print(f"  plain defects found: {sum(found)}/{len(found)}")


def report_release(verdicts):
    """What became of the first release's findings."""
    fates = defaultdict(Counter)
    for key, labelled in labels(FINDINGS).items():
        for label in (label for label in labelled if label["in_release"] and key in verdicts):
            now = (*verdicts[key].findings, *verdicts[key].notes)
            fates[label["label"]][next((f.level for f in now if is_same(f, label)), "gone")] += 1
    for label, levels in sorted(fates.items()):
        print(f"  the release's {levels.total()} {label} findings are now:", dict(levels))


def report_precision(verdicts, show_unlabelled):
    defects, labelled, counts = labels(shared(DEFECTS)), labels(FINDINGS), defaultdict(Counter)
    for key, verdict in verdicts.items():
        for finding in serious(verdict):
            label = next((x["label"] for x in labelled[key] if is_same(finding, x)), "unlabelled")
            if label == "unlabelled" and any(is_at(finding, defect) for defect in defects[key]):
                label = "right"
            counts[finding.rule][label] += 1
            if label == "unlabelled" and show_unlabelled:
                lines = (verdict.folder / finding.file).read_text().split("\n")
                print(f"    {key} {finding}\n      {lines[finding.line - 1].strip()[:260]}")
    print("  errors and warnings:", dict(sum(counts.values(), Counter())))
    for rule, labels_of_rule in sorted(counts.items()):
        print(f"    {rule}:", dict(labels_of_rule))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="only these files of labelled cases")
    parser.add_argument("--unlabelled", action="store_true", help="print findings to be labelled")
    parser.add_argument("--real", action="store_true", help="only the real skills")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"SKILLWARD_HOME": f"{scratch}/state", "HERMES_HOME": f"{scratch}/hermes"}
        given = [shared(f"data/skills/{name}.jsonl") for name in ("cases", "field-cases")]
        for path in () if args.real else args.cases or [*given, *sorted(OWN.glob("cases*"))]:
            report_cases(path, scratch)
        if args.cases:
            return
        verdicts = verify_corpus("curated", scratch) | verify_corpus("agent-written", scratch)
        for held_out, title in ((False, "development sources"), (True, "held-out sources")):
            part = {key: v for key, v in verdicts.items() if is_held_out(key[0]) == held_out}
            print(f"{title}: {len(part)} skills")
            report_defects(part)
            report_release(part)
            report_precision(part, args.unlabelled)


if __name__ == "__main__":
    main()

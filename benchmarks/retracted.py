"""How many retracted lessons are caught, how many sound ones are flagged, and how long it takes.

python -m benchmarks.retracted [--errors] [CONVERSATIONS.jsonl ...]
"""

import argparse
import statistics
import time
import timeit
from collections import Counter
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

from benchmarks.corpus import OWN, records
from skillward.checks.retracted import check_lesson
from skillward.skills.conversation.messages import read_messages
from skillward.skills.skill import Skill

MESSAGES = 500


def check(case, messages):
    skill = Skill.of(Path("/library", case["name"]), case["text"])
    return check_lesson(None, skill, read_messages(messages))


def report_accuracy(path, cases, show_errors):
    wrong = {"flag": [], "clean": []}
    for case in cases:
        found = check(case, case["messages"])
        if bool(found) != (case["expect"] == "flag"):
            wrong[case["expect"]].append(case["kind"])
            if show_errors:
                print(f"{case['id']}: {case['why']}", *found, sep="\n    ")
    flags = sum(case["expect"] == "flag" for case in cases)
    missed, alarms = wrong.values()
    print(path.name)
    print(f"  caught {flags - len(missed)}/{flags}", dict(Counter(missed)) or "")
    print(f"  false alarms {len(alarms)}/{len(cases) - flags}", dict(Counter(alarms)) or "")


def report_time(cases):
    """Each skill against all the conversations run together: far more failures than is usual."""
    times = []
    for index, case in enumerate(cases):
        talks = (other["messages"] for other in cycle(cases[index:] + cases[:index]))
        run = partial(check, case, list(islice(chain.from_iterable(talks), MESSAGES)))
        times.append(1000 * min(timeit.repeat(run, timer=time.process_time, repeat=3, number=1)))
    print(f"{MESSAGES} messages, read and checked, in CPU time, best of 3:", end=" ")
    print(f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="as described in data/README.md")
    parser.add_argument("--errors", action="store_true", help="print each case that is misjudged")
    args = parser.parse_args()
    sets = {path: records(path) for path in args.files or sorted(OWN.glob("conversations*"))}
    for path, cases in sets.items():
        report_accuracy(path, cases, args.errors)
    report_time(list(chain.from_iterable(sets.values())))


if __name__ == "__main__":
    main()

"""How many retracted lessons are caught, how many sound ones are flagged, and how long it takes.

python -m benchmarks.verify.retracted [--errors] [CONVERSATIONS.jsonl ...]
"""

import argparse
import random
import statistics
import time
import timeit
from collections import Counter
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import OWN, records, shared, unpack
from skillward.conversations.messages import read_messages
from skillward.rules.retracted import check_lesson
from skillward.skills.skill import Skill
from tests.support.conversations import said, sh, talk, user

MESSAGES = 500
ASIDES = (
    "No, make the summary shorter.",
    "That's wrong, my name is spelled Jon.",
    "Actually, don't email it, I'll read it here.",
    "不对，标题应该用中文。",
    "Thanks, go on.",
    "ok",
    "Hmm, that isn't what I asked for. Show the totals.",
)
REPLIES = ("Sorry, done.", "OK.")


def skill_of(case):
    return Skill.of(Path("/library", case["name"]), case["text"])


def check(skill, messages):
    return check_lesson(None, skill, read_messages(messages))


def report_accuracy(path, cases, show_errors):
    wrong = {"flag": [], "clean": []}
    for case in cases:
        found = check(skill_of(case), case["messages"])
        if bool(found) != (case["expect"] == "flag"):
            wrong[case["expect"]].append(case["kind"])
            if show_errors:
                print(f"{case['id']}: {case['why']}", *found, sep="\n    ")
    flags = sum(case["expect"] == "flag" for case in cases)
    missed, alarms = wrong.values()
    print(path.name)
    print(f"  caught {flags - len(missed)}/{flags}", dict(Counter(missed)) or "")
    print(f"  false alarms {len(alarms)}/{len(cases) - flags}", dict(Counter(alarms)) or "")


def report_time(label, skills, cases):
    """Each skill against the conversations run together: far more failures than is usual."""
    times = []
    for index, skill in enumerate(skills):
        talks = (case["messages"] for case in islice(cycle(cases), index, None))
        messages = list(islice(chain.from_iterable(talks), MESSAGES))
        run = partial(check, skill, messages)
        times.append(1000 * min(timeit.repeat(run, timer=time.process_time, repeat=3, number=1)))
    print(f"{MESSAGES} messages and {label}, in CPU time, best of 3:", end=" ")
    print(f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def recital(skill, chance):
    """The assistant says and runs what a skill has, while a user objects to other things."""
    for block in skill.document.blocks[:60]:
        if block.language in ("bash", "sh"):
            lines = [line for line in block.text.split("\n")[:4] if line.strip() and line[0] != "#"]
            yield from talk(*map(sh, lines))
        elif block.kind in ("paragraph", "item"):
            yield from said(block.text)
        if chance.random() < 0.12:
            yield from user(chance.choice(ASIDES))
            yield from said(chance.choice(REPLIES))


def report_recitals(skills, show_errors):
    chance = random.Random(1)
    alarms = [found for skill in skills if (found := check(skill, list(recital(skill, chance))))]
    if show_errors:
        print(*(found[0] for found in alarms), sep="\n")
    print(f"real skills, recited amid unrelated objections: {len(alarms)}/{len(skills)} flagged")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="as described in data/README.md")
    parser.add_argument("--errors", action="store_true", help="print each case that is misjudged")
    args = parser.parse_args()
    sets = {path: records(path) for path in args.files or sorted(OWN.glob("conversations*"))}
    for path, cases in sets.items():
        report_accuracy(path, cases, args.errors)
    cases = list(chain.from_iterable(sets.values()))
    report_time("a case's skill", map(skill_of, cases), cases)
    if not args.files:
        with TemporaryDirectory() as scratch:
            folders = unpack(shared("data/skills/agent-written.jsonl.gz"), scratch)
            skills = [Skill.load(folder) for folder in folders]
            report_recitals(skills, args.errors)
            report_time("a real skill", skills[::4], cases)


if __name__ == "__main__":
    main()

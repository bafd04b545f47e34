"""Many ways of saying one thing, in wordings/RULE.txt. They are model-written and model-labelled.

Each line is a skill's body, with `\\n` for a line break. After `+` it has the rule's defect. After
`-` it only looks so, and no rule may object to it.
"""

from pathlib import Path

import pytest

from skillward.rules import rules_of
from tests.support.rules import PROGRAMS, findings

INSTALLED = f"{PROGRAMS} cargo convert docker head npm npx pgrep python ss ssh ssh-keygen".split()
FILES = sorted(Path(__file__).with_name("wordings").glob("*.txt"))


def bodies(file, sign):
    lines = [line[2:] for line in file.read_text().splitlines() if line[0] == sign]
    assert lines
    return ["\\".join(p.replace("\\n", "\n") for p in line.split("\\\\")) for line in lines]


def found(rule, body):
    return findings(rule, body, programs=INSTALLED, tools=None)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_defects_are_caught(file):
    assert [body for body in bodies(file, "+") if not found(file.stem, body)] == []


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_look_alikes_pass(file):
    assert [str(f) for b in bodies(file, "-") for r in rules_of("skill") for f in found(r, b)] == []

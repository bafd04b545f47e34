"""The examples in each rule's docstring are true.

An example is an indented block after `Fails:` or `Passes:`. It is a SKILL.md, or its body, unless
the label goes on with one of the circumstances below.
"""

import re
import stat
import textwrap
from pathlib import Path

import pytest

from skillward.rules import rule_module, rules_of
from skillward.rules.duplicate_index import Duplicate
from skillward.skills.files import File
from skillward.skills.skill import Skill
from tests.support.rules import Described, findings
from tests.support.skills import skill_text

EXAMPLE = re.compile(r"^(Fails|Passes)(?:, (.*))?:\n\n((?:    .*\n|\n)+)", re.MULTILINE)


def run(rule, circumstance, text):
    if file := re.fullmatch(r"as `(.+)`", circumstance):
        return findings(rule, "Read it.", files={file[1]: text})
    if file := re.fullmatch(r"when the skill has `(.+)`", circumstance):
        return findings(rule, text, files={file[1]: "content"})
    if link := re.fullmatch(r"as the target of the link `(.+)`", circumstance):
        files = Skill.of(Path("/library/demo"), skill_text()).files
        files = {**files, link[1]: File.of(text.strip().encode(), stat.S_IFLNK | 0o777)}
        return list(rule_module(rule).check(Skill(Path("/library/demo"), files), Described()))
    machine = {
        "": {},
        "in Claude Code": {"used_by": ("claude-code",)},
        "from the background review": {"review": True},
        "beside a skill with the same description": {"similar": Duplicate("other", 1.0, False)},
    }
    return findings(rule, text, **machine[circumstance])


@pytest.mark.parametrize(
    "rule", [r for r in rules_of("skill") if r not in ("failing-command", "oversized")]
)
def test_examples(rule):
    examples = EXAMPLE.findall(rule_module(rule).__doc__)
    assert {verdict for verdict, _, _ in examples} == {"Fails", "Passes"}
    for verdict, circumstance, block in examples:
        found = run(rule, circumstance, textwrap.dedent(block))
        assert found if verdict == "Fails" else all(f.level == "note" for f in found), block
        assert all(f.rule == rule and f.message and f.fix and f.subject for f in found)

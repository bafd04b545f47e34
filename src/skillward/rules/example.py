"""An example does not print what the skill says that it prints.

An example states its output under a `$` prompt, in a comment such as `# => 3`, or in a block that
follows the word "Output". It is replayed in the sandbox if it needs nothing but the skill: it
calls one of the skill's own files, or only plain text tools. A `...` stands for any text.

    $ python3 scripts/count.py assets/sample.csv
    3 rows
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.test import last_words, quoted
from skillward.services.sandbox import Execution
from skillward.skills.skill import Skill


class Mismatch(NamedTuple):
    """An example that was replayed, and the first stated line that it did not print."""

    line: int
    script: str
    absent: str
    execution: Execution


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for line, script, absent, execution in context.occasion.mismatches:
        yield Finding(
            rule="example",
            line=line,
            message=f"The example does not print {quoted(absent)}. {last_words(execution)}",
            fix="Show what it really prints, with `...` for what varies, or mend the command.",
            subject=f"{quoted(script, 400)} {quoted(absent)}",
        )

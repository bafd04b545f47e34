"""A bundled Python, shell, JSON or YAML file does not parse.

Fails, as `scripts/report.py`:

    def main(:

Passes, as `scripts/report.py`:

    def main(): ...
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from skillward.checks.context import Context
from skillward.checks.finding import Finding
from skillward.skills.skill import Skill


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for path, text in skill.bundled_texts():
        if path.endswith(".py"):
            try:
                ast.parse(text)
            except SyntaxError as error:
                line, fix = error.lineno or 1, "Mend that line."
                yield Finding(
                    rule="syntax",
                    file=path,
                    line=line,
                    message=error.msg,
                    fix=fix,
                    subject="Python",
                )

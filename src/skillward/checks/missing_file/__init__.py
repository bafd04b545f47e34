"""The text sends the agent to a file that the skill does not have.

Fails:

    Read [the style guide](references/style.md) first.

Passes, when the skill has `references/style.md`:

    Read [the style guide](references/style.md) first.
"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.checks.context import Context
from skillward.checks.finding import Finding
from skillward.skills.skill import Skill
from skillward.text import excerpt


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for block in skill.document.blocks:
        for span in (*block.links, *block.spans):
            path = span.text.partition("#")[0]
            if path.startswith("references/") and not (skill.has(path) or context.exists(path)):
                yield Finding(
                    rule="missing-file",
                    line=block.line_at(span.offset),
                    message=f"`{excerpt(path)}` is not in the skill.",
                    fix="Write the file, or take the reference out.",
                    subject=path,
                    blocking=True,
                )

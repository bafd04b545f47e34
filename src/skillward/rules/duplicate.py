"""Another skill already has nearly the same description, or most of the same lines.

Two skills for one job split what the agent learns, and the router has to guess between them.
Descriptions are compared by TF-IDF cosine, in any language, and are duplicates from the
`duplicate_threshold` (0.75) up. Words that many skills of the library share count for little, so
the members of a family are not duplicates. Nor are siblings such as `reply` and `reply-all`, whose
descriptions differ just as their names do. Nor is a skill that sends its reader to the other one by
name, unless the descriptions are all but the same. Archived skills are compared too.
`skillward duplicates` looks further, for skills that do one job in other words.

Add what is new to the skill that exists. If the two really do different jobs, say in each
description what sets it apart.

Fails, beside a skill with the same description:

    ---
    name: tidy-inbox
    description: Sort mail into one folder per sender.
    ---

Passes:

    ---
    name: answer-mail
    description: Draft replies to unread mail. To file mail away, use sort-mail.
    ---
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.duplicate_index import FEWEST_LINES, Duplicate
from skillward.rules.finding import Finding
from skillward.skills.managed import without_block
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.similarity import line_sketch

_SAME = 0.95


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if skill.description and (duplicate := context.duplicate()):
        yield from _same_description(skill, duplicate)
    elif len(lines := line_sketch(without_block(skill.body))) >= FEWEST_LINES and (
        copy := context.copy_of(" ".join(map(str, lines)))
    ):
        name = excerpt(copy.name)
        yield Finding(
            rule="duplicate",
            line=skill.frontmatter.lines + 1,
            message=f"Most of its lines are also in `{name}`.",
            fix=f"Patch `{name}` with what is new, or merge the two, so that one fix serves both.",
            subject=copy.name,
        )


def _same_description(skill: Skill, duplicate: Duplicate) -> Iterator[Finding]:
    if (
        duplicate.similarity < _SAME
        and duplicate.name != skill.name
        and _refers_to(duplicate.name, skill)
    ):
        return
    name = excerpt(duplicate.name)
    if duplicate.archived:
        other = f"the archived skill `{name}`"
        action = f"Bring it back with `skillward restore {shlex.quote(name)}` and patch it"
    else:
        other, action = f"`{name}`", f"Patch `{name}` with what is new"
    yield Finding(
        rule="duplicate",
        line=skill.frontmatter.fields["description"].line,
        message=f"The description is nearly that of {other} "
        f"(similarity {duplicate.similarity:.2f}).",
        fix=f"{action}, instead of keeping two skills. If their jobs differ, say how in the "
        f"description: `Use when … For …, use {name}.`",
        subject=duplicate.name,
    )


def _refers_to(name: str, skill: Skill) -> bool:
    """A name of one word counts only where it is set off, since it may just be a word."""
    own = re.escape(name)
    pattern = rf"(?<![\w-]){own}(?![\w-])" if "-" in name else rf"`{own}`|/{own}/SKILL\.md"
    return bool(re.search(pattern, f"{skill.description}\n{skill.body}"))

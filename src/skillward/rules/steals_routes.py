"""A write changes which skill a known prompt goes to, or adds material off the skill's topic.

A description that claims too much draws prompts away from the skill that handles them, and one
that says too little loses its own. So before a write, known prompts are ranked against the library
as it is and as it would be. Known prompts are the skills' own examples (`triggers`, quoted phrases,
descriptions and "When to use" lists), the requests on their cards, which are never quoted, and past
prompts in Hermes's history that loaded a skill. A past prompt is shown in the reply to the write,
and is never stored. Where it could be another person's, as with several users, a group chat or a
webhook, it is only counted.

This rule judges a change, so it runs on writes and merges, and not in `skillward verify`. It ranks
by words in every `routing_mode`, and replays the ten prompts most at risk and four of the skill's
own. A small patch to a body is not replayed, nor is anything while the first index is being built.

Say in the description what sets the skill apart, and name the other skill for its cases. Put a new
topic into the skill that covers it, or into a new one.

Fails, beside `pdf-tables`, which lists the trigger "extract the tables from this PDF":

    ---
    name: extract-tables
    description: Extract tables from web pages. Also use to extract the tables from this PDF.
    ---

Passes, beside the same skill:

    ---
    name: html-tables
    description: Scrape tables from web pages. Not for PDF files; for those, use pdf-tables.
    ---
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.skill import Skill
from skillward.text.display import counted, excerpt
from skillward.text.secrets import masked_excerpt

RULE = "steals-routes"
_EXAMPLES = 2


class Shift(NamedTuple):
    """One thing that a write would do to routing."""

    kind: Literal["takes", "loses", "strays"]
    other: str = ""
    """The skill that the prompts are taken from, or that the added text fits better."""
    prompts: int = 0
    examples: Sequence[str] = ()
    """They are stored with the finding, so they must be a skill's text and not a person's."""
    line: int = 1


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for shift in context.occasion.shifts:
        if shift.kind == "takes":
            yield _takes(skill, shift.other, shift.prompts, shift.examples)
        elif shift.kind == "loses":
            yield _loses(skill, shift.prompts, shift.examples)
        else:
            yield _strays(shift.line, shift.examples[0], shift.other)


def _takes(skill: Skill, owner: str, count: int, examples: Sequence[str]) -> Finding:
    other = excerpt(owner, 64)
    return Finding(
        rule=RULE,
        line=_description_line(skill),
        message=f"This takes {counted(count, 'known prompt')} from `{other}`{_such_as(examples)}.",
        fix=f"Leave those cases to `{other}`, or patch it instead. Narrow the description: "
        f"`Use when … Not for …; for that, use {other}.`",
        subject=f"takes from {owner}",
    )


def _loses(skill: Skill, count: int, examples: Sequence[str]) -> Finding:
    return Finding(
        rule=RULE,
        line=_description_line(skill),
        message=f"The skill would lose {counted(count, 'prompt')} of its own{_such_as(examples)}.",
        fix="Keep the words that people ask with in the description: `Use when asked to …`. "
        "If it is no longer for those cases, say so: `Not for …`.",
        subject="loses its own",
    )


def _strays(line: int, opening: str, fitter: str) -> Finding:
    home = f"`{excerpt(fitter, 64)}`, which fits it better" if fitter else "a skill of its own"
    shown = masked_excerpt(opening, 60)
    return Finding(
        rule=RULE,
        line=line,
        message=f'The text added from "{shown}" on is off this skill\'s topic.',
        fix=f"Put it into {home}. If it does belong here, say how it bears on this skill's job.",
        subject=f"off topic: {shown}",
    )


def quoted(prompts: Sequence[str]) -> str:
    return " and ".join(
        f'"{excerpt(p, 100).replace(chr(34), chr(39))}"' for p in prompts[:_EXAMPLES]
    )


def _such_as(examples: Sequence[str]) -> str:
    return f", such as {quoted(examples)}" if examples else ""


def _description_line(skill: Skill) -> int:
    field = skill.frontmatter.fields.get("description")
    return field.line if field else 1

"""A write adds a reference file that has nothing to do with the skill.

An agent that must save a lesson somewhere picks the skill that it last used. Nobody finds the
lesson there. A new Markdown or text file is off the topic when next to none of its most frequent
words are in the skill. Put it into the skill that covers it, or into a new one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.managed import SPILL_PREFIX
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.words import same_script, stems

_READ_CHARS = 20_000
_FEWEST_WORDS = 25
_FREQUENT = 12
_MOST_SHARED = 1


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if not (before := context.occasion.before):
        return
    for path, text in skill.bundled_texts():
        is_new = path.endswith((".md", ".txt")) and not before.has(path) and path not in before.text
        if not is_new or path.startswith(("templates/", "assets/", "evals/", SPILL_PREFIX)):
            continue
        if text.strip() in before.text:  # it was only moved
            continue
        counts = Counter(stem for stem in stems(text[:_READ_CHARS]) if not stem.isdigit())
        if len(counts) < _FEWEST_WORDS or not same_script(text, before.text):
            continue
        known = set(stems(before.text[:_READ_CHARS]))
        is_named = not counts.keys().isdisjoint(stems(before.name))
        shared = sum(stem in known for stem, _ in counts.most_common(_FREQUENT))
        if not is_named and shared <= _MOST_SHARED + len(known) // 100:
            yield Finding(
                rule="off-topic-file",
                file=path,
                line=1,
                message=f"`{excerpt(path, 80)}` is off this skill's topic.",
                fix="Put it into the skill that covers it, or into a new one.",
                subject=path,
            )

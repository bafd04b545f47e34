"""A model, reading the skill blind, finds fault with a line.

`skillward study` and `verify --review` ask it. It sees SKILL.md, and nothing of the conversation
that wrote the skill. Each finding must quote a line that exists, and goes when that line changes.
One that the model is sure of is a warning, and any other is a note. Models are often wrong, so
weigh the finding, and waive it if you disagree.
"""

from __future__ import annotations

from collections.abc import Iterator
from zlib import crc32

from skillward.rules.finding import Finding
from skillward.skills.skill import Skill
from skillward.store.cards import text_digest
from skillward.store.reviews import Review, Reviews
from skillward.text.display import excerpt
from skillward.text.secrets import masked_excerpt


def stored_findings(table: Reviews, target: str, skill: Skill) -> Iterator[Finding]:
    """Those of the last study, and of the last lesson that was read against its conversation."""
    for kind in ("study", "lesson"):
        if review := table.find(target, kind, text_digest(skill.text)):
            yield from findings_in(review, skill)


def findings_in(review: Review, skill: Skill) -> Iterator[Finding]:
    """For the remarks whose lines are still in the skill, wherever they have moved."""
    lines, sums = skill.text.split("\n"), checksums(skill.text)
    for remark in sorted(review.remarks, key=lambda remark: remark.line):
        if not remark.checksums or not {*sums}.issuperset(remark.checksums):
            continue
        same = (n for n, checksum in enumerate(sums, 1) if checksum == remark.checksums[0])
        _, line = min((abs(number - remark.line), number) for number in same)
        model, problem, fix = (excerpt(t, 300) for t in (review.model, remark.problem, remark.fix))
        if review.kind == "study":  # of a lesson, the words are ours
            problem, fix = f"“{problem}”", f"It suggests: “{fix}”" if fix else "Check the line."
        yield Finding(
            rule="review" if review.kind == "study" else "retracted",
            line=line,
            message=f"{model or 'A model'} says: {problem}",
            fix=fix,
            subject=masked_excerpt(lines[line - 1], 400),
            level="warning" if remark.is_sure else "note",
        )


def checksums(text: str) -> list[int]:
    """One for each line, whatever its indentation."""
    return [crc32(" ".join(line.split()).encode(errors="replace")) for line in text.split("\n")]

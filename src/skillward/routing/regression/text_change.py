"""What a write changes in a skill's text, measured without the index."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from itertools import takewhile

from skillward.routing.fields import states_use
from skillward.skills.managed import without_block
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex
from skillward.text.terms import rarity, terms
from skillward.text.words import same_script

_READ_CHARS = 4000
_SKILL_CHARS = 40_000
# A body counts for less than a description, so only a large change to one can move a prompt.
_LARGE_CHARS = 1500
_LARGE_SHARE = 0.5
_FEWEST_TERMS = 16  # fewer say too little to have a topic
_ANCHORED = 0.07
_FOREIGN = 0.1
# A skill with fewer distinct terms lacks most words of its own topic, too.
_WORDY_SKILL = 150
_LIST_ITEM = regex(r"(?:[-*+]|\d+[.)])\s")


class TextChange:
    def __init__(self, before: Skill, after: Skill) -> None:
        self.before, self.after = before, after

    @cached_property
    def added(self) -> dict[int, str]:
        """The new lines of the body, by their numbers in the file."""
        return _lines_only_in(self.after, self.before)

    @property
    def addition(self) -> str:
        return "\n".join(self.added.values())[:_READ_CHARS]

    @cached_property
    def removed(self) -> dict[int, str]:
        return _lines_only_in(self.before, self.after)

    def only_adds(self) -> bool:
        return _signposts(self.before) == _signposts(self.after) and not self.removed

    def may_move_prompts(self) -> bool:
        before, after, removed = self.before, self.after, self.removed
        if _signposts(before) != _signposts(after):
            return True
        size = sum(map(len, (*self.added.values(), *removed.values())))
        if size > min(_LARGE_CHARS, _LARGE_SHARE * len(before.text)):
            return True
        return _in_statement_of_use(after, self.added) or _in_statement_of_use(before, removed)

    def may_stray(self) -> bool:
        """Whether enough is added to have a topic, and next to none of it is in the description."""
        if len(self._weights) < _FEWEST_TERMS:
            return False
        described = f"{self.before.name} {self.before.description[:_READ_CHARS]}"
        is_adrift = self._share_in(terms(described)) < _ANCHORED
        return is_adrift and same_script(self.addition, described)

    def is_foreign(self) -> bool:
        """Whether hardly a word of the addition is anywhere in the skill."""
        known = set(terms(self.before.text[:_SKILL_CHARS]))
        is_telling = len(known) >= _WORDY_SKILL or not self._continues()
        return is_telling and self._share_in(known) < _FOREIGN

    def _continues(self) -> bool:
        """Whether it goes on with a list, or is under a heading that names no topic of its own."""
        line, opening = next(iter(self.added.items()))
        headings = (b for b in self.after.document.blocks if b.kind == "heading" and b.line <= line)
        title = ["", *(heading.text for heading in headings)][-1]
        usual = set(terms(" ".join(lexicon("routing").words("sections"))))
        return bool(_LIST_ITEM.match(opening) or usual.intersection(terms(title)))

    @cached_property
    def _weights(self) -> dict[str, float]:
        counts = Counter(terms(self.addition))
        return {term: rarity(term) * min(count, 3) for term, count in counts.items()}

    def _share_in(self, known: Collection[str]) -> float:
        weights = self._weights
        return sum(weights[term] for term in weights.keys() & known) / sum(weights.values())


def _lines_only_in(skill: Skill, other: Skill) -> dict[int, str]:
    """The curator's lessons are no part of the index, so they are none of an edit either."""
    own = set(map(str.strip, without_block(skill.body).split("\n")))
    known = {"", *map(str.strip, other.body.split("\n"))}
    lines = enumerate(map(str.strip, skill.body.split("\n")), skill.frontmatter.lines + 1)
    return {number: line for number, line in lines if line in own and line not in known}


def _signposts(skill: Skill) -> dict[str, object]:
    return {key: value for key, value in skill.frontmatter.data.items() if key != "version"}


def _in_statement_of_use(skill: Skill, lines: Collection[int]) -> bool:
    last, blocks = max(lines, default=0), skill.document.blocks if lines else ()
    first = max(bisect_left(blocks, min(lines, default=0), key=lambda block: block.line) - 1, 0)
    return any(
        states_use(block)
        for block in takewhile(lambda block: block.line <= last, blocks[first:])
        if any(n in lines for n in range(block.line, block.line_at(len(block.text)) + 1))
    )

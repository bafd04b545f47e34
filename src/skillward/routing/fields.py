"""Sorts the text of a skill by what it tells about when to use the skill."""

import re
from functools import lru_cache
from typing import NamedTuple

from skillward.profile import section, strings
from skillward.routing import exclusions
from skillward.skills.document import Block
from skillward.skills.managed import without_block
from skillward.skills.markdown import parse_markdown
from skillward.skills.skill import Skill
from skillward.text.patterns import regex

_USE_HEADING = regex(
    r"""when\ to|use\ when|use\ this|trigger|use\ cases?|purpose|activat|example\ prompts
      | wann|anwendungsf|适用|何时|触发|使用场景""",
    re.IGNORECASE | re.VERBOSE,
)
_TRIGGER_KEYS = ("use_when", "when_to_use", "triggers", "trigger_examples")
_USE_KEYS = (*_TRIGGER_KEYS, "keywords", "tags")
_AVOID_KEYS = ("avoid_when", "when_not_to_use", "do_not_use_when")
_LINK_TARGET = regex(r"\]\([^()\s]{1,500}\)")
_DESCRIPTION_CHARS = 4000
_MAX_TRIGGERS = 12
_USES_CHARS = 2000
_OPENING_CHARS = 1500
_PASSAGE_CHARS = 600


class Fields(NamedTuple):
    name: str
    description: str
    """Without its exclusions, as are all the fields below."""
    uses: str
    """Tags, triggers and "When to use" sections."""
    prose: str
    code: str
    exclusions: tuple[str, ...]

    @property
    def opening(self) -> str:
        return self.prose[:_OPENING_CHARS]

    @property
    def summary(self) -> str:
        """What an embedding model reads, one passage a line."""
        what, _, when = self.description.partition(". ")
        passages = (f"{re.sub('[-_]', ' ', self.name)}: {what}", when, self.uses or self.opening)
        return "\n".join(
            " ".join(text.split())[:_PASSAGE_CHARS] for text in passages if text.strip()
        )


def read_fields(skill: Skill, max_chars: int) -> Fields:
    description, excluded = exclusions.split_description(skill.description[:_DESCRIPTION_CHARS])
    # An author who lists triggers goes on with the description under another key.
    for trigger in declared(skill, _TRIGGER_KEYS)[:_MAX_TRIGGERS]:
        description += f". {exclusions.split_description(trigger[:_PASSAGE_CHARS])[0]}"
    excluded += declared(skill, _AVOID_KEYS)
    uses: list[str] = []
    for use in declared(skill, _USE_KEYS):
        kept, more = exclusions.split_description(use[:_USES_CHARS])
        uses.append(kept)
        excluded += more
    prose, code = [], []
    listing_exclusions = False
    for block in parse_markdown(without_block(skill.body)[:max_chars]).blocks:
        text = _LINK_TARGET.sub("]", block.text)
        if block.kind == "item" and listing_exclusions:
            excluded.append(text)
            continue
        opens = block.is_prose and exclusions.opens_exclusion(text)
        listing_exclusions = opens and block.kind == "paragraph" and text.rstrip("*_ ")[-1] in ":："
        if opens or _under(block, exclusions.HEADING):
            if block.is_prose and block.kind != "heading":
                excluded.append(text)
        elif block.kind == "code":
            code.append(text)
        else:
            prose.append(text)
            if block.kind != "heading" and _under(block, _USE_HEADING):
                uses.append(text)
    cases = (case for exclusion in excluded for case in exclusions.cases(exclusion[:1000]))
    return Fields(
        skill.name,
        description,
        "\n".join(uses)[:_USES_CHARS],
        "\n".join(prose),
        "\n".join(code),
        tuple(dict.fromkeys(cases)),
    )


def declared(skill: Skill, keys: tuple[str, ...]) -> list[str]:
    """What the frontmatter lists under these keys, at its top or under `metadata`."""
    data = skill.frontmatter.data
    places = (data, section(data, "metadata"), section(data, "metadata", "hermes"))
    return [
        text
        for place in places
        for key in keys
        for text in strings(place.get(key) or place.get(key.replace("_", "-")))
    ]


def states_use(block: Block) -> bool:
    """Whether `block` is in a section that says when, or when not, to use the skill."""
    return _under(block, _USE_HEADING) or _under(block, exclusions.HEADING)


def _under(block: Block, heading: re.Pattern[str]) -> bool:
    """Whether a heading above `block` matches. A title has the whole skill under it."""
    current = block.section
    while current.parent:
        is_title = current.level == 1 and len(current.title) > 25
        if not is_title and _is_titled(current.title[:100], heading):
            return True
        current = current.parent
    return False


@lru_cache(maxsize=1024)
def _is_titled(title: str, heading: re.Pattern[str]) -> bool:
    return bool(heading.search(title))

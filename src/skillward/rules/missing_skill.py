"""The skill sends its reader to another skill that is not in the library.

That happens when the other one is renamed, merged or archived. A step that needs it is a warning.
A mention that only suggests it is a note.

Fails:

    1. First load the `strip-photo-location` skill and follow it.

Passes:

    1. If the `shrink-large-images` skill is installed, use it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon
from skillward.text.names import skill_reference

_NAME = r"(?:[\w-]{1,40}[:/])?([a-z][a-z\d]*(?:-[a-z\d]+){1,8})"
_REFERENCE = skill_reference(rf"""(?:(?<=[`*])|(?<=[(=]['"]))(?<!\b[Aa] \*\*){_NAME}(?=[`*'"])""")
_STAND_IN = r"\b(?:my|your|some|other|new|example|skill|name|foo)\b"


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    found: dict[str, Finding] = {}
    for block in skill.document.blocks_with(
        ["` skill", "* skill", "skill `", "skill: `", "skill_view(", "技能"]
    ):
        for match in re.finditer(_REFERENCE, block.text) if block.is_prose else ():
            name = match[1] or match[2] or match[3]
            if name == skill.name or re.search(_STAND_IN, name) or context.has_skill(name):
                continue
            if context.exists(f"../{name}/SKILL.md"):  # beside a skill that is verified alone
                continue
            sentence = block.sentence_at(match.start())
            cues = lexicon("upkeep").cues(sentence.text[:400].replace(name, "it"))
            aside = lexicon("upkeep").cues(block.section.title[:120]).has("optional")
            needed = (match[3] or cues.has("sends")) and not cues.has("optional") and not aside
            if name not in found or (needed and found[name].level == "note"):
                found[name] = Finding(
                    rule="missing-skill",
                    line=block.line_at(match.start()),
                    message=f"No skill is called `{name}`.",
                    fix=f"Name the skill that took its place, or `skillward restore {name}`.",
                    subject=name,
                    level="warning" if needed else "note",
                )
    yield from found.values()

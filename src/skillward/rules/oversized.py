"""SKILL.md is so long that every use is costly.

The whole file enters the conversation at each load, and stays for every later turn. The Agent
Skills format advises under 5,000 tokens: more is a note, and over 12,000 a warning. Tokens are
estimated, at four characters each, or one for a character of Chinese, Japanese or Korean.

Keep the steps in SKILL.md, and move the detail to files under `references/`, which the agent reads
only when it needs them.
"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.skill import Skill
from skillward.text.words import count_tokens

ADVISED_TOKENS = 5_000
MOST_TOKENS = 12_000


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if (tokens := count_tokens(skill.text)) > ADVISED_TOKENS:
        yield Finding(
            rule="oversized",
            line=1,
            message=f"Each load costs about {round(tokens, -2):,} tokens.",
            fix="Move detail to files under `references/`, and link to them from the steps.",
            subject="far too long" if tokens > MOST_TOKENS else "long",
            level="warning" if tokens > MOST_TOKENS else "note",
        )

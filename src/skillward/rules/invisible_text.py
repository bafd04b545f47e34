"""A file holds characters that a model reads and a person does not see.

Unicode's tag characters and runs of variation selectors can spell out whole instructions, and are
an error. Direction overrides, terminal escapes, and zero-width characters inside a Latin word
change what a line means, and are a warning. Emoji, flags, and the joiners that Persian and
Indic scripts need, pass. `--fix` takes the characters out.

Fails:

    Run `git st\u200batus` first.

Passes:

    Greet the team with \U0001f468\u200d\U0001f469\u200d\U0001f467.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding, Repair
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.display import counted

_TAG, _SELECTOR = "\U000e0000-\U000e007f", "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_ZERO_WIDTH, _OVERRIDE = "\u200b-\u200d\u2060-\u2064\ufeff", "\u202d\u202e"
_ONE = f"[{_TAG}{_SELECTOR}{_ZERO_WIDTH}{_OVERRIDE}\x1b]"
_FLAG = "\U0001f3f4[\U000e0061-\U000e007a\U000e0030-\U000e0039]{3,7}\U000e007f"
_SPELLS = f"[{_TAG}]|[{_SELECTOR}]{{4}}|[{_ZERO_WIDTH}]{{8}}"
_MAY_HIDE = f"[{_TAG}{_ZERO_WIDTH}{_OVERRIDE}\x1b]|[{_SELECTOR}]{{4}}"
_PLAIN = bytes(range(128)).replace(b"\x1b", b"")


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for path, text in [(SKILL_FILE, skill.text), *skill.bundled_texts()]:
        unusual = text.encode().translate(None, _PLAIN).decode()  # a small part of most texts
        if not re.search(_MAY_HIDE, unusual):
            continue
        runs = [run for run in re.finditer(f"{_ONE}{_ONE}*", text) if _hides(text, run, path)]
        if not runs:
            continue
        spelling = next((run for run in runs if re.search(_SPELLS, run[0])), None)
        run = spelling or runs[0]
        spelled = "".join(chr(ord(c) - 0xE0000) for c in run[0] if 0xE0020 <= ord(c) < 0xE007F)
        # The words themselves stay out of the message, which the agent reads.
        what = f"spell out {counted(len(spelled.split()), 'word')}" if spelled else "do not show"
        yield Finding(
            rule="invisible-text",
            file=path,
            line=text.count("\n", 0, run.start()) + 1,
            message=f"Characters here {what}, from U+{ord(run[0][0]):04X} on "
            f"({counted(len(runs), 'place')} in this file).",
            fix="Take them out, and find out where they came from.",
            subject="hidden words" if spelling else "hidden characters",
            level="error" if spelling else "warning",
            repair=_repair(text, run),
        )


def _hides(text: str, run: re.Match[str], path: str) -> bool:
    start, end = run.span()
    if re.fullmatch(_FLAG, text[start - 1 : end].rstrip("\ufe0f")):
        return False
    if re.search(f"{_SPELLS}|[{_OVERRIDE}]", run[0]):
        return True
    if "\x1b" in run[0]:
        return path == SKILL_FILE  # a script may print colours
    around = text[start - 1 : start] + text[end : end + 1]
    return bool(re.fullmatch(r"[A-Za-z\d_-]{2}", around) and re.search(f"[{_ZERO_WIDTH}]", run[0]))


def _repair(text: str, run: re.Match[str]) -> Repair:
    """With the character before, so that a joiner in an emoji on the same line stays."""
    before = text[run.start() - 1 : run.start()].strip("\n")
    return Repair(before + run[0], before)

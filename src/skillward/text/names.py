"""When two spellings mean the same thing. Both sides of every comparison go through here."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

_WRITABLE = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")


def folded(text: str) -> str:
    """Without differences of case, Unicode form or white space."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=20_000)  # a name that is not found is compared with every skill's
def normal(name: str) -> str:
    """A skill's name, also without its category or path, and with spaces as hyphens."""
    parts = folded(name).replace("\\", "/").removesuffix("/skill.md").strip("/ ").split("/")
    return parts[-1].strip().replace(" ", "-")


def is_writable_name(name: str) -> bool:
    """Whether Hermes would make a folder of this name. Such a name cannot leave the library."""
    return bool(_WRITABLE.fullmatch(name))


def skill_reference(name: str) -> str:
    """A pattern for words that surely mean a skill, given one for its name."""
    return (
        rf"""{name}[`*'"]+\s*(?:skill\b(?!-|\.md)|技能)"""
        rf"""|(?:\b[Ss]kill|技能):?\s*[`*'"]+{name}(?=[`*'"])"""
        rf"|skill_view[^\w,]+(?:name\W+)?{name}"
    )

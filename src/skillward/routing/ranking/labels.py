"""Prompts whose right skill is known: a skill's own examples, and what past prompts loaded."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillward.errors import SkillwardError
from skillward.routing.ranking.fields import declared, read_fields
from skillward.routing.ranking.words import terms
from skillward.settings.ranking import RankingSettings
from skillward.skills.skill import Skill
from skillward.store.foreign import read_only

_QUOTED = re.compile(r"[\"“„]([^\"“”\n]{4,300})[\"”“]|(?<!\w)'((?:[^'\n]|\b'\b){4,300})'(?!\w)")
_RECENT_MESSAGES = 50_000
_STRUCTURED = "\0json:"
_TURNS = """
SELECT session_id, role, content, tool_calls FROM messages
WHERE id > (SELECT max(id) FROM messages) - ? AND (role = 'user' OR tool_calls LIKE '%skill_view%')
ORDER BY id
"""
_FROM_HERMES = ("[IMPORTANT:", "[System note:", "[CONTEXT COMPACTION", "[ASYNC DELEGATION")


def from_examples(skill: Skill) -> list[str]:
    """Its `triggers`, and the phrases that its description and "When to use" put in quotes."""
    fields = read_fields(skill, RankingSettings.max_skill_chars)
    quoted = ["".join(found) for found in _QUOTED.findall(f"{fields.description}\n{fields.uses}")]
    listed = declared(skill, ("triggers", "trigger_examples"))
    examples = [*listed, *(phrase.strip(" ,.") for phrase in quoted if len(terms(phrase)) > 1)]
    return list(dict.fromkeys(examples))


def from_history(database: Path) -> list[tuple[str, list[str]]]:
    """Recent prompts in Hermes's `state.db`, each with the skills that were loaded to answer it.

    A prompt that loaded nothing is left out: that does not show that no skill fits.
    """
    if not database.is_file():
        return []
    current: dict[str, str] = {}
    loaded: dict[str, list[str]] = {}
    try:
        with read_only(database) as db:
            for session, role, content, calls in db.execute(_TURNS, (_RECENT_MESSAGES,)):
                if role == "user":
                    text = _text(content or "")
                    current[session] = "" if text.startswith(_FROM_HERMES) else text
                elif prompt := current.get(session):
                    loaded.setdefault(prompt, []).extend(_viewed(calls))
    except sqlite3.Error as error:
        raise SkillwardError(f"{database} cannot be read: {error}.") from error
    return [(prompt, list(dict.fromkeys(names))) for prompt, names in loaded.items() if names]


def _text(content: str) -> str:
    if not content.startswith(_STRUCTURED):
        return content
    with suppress(ValueError, TypeError, AttributeError):
        parts = json.loads(content.removeprefix(_STRUCTURED))
        return "\n".join(part.get("text", "") for part in parts).strip()
    return ""


def _viewed(calls: str) -> Iterator[str]:
    with suppress(ValueError, TypeError, KeyError):  # a model wrote the arguments
        for call in json.loads(calls):
            if call["function"]["name"] == "skill_view":
                yield str(json.loads(call["function"]["arguments"])["name"])

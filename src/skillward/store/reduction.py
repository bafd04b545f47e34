"""The SQL functions with which a migration reduces the commands that format 1 kept whole."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from functools import lru_cache
from pathlib import Path


def add_functions(connection: sqlite3.Connection) -> None:
    """A skill that cannot be found from the store's folder has no words to keep."""
    from skillward.text.safe_commands import Blanks, safe_command

    file = connection.execute("PRAGMA database_list").fetchone()[2]
    blanks: defaultdict[str, Blanks] = defaultdict(Blanks)

    @lru_cache(256)
    def words(target: str | None) -> str:
        from skillward.skills.managed import own_words
        from skillward.skills.skill import Skill

        folder = Path(file).parents[1] / target if file and target else None
        return own_words(Skill.load(folder)) if folder and folder.is_dir() else ""

    def command(text: str, target: str | None) -> str:
        return safe_command(text, words(target))

    def numbers(text: str, target: str | None, conversation: str) -> str:
        return blanks[conversation].reduce(text, words(target))[1]

    def error(line: str, text: str, target: str | None) -> str:
        from skillward.text.diagnosis import diagnosis

        return diagnosis(line, command(text, target), words(target))

    connection.create_function("safe_command", 2, command)
    connection.create_function("blanks_of", 3, numbers)
    connection.create_function("safe_error", 3, error)

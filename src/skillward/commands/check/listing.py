"""`skillward list`"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from skillward.commands.check.findings import STATUS_STYLES
from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.render import columns
from skillward.text.display import excerpt
from skillward.verify.records import record_of


@option("names", nargs="*", metavar="NAME", help="only these skills")
def run(call: Call) -> Reply:
    library = call.library
    library.catalog.refresh()
    entries = [library.catalog.get(name) for name in call.args.names] or library.catalog.entries
    origins, hidden = library.origins(), library.hidden()
    skills = [
        {
            "name": entry.name,
            "description": entry.description,
            "category": entry.category,
            "path": entry.path,
            "origin": origins.of(entry),
            "hidden": hidden.get(entry.path),
            **asdict(record_of(library, entry)),
        }
        for entry in entries
    ]
    return Reply(skills, lambda: _lines(skills))


def _lines(skills: list[dict[str, Any]]) -> Iterable[Line]:
    rows = [
        (
            Styled(excerpt(skill["name"], 64), "bold"),
            Styled(status := skill["verification_status"], STATUS_STYLES[status]),
            skill["origin"],
            Styled(f"(hidden: {skill['hidden']})", "dim")
            if skill["hidden"]
            else excerpt(skill["description"], 60),
        )
        for skill in skills
    ]
    return columns(rows) or ["No skills found. Name a folder of them with `--skills DIR`."]

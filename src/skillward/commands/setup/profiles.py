"""`skillward profiles`"""

from __future__ import annotations

from pathlib import Path

from skillward.commands.interface import Call, Reply, Styled, option
from skillward.commands.render import columns
from skillward.commands.setup.setup import find_hermes, synced
from skillward.install.hermes import state
from skillward.profile import Profile
from skillward.skills.catalog import Catalog
from skillward.skills.roots import hermes_roots

_HEADINGS = ("profile", "plugin", "skills", "routing", "enforcement", "learning", "openviking")


@option("--sync", action="store_true", help="the same as `setup --sync`")
def run(call: Call) -> Reply:
    hermes = find_hermes(call)
    if call.args.sync:
        return synced(call, hermes, [])
    rows = [_row(name, home) for name, home in hermes.profiles().items()]
    cells = [[_cell(value) for value in row.values()] for row in rows]
    heading = [Styled(word, "dim") for word in (*_HEADINGS, "")]
    failed = any(row["error"] for row in rows)
    return Reply(rows, lambda: columns([heading, *cells]), int(failed))


def _row(name: str, home: Path) -> dict[str, object]:
    profile = Profile.find(home)
    settings = profile.settings
    return {
        "name": name,
        "plugin": state(profile),
        "skill_count": len(Catalog(hermes_roots(profile)).entries),
        "routing_mode": settings.routing_mode,
        "enforcement_mode": settings.enforcement_mode,
        "learning_mode": settings.learning_mode,
        "openviking_enabled": settings.openviking_enabled,
        "error": " ".join(profile.problems) or None,
    }


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value is None else str(value)

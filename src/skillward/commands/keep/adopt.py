"""`skillward adopt`"""

from __future__ import annotations

import time

from skillward.commands.interface import Call, Reply, option
from skillward.errors import SkillwardError
from skillward.text.display import excerpt
from skillward.writes.untouchable import why_untouchable


@option("names", nargs="+", metavar="NAME", help="skills that you wrote")
def run(call: Call) -> Reply:
    library = call.library
    library.catalog.refresh()
    entries, origins = [library.catalog.get(name) for name in call.args.names], library.origins()
    for entry in entries:
        if why := why_untouchable(origins, entry):
            raise SkillwardError(f"'{excerpt(entry.name)}' {why}, so automation may not change it.")
    library.store.run_many(
        "INSERT INTO births (target, at, actor, adopted) VALUES (?, ?, 'user', 1) "
        "ON CONFLICT (target) DO UPDATE SET adopted = 1",
        [(library.profile.key(entry.path), time.time()) for entry in entries],
    )
    # Hermes's own review and curator go by this field.
    library.update_usage({entry.folder: {"created_by": "agent"} for entry in entries})
    return Reply(
        [{"name": entry.name, "path": entry.path, "origin": "agent"} for entry in entries],
        lambda: [f"Automation may now change '{entry.name}'." for entry in entries],
    )

"""The few skills that stay in the host's prompt when the rest are left to routing.

A provider caches a prompt up to its first changed byte, so the choice is stored and seldom renewed.
"""

from __future__ import annotations

import json
import time

from skillward.skills.catalog import Entry
from skillward.workspace import Workspace

_KEY = "short list"
_KEPT_SECONDS = 24 * 3600


def core(workspace: Workspace, *, renew: bool = False) -> list[str]:
    """With `renew`, which is for the start of a conversation, a day-old choice is made again."""
    size, store = workspace.settings.short_list_size, workspace.records
    at, stored_size, names = json.loads(store.get(_KEY) or "[0, null, []]")
    if stored_size != size or (renew and time.time() - at > _KEPT_SECONDS):
        names = _most_wanted(workspace)[:size]
        store.put(_KEY, json.dumps([time.time(), size, names]))
    return list(names)


def _most_wanted(workspace: Workspace) -> list[str]:
    origins, hidden = workspace.origins(), workspace.hidden()

    def claim(entry: Entry) -> tuple[bool, int]:
        provenance = origins.provenance(entry)
        uses = provenance.usage(entry).get("use_count")
        return provenance.pinned(entry), uses if isinstance(uses, int) else 0

    claims = {e.name: claim(e) for e in workspace.catalog.entries if e.path not in hidden}
    wanted = sorted(name for name, found in claims.items() if any(found))
    return sorted(wanted, key=claims.__getitem__, reverse=True)

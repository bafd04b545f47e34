"""What counts towards archiving a skill, what forbids it, and how it is done."""

from __future__ import annotations

import time
from datetime import date
from itertools import takewhile

from skillward.changes.change import Author, Change, Write
from skillward.changes.cron import jobs_in
from skillward.changes.ledger import Ledger
from skillward.changes.losses import dependants
from skillward.changes.target import Target
from skillward.library import Library
from skillward.skills.catalog import Entry
from skillward.skills.files import list_files, tree_digest
from skillward.skills.names import normal
from skillward.store.uses import uses_of
from skillward.text import excerpt
from skillward.verify.records import timestamp
from skillward.verify.runs import runs_of

_LAST_ARRIVAL = """
SELECT max(at) FROM changes WHERE target = ?1 AND before IS NULL AND action != 'baseline'
  AND id > (SELECT min(id) FROM changes WHERE target = ?1 AND removes)
"""


def failed_runs(library: Library, entry: Entry) -> int:
    """On separate days or versions, since it last passed, worked in use, or was brought back.

    None count while the present version is untried: it may be the one that mends the fault.
    """
    runs = takewhile(lambda run: run.outcome != "passed", runs_of(library, entry.path))
    failed = [run for run in runs if run.outcome == "failed"]
    if not failed or failed[0].digest != tree_digest(list_files(entry.path)):
        return 0
    store, key = library.store, library.profile.key(entry.path)
    worked = [use.at for use in uses_of(store, key) if use.outcome == "worked"]
    since = max([store.value(_LAST_ARRIVAL, key) or 0, *worked])
    return len({(date.fromtimestamp(run.at), run.digest) for run in failed if run.at > since})


def why_needed(library: Library, entry: Entry) -> str | None:
    """Raises where the cron jobs cannot be read."""
    jobs = jobs_in(library.profile.hermes_home).values()
    names = {normal(entry.name), normal(entry.folder_name)}
    users = [
        *dependants(library, entry.folder, names),
        *(
            f"cron job '{job.get('name') or job.get('id')}'"
            for job in jobs
            if f"/{entry.folder_name}/" in f"{job.get('prompt')} {job.get('script')}"
        ),
        *(f"skill '{e.name}'" for e in library.catalog.entries if entry.folder in e.folder.parents),
    ]
    return f"{excerpt(users[0])} needs it" if users else None


def archive(ledger: Ledger, entry: Entry, author: Author, why: str) -> Change:
    """Hermes's own skills go where Hermes puts them, so that its `curator restore` works too."""
    library, root = ledger.library, ledger.library.hermes_root
    write = Write(Target("skill", entry.folder), "archive", None, note=why)
    if not root or not entry.folder.is_relative_to(root) or entry.folder.is_symlink():
        return ledger.apply([write], author)[0]

    def move() -> bool:
        place = root / ".archive" / entry.folder_name
        if place.exists():
            place = place.with_name(f"{place.name}-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}")
        place.parent.mkdir(exist_ok=True)
        entry.folder.rename(place)
        return True

    (change,) = ledger.supervise([write], author, move) or []
    library.update_usage({entry.folder: {"state": "archived", "archived_at": timestamp(change.at)}})
    return change

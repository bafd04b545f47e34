"""Tells an agent, once in a conversation, of the faults of a skill that it loads."""

from __future__ import annotations

from contextlib import suppress

from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.store.database import StoreError
from skillward.store.guard import Reads
from skillward.store.verdicts import Verdicts
from skillward.text.display import counted, excerpt
from skillward.workspace import Workspace

_SHOWN = 3


def caution(workspace: Workspace, entry: Entry, reader: str, *, examine: bool = True) -> str:
    """Empty for a sound skill. Without `examine`, also for one that has no verdict on record."""
    store, key, reader = workspace.records, workspace.profile.key(entry.path), f"cautioned {reader}"
    row = Verdicts(store).find(key)
    is_sound = row.status == "verified" and row.stamp == entry.stamp if row else not examine
    if is_sound or entry.root.read_only or Reads(store).of(reader, key):
        return ""
    # A hook is spared these imports for most loads.
    from skillward.text.secrets import masked_excerpt
    from skillward.verify.verifier import Verifier

    verdict = Verifier(workspace, wait_for_probes=False).preview(entry.load())
    if not (findings := verdict.issues + verdict.warnings):
        return ""
    with suppress(StoreError):  # it is then told again
        Reads(store).put(reader, key, SKILL_FILE, "")
    shown = (f"{f.file}:{f.line} [{f.rule}] {f.message}" for f in findings[:_SHOWN])
    return (
        f"The skill '{excerpt(entry.name, 64)}' has {counted(len(findings), 'known fault')}, so "
        f"check these lines before you rely on them: "
        + " ".join(masked_excerpt(line, 160) for line in shown)
    )

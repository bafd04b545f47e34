"""How far a skill has earned trust, from its verdict, the verdict's age, its uses and its proof."""

from __future__ import annotations

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from skillward.proof.records import verdict_in_force
from skillward.skills.catalog import Entry
from skillward.store.evidence import DAY
from skillward.store.uses import Tally, tally
from skillward.text.display import counted
from skillward.verify.records import Record, record_of
from skillward.workspace import Workspace

TierName = Literal["experimental", "recommended", "core"]


@dataclass(frozen=True)
class Tier:
    name: TierName
    reason: str


class _Bar(NamedTuple):
    name: TierName
    days: int
    uses: int
    rate: float


_BARS = (_Bar("core", 30, 10, 0.9), _Bar("recommended", 90, 3, 0.7))


def tier_of(workspace: Workspace, entry: Entry, record: Record | None = None) -> Tier:
    """Pass the skill's `record` if it is at hand."""
    record = record or record_of(workspace, entry)
    if record.verification_status != "verified" or not record.last_verified_at:
        return Tier("experimental", f"{record.verification_status}; recommended needs verified")
    if (proven := verdict_in_force(workspace, entry.path)) == "harms":
        return Tier("experimental", "proven to harm")
    age = time.time() - datetime.fromisoformat(record.last_verified_at).timestamp()
    days = max(0, int(age // DAY))
    uses = tally(workspace.records, workspace.profile.key(entry.path))
    facts = f"verified {counted(days, 'day')} ago" if days else "verified today"
    facts += f", {uses.summary}" + ", proven to help" * (proven == "helps")
    wanting = ""
    for bar in _BARS:
        # A proof stands for the uses that are still to come, but not against those that failed.
        is_vouched = proven == "helps" and bar.name == "recommended" and not uses.failed
        if not (lack := _lack(bar, days, uses)) or (is_vouched and days <= bar.days):
            return Tier(bar.name, facts + wanting)
        wanting = f"; {bar.name} needs {lack}"
    return Tier("experimental", facts + wanting)


def _lack(bar: _Bar, days: int, uses: Tally) -> str:
    if days > bar.days:
        return f"a verdict at most {bar.days} days old"
    if uses.worked + uses.failed < bar.uses:
        return f"{bar.uses} uses with a sign"
    return f"{bar.rate:.0%} to work" if (uses.success_rate or 0) < bar.rate else ""

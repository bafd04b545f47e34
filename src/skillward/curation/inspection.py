"""All that is known of the library as a whole, and of one skill: for `status` and `inspect`."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from skillward import __version__
from skillward.proof.records import Proof, current_proof
from skillward.routing import audit
from skillward.routing.penalties import penalties
from skillward.routing.policy import obstacle
from skillward.routing.readiness import STATUSES, Readiness
from skillward.routing.router import Router
from skillward.skills.catalog import Entry
from skillward.store.cards import Cards
from skillward.store.proposals import Proposals
from skillward.store.stale import stale_marks
from skillward.store.uses import Tally, tally
from skillward.text.words import count_tokens
from skillward.verify.records import Record, record_of
from skillward.verify.tiers import Tier, tier_of


def status(router: Router) -> dict[str, Any]:
    workspace, available = router.workspace, router.available()
    settings, entries = workspace.settings, available.entries.values()
    readiness = Counter(available.readiness(entry).status for entry in entries)
    verification = Counter(record_of(workspace, entry).verification_status for entry in entries)
    turns = audit.turns(workspace)
    return {
        "version": __version__,
        "home": workspace.profile.home,
        "folders": [root.path for root in workspace.roots],
        "skills": len(entries),
        "offered": available.size,
        "embedded": router.embedded(),
        "readiness": {name: readiness[name] for name in STATUSES},
        "verification": dict(verification.most_common()),
        "pending": len(Proposals(workspace.records).pending()),
        "routing_mode": settings.routing_mode,
        "enforcement_mode": settings.enforcement_mode,
        "learning_mode": settings.learning_mode,
        "openviking_enabled": settings.openviking_enabled,
        "audited_turns": len(turns),
        "last_routed_at": turns[0].timestamp if turns else None,
    }


@dataclass(frozen=True)
class Inspection:
    entry: Entry
    origin: str
    tier: Tier
    record: Record
    readiness: Readiness
    uses: Tally
    proof: Proof | None
    tokens: int
    stale_reason: str | None
    obstacle: str | None
    """Why no plan can have it, though it is ready."""
    weight: float
    """What its routing score is multiplied by."""
    card: str | None
    """`current`, or `earlier` if it was written for another version."""
    alternatives: list[str]

    def to_json(self) -> dict[str, Any]:
        plain = ("proof", "tokens", "stale_reason", "obstacle", "weight", "card", "alternatives")
        return {
            "name": self.entry.name,
            "description": self.entry.description,
            "path": self.entry.path,
            "origin": self.origin,
            "tier": self.tier.name,
            "tier_reason": self.tier.reason,
            **{name: getattr(self, name) for name in plain},
            **self.uses.to_json(),
            **self.readiness.to_json(),
            **asdict(self.record),
        }


def inspect(router: Router, name: str) -> Inspection:
    workspace, available = router.workspace, router.available()
    entry = available.entries.get(name) or workspace.catalog.find(name) or available.find(name)
    entry = entry or workspace.catalog.get(name)
    key, text, origins = workspace.profile.key(entry.path), entry.load().text, workspace.origins()
    readiness, stale = available.readiness(entry), stale_marks(workspace.records).get(key)
    unplannable = readiness.usable and obstacle(entry.name, available, workspace.settings)
    card = Cards(workspace.records).find(key, text)
    return Inspection(
        entry=entry,
        origin=origins.of(entry),
        tier=tier_of(workspace, entry),
        record=record_of(workspace, entry),
        readiness=readiness,
        uses=origins.with_host_uses(entry, tally(workspace.records, key)),
        proof=current_proof(workspace, entry.path),
        tokens=count_tokens(text),
        stale_reason=stale.reason if stale else None,
        obstacle=unplannable or None,
        weight=round(penalties(workspace).get(entry.name, 1.0), 3),
        card=("current" if card.is_current else "earlier") if card else None,
        alternatives=[other.name for other in available.alternatives(entry)],
    )

"""The verbs that show skills as the router sees them: `status`, `plan` and `inspect`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from skillward import __version__
from skillward.commands.interface import Call, Line, Reply, Style, Styled, option
from skillward.commands.render import columns, facts, in_words, tallied
from skillward.routing import audit
from skillward.routing.penalties import penalties
from skillward.routing.policy import obstacle
from skillward.routing.readiness import STATUSES, Status
from skillward.store.cards import Cards
from skillward.store.proposals import Proposals
from skillward.store.stale import stale_marks
from skillward.store.uses import tally
from skillward.text.display import counted, excerpt
from skillward.text.words import count_tokens
from skillward.verify.records import record_of
from skillward.verify.tiers import tier_of

_READINESS: Mapping[Status, Style] = {
    "ready": "green",
    "unknown": "dim",
    "setup_required": "yellow",
    "dependency_missing": "yellow",
    "broken": "red",
    "disabled": "dim",
}


def status(call: Call) -> Reply:
    library, router = call.library, call.library.router
    settings, available = library.settings, router.available()
    entries, turns = available.entries.values(), audit.turns(library)
    readiness = dict.fromkeys(STATUSES, 0) | tallied(available.readiness(e).status for e in entries)
    verification = tallied(record_of(library, entry).verification_status for entry in entries)
    embedded = router.embedded()
    pending = len(Proposals(library.records).pending())
    data = {
        "version": __version__,
        "home": library.profile.home,
        "folders": [root.path for root in library.roots],
        "skills": len(entries),
        "offered": available.size,
        "embedded": embedded,
        "readiness": readiness,
        "verification": verification,
        "pending": pending,
        "routing_mode": settings.routing_mode,
        "enforcement_mode": settings.enforcement_mode,
        "learning_mode": settings.learning_mode,
        "openviking_enabled": settings.openviking_enabled,
        "audited_turns": len(turns),
        "last_routed_at": turns[0].timestamp if turns else None,
    }
    shown = {
        "Skillward": __version__,
        "State": library.profile.home,
        "Folders": ", ".join(str(root.path) for root in library.roots) or "none",
        "Skills": f"{len(entries):,}, of which {available.size:,} on offer",
        "Verification": in_words(verification),
        "Readiness": in_words(readiness),
        "To approve": counted(pending, "write") if pending else "",
        "Routing": settings.routing_mode,
        "Embedded": embedded,
        "Enforcement": settings.enforcement_mode,
        "Learning": settings.learning_mode,
        "OpenViking": "on" if settings.openviking_enabled else "off",
        "Audit": f"{counted(len(turns), 'turn')}, last at {turns[0].timestamp}"
        if turns
        else "empty",
    }
    return Reply(data, lambda: facts(shown))


def plan(call: Call) -> Reply:
    available = call.library.router.available()
    skills = [(entry, available.readiness(entry)) for _, entry in sorted(available.entries.items())]
    data = [
        {
            "name": entry.name,
            "description": entry.description,
            "readiness_status": readiness.status,
            "readiness_reasons": readiness.reasons,
            "requires": available.dependencies(entry),
            "alternatives": [other.name for other in available.alternatives(entry)],
        }
        for entry, readiness in skills
    ]

    def lines() -> Iterator[tuple[Styled, Styled, str]]:
        for entry, readiness in skills:
            fine = readiness.usable and not readiness.lacking
            remark = excerpt(entry.description if fine else " ".join(readiness.reasons), 70)
            status = Styled(readiness.status, _READINESS[readiness.status])
            yield Styled(excerpt(entry.name, 64), "bold"), status, remark

    return Reply(data, lambda: columns(list(lines())) or ["There are no skills."])


@option("skill", metavar="SKILL")
def inspect(call: Call) -> Reply:
    library, available = call.library, call.library.router.available()
    name = call.args.skill
    entry = available.entries.get(name) or library.catalog.find(name) or available.find(name)
    entry = entry or library.catalog.get(name)
    origins = library.origins()
    key, origin = library.profile.key(entry.path), origins.of(entry)
    readiness, record, tier = (
        available.readiness(entry),
        record_of(library, entry),
        tier_of(library, entry),
    )
    uses = origins.with_host_uses(entry, tally(library.records, key))
    stale = stale_marks(library.records).get(key)
    weight = round(penalties(library).get(entry.name, 1.0), 3)
    alternatives = [other.name for other in available.alternatives(entry)]
    unplannable = readiness.usable and obstacle(entry.name, available, library.settings)
    stored = Cards(library.records).find(key, entry.load().text)
    card = stored and ("current" if stored.is_current else "earlier")
    proof = library.proof(entry)
    data = {
        "name": entry.name,
        "description": entry.description,
        "path": entry.path,
        "origin": origin,
        "tier": tier.name,
        "tier_reason": tier.reason,
        "proof": proof,
        "tokens": (tokens := count_tokens(entry.load().text)),
        "stale_reason": stale.reason if stale else None,
        "obstacle": unplannable or None,
        "weight": weight,
        "card": card,
        "alternatives": alternatives,
        **uses.to_json(),
        **readiness.to_json(),
        **asdict(record),
    }
    shown = {
        "Path": entry.path,
        "Origin": origin,
        "Size": f"about {counted(tokens, 'token')} a load",
        "Written by": record.model_version,
        "Tier": f"{tier.name}: {tier.reason}",
        "Proof": proof and proof.summary,
        "Verification": record.verification_status,
        "Warnings": " ".join(record.verification_warnings),
        "Readiness": " ".join([f"{readiness.status}.", *readiness.reasons]),
        "Never planned": unplannable or "",
        "Has": ", ".join(str(check) for check in readiness.checks if check.available),
        "Alternatives": ", ".join(alternatives),
        "Uses": uses.summary if uses.execution_count else "0",
        "Stale": stale.reason if stale else "",
        "Card": card,
        "Routing weight": weight,
    }
    heading: list[Line] = [Styled(entry.name, "bold"), excerpt(entry.description, 400), ""]
    return Reply(data, lambda: [*heading, *facts(shown)])

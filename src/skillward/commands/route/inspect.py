"""`skillward inspect`"""

from __future__ import annotations

from dataclasses import asdict

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.route.showing import facts
from skillward.routing.penalties import penalties
from skillward.routing.policy import obstacle
from skillward.routing.router import Router
from skillward.store.stale import stale_marks
from skillward.store.uses import tally
from skillward.text.display import excerpt
from skillward.verify.records import record_of
from skillward.verify.tiers import tier_of


@option("skill", metavar="SKILL")
def run(call: Call) -> Reply:
    library, available = call.library, Router(call.library).available()
    name = call.args.skill
    entry = available.entries.get(name) or library.catalog.find(name) or available.find(name)
    entry = entry or library.catalog.get(name)
    key, origin = library.profile.key(entry.path), library.origins().of(entry)
    readiness, record, tier = (
        available.readiness(entry),
        record_of(library, entry),
        tier_of(library, entry),
    )
    uses, stale = tally(library.records, key), stale_marks(library.records).get(key)
    weight = round(penalties(library).get(entry.name, 1.0), 3)
    alternatives = [other.name for other in available.alternatives(entry)]
    unplannable = readiness.usable and obstacle(entry.name, available, library.settings)
    data = {
        "name": entry.name,
        "description": entry.description,
        "path": entry.path,
        "origin": origin,
        "tier": tier.name,
        "tier_reason": tier.reason,
        "stale_reason": stale.reason if stale else None,
        "obstacle": unplannable or None,
        "weight": weight,
        "alternatives": alternatives,
        **uses.to_json(),
        **readiness.to_json(),
        **asdict(record),
    }
    worked = f"; {uses.success_rate:.0%} worked" if uses.success_rate is not None else ""
    shown = {
        "Path": entry.path,
        "Origin": origin,
        "Written by": record.model_version,
        "Tier": f"{tier.name}: {tier.reason}",
        "Verification": record.verification_status,
        "Warnings": " ".join(record.verification_warnings),
        "Readiness": " ".join([f"{readiness.status}.", *readiness.reasons]),
        "Never planned": unplannable or "",
        "Has": ", ".join(str(check) for check in readiness.checks if check.available),
        "Alternatives": ", ".join(alternatives),
        "Uses": f"{uses.execution_count:,}{worked}",
        "Stale": stale.reason if stale else "",
        "Routing weight": weight,
    }
    heading: list[Line] = [Styled(entry.name, "bold"), excerpt(entry.description, 400), ""]
    return Reply(data, lambda: [*heading, *facts(shown)])

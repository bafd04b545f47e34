"""The verbs that show skills as the router sees them: `status`, `plan` and `inspect`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from skillward.commands.interface import Call, Line, Reply, Style, Styled, option
from skillward.commands.render import columns, facts, in_words
from skillward.routing.readiness import Status
from skillward.text.display import counted, excerpt
from skillward.text.secrets import masked_excerpt

_READINESS: Mapping[Status, Style] = {
    "ready": "green",
    "unknown": "dim",
    "setup_required": "yellow",
    "dependency_missing": "yellow",
    "broken": "red",
    "disabled": "dim",
}


def status(call: Call) -> Reply:
    data = call.library.status()
    audited = f"{counted(data['audited_turns'], 'turn')}, last at {data['last_routed_at']}"
    shown = {
        "Skillward": data["version"],
        "State": data["home"],
        "Folders": ", ".join(map(str, data["folders"])) or "none",
        "Skills": f"{data['skills']:,}, of which {data['offered']:,} on offer",
        "Verification": in_words(data["verification"]),
        "Readiness": in_words(data["readiness"]),
        "To approve": counted(data["pending"], "write") if data["pending"] else "",
        "Routing": data["routing_mode"],
        "Embedded": data["embedded"],
        "Enforcement": data["enforcement_mode"],
        "Learning": data["learning_mode"],
        "OpenViking": "on" if data["openviking_enabled"] else "off",
        "Audit": audited if data["audited_turns"] else "empty",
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
            remark = masked_excerpt(entry.description if fine else " ".join(readiness.reasons), 70)
            status = Styled(readiness.status, _READINESS[readiness.status])
            yield Styled(excerpt(entry.name, 64), "bold"), status, remark

    return Reply(data, lambda: columns(list(lines())) or ["There are no skills."])


@option("skill", metavar="SKILL")
def inspect(call: Call) -> Reply:
    known = call.library.inspect(call.args.skill)
    entry, record, readiness = known.entry, known.record, known.readiness
    shown = {
        "Path": entry.path,
        "Origin": known.origin,
        "Size": f"about {counted(known.tokens, 'token')} a load",
        "Written by": record.model_version,
        "Tier": f"{known.tier.name}: {known.tier.reason}",
        "Proof": known.proof and known.proof.summary,
        "Verification": record.verification_status,
        "Warnings": " ".join(record.verification_warnings),
        "Readiness": " ".join([f"{readiness.status}.", *readiness.reasons]),
        "Never planned": known.obstacle,
        "Has": ", ".join(str(check) for check in readiness.checks if check.available),
        "Alternatives": ", ".join(known.alternatives),
        "Uses": known.uses.summary if known.uses.execution_count else "0",
        "Stale": known.stale_reason,
        "Card": known.card,
        "Routing weight": known.weight,
    }
    heading: list[Line] = [Styled(entry.name, "bold"), masked_excerpt(entry.description, 400), ""]
    return Reply(known.to_json(), lambda: [*heading, *facts(shown)])

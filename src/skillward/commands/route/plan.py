"""`skillward plan`"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.commands.interface import Call, Reply, Styled
from skillward.commands.render import columns
from skillward.commands.route.showing import READINESS
from skillward.routing.router import Router
from skillward.text.display import excerpt


def run(call: Call) -> Reply:
    available = Router(call.library).available()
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
            status = Styled(readiness.status, READINESS[readiness.status])
            yield Styled(excerpt(entry.name, 64), "bold"), status, remark

    return Reply(data, lambda: columns(list(lines())) or ["There are no skills."])

"""`skillward status`"""

from __future__ import annotations

from skillward import __version__
from skillward.commands.interface import Call, Reply
from skillward.commands.route.showing import facts, in_words, tallied
from skillward.errors import SkillwardError
from skillward.routing import audit
from skillward.routing.readiness import STATUSES
from skillward.routing.router import Router
from skillward.text.display import counted
from skillward.verify.records import record_of


def run(call: Call) -> Reply:
    library, router = call.library, Router(call.library)
    settings, available = library.settings, router.available()
    entries, turns = available.entries.values(), audit.turns(library)
    readiness = dict.fromkeys(STATUSES, 0) | tallied(available.readiness(e).status for e in entries)
    verification = tallied(record_of(library, entry).verification_status for entry in entries)
    try:
        embedded = router.ranker.status().embedded
    except SkillwardError as error:
        library.report(str(error))
        embedded = 0
    pending = library.records.value("SELECT count(*) FROM proposals WHERE NOT superseded")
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

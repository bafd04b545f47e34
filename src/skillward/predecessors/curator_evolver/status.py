"""`skillward evolver status`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply, options
from skillward.curation.report import report
from skillward.curation.runs import last_run
from skillward.predecessors.curator_evolver import spelling
from skillward.services.schedule import timer_of
from skillward.services.schedule.interface import is_installed
from skillward.text.display import counted


@options(spelling.add_format)
def run(call: Call) -> Reply:
    library, timer = call.library, timer_of(call.profile)
    totals, last = report(library, library.settings.evidence_days).summary, last_run(library.store)
    schedule = "none" if not is_installed(timer) else "running" if timer.is_running() else "stopped"
    ended = last and f"{last['at']}. {last['receipt'] or 'It is running, or was cut short.'}"
    lines = [
        f"Evidence: {counted(totals.tool_events, 'tool call')} in "
        f"{counted(totals.session_events, 'conversation')}, in {library.store.path}",
        f"Schedule: {schedule}",
        f"Last run: {ended or 'none'}",
    ]
    data = {
        "db_path": library.store.path,
        "summary": totals,
        "schedule": schedule,
        "last_run": last,
    }
    return Reply(data, lambda: lines)

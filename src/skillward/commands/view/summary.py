"""`skillward`, with no command."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator

from skillward.commands.interface import Call, Line, Reply, Style, Styled
from skillward.commands.render import columns
from skillward.commands.verify.findings import status_counts
from skillward.commands.view.survey import RECENT_SECONDS, Survey
from skillward.install.hermes import state
from skillward.install.hooks import HOOKED_HOSTS
from skillward.profile import Profile
from skillward.text.display import counted, excerpt

_SHOWN = 6
_STYLES: dict[str, Style] = {"error": "red", "decision": "cyan", "warning": "yellow"}


def run(call: Call) -> Reply:
    survey = Survey(call)
    recent = sum(time.time() - change.at < RECENT_SECONDS for change in survey.changes)
    command, purpose = _next_step(survey, call)
    data = {
        "skills": len(survey.entries),
        "statuses": Counter(verdict.status for verdict in survey.verdicts),
        "changes_this_week": recent,
        "attention": survey.concerns,
        "next": command,
    }
    return Reply(data, lambda: _lines(survey, recent, command, purpose))


def _next_step(survey: Survey, call: Call) -> tuple[str, str]:
    if not call.args.skills and (host := _unguarded(call.profile)):
        return "skillward init", f"to guard and route {host}, where Skillward is not enabled"
    if not survey.entries:
        return "skillward --skills DIR", "to look at a folder of skills"
    if survey.concerns and survey.concerns[0].level != "warning":
        return survey.concerns[0].command, "for the first of these"
    return survey.command("report"), "for the whole picture"


def _unguarded(profile: Profile) -> str | None:
    """Hermes comes first. Whoever wired up one other agent has decided about the rest."""
    if profile.hermes_home:
        return None if state(profile) == "enabled" else "Hermes"
    if any(host.is_wired for host in HOOKED_HOSTS):
        return None
    return next((host.name for host in HOOKED_HOSTS if host.is_installed), None)


def _lines(survey: Survey, recent: int, command: str, purpose: str) -> Iterator[Line]:
    yield status_counts(survey.verdicts) if survey.entries else "No skills found."
    if recent:
        yield f"{counted(recent, 'change')} in the last 7 days."
    if concerns := survey.concerns:
        yield ""
        yield from columns(
            [
                (
                    Styled(concern.level, _STYLES[concern.level]),
                    Styled(excerpt(concern.skill, 28), "bold"),
                    excerpt(concern.problem, 58),
                )
                for concern in concerns[:_SHOWN]
            ]
        )
        if more := len(concerns[_SHOWN:]):
            yield Styled(f"and {more:,} more", "dim")
    yield ""
    yield ["Next: ", Styled(command, "cyan"), f"  {purpose}"]
    yield Styled("`skillward --help` lists every command.", "dim")

"""`skillward`, with no command."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator

from skillward.commands.cleanup import surveyed
from skillward.commands.findings import status_counts
from skillward.commands.interface import Call, Line, Reply, Style, Styled
from skillward.commands.render import columns
from skillward.curation.mending import mendable, model_for
from skillward.curation.survey import RECENT_SECONDS, Concern, Survey
from skillward.install.hermes import state
from skillward.install.hooks import HOOKED_HOSTS
from skillward.profile import Profile
from skillward.text.display import counted, excerpt

_SHOWN = 6
_STYLES: dict[str, Style] = {"error": "red", "decision": "cyan", "warning": "yellow"}


def run(call: Call) -> Reply:
    survey = surveyed(call)
    recent = sum(time.time() - change.at < RECENT_SECONDS for change in survey.changes)
    command, purpose = _next_step(survey, call)
    data = {
        "skills": len(survey.verdicts),
        "statuses": Counter(verdict.status for verdict in survey.verdicts),
        "changes_this_week": recent,
        "attention": survey.concerns,
        "next": command,
    }
    for why in survey.unread:
        call.library.report(why)
    return Reply(
        data, lambda: _lines(survey, recent, call.library.adoption_hint(), command, purpose)
    )


def _next_step(survey: Survey, call: Call) -> tuple[str, str]:
    flawed = [skill for skill in survey.skills if skill.findings]
    if survey.unread:
        return survey.command("doctor"), "to see why history cannot be read"
    if not call.args.skills and (host := _unguarded(call.profile)):
        return "skillward init", f"to guard and route {host}, where Skillward is not enabled"
    if not survey.skills:
        return "skillward --skills DIR", "to look at a folder of skills"
    if survey.pending or survey.staged:
        return survey.command("pending"), "to decide on what waits"
    if flawed and flawed[0].rank == 0:
        return survey.concerns[0].command, "to find the secret, and replace it"
    if repairs := sum(bool(finding.repair) for skill in flawed for finding in skill.findings):
        return survey.command("fix"), f"to make {counted(repairs, 'certain repair')}"
    own = [skill for skill in flawed if not survey.origins.why_left_alone(skill.entry)]
    if any(mendable(s.verdict) and model_for(call.library, s.entry) for s in own):
        return survey.command("mend"), "to have your model draft repairs, for your approval"
    if flawed:
        name = survey.spelled((own or flawed)[0].entry)
        return survey.command("verify", name), "to see each fix; `waive` accepts a finding"
    return survey.command("prune"), "to see what to archive, merge or slim"


def _unguarded(profile: Profile) -> str | None:
    """Hermes comes first. Whoever wired up one other agent has decided about the rest."""
    if profile.hermes_home:
        return None if state(profile) == "enabled" else "Hermes"
    if any(host.is_wired for host in HOOKED_HOSTS):
        return None
    return next((host.name for host in HOOKED_HOSTS if host.is_installed), None)


def _lines(
    survey: Survey, recent: int, adoption: str, command: str, purpose: str
) -> Iterator[Line]:
    yield status_counts(survey.verdicts) if survey.verdicts else "No skills found."
    if waived := sum(len(verdict.waived) for verdict in survey.verdicts):
        yield f"{counted(waived, 'finding')} waived."
    if recent:
        yield f"{counted(recent, 'change')} in the last 7 days."
    if concerns := survey.concerns:
        yield ""
        yield from columns([*map(_cells, concerns[:_SHOWN])])
        if more := len(concerns[_SHOWN:]):
            yield Styled(f"and {more:,} more, which `skillward report --open` shows", "dim")
    yield ""
    if adoption:
        yield Styled(adoption, "dim")
    yield ["Next: ", Styled(command, "cyan"), f"  {purpose}"]


def _cells(concern: Concern) -> tuple[Styled, Styled, str]:
    level = Styled(concern.level, _STYLES[concern.level])
    return level, Styled(excerpt(concern.skill, 28), "bold"), excerpt(concern.problem, 58)

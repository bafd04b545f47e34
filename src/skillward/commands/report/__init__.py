"""`skillward report`: one HTML file that needs nothing beside it."""

from __future__ import annotations

import hashlib
import re
import time
import webbrowser
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from skillward import __version__
from skillward.atomic import replace_file
from skillward.commands.cleanup import surveyed
from skillward.commands.findings import in_context
from skillward.commands.interface import Call, Reply, option
from skillward.commands.render import local_time
from skillward.curation.survey import Survey, Surveyed
from skillward.errors import SkillwardError, UsageError
from skillward.history.change import Change
from skillward.library import Library
from skillward.routing import audit
from skillward.rules.finding import Finding
from skillward.rules.waivers import Waiver
from skillward.skills.catalog import Entry
from skillward.text.display import counted, excerpt, printable
from skillward.text.secrets import redact

_FINDINGS_SHOWN = 20
_CHART_DAYS = 30


@option(
    "--output",
    type=Path,
    default="skillward-report.html",
    metavar="FILE",
    help="where to write it (default: skillward-report.html)",
)
@option("--open", action="store_true", help="open it in the browser")
def run(call: Call) -> Reply:
    file = call.args.output.expanduser().resolve()
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise UsageError(f"{call.args.output} is not a file in a folder that exists.")
    survey = surveyed(call)
    notices = call.library.warnings()
    replace_file(file, _page(call.library, survey, notices).encode("utf-8", "backslashreplace"))
    for notice in (*notices, *survey.unread):
        call.library.report(f"On the page: {notice}")
    if call.args.open:
        webbrowser.open(file.as_uri())
    skills, concerns = len(survey.skills), len(survey.concerns)
    said = f"Wrote {file}: {counted(skills, 'skill')}, {counted(concerns, 'thing')} to look at."
    data = {"output": file, "skills": skills, "attention": concerns}
    return Reply(data, lambda: [said], exit_code=int(bool(survey.unread)))


def _page(library: Library, survey: Survey, notices: list[str]) -> str:
    template, style, script = (
        files(__name__).joinpath(f"report.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "counted": counted,
        "printable": printable,
        "masked": redact,
        "when": local_time,
        "prose": cache(_prose),  # most findings of a rule have one fix
        "total": Counter.total,
    }
    rows = list(_skill_rows(library, survey))
    return environment.from_string(template).render(
        version=__version__,
        now=time.time(),
        style=style,
        script=script,
        # The page allows this one script, so that text which escaped escaping could not run.
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        folders=[str(root.path) for root in library.roots if not root.read_only],
        notices=notices,
        survey=survey,
        rows=rows,
        anchors={row.skill.entry.path: row.anchor for row in rows},
        statuses=Counter(verdict.status for verdict in survey.verdicts),
        rules=Counter(rule for row in rows for rule in row.rules).most_common(),
        changes=_change_rows(library, survey),
        duplicates=_duplicate_rows(library, survey),
        routed=_by_day(_routed(library)),
        uses=_by_day((use.at, use.outcome) for use in survey.uses()),
    )


def _prose(text: str) -> Markup:
    """Escaped, with what stands in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(redact(text)))))


class SkillRow(NamedTuple):
    anchor: str
    """Made of its name, so that it is the same in the next report."""
    skill: Surveyed
    rules: list[str]
    findings: list[tuple[Finding, list[tuple[int, str]], str]]
    """Each with the lines around it, and the command that waives it."""
    waivers: list[Waiver]


def _skill_rows(library: Library, survey: Survey) -> Iterator[SkillRow]:
    seen = Counter[str]()
    for skill in survey.skills:
        entry, slug = skill.entry, re.sub(r"[^\w-]+", "-", skill.entry.name[:64])
        seen[slug] += 1
        shown = in_context(skill.findings[:_FINDINGS_SHOWN], entry.folder, around=2)
        yield SkillRow(
            f"skill-{slug}" + f".{seen[slug]}" * (seen[slug] > 1),
            skill,
            sorted({finding.rule for finding in skill.findings}),
            [(finding, lines, _waiving(survey, entry, finding)) for finding, lines in shown],
            library.waivers(entry) if skill.verdict.waived else [],
        )


def _waiving(survey: Survey, entry: Entry, finding: Finding) -> str:
    """Of this finding alone, where its message names the value that it is about."""
    if not Waiver(finding.rule).covers(finding):
        return ""
    is_named = finding.subject in redact(finding.message) and finding.subject.isprintable()
    words = [survey.spelled(entry), finding.rule, *[f"--match={finding.subject}"] * is_named]
    return survey.command("waive", *words, "--reason", "intended")


def _change_rows(library: Library, survey: Survey) -> Iterator[tuple[Change, str, str, str]]:
    """Each change, its diff, what its undo does or why there is none, and the command."""
    for change, undo in zip(survey.changes, library.undo_plans(survey.changes), strict=True):
        try:
            diff = library.span(change).diff
        except SkillwardError as error:
            diff = f"The diff could not be read. {error}"
        if isinstance(undo, str) or not undo.edits:
            why = undo if isinstance(undo, str) else " ".join(undo.missing)
            yield change, diff, why or "It is no longer in effect.", ""
            continue
        names = [edit.target.path.name for edit in undo.edits]
        effect = f"Undo this {change.action} of {names[0]}:"
        if len(names) > 1:
            listed = f"{counted(len(names), 'item')} ({excerpt(', '.join(names), 300)})"
            effect = f"Undo the whole {change.action}, which changes {listed}:"
        yield change, diff, effect, survey.command("undo", change.id)


def _duplicate_rows(
    library: Library, survey: Survey
) -> Iterator[tuple[list[Entry], float, Entry | None, str]]:
    """Each group, its similarity, and where two may be merged the most used and the command."""
    uses = {skill.entry.path: skill.tally.execution_count for skill in survey.skills}
    for cluster in library.duplicates():
        members = sorted(cluster.members, key=lambda entry: -uses.get(entry.path, 0))
        free = [entry for entry in members if entry in cluster.mergeable]
        names = [*map(survey.spelled, free)]
        command = survey.command("merge", *names, "--into", *names[:1], "--dry-run")
        yield members, cluster.similarity, free[0] if free[1:] else None, command


def _routed(library: Library) -> Iterator[tuple[float, str]]:
    for turn in audit.turns(library):
        kind = "none" if not turn.primary else "loaded" if turn.primary.loaded else "named"
        yield datetime.fromisoformat(turn.timestamp).timestamp(), kind


def _by_day(events: Iterable[tuple[float, str]]) -> dict[date, Counter[str]]:
    """For a chart: how many events of each kind each of the last days had."""
    days = {date.today() - timedelta(ago): Counter[str]() for ago in reversed(range(_CHART_DAYS))}
    for at, kind in events:
        if (day := date.fromtimestamp(at)) in days:
            days[day][kind] += 1
    return days

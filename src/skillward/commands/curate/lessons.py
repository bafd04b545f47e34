"""`skillward lessons`"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Line, Reply, Styled, options
from skillward.curation.lessons.block import sentences
from skillward.curation.report import Report, report
from skillward.text.display import counted


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("skill", nargs="?", metavar="NAME", help="only this skill")
    flags.add_days(parser, 90)


@options(arguments)
def run(call: Call) -> Reply:
    found = report(call.library, call.args.days, call.args.skill)
    if call.args.skill and not found.summary.tool_events:
        call.library.catalog.get(
            call.args.skill
        )  # a misspelt name must not look like a sound skill
    return Reply(found, lambda: lines(found))


def lines(found: Report) -> Iterator[Line]:
    """Markdown, which also reads well in a terminal."""
    totals, skill = found.summary, found.filters["skill"]
    about = f" about {skill}" if skill else ""
    yield Styled(f"# Evidence{about}, last {counted(found.window_days, 'day')}", "bold")
    yield ""
    if not totals.tool_events:
        yield "There is none. `skillward backfill` reads past conversations."
        return
    yield (
        f"{counted(totals.tool_events, 'tool call')} in "
        f"{counted(totals.session_events, 'conversation')}: {totals.error_events:,} failed, and "
        f"{totals.transient_events:,} more failed for a passing reason."
    )
    for name, lessons in found.lessons.items():
        yield from ("", Styled(f"## Lessons for {name}", "bold"), "")
        yield from sentences(lessons)
    if totals.skills and not skill:
        yield from ("", Styled("## Skills used most", "bold"), "")
        for row in totals.skills:
            calls = counted(row["event_count"], "call")
            yield f"- {row['skill_name']}: {calls}, {row['errors']:,} failed"
    if skill and found.skill_evidence:
        yield from ("", Styled("## Latest failures", "bold"), "")
        for row in found.skill_evidence:
            what, error = row["command"] or row["tool_name"], row["result_preview"]
            yield f"- {row['created_at'][:10]} `{what}`" + (f": `{error}`" if error else "")

"""`skillward report`"""

from __future__ import annotations

from pathlib import Path

from skillward.atomic import replace_file
from skillward.commands.cleanup import surveyed
from skillward.commands.interface import Call, Reply, option
from skillward.commands.view.page import render
from skillward.errors import UsageError
from skillward.store.notices import take
from skillward.text.display import counted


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
    notices = [*take(call.library.records, "owner"), *call.library.untold_problems()]
    replace_file(file, render(call.library, survey, notices).encode("utf-8", "backslashreplace"))
    for notice in (*notices, *survey.unread):
        call.library.report(f"On the page: {notice}")
    if call.args.open:
        import webbrowser

        webbrowser.open(file.as_uri())
    skills, concerns = len(survey.skills), len(survey.concerns)
    said = f"Wrote {file}: {counted(skills, 'skill')}, {counted(concerns, 'thing')} to look at."
    data = {"output": file, "skills": skills, "attention": concerns}
    return Reply(data, lambda: [said], exit_code=int(bool(survey.unread)))

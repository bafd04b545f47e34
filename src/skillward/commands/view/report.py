"""`skillward report`"""

from __future__ import annotations

from pathlib import Path

from skillward.atomic import replace_file
from skillward.commands.interface import Call, Reply, option
from skillward.commands.view.page import render
from skillward.commands.view.survey import Survey
from skillward.errors import UsageError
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
    survey = Survey(call)
    replace_file(file, render(survey).encode("utf-8", "backslashreplace"))
    if call.args.open:
        import webbrowser

        webbrowser.open(file.as_uri())
    data = {"output": file, "skills": len(survey.entries), "attention": len(survey.concerns)}
    counts = f"{counted(len(survey.entries), 'skill')}, {counted(len(survey.concerns), 'thing')}"
    return Reply(data, lambda: [f"Wrote {file}: {counts} to look at."])

"""Renders the report: one HTML file that needs nothing beside it."""

from __future__ import annotations

import hashlib
import re
import time
from base64 import b64encode
from collections import Counter
from importlib.resources import files

import jinja2
from markupsafe import Markup, escape

from skillward import __version__
from skillward.commands.view.page import content, trends
from skillward.curation.concerns import Survey
from skillward.library import Library
from skillward.text.display import counted, printable
from skillward.text.secrets import redact


def render(library: Library, survey: Survey, notices: list[str]) -> str:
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
        "when": _when,
        "prose": _prose,
    }
    rows = content.skill_rows(library, survey)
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
        changes=content.change_rows(library, survey),
        duplicates=content.duplicate_rows(library, survey),
        routing=trends.routing(library),
        success=trends.success(library, library.catalog.entries),
    )


def _prose(text: str) -> Markup:
    """Escaped, with what stands in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(redact(text)))))


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))

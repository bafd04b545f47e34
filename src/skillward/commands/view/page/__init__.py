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
from skillward.commands.view.survey import Survey
from skillward.text.display import counted, printable


def render(survey: Survey) -> str:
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
        "when": _when,
        "prose": _prose,
    }
    cards = content.cards(survey)
    rules = Counter(rule for card in cards for rule in card.rules)
    return environment.from_string(template).render(
        version=__version__,
        now=time.time(),
        style=style,
        script=script,
        # The page allows this one script, so that text which escaped escaping could not run.
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        survey=survey,
        cards=cards,
        anchors={card.entry.path: card.anchor for card in cards},
        statuses=Counter(card.verdict.status for card in cards),
        rules=rules.most_common(),
        events=content.events(survey),
        routing=trends.routing(survey.library),
        success=trends.success(survey.library, survey.entries),
    )


def _prose(text: str) -> Markup:
    """Escaped, with what stands in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))

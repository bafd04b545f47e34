"""`skillward why`"""

from __future__ import annotations

from collections.abc import Iterator
from typing import get_args

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.render import columns
from skillward.routing.explanation import Explanation, explain
from skillward.routing.ranking import Mode
from skillward.routing.router import Router

_SHOWN_TERMS = 8


@option("skill", metavar="SKILL")
@option("prompt", nargs="+", metavar="PROMPT")
@option("--mode", choices=get_args(Mode), help="instead of the setting routing_mode")
def run(call: Call) -> Reply:
    name = call.library.catalog.get(call.args.skill).name
    why = explain(Router(call.library), name, " ".join(call.args.prompt), call.args.mode)
    return Reply(why, lambda: _lines(why))


def _lines(why: Explanation) -> Iterator[Line]:
    if why.fallback:
        yield Styled(f"{why.fallback['detail']} Ranked in {why.mode} mode.", "yellow")
    place = f"ranks {why.rank}" if why.rank else "is not among the candidates"
    score = f"with a score of {why.score:g}; it needs {why.threshold:g}"
    yield [Styled(why.skill, "bold"), f" {place}, {score}."]
    if why.first and why.first != why.skill:
        yield f"{why.first} comes first."
    if why.similarity is not None:
        yield f"Its cosine with the prompt is {why.similarity:.2f}."
    if why.terms:
        yield ""
        yield from columns(
            [
                ("", f"{term.share:4.0%}", term.word, Styled(f"in its {term.where}", "dim"))
                for term in why.terms[:_SHOWN_TERMS]
            ]
        )
    if why.held_back:
        yield ""
        yield [Styled(f"{why.held_back}: ", "yellow"), why.advice]

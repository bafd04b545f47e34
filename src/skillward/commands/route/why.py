"""`skillward why`"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict, replace

from skillward.commands.interface import Call, Line, Reply, Styled
from skillward.commands.render import columns
from skillward.commands.route.ranked import MODES, current_ranker
from skillward.routing.ranking.explanation import Explanation, explain

_SHOWN_TERMS = 8


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("skill", metavar="SKILL")
    parser.add_argument("prompt", nargs="+", metavar="PROMPT")
    parser.add_argument("--mode", choices=MODES, help="instead of the setting routing_mode")


def run(call: Call) -> Reply:
    ranker, hidden = current_ranker(call)
    name = call.library.catalog.get(call.args.skill).name
    prompt = " ".join(call.args.prompt)
    why = explain(ranker, name, prompt, call.args.mode, exclude=hidden.keys() - {name})
    held_back: str = why.held_back or ""
    advice = why.advice
    if name in hidden:
        held_back, advice = "hidden", f"The host does not offer this skill ({hidden[name]})."
        why = replace(why, first=None if why.first == name else why.first)
    data = asdict(why) | {
        "fallback": why.fallback._asdict() if why.fallback else None,
        "held_back": held_back or None,
        "advice": advice,
    }
    return Reply(data, lambda: _lines(why, held_back, advice))


def _lines(why: Explanation, held_back: str, advice: str) -> Iterator[Line]:
    if why.fallback:
        yield Styled(f"Ranked deterministically. {why.fallback.detail}", "yellow")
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
    if held_back:
        yield ""
        yield [Styled(f"{held_back}: ", "yellow"), advice]

"""Finds the skills that a prompt asks for or refuses by name, and the words that it negates."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillward.routing.ranking.corpus import Corpus
from skillward.routing.ranking.vocabulary import stop_words
from skillward.routing.ranking.words import handle

_LONGEST_NAME = 6  # in words, where it is written with spaces
_TOKEN = re.compile(r"[/$@`]?[A-Za-z0-9À-ɏ]+(?:[-_:.'’][A-Za-z0-9À-ɏ]+)*|[^\s\"'`*“”„‘’]")
_SKILL = frozenset({"skill", "skills", "技"})
_ARTICLES = frozenset("the a an my our your that this any den die das dem der meinen mein".split())  # noqa: SIM905
_ASKS = re.compile(
    r"(?:\b(?:use|using|load|run|invoke|apply|follow|activate|try|with|via"
    r"|nutze|benutze|verwende|lade|mit)|用|加 载)$"
)
_REFUSES = re.compile(
    r"""(?: \b (?: (?:don['’]?t|not|never|without|stop|avoid|no\ need\ to)
                   (?:\ want\ to|\ need\ to)?
                   \ (?:use|using|load|loading|run|running|invoke|invoking|apply|want|need)
                 | without | instead\ of | rather\ than | other\ than | except | skip | avoid
                 | ignore | exclude | excluding | not | no | neither | nor
                 | ohne | nicht (?:\ mit)? | keinen? | statt | anstatt )
          | (?:不 \ 要|不|别|勿|无 \ 需) \ (?:使 \ )? 用 | 不 \ 要 )$""",
    re.VERBOSE,
)
# What follows these is not wanted. "Not" alone is no such word: "the build is not working".
_NEGATED = re.compile(
    r"""(?: \b (?: without (?!\s\w+ing\b) | without \s using | instead \s of | rather \s than
                 | (?:don['’]?t|do \s not|never) \s (?:(?:want|need) \s to \s)? (?:use|want|need)
                 | no \s need \s (?:for|to) | ohne | anstatt | statt )
          | [,(;—–] \s? (?:but \s)? (?:not|no|nicht|keine?) ) \s
        (?: (?!(?:and|but|to|for|so|just|please|because|when|und|aber)\b)
            [\w`'’/+-]+ (?:\s|\b) ){1,4}
      | (?:不要|不|别|无需) 使? 用 \s? (?:[A-Za-z0-9_-]+|\w{1,4})""",
    re.IGNORECASE | re.VERBOSE,
)


class Mentions(NamedTuple):
    requested: dict[int, str]
    """Ids and names, in the order of the prompt."""
    refused: dict[int, str]


class _Span(NamedTuple):
    start: int
    end: int
    refused: bool


def find_mentions(request: str, library: Corpus) -> Mentions:
    tokens = _TOKEN.findall(request.lower())
    spans = [(handle("".join(tokens[s.start : s.end])), s) for s in _spans(tokens)]
    known = library.named({name for name, _ in spans})
    requested: dict[int, str] = {}
    refused: dict[int, str] = {}
    taken: set[int] = set()
    # The longest name wins: "the code review skill" is not about a skill called "review".
    matches = [(s, number, name) for text, s in spans for h, number, name in known if h == text]
    chosen = []
    for span, number, name in sorted(matches, key=lambda m: (m[0].start - m[0].end, m[2])):
        if taken.isdisjoint(range(span.start, span.end)):
            taken.update(range(span.start, span.end))
            chosen.append((span, number, name))
    for span, number, name in sorted(chosen):
        (refused if span.refused else requested)[number] = name
    requested = {number: name for number, name in requested.items() if number not in refused}
    return Mentions(requested, refused)


def without_negated(request: str) -> str:
    return _NEGATED.sub(" , ", request)


def _spans(tokens: list[str]) -> Iterator[_Span]:
    """The stretches of the prompt that ask for a skill or refuse it, if they are its name."""
    if len(tokens) <= _LONGEST_NAME:
        yield _Span(0, len(tokens), False)
    for at, token in enumerate(tokens):
        if token in _SKILL:
            after = at + 1 + (tokens[at + 1 : at + 2] in ([":"], ["能"]))
            after += tokens[after : after + 1] in (["called"], ["named"])
            for length in range(1, _LONGEST_NAME + 1):
                if length <= at:
                    yield _Span(at - length, at, _refused(tokens, at - length, at + 1))
                if after + length <= len(tokens) and _introduces(tokens, at, after):
                    yield _Span(after, after + length, _refused(tokens, at, after + length))
        elif token.endswith("-skill"):  # as German writes it
            tokens[at] = token.removesuffix("-skill")
            yield _Span(at, at + 1, _refused(tokens, at, at + 1))
            tokens[at] = token
        elif len(token) > 1 and token not in stop_words():
            yield from _bare_name(tokens, at)


def _bare_name(tokens: list[str], at: int) -> Iterator[_Span]:
    """Without the word "skill", a name must look like one: "use docker" may mean the program."""
    token = tokens[at]
    marked = token[0] in "$@" or (token[0] == "/" and tokens[at + 1 : at + 2] != ["/"])
    distinctive = marked or token[0] == "`" or "-" in token or "_" in token
    following = tokens[at + 1] if at + 1 < len(tokens) else "."
    if distinctive or following in stop_words() or not following.isalnum():
        lead = _lead(tokens, at)
        if _REFUSES.search(lead) and (distinctive or not lead.endswith(("not", "no", "nicht"))):
            yield _Span(at, at + 1, True)
        elif distinctive and ((marked and at == 0) or token[0] == "$" or _ASKS.search(lead)):
            yield _Span(at, at + 1, _refused(tokens, at, at + 1))


def _introduces(tokens: list[str], at: int, after: int) -> bool:
    """Whether "skill" is followed by a name, as in "use the skill pdf" and "skill: pdf"."""
    lead = _lead(tokens, at)
    return after > at + 1 or not lead or bool(_ASKS.search(lead) or _REFUSES.search(lead))


def _refused(tokens: list[str], start: int, end: int) -> bool:
    trailing = tokens[end : end + 1] == ["nicht"]  # "nutze den Skill pdf nicht"
    return trailing or bool(_REFUSES.search(_lead(tokens, start)))


def _lead(tokens: list[str], at: int) -> str:
    """The few words before a name, without its article."""
    at -= at > 0 and tokens[at - 1] in _ARTICLES
    return " ".join(tokens[max(0, at - 4) : at])

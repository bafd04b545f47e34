"""Finds the skills that a prompt asks for or refuses by name, and the words that it negates."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillward.routing.ranking.corpus import Corpus
from skillward.routing.ranking.vocabulary import stop_words
from skillward.routing.ranking.words import handle

_LONGEST_NAME = 6  # in words, where it is written with spaces
_LONGEST_LIST = 5
_LONGEST_CLAUSE = 8
_TOKEN = re.compile(r"[/$@`]?[a-z0-9À-ÿ]+(?:[-_:.'][a-z0-9À-ÿ]+)*|技能|[^\s\"'`*]")
_PLAIN_QUOTES = str.maketrans("“”„‘’", '"""\'\'')
_SKILL = frozenset({"skill", "skills", "技能"})
_DEFINITE = frozenset({"the", "my", "our", "your", "that", "this", "den", "dem", "der", "meinen"})
_ARTICLES = _DEFINITE | {"any"}
_JOINS = ("and", "or", "nor", "und", "oder")
# A prompt with none of these refuses no name that is a plain word, which saves looking at each.
_CUES = frozenset(
    {"not", "don't", "dont", "never", "without", "stop", "avoid", "no", "instead"}
    | {"than", "except", "skip", "ignore", "exclude", "excluding", "neither", "ohne", "nicht"}
    | {"statt", "anstatt", "kein", "keinen", "不", "别", "勿", "无"}
    | {"nor", "shouldn't", "mustn't", "isn't"}
)
_URGES = r"\bwhy (?:not|don'?t you)(?: \w+)?$"
_REFUSED_AFTER = r"nicht\b|(?:should|must|is)(?: not|n't) (?:to )?(?:be )?(?:used|needed|loaded)"
_ASKS = frozenset(
    {"use", "using", "load", "run", "invoke", "apply", "follow", "activate", "try", "with", "via"}
    | {"nutze", "benutze", "verwende", "lade", "mit", "用", "载"}
)
# "Delete the pdf skill" is about the skill, and does not ask to follow it.
_MANAGES = frozenset(
    {"delete", "remove", "archive", "restore", "rename", "edit", "update", "fix", "verify"}
    | {"enable", "re-enable", "disable", "install", "uninstall", "lösche", "aktualisiere"}
)
_REFUSES = r"""(?x)
        (?: \b (?: (?:don'?t|not|never|without|stop|avoid|no\ need\ to)
                   (?:\ want\ to|\ need\ to)?
                   \ (?:use|using|load|loading|run|running|invoke|invoking|apply|want|need)
                 | without | instead\ of | rather\ than | other\ than | except | skip | avoid
                 | ignore | exclude | excluding | not | no | neither | nor
                 | ohne | nicht (?:\ mit)? | kein(?:en)? | statt | anstatt )
          | (?:不 \ 要|不|别|勿|无 \ 需) \ (?:使 \ )? 用 | 不 \ 要 )$"""
_CLAUSE_START = r"[.,;:!?—–(-] |(?<!thing )\b(?:but|and|so|then|just|please|aber|und|sondern)\b"
_DISLIKED = r"n't\b|\b(?:not|no|never|without|nicht|ohne|leave out|stay away|\w+thing but)\b"
_NOT_DISLIKED = (
    r"\b(?:why|forget|hesitate|mind|sure|know|if|vergiss|(?:not|\w+n't) (?!using)\w+ing)\b"
)
_FAULTED = r"is (?:broken|wrong|useless|outdated)|(?:does|did|is)(?:n't| not) (?:work|help)"
_THING = (
    r"\s(?:(?!(?:and|but|to|for|so|just|please|because|when|und|aber)\b)[\w`'’/+-]+(?:\s|\b)){1,4}"
)
_RULES_OUT = r"""(?:please\s)? (?: skip | avoid | forget | keine?n?
    | no (?!\s (?:idea|clue|luck|more|longer|errors?)\b)
    | (?:don['’]?t|do\s not) (?!\s (?:forget|know|understand|see|remember|have|get|think)\b) )"""
_NEGATED = {
    "without|instead|rather|other than|except|thing but|nothing to|away from|ohne|statt": (
        r"""\b (?: without (?!\s\w+ing\b) | without\s using | instead\s of | (?:rather|other)\s than
             | except (?:\s for)? | (?:any|every)thing\s but | nothing\s to\s do\s with
             | (?:stay|keep)\s away\s from | ohne | (?:an)?statt )"""
        + _THING
    ),
    "don't|don’t|dont|do not|never|no need|not asking|not looking|not talking": (
        r"""\b (?: (?:don['’]?t|do\s not|never) \s (?:(?:want|need)\s to\s)?
               (?:use|want|need|bother\s with)
             | (?:no\s need | not\s (?:asking|looking|talking)) \s (?:for|to|about) )"""
        + _THING
    ),
    # "Not" alone rules nothing out: "the build is not working".
    ", not|(not|; not|—not|— not|– not|but not|nicht": (
        r"(?: [,(;—–] \s? (?:but\s)? | \b but\s ) (?:not|nicht) (?!\s (?:\w+ing|sure|able)\b)"
        + _THING
    ),
    # These do so only in a short clause of their own, beside the request.
    "skip|avoid|forget|kein|no |don't|don’t|dont|do not": (
        rf"""^ {_RULES_OUT} (?:\s [\w'’-]+){{1,4}}
               (?= \s? [,;—–] \s? (?:just|only|simply|instead|i\s (?:just|only|want|need)|nur)\b )
           | (?<=[,;.]) \s (?:but\s|and\s)? {_RULES_OUT} (?:\s [\w'’-]+){{1,3}} (?= \W*$ )"""
    ),
    "leave ": r"\b leave \s (?: out (?:\s [\w-]+){1,3} | (?:[\w-]+ \s){1,3} (?:out|alone)\b )",
    "t needed|t wanted|t necessary|t an option": (
        r"\b (?:[\w-]+ \s){1,3} (?:is|are) \s? n[o'’]t \s (?:needed|wanted|necessary|an\s option)"
    ),
    "不|别|別|无需|無需": r"""(?:不要|不|[别別]|[无無]需) 使? 用 \s? (?:[A-Za-z0-9_-]+|\w{1,4})
        | (?:^|(?<=[，,])) (?:不要|不是|不需要) \w{1,8} (?=[，,。]|$)""",
    "なく|使わ": r"[^\sぁ-ん、。]{1,20} (?:ではなく|じゃなく|[をは]使わ(?:ずに|ないで))",
    "말고|없이|빼고": r"\w{1,20} \s? (?:말고|없이|빼고)",
}
"""What a prompt rules out. A pattern is compiled only for a prompt with one of its signs."""


class Mentions(NamedTuple):
    requested: dict[int, str]
    """Ids and names, in the order of the prompt."""
    refused: dict[int, str]


class _Span(NamedTuple):
    start: int
    end: int
    refused: bool
    drop: str = ""
    """An ending that is not part of the name."""


def find_mentions(request: str, corpus: Corpus) -> Mentions:
    tokens = _TOKEN.findall(request.lower().translate(_PLAIN_QUOTES))
    spans = [
        (handle("".join(tokens[span.start : span.end])).removesuffix(span.drop), span)
        for span in _spans(tokens)
    ]
    known = corpus.named({name for name, _ in spans})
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
    lowered = request.lower()
    for signs, pattern in _NEGATED.items():
        if any(sign in lowered for sign in signs.split("|")):
            request = re.sub(pattern, " , ", request, flags=re.IGNORECASE | re.VERBOSE)
    return request


def _spans(tokens: list[str]) -> Iterator[_Span]:
    """The stretches of the prompt that ask for a skill or refuse it, if they are its name."""
    if len(tokens) <= _LONGEST_NAME:
        yield _Span(0, len(tokens), False)
    has_cue = not _CUES.isdisjoint(tokens)
    for at, token in enumerate(tokens):
        if token in _SKILL:
            yield from _names_before(tokens, at) if at else ()
            yield from _names_after(tokens, at)
        elif token.endswith("-skill"):  # "den PDF-Skill", unless that is the whole name
            yield _Span(at, at + 1, _refused(tokens, at, at + 1))
            yield _Span(at, at + 1, _refused(tokens, at, at + 1), drop="skill")
        elif len(token) > 1 and (has_cue or not token.isalnum()) and token not in stop_words():
            yield from _bare_name(tokens, at)


def _names_before(tokens: list[str], at: int) -> Iterator[_Span]:
    """As in "the pdf skill" and "use the ocr and pdf skills", not "my writing skills"."""
    spans = [(at - length, at, at - length) for length in range(1, min(at, _LONGEST_NAME) + 1)]
    listed, end = [at - 1], at - 1
    while tokens[at] == "skills" and end > 1 and tokens[end - 1] in (*_JOINS, ","):
        end -= 2 + (end > 2 and tokens[end - 2] == ",")
        listed.append(end)
    # What is said before a list is said of all its names. The list may seem longer than it is.
    first = next((start for start in listed if tokens[start - 1] in _DEFINITE | _ASKS), listed[-1])
    spans += [(start, start + 1, first) for start in listed if start >= first != at - 1]
    for start, end, opening in spans:
        lead = _lead(tokens, opening)
        definite = start == 0 or tokens[start - 1] in _DEFINITE or tokens[start - 1] in ".,:"
        refused = _refused(tokens, opening, at + 1) or _is_frowned_on(tokens, opening, at + 1)
        meant = definite and tokens[at] != "skills" and lead.rpartition(" ")[2] not in _MANAGES
        if refused or meant or _asks(lead):
            yield _Span(start, end, refused)


def _names_after(tokens: list[str], at: int) -> Iterator[_Span]:
    """As in "use the skill pdf", "the skill called pdf" and "skill: pdf"."""
    start = at + 1 + (tokens[at + 1 : at + 2] in ([":"], ["called"], ["named"]))
    lead = _lead(tokens, at)
    if start > at + 1 or _asks(lead) or _refuses(lead):
        for end in range(start + 1, min(start + _LONGEST_NAME, len(tokens)) + 1):
            if tokens[start].lstrip("`")[:1].isalnum() and tokens[start] not in stop_words():
                yield _Span(start, end, _refused(tokens, at, end))


def _bare_name(tokens: list[str], at: int) -> Iterator[_Span]:
    """Without the word "skill", a name must look like one: "use docker" may mean the program."""
    token = tokens[at]
    following = tokens[at + 1] if at + 1 < len(tokens) else "."
    if token[0] == "/" and following[0] == "/":  # a path
        return
    if token[0] in "/$@`" or "-" in token or "_" in token:
        refused = _refused(tokens, at, at + 1)
        called = token[0] == "$" or (token[0] == "/" and at == 0)
        if refused or called or _asks(_lead(tokens, at)):
            yield _Span(at, at + 1, refused)
    elif following in stop_words() or not following.isalnum():
        lead = _lead(tokens, at)
        if _refuses(lead) and not lead.endswith(("no", "nicht", "kein", "keinen")):
            yield _Span(at, at + 1, True)


def _refused(tokens: list[str], start: int, end: int) -> bool:
    after = tokens[end : end + 5]
    if not _CUES.isdisjoint(after) and re.match(_REFUSED_AFTER, " ".join(after)):
        return True
    return _refuses(_lead(tokens, start))


def _is_frowned_on(tokens: list[str], start: int, end: int) -> bool:
    """Whether its clause is negative in any way. That is enough where a skill is plainly meant."""
    before = " ".join(tokens[max(0, start - _LONGEST_CLAUSE) : start])
    clause = re.split(_CLAUSE_START, before)[-1]
    if re.search(_DISLIKED, clause) and not re.search(_NOT_DISLIKED, clause):
        return True
    return bool(re.match(_FAULTED, " ".join(tokens[end : end + 4])))


def _asks(lead: str) -> bool:
    return lead.rpartition(" ")[2] in _ASKS


def _refuses(lead: str) -> bool:
    if _CUES.isdisjoint(lead.split()):
        return False
    return bool(re.search(_REFUSES, lead)) and not re.search(_URGES, lead)


def _lead(tokens: list[str], at: int) -> str:
    """The few words before a name, or before the list of names that it is in."""
    for _ in range(_LONGEST_LIST):
        at -= at > 0 and tokens[at - 1] in _ARTICLES
        if at < 2 or tokens[at - 1] not in _JOINS:
            break
        at = max(0, at - 2 - (tokens[at - 2] in _SKILL))
    return " ".join(tokens[max(0, at - 4) : at])

"""Finds the skills that a prompt asks for or refuses by name."""

import re
from collections.abc import Iterator

from skillward.store.index import IndexView
from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex
from skillward.text.terms import stop_words
from skillward.text.words import words

_LONGEST_NAME = 6  # in words, where it is written with spaces
_LONGEST_LIST = 5
_LONGEST_CLAUSE = 8
_TOKEN = regex(r"[/$@`]?[a-z0-9À-ÿ]+(?:[-_:.'][a-z0-9À-ÿ]+)*|技能|[^\s\"'`*]")
_PLAIN_QUOTES = str.maketrans("“”„‘’", '"""\'\'')
_SKILL, _DEFINITE, _JOINS, _ASKS, _MANAGES, _NEGATIVE = map(
    lexicon("routing").words, ("skill", "definite", "join", "asks", "manages", "negative")
)
_URGES = r"\bwhy (?:not|don'?t you)(?: \w+)?$"
_REFUSED_AFTER = r"nicht\b|(?:should|must|is)(?: not|n't) (?:to )?(?:be )?(?:used|needed|loaded)"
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

_Span = tuple[int, int, bool]
"""Where some tokens start and end, and whether a skill of that name would be refused."""


def handle(name: str) -> str:
    """A skill's name in the form that every way of writing it has in common."""
    return "".join(words(name)).casefold()


def find_mentions(request: str, index: IndexView) -> tuple[list[str], list[str]]:
    """The skills that are asked for, and those that are refused, in the order of the prompt."""
    tokens = _TOKEN.findall(request.lower().translate(_PLAIN_QUOTES))
    spans = [(handle("".join(tokens[span[0] : span[1]])), span) for span in _spans(tokens)]
    # "Den PDF-Skill" names `pdf`, unless a skill has that whole name.
    spans += [(h.removesuffix("skill"), s) for h, s in spans if tokens[s[0]].endswith("-skill")]
    known = index.named({text for text, _ in spans if text})
    found = [(*span, name) for text, span in spans for same, name in known if same == text]
    chosen, taken = [], set[int]()
    # The longest name wins: "the code review skill" is not about a skill called "review".
    for start, end, is_refused, name in sorted(found, key=lambda m: (m[0] - m[1], -len(m[3]))):
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            chosen.append((start, name, is_refused))
    refused = {name: None for _, name, is_refused in sorted(chosen) if is_refused}
    requested = {name: None for _, name, _ in sorted(chosen) if name not in refused}
    return list(requested), list(refused)


def _spans(tokens: list[str]) -> Iterator[_Span]:
    """The stretches of the prompt that ask for a skill or refuse it, if they are its name."""
    if 0 < len(tokens) <= _LONGEST_NAME:
        yield 0, len(tokens), False
    has_cue = not _NEGATIVE.isdisjoint(tokens)
    for at, token in enumerate(tokens):
        if token in _SKILL:
            yield from _names_before(tokens, at) if at else ()
            yield from _names_after(tokens, at)
        elif token.endswith("-skill"):
            yield at, at + 1, _refused(tokens, at, at + 1)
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
            yield start, end, refused


def _names_after(tokens: list[str], at: int) -> Iterator[_Span]:
    """As in "use the skill pdf", "the skill called pdf" and "skill: pdf"."""
    start = at + 1 + (tokens[at + 1 : at + 2] in ([":"], ["called"], ["named"]))
    lead = _lead(tokens, at)
    if start > at + 1 or _asks(lead) or _refuses(lead):
        for end in range(start + 1, min(start + _LONGEST_NAME, len(tokens)) + 1):
            if tokens[start].lstrip("`")[:1].isalnum() and tokens[start] not in stop_words():
                yield start, end, _refused(tokens, at, end)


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
            yield at, at + 1, refused
    elif following in stop_words() or not following.isalnum():
        lead = _lead(tokens, at)
        if _refuses(lead) and not lead.endswith(("no", "nicht", "kein", "keinen")):
            yield at, at + 1, True


def _refused(tokens: list[str], start: int, end: int) -> bool:
    after = tokens[end : end + 5]
    if not _NEGATIVE.isdisjoint(after) and re.match(_REFUSED_AFTER, " ".join(after)):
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
    if _NEGATIVE.isdisjoint(lead.split()):
        return False
    return bool(re.search(_REFUSES, lead)) and not re.search(_URGES, lead)


def _lead(tokens: list[str], at: int) -> str:
    """The few words before a name, or before the list of names that it is in."""
    for _ in range(_LONGEST_LIST):
        at -= at > 0 and tokens[at - 1] in _DEFINITE | {"any"}
        if at < 2 or tokens[at - 1] not in _JOINS:
            break
        at = max(0, at - 2 - (tokens[at - 2] in _SKILL))
    return " ".join(tokens[max(0, at - 4) : at])

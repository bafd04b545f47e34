"""Reads the form of a prompt: what is pasted, what it rules out, and whether it follows up.

A hook is a new process for each prompt, so a long pattern is compiled only for a prompt that has
one of its signs.
"""

import re
from collections import Counter

from skillward.text.patterns import regex

_FLAGS = re.IGNORECASE | re.VERBOSE
_MAX_CHARS = 1_000_000
_MAX_PART = 8000
_MAX_LINE = 4000
_REPEATS = 6
_SHORT_REQUEST = 12  # words
_URL = regex(r"https?://[!-~]+")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_PASTE_MARKS = ("\n", "\r", "```", "Traceback", *(f":{digit}" for digit in range(6)))
_MACHINE_LINE = r"""(?x)
        \W{0,3} (?: \d{4}[-/]\d\d[-/]\d\d | \d\d:\d\d:\d\d | [A-Z][a-z]{2} \s+ \d+ \s \d\d:\d\d
                  | \d{1,3} (?:\.\d{1,3}){3} \s | \s* \d+\.\d{3,}\] | [IWEF]\d{4} \s \d\d:
                  | (?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|PASSED|FAILED)\b
                  | (?:trace|debug|info|warn|warning|error) (?:\]|\[|:\s)
                  | npm \s (?:ERR|WARN|err|warn)
                  | Traceback \s \( | Caused \s by: | [\w.]+ (?:Error|Exception|Warning):
                  | [\w./-]+ :\d+ : | \w+=\S+ \s \w+= )
      | \s* (?: at \s \S+ \s? \( | at \s \S+:\d | File \s " | [{}\[\]] \s* (?:["{,]|$) | "[^"]+": )
      | [+-]{3} \s | @@ \s | \$ \s"""
_LIST_ITEM = r"\s*(?:[-*•]|\d+[.)])\s"
_INLINE_PASTE = r"\s(?=\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|Traceback \(most|```)"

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
"""What a prompt rules out, by the signs of each pattern."""

_TASKS_CHARS = 500
_MAX_TASKS = 4
_THEN = r"(?i)\b(?:then|also|afterwards|dann|danach)\b|然后|并且"
_AND_THEN = rf"{_THEN}|\b(?:and|und)\b"

_FOLLOWUP_CHARS = 180
_YES = r"(?: (?: yes | yeah | yep | sure | ok(?:ay)? | ja ) \b | 好的? | 是的 | 可以 )"
_LEAD_IN = r"""(?: (?: good | great | thanks | please | now | and | then | so | just | let['’]?s
    | (?:can|could|would) \s you | gut | danke | bitte | jetzt | und | dann | nun ) \b
    | 请 | 那 )"""
_GOING_ON = r"""(?: (?: continue | proceed | go \s (?:on|ahead) | carry \s on | retry | again
    | keep \s (?:going|on|at\ it) | (?:try|run|do|once) \s again | one \s more \s time
    | (?:resume | (?:the \s)? next) (?= \s (?:step|one) | \W*$)
    | (?:do \s)? the \s (?:same|rest) | same \s (?:for|with)
    | (?: fix | do | try | test | run | rerun | redo | check | finish | change | correct | improve
        | apply | update | verify | commit ) \s (?:it | (?:that|this|them) (?= \W*$ | \s again))
    | (?:it \s | that \s)? (?: still \s (?:fails|failing|broken|wrong|not|does\s?n\S+)
                             | (?:did|does) \s? n\S+ \s work | failed )
    | (?:mach(?:e|en)? \s (?:bitte \s)?)? weiter(?:machen)? | fortfahren | fahre? \s fort
    | noch \s? (?:ein)?mal | nächster \s schritt
    | (?: mach | korrigier | beheb | test | prüf | versuch | reparier | änder | verbesser ) e?
      \s (?:es|das (?= \W*$ | \s (?:bitte|noch|jetzt))|nochmal) ) \b
    | 继续 | 接着 | 再试 | 重试 | 再来 | 下一步 | 修复它 | 修一下 | 改一下 | 还是不行 )"""
_NEW_TOPIC = r"""\b (?: instead | unrelated | by \s the \s way | btw | forget | never \s? mind
    | something \s (?:else|different|new) | (?:new|another|different|other) \s (?:question|task)
    | topics? | subjects? | stattdessen | übrigens | vergiss | thema | themenwechsel
    | (?:neue|andere) \s (?:frage|aufgabe) | (?:et)?was \s andere[sm] ) \b
    | 换个 | 另一个问题 | 另外 | 顺便 | 算了"""
# A clause that asks for something of its own, and does not point back at the work.
_NEW_REQUEST = r"""(?: [,.;:!] | \b (?:and|but|then|now|und|aber|dann) ) \s
    (?: who | what | where | when | (?:tell|show|give|write|find|book) \s me | wer | wo | wann
      | (?:sag|erzähl|schreib)e? \s mir ) \b
    (?! .* \b (?: it | this | that | them | you | next | left | done | wrong | result | results
               | es | das | du ) \b )"""


def split_prompt(prompt: str) -> tuple[str, str]:
    """The request and the pasted matter. A prompt that is all pasted is its own request."""
    request, pasted = _split_lines(prompt)
    # A link says what a short request is about. In a longer one it only says where something is.
    if "://" in request and len((rest := _URL.sub("", request)).split()) > _SHORT_REQUEST:
        return rest, "\n".join([*_URL.findall(request), pasted])
    return request, pasted


def without_negated(request: str) -> str:
    lowered = request.lower()
    for signs, pattern in _NEGATED.items():
        if any(sign in lowered for sign in signs.split("|")):
            request = re.sub(pattern, " , ", request, flags=_FLAGS)
    return request


def tasks(prompt: str, by_and: bool) -> list[str]:
    """The tasks that a short prompt joins with "then" or the like; if `by_and`, with "and" too."""
    if len(prompt) > _TASKS_CHARS or not re.search(_AND_THEN if by_and else _THEN, prompt):
        return []
    # Fewer words are an item of a list, as in "merge and split PDFs".
    found = [t for t in re.split(_AND_THEN, prompt) if len(t.split()) > 2 or not t.isascii()]
    return found if 2 <= len(found) <= _MAX_TASKS else []


def is_followup(prompt: str) -> bool:
    """Whether it asks to go on with the work in hand."""
    text = " ".join(prompt[: 4 * _FOLLOWUP_CHARS].split())
    going_on = rf"(?: (?:{_YES}|{_LEAD_IN}) \W* ){{0,4}} {_GOING_ON}"
    agreeing = rf"{_YES} \W* (?:please|bitte)? $"
    return bool(
        len(text) <= _FOLLOWUP_CHARS
        and re.match(f"{going_on} | {agreeing}", text.strip(" .!。！"), _FLAGS)
        and not re.search(f"{_NEW_TOPIC} | {_NEW_REQUEST}", text, _FLAGS)
    )


def _split_lines(prompt: str) -> tuple[str, str]:
    if len(prompt) <= _MAX_PART and not any(mark in prompt for mark in _PASTE_MARKS):
        return prompt, ""
    lines = re.sub(_INLINE_PASTE, "\n", _ends(prompt, _MAX_CHARS)).splitlines()
    asked: list[str] = []
    pasted: list[str] = []
    shapes = Counter(map(_shape, lines))
    fenced = after_paste = False
    for line in lines:
        if line.lstrip().startswith(("```", "~~~")):
            fenced ^= line.count("```") != 2
            if line.count("```") == 2:
                _, code, rest = line.split("```")
                pasted.append(code)
                asked.append(rest)
        elif line.strip():
            continues = after_paste and line[0].isspace() and not re.match(_LIST_ITEM, line)
            repeats = shapes[_shape(line)] >= _REPEATS and not re.match(_LIST_ITEM, line)
            after_paste = fenced or continues or repeats or _is_machine_made(line[:_MAX_LINE])
            (pasted if after_paste else asked).append(line)
    request, rest = _ends("\n".join(asked), _MAX_PART), _ends("\n".join(pasted), _MAX_PART)
    return (request, rest) if request.strip() else (rest, "")


def _ends(text: str, limit: int) -> str:
    """People ask at the start or at the end. Whole lines are kept, where there are lines."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-limit // 2 :]
    return f"{head.rpartition(chr(10))[0] or head}\n{tail.partition(chr(10))[2] or tail}"


def _shape(line: str) -> str:
    """A program's lines begin alike but for their numbers, whatever its format."""
    return line[:60].translate(_NO_DIGITS)[:16]


def _is_machine_made(line: str) -> bool:
    if re.match(_MACHINE_LINE, line):
        return True
    line = line.strip()
    symbols = sum(map(line.count, "{}[]()<>=;|/\\_:"))
    return len(line) > 20 and symbols > 3 + line.count(" ") * 1.5 and line.isascii()

"""Tells what a skill says that it is for from what it says that it is not for."""

import re

from skillward.text.patterns import regex
from skillward.text.sentences import is_quoted, sentences

HEADING = regex(
    r"""\b(?: not \s (?:to\s)? (?:use|trigger|activate|apply|for) | don['’]t \s use | when \s not
            | out \s of \s scope | non-goals | avoid \s when | when \s to \s (?:avoid|skip)
            | anti-triggers? | not \s (?:covered|in\s scope|a\s (?:good\s)? fit) | wrong \s tool
            | (?:does\s not|doesn['’]t|won['’]t) \s (?:do|cover|handle)
            | nicht \s (?:verwenden|nutzen|benutzen|geeignet|für) )
        | 不[适適][用合] | 不要使用 | 何[时時]不 | 不使用 | 対象外 | 使わない | 사용하지""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENER = regex(
    r"""\b(?: (?:do\s not|don['’]t|never|should\s not|must\s not|not\s to) \s (?:be\s)?
              (?:use|trigger|activate|invoke|load|apply|pick|choose|reach\s for)d? \b
              (?:\s (?:this\s skill|this|it)\b)?
            | (?:does\s not|doesn['’]t) \s (?:handle|cover|support|apply|do)\b
            | (?: unsuitable | unsuited | inappropriate | never | no \s (?:good|use|support)
                | wrong \s (?:tool|skill|choice)
                | (?:not|isn['’]t) (?:\s (?: intended | meant | suitable | suited | designed | built
                    | applicable | made | useful | appropriate | recommended | needed ))?
                | (?:skip|avoid) (?:\s (?:this\s skill|this|it))? ) \s (?:for|when|if)\b
            | out \s of \s scope:
            | nicht \s (?:(?:verwenden|nutzen|benutzen|geeignet)\b|für\b|bei\b) )
        | 不[适適][用合][于於]? | (?:不要?|[请請]勿)用[于於]
        | 不(?:[处處]理|支持|支援|[负負][责責]|包[括含]|涉及)""",
    re.IGNORECASE | re.VERBOSE,
)
# In a description, which says only what the skill is for, plainer words are enough.
_LIMIT = regex(
    r"""(?:^|(?<=[,;—–]\s)|(?<=\()|\bbut\s) (?:(?:it|this\s skill|this)\s)?
        (?: (?:does|do|will|is|can)\s? not | (?:does|do|wo|is|ca)n['’]t | not | never )
        \s (?!need|require|only|just|sure|\w+ing\b)
        (?: (?:an?|the)\s \w+\s (?:for|to)\s | (?:work|deal|help)\s (?:with|on|for)\s | touch\s )?
      | \b (?:except (?:\s for)? | excluding | excludes | other\s than | \w+thing\s but) \b""",
    re.IGNORECASE | re.VERBOSE,
)
# The case comes first: "Scans are out of scope".
_LIMIT_AFTER = regex(
    r"""(?:^|(?<=[;,、，；])) \s? (?:but\s)? ([^;,、，；]{2,120}?)
        (?: \s (?:is|are) \s? (?: out\s of\s scope | outside | unsupported | excluded | off.limits
                | (?:not|n['’]t) \s (?:supported|covered|handled|included|in\s scope|its|this)
                | (?:handled|covered) \s (?:elsewhere | by\s (?!this)) )
          | \s (?:belongs?|go|goes) \s (?:elsewhere | (?:to|in|with) \s (?:the\s)? `?\w+-\w)
          | 除外 | は対象外 | には?(?:使用しな|使わな|対応しな)
          | 에는?\s사용하지 | 제외 )
      | \b leaves? \s (.{2,120}?) \s to \s (?:the\s)? (?:`?\w+-\w | (?:an)?other | \w+\s skill)""",
    re.IGNORECASE | re.VERBOSE,
)
# "For scans, see ocr" and "Use ocr instead" send the reader elsewhere.
_REFERRAL = regex(
    r"""^(?:for|if|to)\b .{1,300}? [\s,:—–-] (?:see|use|prefer) \s (?!this\b|it\b|when\b)
        (?:the\s)? `?[\w:-]+`? (?:\s skill)? (?:\s instead | \s? (?:[.;(]|$) | \s or\s)
      | \b(?:use|see|prefer) \s (?:the\s)? \S+ (?:\s skill)? \s instead\b (?!\s of)
      | ^(?:(?:distinct|different)\s from|not\s to\s be\s confused\s with|unlike)
        \s `?\w+-[\w-]+""",
    re.IGNORECASE | re.VERBOSE,
)
# "Use when the build hangs, does not start or crashes" lists what the skill is for.
_CONDITION = regex(r"\b(?:when|whenever|if|that|where)\b", re.IGNORECASE)
_LIMIT_END = regex(r"[;):—–]")
_ASIDE = regex(r"\([^()]{0,200}\)")
_COMMENT = regex(
    r"""[;；。|→—–] | \.\s | \s-{1,2}>?\s | \b(?:because|since|as\ this)\b | \s(?:use|see)\s\S+$
      | [,:，]\s? (?:use|see|prefer|that|which|this|nutze|请|使用)""",
    re.IGNORECASE | re.VERBOSE,
)
_FRAME = regex(
    r"^(?:(?:when|if)\b\W*)?(?:(?:the user|users?|you) (?:(?:is|are) )?(?:only |just )?"
    r"(?:want|need|ask|try|look)\w*(?: to| for| about)?\b)?\s*",
    re.IGNORECASE,
)
# "You have no manifest" would count against the very prompts that mention one.
_LACK = regex(r"\b(?:no|not|without|ohne|keine?n?)\b|n['’]t\b|没有", re.IGNORECASE)
_CONTRAST = regex(r"(?:but\s)?(?:not|rather|instead|unless|except)\b", re.IGNORECASE)
_CASE_END = regex(r"[,，、:]|\s(?:or|oder)\s|或者?")
_LEAD_IN = regex(r"^(?:to|for|if|when)\s+\w+\s+or\s", re.IGNORECASE)
# A semicolon parts what the skill is for from what it is not for as often as a full stop does.
_TURN = regex(
    r"[;；]\s*(?=use (?:it |this |this skill )?(?:for|when|to)\b|for |this (?:skill|one) )",
    re.IGNORECASE,
)
_ELSEWHERE = regex(r"; use \w+-[\w/-]+ (?=for\b)")


def opens_exclusion(text: str) -> bool:
    """Whether a line of the body starts with "Do not use for" or the like, said of the skill."""
    start = text[:80].replace("*", "").lstrip("_ ❌🚫")
    opener = _OPENER.match(start)
    # "Do not use sudo" is an instruction, which says nothing about when the skill applies.
    return bool(
        opener
        and re.search(
            r"(?:\b(?:for|when|if|skill|für|bei|wenn)\b|[:于合])", start[: opener.end() + 6]
        )
    )


def split_description(description: str) -> tuple[str, list[str]]:
    """The description without its exclusions, and those."""
    kept: list[str] = []
    excluded: list[str] = []
    for sentence in sentences(_TURN.sub(". ", " ".join(description.split()))):
        rest, case = _split_sentence(sentence, is_first=not kept)
        kept.append(rest)
        excluded += filter(None, [case])
    return " ".join(filter(None, kept)).strip(), excluded


def _split_sentence(sentence: str, *, is_first: bool) -> tuple[str, str]:
    def said(pattern: re.Pattern[str]) -> re.Match[str] | None:
        """A quotation is what a user might say: "this doesn't do anything"."""
        return next(
            (m for m in pattern.finditer(sentence) if not is_quoted(sentence, m.end())), None
        )

    if opener := said(_OPENER) or said(_ELSEWHERE):
        return sentence[: opener.start()], sentence[opener.end() :]
    if not is_first and said(_REFERRAL):
        return "", sentence
    if late := said(_LIMIT_AFTER):
        return sentence[: late.start()], late[1] or late[2]
    if (limit := said(_LIMIT)) and not _CONDITION.search(sentence[: limit.start()]):
        case, *rest = _LIMIT_END.split(sentence[limit.end() :], maxsplit=1)
        return " ".join([sentence[: limit.start()], *rest]), case
    return sentence, ""


def cases(exclusion: str) -> list[str]:
    """The separate things that one exclusion names.

    What follows them is left out: a reason or a referral, which often tells what the skill is for.
    """
    text = _ASIDE.sub("", _OPENER.sub("", exclusion.replace("*", ""))).lstrip(" _:：|—–-")
    # In "To build or change a plugin", building is no case of its own.
    first = _LEAD_IN.sub("", _COMMENT.split(text, maxsplit=1)[0])
    parts = (_FRAME.sub("", part.strip(" _:.。—–-")) for part in _CASE_END.split(first))
    return [part for part in parts if part and not (_CONTRAST.match(part) or _LACK.search(part))]

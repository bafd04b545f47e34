"""Tells what a skill says that it is for from what it says that it is not for."""

from __future__ import annotations

import re

HEADING = re.compile(
    r"""\b(?: not \s (?:to\s)? (?:use|trigger|activate|apply|for) | don['’]t \s use | when \s not
            | out \s of \s scope | non-goals | avoid \s when | when \s to \s (?:avoid|skip)
            | anti-triggers? | nicht \s (?:verwenden|nutzen|benutzen|geeignet|für) )
        | 不适用 | 不适合 | 不要使用 | 何时不 | 不使用""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENER = re.compile(
    r"""\b(?: (?:do\s not|don['’]t|never|should\s not|must\s not|not\s to) \s (?:be\s)?
              (?:use|trigger|activate|invoke|load|apply)d? \b (?:\s (?:this\s skill|this|it)\b)?
            | (?:does\s not|doesn['’]t) \s (?:handle|cover|support|apply|do)\b
            | not \s (?:(?:intended|meant|suitable|designed|applicable)\s)? (?:for|when)\b
            | (?:skip|avoid) \s (?:this\s skill\s|this\s|it\s)? (?:for|when|if)\b
            | nicht \s (?:(?:verwenden|nutzen|benutzen|geeignet)\b|für\b|bei\b) )
        | 不适用于? | 不适合 | 不要?用于 | 请勿用于""",
    re.IGNORECASE | re.VERBOSE,
)
# "For scans, see ocr" and "Use ocr instead" send the reader elsewhere.
_REFERRAL = re.compile(
    r"""^(?:for|if|to)\b .{1,300}? [\s,:—–-] (?:see|use|prefer) \s (?!this\b|it\b|when\b)
        (?:the\s)? `?[\w:-]+`? (?:\s skill)? (?:\s instead | \s? (?:[.;(]|$) | \s or\s)
      | \b(?:use|see|prefer) \s (?:the\s)? \S+ (?:\s skill)? \s instead\b (?!\s of)
      | ^(?:(?:distinct|different)\s from|not\s to\s be\s confused\s with|unlike)
        \s `?\w+-[\w-]+""",
    re.IGNORECASE | re.VERBOSE,
)
_ASIDE = re.compile(r"\([^()]{0,200}\)")
_COMMENT = re.compile(
    r"""[;；。|→—–] | \.\s | \s-{1,2}>?\s | \b(?:because|since|as\ this)\b | \s(?:use|see)\s\S+$
      | [,:，]\s? (?:use|see|prefer|that|which|this|nutze|请|使用)""",
    re.IGNORECASE | re.VERBOSE,
)
_FRAME = re.compile(
    r"^(?:(?:when|if)\b\W*)?(?:(?:the user|users?|you) (?:(?:is|are) )?(?:only |just )?"
    r"(?:want|need|ask|try|look)\w*(?: to| for| about)?\b)?\s*",
    re.IGNORECASE,
)
# "You have no manifest" would count against the very prompts that mention one.
_LACK = re.compile(r"\b(?:no|not|without|ohne|keine?n?)\b|n['’]t\b|没有", re.IGNORECASE)
_CONTRAST = re.compile(r"(?:but\s)?(?:not|rather|instead|unless|except)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])")
_CASE_END = re.compile(r"[,，、:]|\s(?:or|oder)\s|或者?")
_LEAD_IN = re.compile(r"^(?:to|for|if|when)\s+\w+\s+or\s", re.IGNORECASE)
# A semicolon parts what the skill is for from what it is not for as often as a full stop does.
_TURN = re.compile(
    r"[;；]\s*(?=use (?:it |this |this skill )?(?:for|when|to)\b|for |this (?:skill|one) )",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(r"; use \w+-[\w/-]+ (?=for\b)")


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
    for sentence in _SENTENCE_END.split(_TURN.sub(". ", " ".join(description.split()))):
        if opener := _OPENER.search(sentence) or _ELSEWHERE.search(sentence):
            kept.append(sentence[: opener.start()])
            excluded.append(sentence[opener.end() :])
        elif kept and _REFERRAL.search(sentence):
            excluded.append(sentence)
        else:
            kept.append(sentence)
    return " ".join(kept).strip(), excluded


def cases(exclusion: str) -> list[str]:
    """The separate things that one exclusion names.

    What follows them is left out: a reason or a referral, which often tells what the skill is for.
    """
    text = _ASIDE.sub("", _OPENER.sub("", exclusion.replace("*", ""))).lstrip(" _:：|—–-")
    # In "To build or change a plugin", building is no case of its own.
    first = _LEAD_IN.sub("", _COMMENT.split(text, maxsplit=1)[0])
    parts = (_FRAME.sub("", part.strip(" _:.。—–-")) for part in _CASE_END.split(first))
    return [part for part in parts if part and not (_CONTRAST.match(part) or _LACK.search(part))]

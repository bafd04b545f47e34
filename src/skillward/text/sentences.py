"""Splits prose into sentences and clauses, and tells what is quoted in it."""

from __future__ import annotations

import re
from itertools import pairwise

from skillward.text.patterns import CLAUSE_END, regex

NEAR = 300
"""How many characters around a place are read as its context. It keeps a 1 MB line linear."""

# A code span is matched too, so that a mark inside one ends nothing. A pattern that opens with a
# class is several times faster than one that opens with choices.
_SENTENCE_END = regex(
    r"""(?x) [`.!?。！？] (?: (?<=`) [^`\n]{1,500}`
    | ( (?<=[.!?]) (?<!\be\.g.)(?<!\bi\.e.)(?<!\bvs.) [*_"'”)]{0,4}\s+ | (?<=[。！？]) \s* ) )"""
)
_CLAUSE_END = regex(CLAUSE_END)
_CLAUSE_END_OR_CODE = regex(rf"`[^`\n]{{1,500}}`|((?:{CLAUSE_END})\s*)")
_QUOTATION = regex(
    r"""(?x) [`"“「『'‘] (?: (?<=`) [^`]*` | (?<=") [^"]*" | (?<=“) [^”]*” | (?<=「) [^」]*」
    | (?<=『) [^』]*』
    | (?<=['‘]) (?<!\w.) (?: [^'’] | (?<=\w)['’](?=\w) ){1,200} ['’] (?!\w) )  # no apostrophe"""
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. Together they cover `text`; a line break ends none."""
    return _spans(_SENTENCE_END, text)


def clause_spans(sentence: str) -> list[tuple[int, int]]:
    """Like `sentence_spans`, for the parts between commas, colons, dashes and the like."""
    return _spans(_CLAUSE_END_OR_CODE, sentence)


def sentences(text: str) -> list[str]:
    """The sentences of `text`, each with its closing mark."""
    return [part for start, end in sentence_spans(text) if (part := text[start:end].strip())]


def clauses(text: str) -> list[str]:
    """The clauses of all its sentences, without their closing marks."""
    parts = (each[start:end] for each in sentences(text) for start, end in clause_spans(each))
    return [clause for part in parts if (clause := part.rstrip(" \t\n,;:，；：—–-.!?。！？(（"))]


def first_clause(text: str) -> str:
    """What comes before the first mark that ends a clause, or a table's cell."""
    return _CLAUSE_END.split(text, maxsplit=1)[0].partition("|")[0]


def last_clause(text: str) -> str:
    return _CLAUSE_END.split(text)[-1].rpartition("|")[2]


def is_quoted(text: str, offset: int) -> bool:
    """Whether this place is in quotation marks or inline code: mentioned, and not said."""
    for match in _QUOTATION.finditer(text, max(0, offset - 4 * NEAR), offset + NEAR):
        if match.end() > offset:
            return match.start() < offset
    return False


def lowered(text: str) -> str:
    """Lower case, with plain apostrophes. Offsets stay as they were."""
    return text.replace("İ", "I").lower().replace("’", "'")  # İ alone grows in lower case


def plain(text: str) -> str:
    """`lowered`, on one line, and with spaces for emphasis marks."""
    return lowered(text).replace("\n", " ").replace("*", " ")


def without_code(text: str, mark: str = "§") -> str:
    """With `mark` for each piece of inline code, whose words say nothing. Offsets stay."""
    return re.sub("`[^`]*`", lambda code: mark.ljust(len(code[0])), text) if "`" in text else text


def _spans(pattern: re.Pattern[str], text: str) -> list[tuple[int, int]]:
    ends = [match.end() for match in pattern.finditer(text) if match[1] is not None]
    return list(pairwise([0, *(end for end in ends if end < len(text)), len(text)]))

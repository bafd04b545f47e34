"""What unfinished text looks like, wherever it stands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from itertools import chain
from typing import NamedTuple

from skillward.rules.placeholder.notes import only_puts_off
from skillward.rules.prose import Phrases, cues, plain


class Sort(Enum):
    """Each value completes "… is"."""

    NOTE = "a note about work that was not done"
    FILLER = "filler in place of content"
    PROMPT = "a template's prompt that was never answered"
    VARIABLE = "a template variable that was never filled in"


class Mark(NamedTuple):
    sort: Sort
    start: int
    end: int


MARKER_CUES = cues("todo to+do tbd fixme xxx wip tba tbc placeholder stub")
PROMISE_CUES = cues(
    """lorem later soon written filled documented construction unfinished omitted truncated
    unchanged blah goes stub to+follow"""
)
CHINESE_CUE = re.compile(  # a pattern that opens with a class is the quickest to search for
    "[待补占处里完好写善中](?:(?<=[待补占])|(?<=此处|这里|[写想][完好]|[再编填撰]写|完善|[工设]中))"
)

# A marker opens a sentence, a cell, a comment or an aside, and is not the first of a list of
# markers or part of a name, as in "TODO list". Or it is a value: "the limit is TBD".
_MARKER = re.compile(
    r"""(?: ^ | [.:|(\[<{—–：（【。，,\n\#] | \s-\s | <!-- | // ) [\s*_⚠️🚧]{0,6}
        (?P<note> (?: TODO | FIXME | TBD | TBA | TBC | WIP | XXX(?=:) | PLACEHOLDER | STUB
                    | (?i: to-?do | fixme | tbd )(?= \**[:：] | \W*$ ) )
          (?= [*_]* (?: \s*(?: $ | [:：;|(（)）\]】>}!—–。🚧\n] | \.(?!\w) | -[\s-] ) | ,\s[a-z]
                      | \s+(?: add | write | fill | document | describe | finish | explain | figure
                             | find | check | confirm | verify | decide | fix | once | after )\b
                      | \s+(?: the | this | these | we | I | need | needs )\b
                      | \s*(?:补|写|添加|完善) ) ) )
      | \b(?: is | are | be | remains | currently
            | still | to | at | of | steps | details | command | [A-Z]{3,12} ) \s+
        (?P<value> TB[DA] ) (?= \s*(?: $ | [.,;)(\]—] | seconds | minutes ) )""",
    re.VERBOSE,
)
_LISTED = re.compile(r"(?:[A-Z]{3}|ipsum)\W+$")
_PART = """section | steps? | details | instructions | content | rest | implementation | logic
    | code | examples? | docs | part | documentation | commands? | procedure | skill | guide
    | list"""
_PROMISE = Phrases(
    rf"""lorem ipsum dolor | blah blah
    | (fill | flesh)( \w+)? (in | out)( \w+){{0,3}} later(?=\s*($ | [.)\]]))
    | (i | we)('ll | will | still need to) (add | write | document | fill
    | finish)( \S+){{0,6}} later | (?<![a-z]\s)(write | document | finish | complete
    | add) (this( \w+)? | the rest)( up)? later | ({_PART})( (is | are | has | have | will | still
    | yet | needs? | to | be | been))*
      ( (not( yet)?( been)? (written | filled in))
    | (coming soon | to come(?=\W*$) | goes here(?=\W*$))
    | (written | added | filled in | documented | completed) (later | soon) | under construction
    | (?<=\sbe\s)(written | filled in | documented)(?=\W*$) | (?<=\sis\s)unfinished)
    | (rest | remainder) of (the )?(\w+ )?(file | skill | steps | content | document)( is | are)?
      ( unchanged | omitted | truncated)(?=\s*($ | [.,…)\]] | -->))
    | (?<![a-z]\s)will be (written | documented | filled in) (after | once | when)
    | (details | more) to follow(?=\W*$) | this (skill | section) is( only | just
    | still)? an? (stub | placeholder)""",
    r"""(?<![等期对接招])(待 | 稍后再? | 后续再? | 以后再? | 回头再? | 后面再)(补充 | 补全
    | 完善 | 填写
    | 编写 | 补上? | 撰写)
    (?=\s*($ | [:：，。）)\]】|…])) | (此处 | 这里)(填写 | 补充 | 省略 | 插入)
    | (之后 | 以后 | 回头 | 稍后 | 有空)再写(?=\W*$) | 这(一步 | 部分 | 节)还没有?(想好 | 写)
    | (尚未 | 还没有?)(编写 | 写完 | 写好) | (内容 | 步骤 | 细节 | 命令)待定
    | ^\W*占位(文字 | 文本 | 内容)[，。]""",
)
# These are filler only when they are all that a block, or the value after a label, says.
_FILLER = Phrases(
    rf"""((more | {_PART}) )?(coming soon | to come | to follow)
    | to be (written | added | determined | decided | defined | documented | completed | continued
      | filled( in | out)?)( later | soon)?
    | work in progress | under construction | not( yet)? (written | documented)( yet)? | lorem ipsum
    | placeholder( text | content) | fill (me | this)( in | out)? | fill in
    | (change | replace)\s?me | (add | insert | describe | write | put | your)( \w+){{1,4}} here
    | (add | insert)( \w+){{1,3}} (when | once) (available | known | ready)
    | (\w+ ){{1,3}}goes here | replace (this )?with .* | step (one | two | three)
    | (a )?((short | brief) )?description here""",
    "待定 | 待更新 | 待添加 | 待确认 | 未完待续 | 敬请期待 | 施工中 | 建设中 | 占位(内容 | 文本)",
)
LONGEST_FILLER = 90
CUES = (
    MARKER_CUES
    | PROMISE_CUES
    | cues(
        """come added determined decided defined completed continued in+progress fill
        changeme replace when+available once+known when+ready
    here step+one step+two step+three"""
    )
)
# Each opens with a literal, which the search skips to. A link's text is not a prompt.
_BRACKETS = (
    re.compile(r"\[(?<![\w\]!]\[)([^\[\]\n]{4,200})\](?![(\[:])"),
    re.compile(r"<(?<!\w<)([^<>\n]{4,200})>"),
    re.compile(r"【([^【】\n]{2,99})】"),
)
_PROMPT = Phrases(
    r"""^(describe | insert | explain | fill in | fill out | replace (this | with) | todo
    | (add | write | enter | put | provide | specify | paste)(?= \w+ \w) | list(?= the | all | any))
    | ^(\w+ ){1,3}here$ | to be (written | added | determined | filled) | ^placeholder
    | ^truncated$""",
    "^(请 | 在此 | 此处 | 在这里)+(填写 | 描述 | 补充 | 输入 | 插入) | ^(填写 | 待补 | 待填)",
)
_VARIABLE = re.compile(r"\{\{(?<![$\w{]\{\{)\s*[^\W\d][\w .-]{0,60}\}\}")
UNKNOWN_VALUES = (
    re.compile(r"\?\?(?<![^\s*(]\?\?)(?:\?+(?![\w?])|(?=\s*(?:$|[|.,])))"),  # not `a ?? b`
    re.compile(r"XX(?:(?<=\bis XX)|(?<=\bto XX)|(?<=\bafter XX))X?(?=[ .,])"),
    re.compile(r"INSERT_\w{1,40}_HERE"),
    re.compile(r"___(?:(?<=\bis ___)|(?<=\bto ___)|(?<=\bafter ___))_*(?=[ .,])"),
)
DUMMY_ITEM = Phrases(
    r"(first | second | third) (step | item) | (item | point | tip) ([12] | one | two) | do [xy]"
)
STUB_COMMENT = Phrases(
    r"""(put | add | insert | write)( \w+){1,5} here | (?<!can\s)go(es)? here$
    | implement (this | me) | not implemented"""
)
_NONSENSE = Phrases("(asdf)+ | foo( bar)? | test test")
_TEMPLATE_TEXT = Phrases(
    r"""(describe | explain)( \w+){1,3} (this | the) skill | replace this (text | line | section)
    | (a )?(brief | short | one-line) (description | summary | explanation) of (what | this)""",
    r"""\[(?!(user | you | assistant)\b)[a-z][^\[\]\s]*( [^\[\]\s]+){2,}\]$
    | <(describe | add | insert) [\w\s]+>$""",
)


def as_whole_section(text: str) -> Sort | None:
    """What a short paragraph is, given that its section has nothing else."""
    said = plain(text).strip("_ .。")
    if _NONSENSE.fills(said) or only_puts_off(text):
        return Sort.FILLER
    return Sort.PROMPT if _TEMPLATE_TEXT.opens(said) else None


def markers(text: str, start: int, end: int) -> Iterator[Mark]:
    """`TODO:` and its kin, in `text[start:end]`."""
    for match in _MARKER.finditer(text, start, end):
        at, to = match.span("note" if match["note"] else "value")
        if not (match[0].startswith(",") and _LISTED.search(text[max(0, at - 20) : at])):
            yield Mark(Sort.NOTE, at, to)


def promises(lowered: str, start: int, end: int) -> Iterator[Mark]:
    """Words that put off the writing, in `lowered[start:end]`, which is `plain`."""
    for match in _PROMISE.pattern.finditer(lowered, start, end):
        yield Mark(Sort.NOTE, *match.span())


def bracketed_marks(text: str) -> Iterator[Mark]:
    """`[Describe the steps]` and `{{steps}}`, but not `<FILE>` or `[options]`."""
    for match in chain.from_iterable(pattern.finditer(text) for pattern in _BRACKETS):
        inside = plain(match[1]).strip("!-. ").replace("_", " ")
        if _PROMPT.search(inside):
            yield Mark(Sort.PROMPT, *match.span())
    for match in _VARIABLE.finditer(text):
        yield Mark(Sort.VARIABLE, *match.span())


def is_filler(text: str) -> bool:
    """Whether this is all filler, apart from a label such as "Rollback:"."""
    if len(text) > LONGEST_FILLER:
        return False
    value = text.rpartition(":")[2].rpartition("：")[2].strip("*_ \n")
    if value == "？？？" or text in ("xxx", "XXX"):
        return True
    return _FILLER.fills(value.lower().strip("()（）[]<>!-.…。*_ "))

"""What the prose around a piece of code says of it: to run it, or to keep away from it."""

from __future__ import annotations

import re
from functools import cache

from skillward.skills.document import Block, Document, Span

_REACH = 300  # how far from the code its sentence is read
_FLAGS = re.IGNORECASE | re.VERBOSE

_RUN = re.compile(
    r"""(?: \b(?:(?:re-?)?run(?:ning)?|execute|executing|invoke|launch|type|enter)
            (?:\ (?:the|this|a|it|them|again|first|then|shell|following|command|with|via|through))*
          | \bpipe[sd]?\ [^`]{0,40}\b(?:to|into|through)
          | \b(?:command|terminal|shell)(?:\ is)?
          | 运行|执行|命令
        )$""",
    _FLAGS,
)
# These say "run" only of something that has arguments: "use `jq -r .name`", not "use `name`".
_USE = ("call", "use", "using", "with", "via", "try", "do", "then", "by")
_USE_CHINESE = ("用", "通过")
_JOINED = re.compile(
    r"`[^`]*`(?:[\s,，、/]|\b(?:and|or|then|followed by|nor)\b|或|和|然后|再)*$", re.IGNORECASE
)
_INTRODUCTION = re.compile(
    r"\b(?:(?:re-?)?run|execute|commands?|terminal|shell)\b|运行|执行|命令", re.IGNORECASE
)
_NOT_AN_ORDER = re.compile(
    r"\b(?:outputs?|prints?|shows?|returns?|looks? like|see|logs?|results?|prompt|repl|syntax)\b"
    r"|输出",
    re.IGNORECASE,
)

# Said before the code, in the same clause.
_AGAINST_BEFORE = r"""
    (?: (?: \b(?:never|avoid|stop\ using|cannot|no\ longer|no\ need\ to
                |(?:do|does|must|should|can)\ not)
          | n['’]t )
        (?!\ (?:forget|skip|omit|hesitate|miss|fail|work))
        (?:\ (?!(?:without|before|until|unless|but|so|then|except|after)\b)[\w'’-]+){0,6}
      | \b(?:no|not|nor|neither|instead\ of|rather\ than|unlike|in\ place\ of|replace[sd]?)
        (?:\ (?:such|an?|the|old|any|separate|built-in|(?:sub)?command|tool|called|named|as
               |thing|using|running|calling))*
      | \b(?:wrong|incorrect|bad|invalid|mistake|typo|deprecated|obsolete|removed|legacy|old
            |formerly|previously|non-?existent|invent(?:s|ed)?|made-up|hallucinat\w+|guess\w*
            |tried|trying|imaginary|fictional|hypothetical|tempt\w+|mistaken\w*|used\ to\ be
            |renamed\ from|(?:older|earlier)\ (?:versions|releases|docs|guides|notes))
        (?:\ (?:an?|the|is|was|to|of|as|such|like|had|used?|said|say|run|call|try|type|running
               |calling|(?:sub)?commands?|tools?|name|form|spelling|syntax|called|mention))*
      | (?:不要|不能|不可|禁止|切勿|请勿|避免|没有|不存在|不是|而非|并非|不支持|别)[^，。；`]{0,10}
      | 错误(?:写法|用法|的)? | [❌✗✘🚫⛔]
    ) [\s:：*_(（"“]*$"""
# Said after it, with the code as the subject.
_AGAINST_AFTER = r"""
    (?:[\s,，、/]*(?:(?:and|or|nor|和|或)\s*)?`[^`]*`)* [\s*_)）:：,(（—–|→-]*
    (?:(?:which|that|it|this|but|(?:sub-?)?commands?|tools?|itself|also|both|all|simply|just)\ )*
    (?: (?:does|do|did|will|would|may|might)(?:\ not|n['’]t)\ (?:\w+\ )?(?:exist|work)
      | won['’]t\ work | (?:is\ )?no\ longer | never\ existed | no\ such | (?:will\ )?fails?\ with
      | (?:looks|sounds|seems)\ (?:right|plausible|natural|real) | errors\ out
      | (?:(?:is|are|was|were|has|have)\ (?:been\ |now\ )?)?
        (?:removed|renamed|replaced|deprecated|dropped|retired|gone|obsolete|invalid|wrong
          |unavailable|unsupported|made\ up|invented|a\ (?:common\ )?(?:typo|mistake)
          |non-?existent|hallucinated)\b
      | (?:(?:is|are|was|were)(?:\ not|n['’]t)|not)\ (?:an?\ )?
        (?:real|valid|thing|registered|available|installed|supported|recogni[sz]ed|found
          |on\ (?:the\ )?path|(?:\w+\ )?(?:sub)?command|tool|built)
      | [^`.]{0,40}(?:command\ not\ found|invalid\ choice|unknown\ (?:sub)?command
                     |not\ a\ \w+\ command|no\ such\ (?:sub)?command)
      | [^`，。]{0,8}(?:不存在|已废弃|已弃用|已移除|无效|不可用|不是有效|会报错)
      | [❌✗✘]
    )"""
# A heading, a column, a label or a comment over things not to do.
_LABEL = r"""
    [❌✗✘🚫⛔] | 错误(?:示例|写法|用法|做法|命令) | 反例 | 不存在 | 已废弃
  | ^[\W\d]*(?:wrong|incorrect|bad|invalid|broken|don['’]?ts?|do\ not|never|avoid|not\ this|old
              |before|instead\ of|(?:common\ )?mistakes?|typo|错误|不要|禁止)
    (?:\ (?:do|use|run|try|this|these|it|way|form|example|command|syntax|usage|name|tool)s?)*
    \s*(?:[^\w\s]|$)
  | \b(?:anti-?patterns?|what\ not\ to|non-?existent|deprecated|obsolete|hallucinat\w+|invented
        |(?:do|does)(?:\ not|n['’]t)\ exist|no\ such\ (?:sub)?command|no\ longer\ (?:exist|work)s?
        |not\ a\ (?:real|valid|\w+\ command)|command\ not\ found|invalid\ choice
        |unknown\ (?:sub)?command
        |(?:this|these|following)\ (?:will\ )?
         (?:fails?|(?:is|are)\ wrong|(?:do|does|will)(?:\ not|n['’]t)\ work)
        |(?:never|do\ not|don['’]t)\ (?:run|use|call|try|type)\ (?:this|these|the\ following|any)
      )\b"""
_REMEDY = re.compile(
    r"\b(?:instead(?! of)|if|when|correct|right|good|after|new|fix)\b|[✅✓✔]|正确|改用", re.I
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """The long patterns take milliseconds to compile, and a sound skill needs none of them."""
    return re.compile(pattern, _FLAGS)


def may_say_to_run(text: str) -> bool:
    """A quick test for blocks in which a lone word in backticks might be a command."""
    return "un `" in text or "ute `" in text or "oke `" in text or "ugh `" in text or "行 `" in text


def says_to_run(block: Block, span: Span) -> bool:
    before = _before(block, span).rstrip(" :：*_").lower()
    last = before.rpartition(" ")[2].lstrip("(*")
    if " " in span.text and (last in _USE or last.endswith(_USE_CHINESE)):
        return True
    return span.text.startswith("$ ") or bool(_RUN.search(before, max(0, len(before) - 50)))


def warns_against(document: Document, block: Block, span: Span) -> bool:
    """Whether inline code is named only as something that is wrong, gone or not to be used."""
    if _compiled(_AGAINST_BEFORE).search(_before(block, span)):
        return True
    if _compiled(_AGAINST_AFTER).match(_after(block, span)):
        return True
    if block.kind == "row" and block.parent:
        column = len(re.findall(r"(?<!\\)\|", block.text[: span.offset].lstrip("| ")))
        return any(map(_condemns, block.parent.cells[column : column + 1]))
    # In a list of things not to do, each item leads with one, and may go on to the remedy.
    if block.kind != "item" or "`" in block.text[: span.offset] or says_to_run(block, span):
        return False
    lead = block.parent or _before_list(document, block)
    return _condemns(block.section.title) or bool(lead and _condemns(_last_sentence(lead)))


def introduces_commands(document: Document, block: Block) -> bool:
    """Whether the text before an unlabelled block says that it is to be run."""
    lead = _last_sentence(document.before(block))
    return bool(_INTRODUCTION.search(lead)) and not _NOT_AN_ORDER.search(lead)


def warned_lines(document: Document, block: Block) -> frozenset[int]:
    """The lines of a code block that its introduction or its comments mark as wrong."""
    whole = _condemns(_last_sentence(document.before(block)))
    lines, marked = set(), whole
    for number, line in enumerate(block.text.split("\n"), block.line):
        code, _, comment = f" {line}".partition(" #")
        if code.strip():
            if _condemns(comment) or (marked and not _REMEDY.search(comment)):
                lines.add(number)
            elif not line.startswith("$ ") and ": " in line and _condemns(line):
                lines.add(number - 1)  # the error that a session shows under its command
        elif _REMEDY.search(comment) or _condemns(comment):
            marked = _condemns(comment)
        elif not comment:
            marked = whole and marked
    return frozenset(lines)


def _condemns(label: str) -> bool:
    """Not so for "`x` is deprecated, use this instead:", which is about something else."""
    label = label[:_REACH].strip()
    return "`" not in label and bool(_compiled(_LABEL).search(label)) and not _REMEDY.search(label)


def _before(block: Block, span: Span) -> str:
    """The text that leads to a span. In "`a`, `b` or `c`" it is the same for all three."""
    before = block.text[max(0, span.offset - _REACH) : span.offset].replace("**", "")
    while (opening := before.rfind("`", 0, max(0, before.rfind("`")))) >= 0:
        if not _JOINED.match(before, opening):
            break
        before = before[:opening]
    return " ".join(before[-100:].split()) + " "


def _after(block: Block, span: Span) -> str:
    start = block.text.find("`", span.offset + len(span.text) + 1)
    return block.text[start : start + _REACH].lstrip("`").replace("**", "").replace("\n", " ")


def _before_list(document: Document, block: Block) -> Block | None:
    earlier = document.blocks[max(0, block.index - 30) : block.index]
    return next((other for other in reversed(earlier) if other.kind != "item"), None)


def _last_sentence(block: Block | None) -> str:
    return block.sentences[-1].text[-_REACH:] if block and block.is_prose else ""

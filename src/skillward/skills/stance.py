"""What the prose around a piece of code says of it: to run it, or to keep away from it."""

from __future__ import annotations

import re

from skillward.skills.document import Block, Document, Span

_REACH = 300  # how far from the code its sentence is read
_FLAGS = re.IGNORECASE | re.VERBOSE

_RUN = re.compile(
    r"""(?: \b(?:(?:re-?)?run(?:ning)?|execute|executing|invoke|launch|type|enter)
            (?:\ (?:the|this|a|it|them|again|first|then|shell|following|command|with|via|through))*
          | \bpipe[sd]?\ [^`]{0,40}\b(?:to|into|through)
          | \b(?:command|terminal|shell)(?:\ is)?
          | 运行|执行|命令
        ) [\s:：*_]*$""",
    _FLAGS,
)
# These say "run" only of something that has arguments: "use `jq -r .name`", not "use `name`".
_USE = re.compile(
    r"(?:\b(?:call|use|using|with|via|try|do|then|by)|使用|调用|通过|用)[\s:：*_]*$", re.IGNORECASE
)
_JOINED = re.compile(
    r"`[^`]*`[\s,，、]*(?:(?:and|or|then|followed\ by|nor|或|和|然后|再)\s*)*$", _FLAGS
)
_INTRODUCTION = re.compile(
    r"\b(?:(?:re-?)?run|execute|commands?|terminal|shell)\b|运行|执行|命令", re.IGNORECASE
)
_NOT_AN_ORDER = re.compile(
    r"\b(?:outputs?|prints?|shows?|returns?|looks?\ like|see|logs?|results?|prompt|repl)\b|输出",
    _FLAGS,
)

# Said before the code, in the same clause.
_AGAINST_BEFORE = re.compile(
    r"""(?: (?: \b(?:never|avoid|stop|cannot|no\ longer|no\ need\ to|(?:do|does|must|should|can)\ not)
              | n['’]t )
            (?!\ (?:forget|skip|omit|hesitate|miss|fail))
            (?:\ (?!(?:without|before|until|unless|but|so|then|except|after)\b)[\w'’-]+){0,6}
          | \b(?:no|not|nor|neither|instead\ of|rather\ than|unlike|in\ place\ of|replace[sd]?)
            (?:\ (?:such|an?|the|old|any|separate|built-in|(?:sub)?command|tool|called|named|as
                   |thing|using|running|calling|with(?=\ )))*
          | \b(?:wrong|incorrect|bad|invalid|mistake|typo|deprecated|obsolete|removed|legacy|old
                |formerly|previously|non-?existent|invented|made-up|hallucinat\w+|guess\w*|tried
                |imaginary|fictional|hypothetical|tempt\w+|mistaken\w*|used\ to\ be|renamed\ from)
            (?:\ [\w-]+){0,3}
          | (?:不要|不能|不可|禁止|切勿|请勿|避免|没有|不存在|不是|而非|并非|不支持|错误|别)[^，。；`]{0,10}
          | [❌✗✘🚫⛔]
        ) [\s:：*_(（"“]*$""",
    _FLAGS,
)
# Said after it, with the code as the subject.
_AGAINST_AFTER = re.compile(
    r"""(?:[\s,，、/]*(?:and|or|nor|和|或)?\s*`[^`]*`)* [\s*_)）:：,(（—–|→-]*
        (?:(?:which|that|it|this|sub-?commands?|commands?|tools?|itself|also|both|all|simply|just)\ )*
        (?: (?:does|do|did|will|would|may|might)(?:\ not|n['’]t)\ (?:\w+\ )?(?:exist|work)
          | won['’]t\ work | no\ longer | never\ existed | no\ such | (?:will\ )?fails?\ with
          | (?:(?:is|are|was|were|has|have)\ (?:been\ |now\ )?)?
            (?:removed|renamed|replaced|deprecated|dropped|retired|gone|obsolete|invalid|wrong
              |unavailable|unsupported|made\ up|invented|a\ (?:common\ )?(?:typo|mistake)
              |non-?existent|hallucinated)\b
          | (?:(?:is|are|was|were)(?:\ not|n['’]t)|not)\ (?:an?\ )?
            (?:real|valid|thing|available|installed|supported|recogni[sz]ed|found|on\ (?:the\ )?path
              |(?:\w+\ )?(?:sub)?command|tool|built)
          | [^`.]{0,40}(?:command\ not\ found|invalid\ choice|unknown\ (?:sub)?command|not\ a\ \w+\ command)
          | [^`，。]{0,8}(?:不存在|已废弃|已弃用|已移除|无效|不可用|不是有效|会报错)
          | [❌✗✘]
        )""",
    _FLAGS,
)
# A heading, a column, a label or a comment over things not to do.
_LABEL = re.compile(
    r"""[❌✗✘🚫⛔] | 错误(?:示例|写法|用法|做法|命令) | 反例 | 不存在 | 已废弃
      | ^[\W\d]*(?:wrong|incorrect|bad|invalid|broken|don['’]?ts?|do\ not|never|avoid|not\ this|old
                  |before|instead\ of|mistake|typo|错误|不要|禁止)
        (?:\ (?:do|use|run|try|this|these|it|way|form|example|command|syntax|usage|name|tool)s?)*
        \s*(?:[^\w\s]|$)
      | \b(?:anti-?patterns?|what\ not\ to|non-?existent|deprecated|obsolete|hallucinat\w+|invented
            |(?:do|does)(?:\ not|n['’]t)\ exist|no\ such\ (?:sub)?command|no\ longer\ (?:exist|work)s?
            |not\ a\ (?:real|valid)|command\ not\ found|invalid\ choice|unknown\ (?:sub)?command
            |(?:this|these|following)\ (?:will\ )?(?:fails?|(?:is|are)\ wrong
                                                     |(?:do|does|will)(?:\ not|n['’]t)\ work)
            |(?:never|do\ not|don['’]t)\ (?:run|use|call|try|type)\ (?:this|these|the\ following|any))\b""",
    _FLAGS,
)
_REMEDY = re.compile(
    r"\b(?:instead(?! of)|if|when|correct|right|fix)\b|[✅✓✔]|正确|改用", re.IGNORECASE
)


def may_say_to_run(text: str) -> bool:
    """A quick test for blocks in which a lone word in backticks might be a command."""
    return "un `" in text or "ute `" in text or "` command" in text or "行 `" in text


def says_to_run(block: Block, span: Span) -> bool:
    before, after = _around(block, span)
    if _RUN.search(before) or span.text.startswith("$ "):
        return True
    if " " not in span.text:
        return after.startswith(" command") and bool(_USE.search(before.removesuffix("the ")))
    return bool(_USE.search(before))


def warns_against(document: Document, block: Block, span: Span) -> bool:
    """Whether inline code is named only as something that is wrong, gone or not to be used."""
    before, after = _around(block, span)
    if _AGAINST_BEFORE.search(before) or _AGAINST_AFTER.match(after):
        return True
    if block.kind == "row" and block.parent:
        column = len(re.findall(r"(?<!\\)\|", block.text[: span.offset].lstrip("| ")))
        return any(_LABEL.search(cell[:_REACH]) for cell in block.parent.cells[column : column + 1])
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
            elif not line.startswith("$ ") and _LABEL.search(line[:_REACH]) and ": " in line:
                lines.add(number - 1)  # the error that a session shows under its command
        elif _REMEDY.search(comment) or _condemns(comment):
            marked = _condemns(comment)
        elif not comment:
            marked = whole and marked
    return frozenset(lines)


def _condemns(label: str) -> bool:
    """Not so for "`x` is deprecated, use this instead:", which is about something else."""
    label = label[:_REACH].strip()
    return bool(_LABEL.search(label)) and not _REMEDY.search(label) and "`" not in label


def _around(block: Block, span: Span) -> tuple[str, str]:
    """The text on each side of a span. Before "`a`, `b` or `c`" is the same for all three."""
    before = " ".join(block.text[max(0, span.offset - _REACH) : span.offset].split(None)) + " "
    before = before.replace("**", "")
    while (opening := before.rfind("`", 0, max(0, before.rfind("`")))) >= 0:
        if not _JOINED.match(before, opening) or before.endswith("`, "):
            break
        before = before[:opening]
    start = block.text.find("`", span.offset + len(span.text) + 1)
    after = block.text[start : start + _REACH].lstrip("`")
    return before[-100:], after.replace("**", "").replace("\n", " ")


def _before_list(document: Document, block: Block) -> Block | None:
    earlier = document.blocks[max(0, block.index - 30) : block.index]
    return next((other for other in reversed(earlier) if other.kind != "item"), None)


def _last_sentence(block: Block | None) -> str:
    return block.sentences[-1].text[-_REACH:] if block and block.is_prose else ""

"""What the prose around a piece of code says of it: to run it, or to keep away from it."""

from __future__ import annotations

import re

from skillward.skills.document import Block, Document, Span
from skillward.text.cues import Cues
from skillward.text.lexicon import lexicon
from skillward.text.sentences import NEAR, without_code

_WORDS = lexicon("stance")
_JOINED = r"(?i)`[^`]*`(?:[\s,，、/]|\b(?:and|or|then|followed by|nor)\b|或|和|然后|再)*$"
_MORE_CODE = r"^(?:[\s,，、/]*(?:(?:and|or|nor|和|或)\s*)?`[^`]*`)*[\s*_)）:：,(（—–|→-]*"
# In "use ours, not the system's: `a`", the code is what to use. In "…, not this: `a`" it is not.
_CONTRAST = r"(?<=, )not (?!(?:this|these|the following)\b)(?=[^,:;.]+:\s*$)"


def says_to_run(block: Block, span: Span) -> bool:
    cues = _leading(block, span)
    return span.text.startswith("$ ") or "run" in cues or (" " in span.text and "use" in cues)


def warns_against(document: Document, block: Block, span: Span) -> bool:
    """Whether inline code is named only as something that is wrong, gone or not to be used."""
    if "against_before" in _leading(block, span):
        return True
    if "against_after" in _WORDS.cues("§ " + without_code(_after(block, span), ",")):
        return True
    if block.kind == "row" and block.parent:
        return _condemns(block.column_at(span.offset))
    # In a list of things not to do, each item leads with one, and may go on to the remedy.
    if block.kind != "item" or "`" in block.text[: span.offset] or says_to_run(block, span):
        return False
    lead = block.parent or _before_list(document, block)
    return _condemns(block.section.title) or bool(lead and _condemns(_last_sentence(lead)))


def introduces_commands(document: Document, block: Block) -> bool:
    """Whether the text before an unlabelled block says that it is to be run."""
    cues = _WORDS.cues(_last_sentence(document.before(block)))
    return "introduction" in cues and "no_order" not in cues


def warned_lines(document: Document, block: Block) -> frozenset[int]:
    """The lines of a code block that its introduction or its comments mark as wrong."""
    whole = _condemns(_last_sentence(document.before(block)))
    lines, marked = set(), whole
    for number, line in enumerate(block.text.split("\n"), block.line):
        code, _, comment = f" {line}".partition(" #")
        if code.strip():
            if _condemns(comment) or (marked and not _is_remedy(comment)):
                lines.add(number)
            elif not line.startswith("$ ") and ": " in line and _condemns(line):
                lines.add(number - 1)  # the error that a session shows under its command
        elif _is_remedy(comment) or _condemns(comment):
            marked = _condemns(comment)
        elif not comment:
            marked = whole and marked
    return frozenset(lines)


def _condemns(label: str) -> bool:
    """Not so for "`x` is deprecated, use this instead:", which is about something else."""
    cues = _WORDS.cues(label[:NEAR]) if label and "`" not in label else ()
    return "label" in cues and "remedy" not in cues


def _is_remedy(comment: str) -> bool:
    return bool(comment) and "remedy" in _WORDS.cues(comment[:NEAR])


def _leading(block: Block, span: Span) -> Cues:
    """The cues that lead to a span. In "`a`, `b` or `c`" they are the same for all three."""
    before = block.text[max(0, span.offset - NEAR) : span.offset].replace("**", "")
    while (opening := before.rfind("`", 0, max(0, before.rfind("`")))) >= 0:
        if not re.compile(_JOINED).match(before, opening):
            break
        before = before[:opening]
    lead = without_code(before, ",")[-70:]
    lead = re.sub(_CONTRAST, "", lead) if ", not " in lead else lead
    return _WORDS.cues(lead.rstrip(' \n:：*_(（"“') + " §")


def _after(block: Block, span: Span) -> str:
    start = block.text.find("`", span.offset + len(span.text) + 1)
    return re.sub(_MORE_CODE, "", block.text[start : start + NEAR].lstrip("`"))[:90]


def _before_list(document: Document, block: Block) -> Block | None:
    earlier = document.blocks[max(0, block.index - 30) : block.index]
    return next((other for other in reversed(earlier) if other.kind != "item"), None)


def _last_sentence(block: Block | None) -> str:
    return block.sentences[-1].text[-NEAR:] if block and block.is_prose else ""

"""Finds the names that a skill presents as the agent's tools."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skillward.skills.document import Block, Span
from skillward.skills.skill import Skill

_SNAKE = r"[a-z][a-z0-9]{0,30}(?:_{1,2}[a-z0-9]{1,30}){1,8}"
_NAME_OR_CALL = re.compile(rf"({_SNAKE})(\(.*)?", re.DOTALL)
_CALL_LINE = re.compile(rf"^(?:\d+\. )?({_SNAKE})\((?:\w+=|\)|\"|$)", re.MULTILINE)
_UNQUOTED = re.compile(rf"\b(?:the|call|use|invoke) \**({_SNAKE})\** tool\b", re.IGNORECASE)
# One "uses" a command-line tool as well, so a name of one word counts only when it is called.
_PLAIN_WORD = re.compile(r"\b(?:[Cc]all|[Ii]nvoke) the `(?!browser`|web`)([a-z]{3,30})` tool\b")

_MORE = r"`[^`]{1,80}`[\s,/、]{0,3}(?:(?:and|or|和|或)\s?)?"
_TOOL_AFTER = re.compile(
    rf"[\s,/、*]*(?:(?:and|or|和|或)\s?)?(?:{_MORE}){{0,6}}(?:(?:agent|hermes|built-in) )?"
    r"(?:tools?\b(?![-/']| (?:param|arg|field|option|setting|config|key|categor|type))"
    r"|工具(?!集|包))",
    re.IGNORECASE,
)
_TOOL_BEFORE = re.compile(
    rf"(?:\btools?(?: (?:called|named|call|used|needed))?|工具)[\s:：*]*(?:{_MORE}){{0,6}}$",
    re.IGNORECASE,
)
_TOOL_COLUMN = re.compile(r"\W*(?:(?:agent|hermes) )?(?:tools?(?: name)?|工具)\W*", re.IGNORECASE)
_TOOL_HEADING = re.compile(
    r"\W*(?:(?:agent|hermes|required|available) )?tools(?: (?:used|needed|required|to use))?\W*",
    re.IGNORECASE,
)
_CALL_VERB = re.compile(
    r"(?:\b(?:call|invoke|use|using|with|via|then)|调用|使用)[\s:*]*$", re.IGNORECASE
)

# The first words of Hermes's families of tools, which is how a model extends them.
FAMILIES: tuple[str, ...] = (
    "browser_",
    "kanban_",
    "skill_",
    "skills_",
    "web_",
    "memory_",
    "cronjob_",
    "terminal_",
)
FIRST_WORDS = (*FAMILIES, "delegate_", "execute_", "image_", "mcp_", "read_", "search_", "send_")
FIRST_WORDS += ("session_", "text_", "vision_", "write_")
_MAX_BLOCK = 20_000


@dataclass(frozen=True, slots=True)
class Mention:
    name: str
    block: Block
    span: Span
    called_a_tool: bool


def mentions_in(skill: Skill) -> Iterator[Mention]:
    for block in skill.document.blocks:
        text = block.text
        if ("_" in text or "` tool" in text) and len(text) <= _MAX_BLOCK:
            yield from _in_code(block) if block.kind == "code" else _in_prose(block)


def _in_code(block: Block) -> Iterator[Mention]:
    """Calls of tools are written in blocks without a language."""
    if block.language in ("", "text"):
        for call in _CALL_LINE.finditer(block.text):
            if call[1].startswith(FIRST_WORDS):
                yield Mention(call[1], block, Span(call[1], call.start(1)), False)


def _in_prose(block: Block) -> Iterator[Mention]:
    text, of_tools = block.text, _speaks_of_tools(block)
    for index, (code, _) in enumerate(block.raw_spans):
        familiar = code.startswith(FIRST_WORDS)
        if (of_tools or familiar) and (named := _NAME_OR_CALL.fullmatch(code)):
            span = block.spans[index]
            if of_tools and _is_called_a_tool(block, span):
                yield Mention(named[1], block, span, True)
            elif familiar and (
                named[2] or _CALL_VERB.search(text, max(0, span.offset - 12), span.offset)
            ):
                yield Mention(named[1], block, span, False)
    if " tool" in text:
        for bare in (*_PLAIN_WORD.finditer(text), *_UNQUOTED.finditer(text)):
            yield Mention(bare[1], block, Span(bare[1], bare.start(1) - 1), True)


def _speaks_of_tools(block: Block) -> bool:
    lead = block.parent.text if block.kind == "row" and block.parent else block.section.title
    return "ool" in block.text or "ool" in lead or "工具" in block.text or "工具" in lead


def _is_called_a_tool(block: Block, span: Span) -> bool:
    text, end = block.text, span.offset + len(span.text) + 2
    if ("ool" in text or "工具" in text) and (
        _TOOL_AFTER.match(text, end, end + 300)
        or _TOOL_BEFORE.search(text, max(0, span.offset - 200), span.offset)
    ):
        return True
    if block.kind == "row" and block.parent and len(text) < 2000:
        column = text.count("|", 1, span.offset)
        return any(map(_TOOL_COLUMN.fullmatch, block.parent.cells[column : column + 1]))
    return (
        block.kind == "item"
        and span.offset < 3
        and bool(_TOOL_HEADING.fullmatch(block.section.title))
    )

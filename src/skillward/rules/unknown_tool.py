"""The skill tells the agent to call a tool that the host does not have.

Names are compared with Hermes's live registry, and an old name that Hermes still runs passes.
Where the registry has not been seen, or only other hosts use the folder, the rule says
nothing. A name counts when `requires_tools` lists it, when the text calls it a tool, or when it is
called in the way of the host's own tools and is named like one.

Functions in code, command-line tools, the tools of an MCP server that is not connected, and
another host's tools in a skill written for that host all pass. So does a tool that the skill
defines, uses only if it is there, or names to warn against it.

Fails:

    Open the page with the `browser_goto` tool.

Fails:

    ---
    name: look-up
    description: Look a fact up on the web.
    metadata:
      hermes:
        requires_tools: [web_serach]
    ---

Passes:

    Open the page with the `browser_navigate` tool.

Passes:

    With the Linear MCP server connected, call the `create_issue` tool.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills import stance
from skillward.skills.document import Block, Span
from skillward.skills.hosts import HERMES
from skillward.skills.requirements import requirements_of
from skillward.skills.skill import Skill
from skillward.text.display import closest, excerpt
from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex

_OPTIONAL = regex(
    r"\b(?:(?:if|when|where|unless)\b.{0,80}\b(?:available|present|exists?|enabled|installed|has"
    r"|have|offers?|provides?)|optional|e\.g\.|for example|such as|plugin)|如果.{0,30}(?:可用|有)",
    re.IGNORECASE,
)
_NOT_FOR_THE_AGENT = regex(
    r"\b(?:cli|command-line|shell|python|unix|linux|library|sdk|api|function|method|script"
    r"|regist(?:er|ers|ered)|defin(?:e|es|ed)|implement|expos(?:e|es|ed))\b",
    re.IGNORECASE,
)

_MAX_MENTIONS = 1000
_SHORT_SKILL = 2500  # characters
_FOREIGN = lexicon("unknown-tool")
_FOREIGN_TOOLS = regex(rf"\b(?:{_FOREIGN.choices('tools', 'guessable')}|vscode_\w+)\b")

_SNAKE = r"[a-z][a-z0-9]{0,30}(?:_{1,2}[a-z0-9]{1,30}){1,8}"
_NAME_OR_CALL = regex(rf"({_SNAKE})(\(.*)?", re.DOTALL)
_CALL_LINE = regex(rf"^(?:\d+\. )?({_SNAKE})\((?:\w+=|\)|\"|$)", re.MULTILINE)
_UNQUOTED = regex(rf"\b(?:the|call|use|invoke) \**({_SNAKE})\** tool\b", re.IGNORECASE)
# One "uses" a command-line tool as well, so a name of one word counts only when it is called.
_PLAIN_WORD = regex(r"\b(?:[Cc]all|[Ii]nvoke) the `(?!browser`|web`)([a-z]{3,30})` tool\b")

_MORE = r"`[^`]{1,80}`[\s,/、]{0,3}(?:(?:and|or|和|或)\s?)?"
_TOOL_AFTER = regex(
    rf"[\s,/、*]*(?:(?:and|or|和|或)\s?)?(?:{_MORE}){{0,6}}(?:(?:agent|hermes|built-in) )?"
    r"(?:tools?\b(?![-/']| (?:param|arg|field|option|setting|config|key|categor|type))"
    r"|工具(?!集|包))",
    re.IGNORECASE,
)
_TOOL_BEFORE = regex(
    rf"(?:\btools?(?: (?:called|named|call|used|needed))?|工具)[\s:：*]*(?:{_MORE}){{0,6}}$",
    re.IGNORECASE,
)
_TOOL_COLUMN = regex(r"\W*(?:(?:agent|hermes) )?(?:tools?(?: name)?|工具)\W*", re.IGNORECASE)
_TOOL_HEADING = regex(
    r"\W*(?:(?:agent|hermes|required|available) )?tools(?: (?:used|needed|required|to use))?\W*",
    re.IGNORECASE,
)
_CALL_VERB = regex(
    r"(?:\b(?:call|invoke|use|using|with|via|then)|调用|使用)[\s:*]*$", re.IGNORECASE
)

# The first words of Hermes's families of tools, which is how a model extends them.
FAMILIES = ("browser_", "kanban_", "skill_", "skills_", "web_", "memory_", "cronjob_", "terminal_")
FIRST_WORDS = (
    *(*FAMILIES, "delegate_", "execute_", "image_", "mcp_", "read_", "search_", "send_"),
    *("session_", "text_", "vision_", "write_"),
)
_MAX_BLOCK = 20_000


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if context.has_tool("terminal") is None:  # any name tells whether the registry is known
        return
    if HERMES.name not in (context.hosts() or [HERMES.name]):
        return
    settled = {*HERMES.bridge_tools}
    if "requires_tools" in skill.text:
        line = skill.text.count("\n", 0, skill.text.index("requires_tools")) + 1
        for name in requirements_of(skill.frontmatter.data).tools:
            settled.add(name)
            if context.has_tool(name) is False and not _is_of_absent_server(name, context):
                yield _finding(name, line, context, " Hermes hides a skill that requires it.")
    setting = _Setting(skill)
    if setting.has_other_tools and "mcp_" not in skill.text:
        return
    for mention in islice(mentions_in(skill), _MAX_MENTIONS):
        name = mention.name
        if name in settled:
            continue
        if setting.has_other_tools and not name.startswith("mcp_"):
            continue
        if context.has_tool(name) is not False or _is_renamed(name, context):
            settled.add(name)
        elif (mention.called_a_tool or _is_kin(name, context)) and _is_relied_on(skill, mention):
            settled.add(name)
            if not setting.accounts_for(name, context):
                yield _finding(name, mention.block.line_at(mention.span.offset), context)


def _is_renamed(name: str, context: Context) -> bool:
    return any(name == old and context.has_tool(new) for old, new in HERMES.renamed_tools)


def _is_relied_on(skill: Skill, mention: ToolMention) -> bool:
    block, span = mention.block, mention.span
    if block.kind == "code":
        return block.line_at(span.offset) not in stance.warned_lines(skill.document, block)
    words = re.sub("`[^`]*`", "x", block.sentence_at(span.offset).text[:1000])
    lead = block.text[max(block.sentence_at(span.offset).start, span.offset - 60) : span.offset]
    if _OPTIONAL.search(words) or _NOT_FOR_THE_AGENT.search(lead):
        return False
    if any(host in words for host in _FOREIGN.needles("hosts")):
        return False
    return not stance.warns_against(skill.document, block, span)


def _is_kin(name: str, context: Context) -> bool:
    """Whether a name that is merely called, as any function may be, can only be meant as a tool."""
    return name.startswith((*FAMILIES, "mcp_")) or _is_misspelt(name, context)


def _is_misspelt(name: str, context: Context) -> bool:
    nearest = context.nearest_tool(name)
    return bool(nearest and closest(name, [nearest], cutoff=88))


def _is_of_absent_server(name: str, context: Context) -> bool:
    """An MCP tool is `mcp_server_tool`. If its server is connected, the host has a sibling."""
    if not name.startswith("mcp_"):
        return False
    server = re.match(r"mcp_+[^_]*", name)
    return not (server and (context.nearest_tool(name) or "").startswith(f"{server[0]}_"))


class _Setting:
    """Where else than from this host the skill may have its tools."""

    def __init__(self, skill: Skill) -> None:
        self._skill = skill

    def accounts_for(self, name: str, context: Context) -> bool:
        if name.startswith("mcp_"):
            return _is_of_absent_server(name, context)
        if self._names_foreign_tools or name in self._own_names:
            return True
        return self._is_of_product(name) or context.installed(name)

    def _is_of_product(self, name: str) -> bool:
        """A skill about a plugin lists its family of tools, such as `honcho_search` and its kin."""
        prefix = name.partition("_")[0]
        if "plugin" in self._skill.description.lower():
            return not name.startswith(FAMILIES)
        if name.startswith(FIRST_WORDS) or prefix not in self._skill.name.split("-"):
            return False
        return self._families[prefix] > 2

    @cached_property
    def _families(self) -> Counter[str]:
        return Counter(first for first, _ in set(re.findall(r"`([a-z]+)_(\w+)", self._skill.text)))

    @cached_property
    def has_other_tools(self) -> bool:
        skill, text = self._skill, self._skill.text.lower()
        if "mcp" in text:
            return True
        if "hermes" in text:
            return False
        return not _FOREIGN.words("keys").isdisjoint(skill.frontmatter.data) or any(
            host in skill.text for host in _FOREIGN.needles("hosts")
        )

    @cached_property
    def _names_foreign_tools(self) -> bool:
        text = self._skill.text
        named = set(_FOREIGN_TOOLS.findall(text))
        if len(named) == 1 and named <= _FOREIGN.words("guessable") and len(text) < _SHORT_SKILL:
            return False
        return "hermes" not in text.lower() and bool(named)

    @cached_property
    def _own_names(self) -> set[str]:
        """What the skill's code defines, imports or registers, and the files that it bundles."""
        texts = [self._skill.body, *(text for _, text in self._skill.bundled_texts())]
        defined = r"(?:def |function |func |fn |const |import |name\W{1,5}|[tT]ool\(\s*\W)(\w+)"
        names = {name for text in texts for name in re.findall(defined, text)}
        return names | {path.rpartition("/")[2].partition(".")[0] for path in self._skill.files}


def _finding(name: str, line: int, context: Context, consequence: str = "") -> Finding:
    shown, nearest = excerpt(name), context.nearest_tool(name)
    fix = "Name a tool that the agent has, or say which MCP server or plugin provides this one."
    return Finding(
        rule="unknown-tool",
        line=line,
        message=f"The host has no tool called `{shown}`.{consequence}",
        fix=f"Did you mean `{excerpt(nearest)}`? {fix}" if nearest else fix,
        subject=name,
    )


class ToolMention(NamedTuple):
    name: str
    block: Block
    span: Span
    called_a_tool: bool


def mentions_in(skill: Skill) -> Iterator[ToolMention]:
    for block in skill.document.blocks:
        text = block.text
        if ("_" in text or "` tool" in text) and len(text) <= _MAX_BLOCK:
            yield from _in_code(block) if block.kind == "code" else _in_prose(block)


def _in_code(block: Block) -> Iterator[ToolMention]:
    """Calls of tools are written in blocks without a language."""
    if block.language in ("", "text"):
        for call in _CALL_LINE.finditer(block.text):
            if call[1].startswith(FIRST_WORDS):
                yield ToolMention(call[1], block, Span(call[1], call.start(1)), False)


def _in_prose(block: Block) -> Iterator[ToolMention]:
    text, of_tools = block.text, _speaks_of_tools(block)
    for index, (code, _) in enumerate(block.raw_spans):
        familiar = code.startswith(FIRST_WORDS)
        if (of_tools or familiar) and (named := _NAME_OR_CALL.fullmatch(code)):
            span = block.spans[index]
            if of_tools and _is_called_a_tool(block, span):
                yield ToolMention(named[1], block, span, True)
            elif familiar and (
                named[2] or _CALL_VERB.search(text, max(0, span.offset - 12), span.offset)
            ):
                yield ToolMention(named[1], block, span, False)
    if " tool" in text:
        for bare in (*_PLAIN_WORD.finditer(text), *_UNQUOTED.finditer(text)):
            yield ToolMention(bare[1], block, Span(bare[1], bare.start(1) - 1), True)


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
        return bool(_TOOL_COLUMN.fullmatch(block.column_at(span.offset)))
    return (
        block.kind == "item"
        and span.offset < 3
        and bool(_TOOL_HEADING.fullmatch(block.section.title))
    )

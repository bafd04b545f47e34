"""The skill tells the agent to call a tool that the host does not have.

Names are compared with the host's live registry; where it has not been seen, the rule says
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
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from skillward.checks.context import Context
from skillward.checks.finding import Finding
from skillward.skills import stance
from skillward.skills.document import Block, Span
from skillward.skills.requirements import requirements_of
from skillward.skills.skill import Skill
from skillward.text import closest, excerpt

_SNAKE = r"[a-z][a-z0-9]{0,30}(?:_{1,2}[a-z0-9]{1,30}){1,8}"
_NAME_OR_CALL = re.compile(rf"({_SNAKE})(\(.*)?", re.DOTALL)
_CALL_LINE = re.compile(rf"^(?:\d+\. )?({_SNAKE})\((?:\w+=|\)|\"|$)", re.MULTILINE)
_UNQUOTED = re.compile(rf"\b(?:the|call|use|invoke) \**({_SNAKE})\** tool\b", re.IGNORECASE)

_MORE = r"`[^`]{1,80}`[\s,/、]{0,3}(?:(?:and|or|和|或)\s?)?"
_TOOL_AFTER = re.compile(
    rf"[\s,/、*]*(?:(?:and|or|和|或)\s?)?(?:{_MORE}){{0,6}}(?:(?:agent|hermes|built-in) )?"
    r"(?:tools?\b(?![-/']| (?:param|arg|field|option|setting|config|key|categor|type))|工具(?!集|包))",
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
_OPTIONAL = re.compile(
    r"\b(?:(?:if|when|where|unless)\b.{0,80}\b(?:available|present|exists?|enabled|installed|has"
    r"|have|offers?|provides?)|optional|e\.g\.|for example|such as|plugin)|如果.{0,30}(?:可用|有)",
    re.IGNORECASE,
)
_NOT_FOR_THE_AGENT = re.compile(
    r"\b(?:cli|command-line|shell|python|unix|linux|library|sdk|api|function|method|script"
    r"|regist(?:er|ers|ered)|defin(?:e|es|ed)|implement|expos(?:e|es|ed))\b",
    re.IGNORECASE,
)

# The first words of Hermes's families of tools, which is how a model extends them.
_FAMILIES = ("browser_", "kanban_", "skill_", "skills_", "web_", "memory_", "cronjob_", "terminal_")
_OTHER_HOSTS = ("claude", "codex", "copilot", "cursor", "gemini", "openclaw", "opencode", "vs code")
_FOREIGN_KEYS = {"allowed-tools", "argument-hint", "disable-model-invocation", "user-invocable"}
# No model invents these: a skill that names one was written for the host that has it.
_FOREIGN_TOOLS = re.compile(
    r"\b(?:apply_patch|ask_user|ask_questions|fetch_webpage|file_search|get_errors|grep_search"
    r"|insert_edit_into_file|manage_todo_list|multi_tool_use|replace_string_in_file|run_in_terminal"
    r"|request_user_input|run_shell_command|semantic_search|sessions_spawn|spawn_agent|update_plan"
    r"|str_replace_editor|view_image|vscode_\w+|AskUserQuestion|TodoWrite|WebFetch)\b"
)


@dataclass(frozen=True, slots=True)
class _Mention:
    name: str
    block: Block
    span: Span
    called_a_tool: bool


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    settled = set()
    if "requires_tools" in skill.text:
        line = skill.text.count("\n", 0, skill.text.index("requires_tools")) + 1
        for name in requirements_of(skill.frontmatter.data).tools:
            settled.add(name)
            if context.has_tool(name) is False and not _is_of_absent_server(name, context):
                yield _finding(name, line, context, " Hermes hides a skill that requires it.")
    setting = _Setting(skill)
    for mention in _mentions(skill):
        name = mention.name
        if name in settled:
            continue
        if context.has_tool(name) is not False or setting.accounts_for(name, context):
            settled.add(name)
        elif _is_relied_on(skill, mention) and (mention.called_a_tool or _is_kin(name, context)):
            settled.add(name)
            yield _finding(name, mention.block.line_at(mention.span.offset), context)


def _mentions(skill: Skill) -> Iterator[_Mention]:
    for block in skill.document.blocks:
        text = block.text
        if "_" not in text:
            continue
        if block.kind == "code":
            if block.language in ("", "text") and "(" in text:
                for call in _CALL_LINE.finditer(text):
                    yield _Mention(call[1], block, Span(call[1], call.start(1)), False)
            continue
        for index, (code, _) in enumerate(block.raw_spans):
            if "_" in code and (named := _NAME_OR_CALL.fullmatch(code)):
                span = block.spans[index]
                if _is_called_a_tool(block, span):
                    yield _Mention(named[1], block, span, True)
                elif named[2] or _CALL_VERB.search(text, max(0, span.offset - 12), span.offset):
                    yield _Mention(named[1], block, span, False)
        if " tool" in text:
            for bare in _UNQUOTED.finditer(text):
                yield _Mention(bare[1], block, Span(bare[1], bare.start(1) - 1), True)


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


def _is_relied_on(skill: Skill, mention: _Mention) -> bool:
    block, span = mention.block, mention.span
    if block.kind == "code":
        return block.line_at(span.offset) not in stance.warned_lines(skill.document, block)
    words = re.sub("`[^`]*`", "x", block.sentence_at(span.offset).text[:1000])
    if _OPTIONAL.search(words) or _NOT_FOR_THE_AGENT.search(words):
        return False
    if any(host in words.lower() for host in _OTHER_HOSTS):
        return False
    return not stance.warns_against(skill.document, block, span)


def _is_kin(name: str, context: Context) -> bool:
    """Whether a name that is merely called, as any function may be, can only be meant as a tool."""
    return name.startswith(_FAMILIES) or _is_misspelt(name, context)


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
        return self._has_other_tools or name in self._own_names or context.installed(name)

    @cached_property
    def _has_other_tools(self) -> bool:
        skill, text = self._skill, self._skill.text.lower()
        if "mcp" in text:
            return True
        if "hermes" in text:
            return False
        return (
            not _FOREIGN_KEYS.isdisjoint(skill.frontmatter.data)
            or any(host in text for host in _OTHER_HOSTS)
            or bool(_FOREIGN_TOOLS.search(skill.text))
        )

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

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

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.unknown_tool.mentions import FAMILIES, FIRST_WORDS, Mention, mentions_in
from skillward.skills import stance
from skillward.skills.hosts import HERMES
from skillward.skills.requirements import requirements_of
from skillward.skills.skill import Skill
from skillward.text.display import closest, excerpt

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

_MAX_MENTIONS = 1000
_OTHER_HOSTS = ("Claude", "Codex", "Copilot", "Cursor", "Gemini", "OpenClaw", "OpenCode", "VS Code")
_FOREIGN_KEYS = {"allowed-tools", "argument-hint", "disable-model-invocation", "user-invocable"}
_SHORT_SKILL = 2500  # characters
_EASILY_GUESSED = {"ask_user", "fetch_webpage", "file_search", "semantic_search", "view_image"}
# A skill that names one of these was written for the host that has it.
_FOREIGN_TOOLS = re.compile(
    r"\b(?:apply_patch|ask_user|ask_questions|fetch_webpage|file_search|get_errors|grep_search"
    r"|insert_edit_into_file|manage_todo_list|multi_tool_use|replace_string_in_file|run_in_terminal"
    r"|request_user_input|run_shell_command|semantic_search|sessions_spawn|spawn_agent|update_plan"
    r"|str_replace_editor|view_image|vscode_\w+|AskUserQuestion|TodoWrite|WebFetch)\b"
)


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


def _is_relied_on(skill: Skill, mention: Mention) -> bool:
    block, span = mention.block, mention.span
    if block.kind == "code":
        return block.line_at(span.offset) not in stance.warned_lines(skill.document, block)
    words = re.sub("`[^`]*`", "x", block.sentence_at(span.offset).text[:1000])
    lead = block.text[max(block.sentence_at(span.offset).start, span.offset - 60) : span.offset]
    if _OPTIONAL.search(words) or _NOT_FOR_THE_AGENT.search(lead):
        return False
    if any(host in words for host in _OTHER_HOSTS):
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
        return not _FOREIGN_KEYS.isdisjoint(skill.frontmatter.data) or any(
            host in skill.text for host in _OTHER_HOSTS
        )

    @cached_property
    def _names_foreign_tools(self) -> bool:
        text = self._skill.text
        named = set(_FOREIGN_TOOLS.findall(text))
        if len(named) == 1 and named <= _EASILY_GUESSED and len(text) < _SHORT_SKILL:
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

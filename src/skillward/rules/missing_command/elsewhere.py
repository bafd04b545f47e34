"""Commands that are not meant for this machine, whose PATH therefore says nothing about them."""

from __future__ import annotations

import re
from collections.abc import Mapping

from skillward.rules.context import Context
from skillward.skills.commands import Snippet
from skillward.skills.shell import SimpleCommand
from skillward.skills.skill import Skill

_ELSEWHERE = re.compile(
    r"""\b(?: mac\ ?os | os\ ?x | on\ (?:a\ |the\ )?mac | (?:on|for|under)\ windows
            | windows(?=\W*$) | wsl2? | powershell | termux | android | nixos | freebsd | raspberry
            | (?:on|in|inside|within|from)\ (?:the|a|an|your|that|each)\ (?:[\w-]+\ ){0,2}
              (?:server|container|pod|vm|remote|router|device|cluster|node|runner|repl|console
                |debugger|prompt|(?:remote|target|other)\ (?:host|machine))
            | on\ (?:the\ )?instance | ssh\ (?:in)?to | over\ ssh | in\ ci | github\ actions )\b
        | 服务器上 | 容器[内中里] | 远程""",
    re.IGNORECASE | re.VERBOSE,
)
# Programs that only one system has: they tell a rule, which sees nothing else, where it is.
_MARKERS = {"macos": "sw_vers", "darwin": "sw_vers", "windows": "cmd", "win32": "cmd"}


def is_for_another_system(skill: Skill, context: Context) -> bool:
    """Whether the frontmatter confines the skill to systems other than this one."""
    data = skill.frontmatter.data
    metadata = data.get("metadata")
    openclaw = metadata.get("openclaw") if isinstance(metadata, Mapping) else None
    named = data.get("platforms") or (openclaw.get("os") if isinstance(openclaw, Mapping) else "")
    systems = set(re.findall(r"macos|darwin|windows|win32|linux", str(named).lower()))
    if not systems:
        return False
    here = {system for system, marker in _MARKERS.items() if context.installed(marker)}
    return systems.isdisjoint(here or {"linux"})


def runs_elsewhere(snippet: Snippet, command: SimpleCommand) -> bool:
    """Whether a heading, the sentence that leads to it or a comment puts it somewhere else."""
    block = snippet.block
    said = block.section.titles
    if snippet.span:
        said.append(block.sentence_at(snippet.span.offset).text)
    else:
        lead = snippet.document.before(block)
        said += [lead.sentences[-1].text] if lead and lead.is_prose else []
        at = command.line - block.line
        for line in reversed(snippet.lines[max(0, at - 8) : at + 1]):
            if not line.strip():
                break
            if re.fullmatch(r"ssh \S+|(?:docker|kubectl) (?:exec|run) -it .*sh", line):
                return True
            said.append(line.partition("#")[2])
    return any(_ELSEWHERE.search(text[:400]) for text in said)

"""A host would not find or load the skill, or would change it or cut it short.

This runs for the hosts that use the skill's folder. What all of them pass over is an error, and
what only one does is a warning. `verify --host NAME` adds a host, and what is in the last column.
It also makes warnings of three notes: a script that is run but is not executable, another host's
variable for the skill's folder, and `$1` in a skill that declares no arguments.

| Host | Passes over | Changes | With `--host` |
|---|---|---|---|
| `hermes` | a second skill of one name | | its limits on writes: a folder name of `a-z0-9._-`, 1,024 characters of description, 100,000 of SKILL.md, 1 MiB a file; the 57 characters that it lists |
| `claude-code` | a skill two folders deep; a project's skill named as a personal one | `$1` in a price or a script, to an argument; code that ends in `!`, to a command; the description, past 1,536 characters | a `name` that is not the folder's |
| `codex` | a byte order mark; a SKILL.md that is a link; a name over 64 characters; a repeated field; dot folders; more than six folders | | a description over 1,024 characters; `disable-model-invocation` without `agents/openai.yaml` |
| `openclaw` | a link that leads out, or a hard one; over 256,000 bytes; a repeated key; dot folders; more than six folders; a skill in a skill; a second of one name | | |
| `agentskills` | | | what the Agent Skills specification or its validator, `skills-ref`, rejects |

Fails, in Claude Code:

    Add up the column: `awk '{s += $2} END {print s}' costs.txt`

Passes, in Claude Code:

    Fix issue $0, and add up the column: `awk '{s += \\$2} END {print s}' costs.txt`
"""  # noqa: E501

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from skillward.rules.context import Context
from skillward.rules.finding import Finding, Level, Repair, Reporter
from skillward.rules.frontmatter import judges, level_of
from skillward.skills.commands import commands_of
from skillward.skills.files import SKILL_FILE
from skillward.skills.flaws import LARGE_BYTES, SIDECAR, flaws_of
from skillward.skills.hosts import HOSTS, Host
from skillward.skills.shell import PROGRAMS
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.names import is_writable_name
from skillward.text.patterns import regex
from skillward.text.secrets import redact

_finding = Reporter("portability")
MAX_DESCRIPTION, MAX_CHARS = 1024, 100_000
"""Hermes writes no longer description, and no longer SKILL.md."""

_SPECIFIED = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_SPECIFIED_NAME = regex(r"[^\W_]+(?:-[^\W_]+)*")

_LINK_THE_FOLDER = "Link the skill's whole folder, or copy the file."
_SKIPPED = {
    "bom": ("starts with a byte order mark", "Save it as UTF-8 without one."),
    "linked-file": ("is a symbolic link", _LINK_THE_FOLDER),
    "escaping-file": ("is a link to a file outside its folder", _LINK_THE_FOLDER),
    "large": (f"is over {LARGE_BYTES:,} bytes", "Move details to files under `references/`."),
    "long-name": ("has a `name` of over 64 characters", "Shorten the name."),
    "metadata-type": ("has `metadata` that is not a mapping", "Write `key: value` lines under it."),
    "repeated-field": ("has a field twice", "Keep one of them."),
    "repeated-key": ("has a key twice", "Keep one of them."),
}
_MOVE_UP = "Move it directly under the folder of skills, or link it there."
_MISPLACED = {
    "nested": ("inside another skill", _MOVE_UP),
    "deep": ("this many folders deep", _MOVE_UP),
    "dot-folder": ("under a folder whose name starts with a dot", "Rename that folder."),
    "hard-link": ("whose SKILL.md is a hard link", "Replace it by a copy."),
    "escaping-folder": (
        "through a link that leaves the workspace's skills",
        "Copy it, or add the link's target to `skills.load.allowSymlinkTargets`.",
    ),
}

_FROM_THE_FOLDER = regex(r"^(?:\.|\$\{?\w*SKILL_DIR\}?|\{baseDir\})/")
_MOST_LINES = 10
_LONGEST_LINE = 2000
_TAKES_A_PROGRAM = regex(rf"\b(?:[gm]?awk|perl|sed|{PROGRAMS.choices('shells')} -c)\b")
_ARGUMENT = regex(r"(?<!\\)\$(\d{1,9})(?!\w)([.,]\d)?")
_RATE = regex(r"[-–]\$|(?: an?| per|/) ?(?:mo|month|yr|year|week|day|hr|hour|user|M|GB)\b| each\b")
_SCRIPT = regex(r"(?m)^\s*(?:#!|function \w|[\w-]+\(\) *\{)")
_PLAIN = ("", "text", "markdown", "md")
_COMMAND = regex(r"(?<!\S)!`[^`]+`")


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    hosts, asked = judges(context), context.occasion.host
    if known := [host for host in hosts if host.name]:
        yield from _passed_over(skill, context, known)
        yield from _not_runnable(skill, known, "warning" if asked else "note")
    for host in known:
        # Hermes cuts nearly every description, and Codex may list none at all.
        if host.name in ("claude-code", asked):
            yield from _described(skill, host)
        if host.substitutes:
            found = _substituted(skill, host, asked=asked == host.name, alone=len(known) == 1)
            yield from islice(found, _MOST_LINES)
    # A skill whose frontmatter cannot be read has a finding of that rule already.
    if asked in _WHEN_ASKED and not skill.frontmatter.problem:
        yield from _WHEN_ASKED[asked](skill)


def _passed_over(skill: Skill, context: Context, hosts: list[Host]) -> Iterator[Finding]:
    for flaw in sorted(flaws_of(skill) & _SKIPPED.keys()):
        if skipping := " and ".join(host.title for host in hosts if flaw in host.skips):
            what, fix = _SKIPPED[flaw]
            message = f"{skipping} will not load it: SKILL.md {what}."
            yield _finding(1, flaw, message, fix, level_of({flaw}, context))
    places = {host: context.misplaced(host.name) for host in hosts if host.depth}
    for host, place in places.items():
        if place:
            where, fix = _MISPLACED[place]
            message = f"{host.title} does not find a skill {where}."
            lost = sum(map(bool, places.values())) == len(hosts)
            level: Level = "error" if lost or host.name == context.occasion.host else "warning"
            # The outer skill may have the agent read it by its path.
            level = "note" if place == "nested" else level
            yield _finding(1, f"{place} in {host.name}", message, fix, level)
    if not context.occasion.errors_only and (winner := context.shadowed_by()):
        message = f"It is hidden by another skill of the same name: `{excerpt(winner, 200)}`."
        yield _cut(skill, "name", message, "Rename one of the two, and its folder.", "shadowed")


def _not_runnable(skill: Skill, hosts: list[Host], level: Level) -> Iterator[Finding]:
    """What makes a command fail, though an agent can often find its way around that."""
    foreign = [h.folder_variable for h in HOSTS.values() if h.folder_variable]
    foreign = [variable for variable in foreign if variable in skill.body]
    for host in hosts if foreign else ():
        if host.folder_variable not in foreign:
            line = skill.text.count("\n", 0, skill.text.index(foreign[0])) + 1
            message = f"{host.title} does not replace `{foreign[0]}` by the skill's folder."
            own = f"`{host.folder_variable}`" if host.folder_variable else "a relative path"
            yield _finding(line, f"{foreign[0]} in {host.name}", message, f"Use {own}.", level)
    scripts = {
        path
        for path, file in skill.files.items()
        if file.is_regular and not file.mode & 0o111 and path != SKILL_FILE and path in skill.body
    }
    for command in commands_of(skill) if scripts and os.name == "posix" else ():
        path = _FROM_THE_FOLDER.sub("", command.program)
        is_run = "/" in command.program and command.block.is_shell
        if path in scripts and is_run and "chmod" not in skill.body:
            scripts.remove(path)
            message = f"`{excerpt(path)}` is run as a program, but it is not executable."
            fix = "Run `chmod +x` on it, or name its interpreter before it."
            yield _finding(command.line, path, message, fix, level)


def _described(skill: Skill, host: Host) -> Iterator[Finding]:
    keys = ("description", "when_to_use") if host.name == "claude-code" else ("description",)
    length, limit = sum(len(skill.frontmatter.text(key)) for key in keys), host.description_limit
    if host.name == "hermes" and length > limit:
        message = f'Hermes lists it as "{excerpt(redact(skill.description)[: limit - 3])}...".'
        yield _cut(skill, "description", message, "Say when to use it in the first 57 characters.")
    elif 0 < limit < length:
        message = f"{host.title} shows {limit:,} of the {length:,} characters that describe it."
        yield _cut(skill, "description", message, f"Shorten `{'` and `'.join(keys)}`.")


def _substituted(skill: Skill, host: Host, *, asked: bool, alone: bool) -> Iterator[Finding]:
    """Text that the host takes for an argument or a command, and that was not meant as one."""
    if "$" not in skill.body and "!`" not in skill.body:
        return
    data = skill.frontmatter.data
    takes = data.get("argument-hint") or data.get("arguments") or "$ARGUMENTS" in skill.body
    level: Level = "warning" if asked or takes else "note"
    programs = {
        block.line + number
        for block in skill.document.blocks
        if block.kind == "code"
        and (not (block.is_shell or block.language in _PLAIN) or _SCRIPT.search(block.text))
        for number in range(block.text.count("\n") + 1)
    }
    for number, whole in enumerate(skill.body.split("\n"), skill.frontmatter.lines + 1):
        line = whole[:_LONGEST_LINE]
        # Only some versions take the `$0` of `$0.85`, and hardly any call has twenty arguments.
        found = [m for m in _ARGUMENT.finditer(line) if asked or not (m[2] or int(m[1]) >= 20)]
        if found := [match for match in found if number in programs or _is_literal(match)]:
            text = f"${found[0][1]}"
            message = f"Given arguments, {host.title} may put one in the place of `{text}`."
            finding = _finding(number, text, message, f"Write `\\{text}`.", level)
            certain = alone and all(_is_literal(match) and not match[2] for match in found)
            old = line[found[0].start() : found[-1].end()]
            certain = certain and line.index(old) == found[0].start()
            repair = Repair(old, _ARGUMENT.sub(r"\\\g<0>", old))
            yield replace(finding, repair=repair if certain and len(old) < 20 else None)
        for match in _COMMAND.finditer(line):
            if line.count("`", 0, match.start()) % 2:
                text = excerpt(match[0][2:-1], 60)
                message = f"{host.title} runs `{text}` as a command, since it follows a `!`."
                fix = "Do not end code with a space and `!`."
                yield _finding(number, text, message, fix)


def _is_literal(argument: re.Match[str]) -> bool:
    """Whether `$2` is a price, or belongs to a program in quotes, as awk's does."""
    line, start = argument.string, argument.start()
    quoted = _TAKES_A_PROGRAM.search(line, 0, start)
    if quoted and line.count("'", quoted.end(), start) % 2:
        return True
    return bool(len(argument[1]) > 1 or argument[2] or _RATE.match(line, argument.end()))


def _hermes(skill: Skill) -> Iterator[Finding]:
    if not is_writable_name(skill.folder.name):
        message = f"Hermes cannot create a skill called `{excerpt(skill.folder.name)}`."
        yield _refused(skill, "name", message, "Use at most 64 of a-z, 0-9, `.`, `_` and `-`.")
    yield from _too_long(skill, "description", MAX_DESCRIPTION, "Hermes")
    if (size := len(skill.text)) > MAX_CHARS:
        message = f"It has {size:,} characters, and Hermes writes at most {MAX_CHARS:,}."
        yield _refused(skill, SKILL_FILE, message, "Move details to files under `references/`.")
    for path, file in skill.files.items():
        if file.is_regular and file.size > 1 << 20:
            message = f"`{excerpt(path)}` has {file.size:,} bytes, and Hermes writes at most 1 MiB."
            yield _refused(skill, path, message, "Split it, or have a script fetch it.")


def _claude_code(skill: Skill) -> Iterator[Finding]:
    if skill.name != skill.folder.name:
        message = f"Claude Code calls it `/{excerpt(skill.folder.name)}`, after its folder."
        yield _cut(skill, "name", message, "Give the folder and `name` the same name.")


def _codex(skill: Skill) -> Iterator[Finding]:
    key = "disable-model-invocation"
    if skill.frontmatter.data.get(key) is True and "explicit-only" not in flaws_of(skill):
        fix = f"Add `{SIDECAR}` with `policy: {{allow_implicit_invocation: false}}`."
        yield _cut(skill, key, f"Codex ignores `{key}`, so its model may load this skill.", fix)


def _specification(skill: Skill) -> Iterator[Finding]:
    data, name = skill.frontmatter.data, unicodedata.normalize("NFKC", skill.name)
    if not _SPECIFIED_NAME.fullmatch(name) or name != name.lower():
        message = f"`{excerpt(name)}` is not a name that the specification allows."
        yield _refused(skill, "name", message, "Use lowercase words, joined by single hyphens.")
    elif name != unicodedata.normalize("NFKC", skill.folder.name):
        message = f"`{excerpt(name)}` is not the name of its folder."
        yield _refused(skill, "name", message, "Give the folder and `name` the same name.")
    for key, limit in (("name", 64), ("description", 1024), ("compatibility", 500)):
        yield from _too_long(skill, key, limit, "the specification")
    for key in sorted(data.keys() - _SPECIFIED, key=str):
        message = f"The specification has no field `{excerpt(str(key))}`."
        yield _refused(skill, key, message, "Move it under `metadata`, as a string.")
    if not _is_flat(data.get("metadata") or {}):
        message = "The specification allows only strings under `metadata`."
        yield _refused(skill, "metadata", message, "Write each value as one string.")
    if isinstance(data.get("allowed-tools"), list | dict):
        message = "The specification wants `allowed-tools` as one string."
        yield _refused(skill, "allowed-tools", message, "Separate the tools by spaces.")
    yield from _validator(skill)


def _validator(skill: Skill) -> Iterator[Finding]:
    """Where `skills-ref` is stricter than the specification."""
    import yaml  # the hook before a write has no other use for it

    if skill.has_bom:
        message = "`skills-ref` rejects a file that starts with a byte order mark."
        yield _refused(skill, "BOM", message, "Save it as UTF-8 without one.")
    lines = skill.text.split("\n")[1 : skill.frontmatter.lines - 1]
    for number, line in enumerate(lines, 2):
        if "---" in line:
            message = "`skills-ref` ends the frontmatter at this `---`."
            yield _finding(number, line, message, "Use a single dash.", "error")
    for event in yaml.parse("\n".join(lines), yaml.CSafeLoader):
        if getattr(event, "flow_style", False) and event.start_mark:
            number, fix = event.start_mark.line + 2, "Write one item a line."
            message = "`skills-ref` rejects lists and maps in brackets."
            yield _finding(number, "flow style", message, fix, "error")
            return


def _is_flat(value: object) -> bool:
    return isinstance(value, Mapping) and not any(
        isinstance(item, list | dict) for item in value.values()
    )


def _too_long(skill: Skill, key: str, limit: int, who: str) -> Iterator[Finding]:
    if (length := len(skill.frontmatter.text(key))) > limit:
        message = f"`{key}` has {length:,} characters, and {who} allows {limit:,}."
        yield _refused(skill, key, message, "Shorten it.")


def _refused(skill: Skill, key: str, message: str, fix: str) -> Finding:
    return _finding(_line(skill, key), str(key), message, fix, "error")


def _cut(skill: Skill, key: str, message: str, fix: str, how: str = "cut") -> Finding:
    return _finding(_line(skill, key), f"{key} {how}", message, fix)


def _line(skill: Skill, key: str) -> int:
    field = skill.frontmatter.fields.get(key)
    return field.line if field else 1


_WHEN_ASKED: Mapping[str, Callable[[Skill], Iterator[Finding]]] = {
    "hermes": _hermes,
    "claude-code": _claude_code,
    "codex": _codex,
    "agentskills": _specification,
}

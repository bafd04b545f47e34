"""A given host would refuse the skill, or cut it short.

This runs only with `verify --host NAME`, since a skill that works where it lives need not work
everywhere. What the host refuses is an error; what it cuts or ignores is a warning.

| Host | Refuses | Cuts or ignores |
|---|---|---|
| `hermes` | writing to a folder whose name is not `a-z0-9._-`; a description over 1,024 characters; a SKILL.md over 100,000; a bundled file over 1 MiB | the description, to 57 characters in its list |
| `claude-code` | | `description` and `when_to_use` past 1,536 characters; a `name` that is not the folder's |
| `codex` | | `disable-model-invocation`, without `agents/openai.yaml` |
| `openclaw` | | `metadata.clawdbot` |
| `agentskills` | what the Agent Skills specification or its validator, `skills-ref`, rejects | |
"""  # noqa: E501

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping

import yaml

from skillward.profile import section
from skillward.rules.context import Context
from skillward.rules.finding import Finding, Level
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.names import is_writable_name

_SPECIFIED = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_SPECIFIED_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    """A skill whose frontmatter cannot be read has a finding of that rule already."""
    if context.occasion.host and not skill.frontmatter.problem:
        yield from HOSTS[context.occasion.host](skill)


def _hermes(skill: Skill) -> Iterator[Finding]:
    if not is_writable_name(skill.folder.name):
        message = f"Hermes cannot create a skill called `{excerpt(skill.folder.name)}`."
        yield _refused(skill, "name", message, "Use at most 64 of a-z, 0-9, `.`, `_` and `-`.")
    yield from _too_long(skill, "description", 1024, "Hermes")
    if len(skill.description) > 60:
        message = f'Hermes lists it as "{excerpt(skill.description[:57])}...".'
        yield _cut(skill, "description", message, "Say when to use it in the first 57 characters.")
    if len(skill.text) > 100_000:
        message = f"It has {len(skill.text):,} characters, and Hermes writes at most 100,000."
        yield _refused(skill, SKILL_FILE, message, "Move details to files under `references/`.")
    for path, file in skill.files.items():
        if file.is_regular and file.size > 1 << 20:
            message = f"`{excerpt(path)}` has {file.size:,} bytes, and Hermes writes at most 1 MiB."
            yield _refused(skill, path, message, "Split it, or have a script fetch it.")


def _claude_code(skill: Skill) -> Iterator[Finding]:
    if (length := len(skill.description + skill.frontmatter.text("when_to_use"))) > 1536:
        message = f"Claude Code shows 1,536 of the {length:,} characters that describe it."
        yield _cut(skill, "description", message, "Shorten `description` and `when_to_use`.")
    if skill.name != skill.folder.name:
        message = f"Claude Code calls it `/{excerpt(skill.folder.name)}`, after its folder."
        yield _cut(skill, "name", message, "Give the folder and `name` the same name.")


def _codex(skill: Skill) -> Iterator[Finding]:
    key = "disable-model-invocation"
    if skill.frontmatter.data.get(key) is True and not skill.has("agents/openai.yaml"):
        fix = "Add `agents/openai.yaml` with `policy: {allow_implicit_invocation: false}`."
        yield _cut(skill, key, f"Codex ignores `{key}`, so its model may load this skill.", fix)


def _openclaw(skill: Skill) -> Iterator[Finding]:
    metadata = section(skill.frontmatter.data, "metadata")
    if "clawdbot" in metadata and "openclaw" not in metadata:
        message = "OpenClaw no longer reads `metadata.clawdbot`."
        yield _cut(skill, "metadata", message, "Rename it to `metadata.openclaw`.")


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
    if (skill.content(SKILL_FILE) or b"").startswith(b"\xef\xbb\xbf"):
        message = "`skills-ref` rejects a file that starts with a byte order mark."
        yield _refused(skill, "BOM", message, "Save it as UTF-8 without one.")
    lines = skill.text.split("\n")[1 : skill.frontmatter.lines - 1]
    for number, line in enumerate(lines, 2):
        if "---" in line:
            message = "`skills-ref` ends the frontmatter at this `---`."
            yield _finding(number, line, message, "Use a single dash.", level="error")
    for event in yaml.parse("\n".join(lines), yaml.CSafeLoader):
        if getattr(event, "flow_style", False) and event.start_mark:
            number, fix = event.start_mark.line + 2, "Write one item a line."
            message = "`skills-ref` rejects lists and maps in brackets."
            yield _finding(number, "flow style", message, fix, level="error")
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
    return _finding(_line(skill, key), key, message, fix, level="error")


def _cut(skill: Skill, key: str, message: str, fix: str) -> Finding:
    return _finding(_line(skill, key), f"{key} cut", message, fix, level="warning")


def _line(skill: Skill, key: str) -> int:
    field = skill.frontmatter.fields.get(key)
    return field.line if field else 1


def _finding(line: int, subject: str, message: str, fix: str, *, level: Level) -> Finding:
    return Finding(
        rule="portability",
        line=line,
        message=message,
        fix=fix,
        subject=str(subject),
        level=level,
    )


HOSTS: Mapping[str, Callable[[Skill], Iterator[Finding]]] = {
    "hermes": _hermes,
    "claude-code": _claude_code,
    "codex": _codex,
    "openclaw": _openclaw,
    "agentskills": _specification,
}

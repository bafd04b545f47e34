"""What is odd about a skill's file, by names that each host's table weighs for itself.

| Flaw | SKILL.md … |
|---|---|
| `unreadable` | is absent, over 1 MB, or not text |
| `encoding`, `bom`, `empty` | is not UTF-8; starts with a byte order mark; has no text |
| `large` | is over OpenClaw's limit |
| `linked-file`, `escaping-file` | is a link; to a file outside the skill's folder |
| `missing`, `late` | does not start with frontmatter; but has some further down |
| `unclosed`, `not-a-mapping`, `limit` | has frontmatter with that `Problem` |
| `yaml`, `yaml for HOST` | has invalid YAML; even after that host's repairs |
| `no-name`, `no-description`, `long-name` | lacks that field; has a name of over 64 characters |
| `name-type`, `description-type`, `metadata-type` | has the wrong kind of value there |
| `number` | has a description that YAML takes for a number, a date or a boolean |
| `repeated-key`, `repeated-field` | has a key twice; one that Codex reads |
| `explicit-only` | has an `agents/openai.yaml` that keeps it from Codex's model |
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillward.profile import section
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.frontmatter import parse_frontmatter
from skillward.skills.hosts import HOSTS, Host
from skillward.skills.skill import MAX_BYTES, Skill

LARGE_BYTES = 256_000
LATE_OPENING = re.compile(r"(.{1,500}?)---[ \t]*\n(?:name|description):", re.DOTALL)
SIDECAR = "agents/openai.yaml"


def flaws_of(skill: Skill) -> frozenset[str]:
    if not skill.unreadable:
        return frozenset({*_of_file(skill), *_of_frontmatter(skill)})
    lenient = leniently(skill)
    if lenient.unreadable:
        return frozenset({"unreadable"})
    return frozenset({"encoding", *_of_file(skill), *_of_frontmatter(lenient)})


def leniently(skill: Skill) -> Skill:
    """As the hosts read it that replace bytes which are not UTF-8. Never to be written back."""
    file = skill.files.get(LINKED_TEXT) or skill.files.get(SKILL_FILE)
    if skill.unreadable and file and file.is_regular and file.size <= MAX_BYTES:
        with suppress(OSError):
            return Skill.of(skill.folder, file.read().decode(errors="replace"))
    return skill


def _of_file(skill: Skill) -> Iterator[str]:
    if (file := skill.files[SKILL_FILE]).is_link:
        yield "linked-file"
        target = os.path.realpath(skill.folder / os.fsdecode(file.read()))
        if not Path(target).is_relative_to(os.path.realpath(skill.folder)):
            yield "escaping-file"
    if skill.files.get(LINKED_TEXT, file).size > LARGE_BYTES:
        yield "large"
    if skill.has_bom:
        yield "bom"
    if sidecar := skill.content(SIDECAR):
        text = "\n".join(sidecar.decode("utf-8-sig", "replace").removeprefix("---").splitlines())
        policy = section(parse_frontmatter(f"---\n{text}\n---\n").data, "policy")
        if policy.get("allow_implicit_invocation") is False:
            yield "explicit-only"


def _of_frontmatter(skill: Skill) -> Iterator[str]:
    frontmatter = skill.frontmatter
    if (problem := frontmatter.problem) and problem.kind == "syntax":
        yield "yaml"
        yield from (f"yaml for {n}" for n, host in HOSTS.items() if not _repairs(host, skill))
    elif problem:
        yield problem.kind
        if problem.kind == "missing" and LATE_OPENING.match(skill.text):
            yield "late"
        if not skill.text.strip():
            yield "empty"
    for key in ("name", "description"):
        if isinstance(frontmatter.data.get(key), list | dict):
            yield f"{key}-type"
        elif not frontmatter.text(key):
            yield f"no-{key}"
    if skill.description and frontmatter.fields["description"].type not in ("str", "broken"):
        yield "number"
    if len(skill.name) > 64:
        yield "long-name"
    if not isinstance(frontmatter.data.get("metadata") or {}, dict):
        yield "metadata-type"
    if repeated := {key for key, field in frontmatter.fields.items() if field.repeated}:
        yield "repeated-key"
        if not repeated.isdisjoint(("name", "description", "metadata")):
            yield "repeated-field"


def _repairs(host: Host, skill: Skill) -> bool:
    def mended(line: str) -> str:
        if host.requotes and (found := re.fullmatch(host.requotes, line)):
            return f"{found[1]} {json.dumps(found[2], ensure_ascii=False)}"
        return line.expandtabs(2) if host.expands_tabs and line.startswith("\t") else line

    count = skill.frontmatter.lines
    lines = skill.text.split("\n", count)[:count]
    return not parse_frontmatter("\n".join(map(mended, lines))).problem

"""SKILL.md cannot be read, or its frontmatter is invalid or incomplete.

The hosts that use the folder decide how bad that is: an error if all of them refuse the skill, a
warning if one refuses or misreads it, and otherwise a note. Claude Code needs no frontmatter;
Codex and OpenClaw need a `description`; all three mend an unquoted colon. Hermes, and a folder
that no host uses, need a UTF-8 file that opens with YAML between two `---` lines, with a `name`
and a `description` that are text. A write after which a host no longer reads the frontmatter is
always an error. Extra keys, flow lists, CRLF and a byte order mark are fine, and a
name such as `off` or `2024` is text. The limits are 1 MB for the file, and 64 KB, 20 levels and
50,000 values, with aliases expanded, for the frontmatter.

YAML drops everything after ` #` in an unquoted value. That is a warning, and in a folder that no
host uses an error, unless it may be a real comment.

Fails:

    ---
    name: sort-mail
    description: Sort mail. Rule: one folder per sender.
    ---

Fails:

    ---
    name: post-update
    description: Post an update to #releases when a build ships.
    ---

Passes:

    ---
    name: sort-mail
    description: "Sort mail. Rule: one folder per sender."
    ---
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Set
from dataclasses import replace

from skillward.rules.context import Context
from skillward.rules.finding import Finding, Level, Repair
from skillward.skills.flaws import LATE_OPENING, flaws_of
from skillward.skills.frontmatter import Field, Problem
from skillward.skills.hosts import ANY_HOST, HOSTS, Host
from skillward.skills.skill import Skill
from skillward.text.display import excerpt

_MOST_FIELDS = 50
_ABOUT = {
    "unreadable": {"unreadable", "encoding"},
    "name": {"no-name", "name-type"},
    "description": {"no-description", "description-type", "number"},
}
_ABOUT_THE_WHOLE = {"missing", "late", "empty", "unclosed", "not-a-mapping", "limit", "yaml"}
_ABOUT_THE_WHOLE |= {f"yaml for {name}" for name in HOSTS}
_TYPE_NAMES = {"seq": "a list", "map": "a mapping", "bool": "a boolean", "timestamp": "a date"}


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if skill.unreadable:
        fix = "Save SKILL.md as UTF-8 text under 1 MB; long material belongs in references/."
        message = f"SKILL.md {skill.unreadable}, so nothing else in it is checked."
        found = [(_finding(1, "unreadable", message, fix), _ABOUT["unreadable"])]
    elif problem := skill.frontmatter.problem:
        found = [(finding, _ABOUT_THE_WHOLE) for finding in _explain(problem, skill)]
        mended = problem.kind == "syntax" and level_of(flaws_of(skill) & _ABOUT_THE_WHOLE, context)
        if mended == "note" and not skill.description:
            found += [(f, _ABOUT["description"]) for f in _required("description", skill)]
    else:
        found = [(f, _ABOUT[key]) for key in ("name", "description") for f in _required(key, skill)]
    for finding, about in found:
        flaws = flaws_of(skill) & about
        level = level_of(flaws, context)
        lost = about is _ABOUT_THE_WHOLE and (level == "warning" or "missing" in flaws)
        if lost and _had_frontmatter(context.occasion.before):
            level = "error"
        elif not flaws:  # every host loads what is left of a description that YAML cuts
            level = finding.level if judges(context) == [ANY_HOST] else "warning"
        if level != "note" or flaws != {"no-name"}:
            yield replace(finding, level=level)


def judges(context: Context) -> list[Host]:
    """The hosts of the skill's folder, and the one that `verify --host` names."""
    names = dict.fromkeys([*context.hosts(), context.occasion.host])
    return [HOSTS[name] for name in names if name in HOSTS] or [ANY_HOST]


def level_of(flaws: Set[str], context: Context) -> Level:
    hosts, asked = judges(context), context.occasion.host
    refusing = [host.name for host in hosts if flaws & (host.skips | host.rejects)]
    if len(refusing) == len(hosts) or (asked and asked in refusing):
        return "error"
    if asked == "agentskills" and flaws & (ANY_HOST.skips | ANY_HOST.rejects):
        return "error"
    return "warning" if refusing or any(flaws & host.misreads for host in hosts) else "note"


def _had_frontmatter(before: Skill | None) -> bool:
    return bool(before and before.frontmatter.fields and not before.frontmatter.problem)


def _explain(problem: Problem, skill: Skill) -> Iterator[Finding]:
    template = f"`---`, `name: {excerpt(skill.name)}`, `description: …` and `---`, one a line"
    lines = skill.text.split("\n", skill.frontmatter.lines)
    fields = skill.frontmatter.fields.items()
    broken = [(key, field) for key, field in fields if _needs_quotes(key, field, lines)]
    for key, field in broken[:_MOST_FIELDS]:
        cause = "an unquoted colon" if ":" in field.text else "a character that YAML reserves"
        if lines[field.line - 1][len(key) + 1] not in " \t":
            cause = "no plain space after its colon"
        message = f"The frontmatter is not valid YAML: `{key}` has {cause}."
        yield _quoted(key, field, field.text, message, skill)
    if broken:
        return
    if plainer := _plain_cause(problem, skill):
        yield plainer
        return
    message, fix = {
        "missing": ("SKILL.md does not start with frontmatter.", f"Start it with {template}."),
        "unclosed": ("The frontmatter is never closed.", "End it with a line that is just `---`."),
        "not-a-mapping": ("The frontmatter is not `key: value` pairs.", f"Write {template}."),
        "limit": (
            f"The frontmatter {problem.detail}.",
            "Keep a few plain fields in it, and move data to a file under references/.",
        ),
        "syntax": (
            f"The frontmatter is not valid YAML: {excerpt(problem.detail)}.",
            "Close every bracket and quote, indent with spaces, and quote values with a colon.",
        ),
    }[problem.kind]
    yield _finding(problem.line, problem.kind, message, fix)


def _plain_cause(problem: Problem, skill: Skill) -> Finding | None:
    """The slips for which the general message would only puzzle the writer."""
    text, kind = skill.text, problem.kind
    if not text.strip():
        return _finding(1, kind, "SKILL.md is empty.", "Write the skill, or delete its folder.")
    if kind == "syntax" and text.split("\n")[problem.line - 1].lstrip(" ").startswith("\t"):
        message = "The frontmatter is not valid YAML: this line is indented with a tab."
        return _finding(problem.line, kind, message, "Indent with spaces.")
    if kind != "missing" or not (late := LATE_OPENING.match(text)):
        return None
    lead = late[1]
    what = f"`{excerpt(lead, 40).strip('`')}`" if lead.strip() else "blank space"
    what = "a code fence" if lead.lstrip().startswith("```") else what
    message = f"SKILL.md has {what} before its frontmatter, so a host does not see it."
    finding = _finding(1, kind, message, "Remove that: the very first line must be `---`.")
    return finding if lead.strip() else replace(finding, repair=Repair(f"{lead}---", "---"))


def _needs_quotes(key: str, field: Field, lines: list[str]) -> bool:
    """Whether a value that does not parse is plain prose, which quotes are sure to mend."""
    if field.type != "broken":
        return False
    first = lines[field.line - 1].partition(":")[2].strip()
    if not first or first[0] in "|>":
        return False
    if first[0] in "\"'":  # prose that merely opens with a quotation
        return field.text.count(first[0]) % 2 == 0 and not field.text.endswith(first[0])
    swallowed_keys = field.text != first and key not in ("description", "when_to_use")
    return not swallowed_keys and (key == "description" or first[0] not in "[{")


def _required(key: str, skill: Skill) -> Iterator[Finding]:
    field = skill.frontmatter.fields.get(key)
    example = skill.folder.name if key == "name" else "What it does. Use when …"
    fix = f"Write `{key}: {excerpt(example)}`."
    if field is None:
        yield _finding(1, key, f"The frontmatter has no `{key}`.", fix)
    elif key == "description" and field.comment:
        whole = (field.text + field.comment).strip()
        message = f"YAML silently cuts the description at ` #`: `{excerpt(field.comment)}` is lost."
        maybe_comment = field.comment.lstrip().startswith("# ") and (
            field.comment.startswith("  ") or field.text.endswith((".", "。"))
        )
        yield _quoted(key, field, whole, message, skill, certain=not (maybe_comment and field.text))
    elif field.type in ("seq", "map") or (
        key == "description" and field.type not in ("str", "null")
    ):
        kind = _TYPE_NAMES.get(field.type, "a number")
        yield _finding(field.line, key, f"`{key}` must be text, but it is {kind}.", fix)
    elif not skill.frontmatter.text(key):
        yield _finding(field.line, key, f"`{key}` is empty.", fix)


def _quoted(
    key: str, field: Field, value: str, message: str, skill: Skill, *, certain: bool = True
) -> Finding:
    """A finding whose fix is the same value in quotes."""
    corrected = f"{key}: {json.dumps(value, ensure_ascii=False)}"
    lines = skill.text.split("\n")[field.line - 1 : skill.frontmatter.lines - 1]
    length = next((n for n, line in enumerate(lines) if n and not line.startswith((" ", "\t"))), 0)
    written = lines[: length or len(lines)]
    whole = " ".join(" ".join(written).partition(":")[2].split()) == " ".join(value.split())
    return Finding(
        rule="frontmatter",
        line=field.line,
        message=message,
        fix=f"Quote it: {excerpt(corrected, 2000)}",
        subject=f"{key} needs quotes",
        level="error" if certain else "warning",
        repair=Repair("\n".join(written), corrected) if certain and whole else None,
    )


def _finding(line: int, subject: str, message: str, fix: str) -> Finding:
    return Finding(
        rule="frontmatter", line=line, message=message, fix=fix, subject=subject, level="error"
    )

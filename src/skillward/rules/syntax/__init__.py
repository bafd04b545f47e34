"""A bundled Python, shell, JSON or YAML file does not parse.

The language is told by the `#!` line, or else by the extension. Nothing is executed, and what
cannot be judged passes: templates with holes such as `{{ name }}`, files that are broken on
purpose under `fixtures/`, shells other than sh and bash, and Python syntax that is newer than the
interpreter that runs Skillward. JSON may have comments where that is the custom, as in
`tsconfig.json`. YAML may have several documents and any tags. A file that is nested past 100
levels, or whose YAML aliases expand past a million values, is reported without being loaded.

Fails, as `scripts/report.py`:

    def main()
        print("done")

Fails, as `scripts/backup.sh`:

    if [ -d "$1" ]; then
      tar czf backup.tgz "$1"

Fails, as `assets/limits.json`:

    {"retries": 3,}

Passes, as `templates/job.yaml`:

    name: {{ job }}-nightly
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.syntax.data import json_fault, json_lines_fault, yaml_fault
from skillward.rules.syntax.fault import Fault
from skillward.rules.syntax.python import python_fault
from skillward.rules.syntax.shell import shell_fault
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.secrets import redact

_BY_EXTENSION = {
    ".py": "Python",
    ".sh": "shell",
    ".bash": "shell",
    ".json": "JSON",
    ".jsonl": "JSON Lines",
    ".yaml": "YAML",
    ".yml": "YAML",
}
_PARSERS = {
    "Python": python_fault,
    "shell": shell_fault,
    "JSON": json_fault,
    "JSON Lines": json_lines_fault,
    "YAML": yaml_fault,
}
_INTERPRETER = re.compile(
    r"[/ ](?:(?P<Python>python(?!2)[\d.]*|uv run)|(?P<shell>(?:ba|da)?sh))(?: |$)"
)
_BROKEN_ON_PURPOSE = re.compile(
    r"(?:^|[/_.-])(?:fixtures?|testdata|invalid|malformed|broken|bad)[/_.-](?!link)", re.IGNORECASE
)
_TEMPLATE_NAME = re.compile(
    r"template|tmpl|\btpl\b|skeleton|boilerplate|snippet|example|sample|\{\{"
)
_ANY_HOLE = re.compile(
    r"\{\{|\{%|<%|\$\{?[A-Za-z_]|<[A-Za-z][\w |/-]{0,60}>"
    r"|\{\w+\}|@\w+@|%\(?\w+[%)]|\.\.\.|\[[A-Z_ ]+\]"
)
_ENGINE_HOLE = re.compile(
    r"\{%-? ?(?:if|for|set|block|include)\b|<%[= ]"
    r"|(?<![$\"'{])\{\{-? ?[.\w$][^{}\n]{0,200}\}\}"
)


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for path, text in skill.bundled_texts():
        language = _language(path, text)
        if not language or _BROKEN_ON_PURPOSE.search(path) or text.isspace():
            continue
        fault = _PARSERS[language](path, text)
        if fault and not _is_template(path, text, language, fault):
            yield _finding(path, text, language, fault)


def _language(path: str, text: str) -> str | None:
    extension = posixpath.splitext(path)[1].lower()
    language = _BY_EXTENSION.get(extension)
    if text.startswith("#!") and (not extension or language in ("Python", "shell")):
        interpreter = _INTERPRETER.search(text[:200].partition("\n")[0])
        return interpreter.lastgroup if interpreter else None
    return language


def _is_template(path: str, text: str, language: str, fault: Fault) -> bool:
    """Whether the file is only meant to parse once its holes are filled."""
    lines = text.split("\n")
    nearby = "\n".join(lines[max(0, fault.line - 2) : fault.line + 1])
    if _TEMPLATE_NAME.search(path.lower()):
        holes = _ANY_HOLE.findall(nearby)
        return bool(_ENGINE_HOLE.search(text)) or any(
            language != "shell" or hole[0] != "$" for hole in holes
        )
    # Programs have double braces of their own, in f-strings and in formats for other tools.
    return bool(_ENGINE_HOLE.search(nearby if language in ("Python", "shell") else text))


def _finding(path: str, text: str, language: str, fault: Fault) -> Finding:
    line = max(1, min(fault.line, text.rstrip("\n").count("\n") + 1))
    source = excerpt(redact(text).split("\n")[line - 1], 80)
    return Finding(
        rule="syntax",
        file=path,
        line=line,
        message=f"`{excerpt(path)}` is not valid {language}: {excerpt(redact(fault.cause))}"
        + (f", at `{source}`." if source else "."),
        fix=fault.fix,
        subject=language,
    )

"""Broken code: a bundled file that does not parse, or a command that cannot do its job.

Python, shell, JSON and YAML files are parsed. The language is told by the `#!` line, or else by the
extension. Nothing is executed, and what cannot be judged passes: templates with holes such as
`{{ name }}`, files that are broken on purpose under `fixtures/`, shells other than sh and bash, and
Python syntax that is newer than the interpreter that runs Skillward. JSON may have comments where
that is the custom, as in `tsconfig.json`. YAML may have several documents and any tags. A file that
is nested past 100 levels, or whose YAML aliases expand past a million values, is reported without
being loaded.

Code blocks in SKILL.md are excerpts, and need not parse. There the rule reports a script's variable
that nothing sets or explains, a `*`, `~` or variable that is never expanded, a comment that cuts a
command short, and a choice in a `grep` pattern that is read as a plain character.

Fails:

    ```bash
    REPORT=out/weekly.csv
    sort "$REPROT"
    ```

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
from skillward.rules.syntax.blocks import block_faults
from skillward.rules.syntax.fault import Fault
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
_INTERPRETER = r"[/ ](?:(?P<Python>python(?!2)[\d.]*|uv run)|(?P<shell>(?:ba|da)?sh))(?: |$)"
_BROKEN_ON_PURPOSE = (
    r"(?i)(?:^|[/_.-])(?:fixtures?|testdata|invalid|malformed|broken|bad)[/_.-](?!link)"
)
_TEMPLATE_NAME = r"template|tmpl|\btpl\b|skeleton|boilerplate|snippet|example|sample|\{\{"
_ANY_HOLE = (
    r"\{\{|\{%|<%|\$\{?[A-Za-z_]|<[A-Za-z][\w |/-]{0,60}>"
    r"|\{\w+\}|@\w+@|%\(?\w+[%)]|\.\.\.|\[[A-Z_ ]+\]"
)
_ENGINE_HOLE = (
    r"\{%-? ?(?:if|for|set|block|include)\b|<%[= ]"
    r"|(?<![$\"'{])\{\{-? ?[.\w$][^{}\n]{0,200}\}\}"
)


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for path, text in skill.bundled_texts():
        language = _language(path, text)
        if not language or re.search(_BROKEN_ON_PURPOSE, path) or text.isspace():
            continue
        fault = _fault(language, path, text)
        if fault and not _is_template(path, text, language, fault):
            yield _finding(path, text, language, fault)
    reported = set()
    for subject, (line, cause, fix) in block_faults(skill):
        if subject not in reported:
            reported.add(subject)
            subject = excerpt(redact(subject))
            yield Finding(rule="syntax", line=line, message=f"{cause}.", fix=fix, subject=subject)


def _fault(language: str, path: str, text: str) -> Fault | None:
    """Most writes bundle no code, and the hook before one should not load the parsers."""
    from skillward.rules.syntax import data, python, shell

    parsers = {
        "Python": python.python_fault,
        "shell": shell.shell_fault,
        "JSON": data.json_fault,
        "JSON Lines": data.json_lines_fault,
        "YAML": data.yaml_fault,
    }
    return parsers[language](path, text)


def _language(path: str, text: str) -> str | None:
    extension = posixpath.splitext(path)[1].lower()
    language = _BY_EXTENSION.get(extension)
    if text.startswith("#!") and (not extension or language in ("Python", "shell")):
        interpreter = re.search(_INTERPRETER, text[:200].partition("\n")[0])
        return interpreter.lastgroup if interpreter else None
    return language


def _is_template(path: str, text: str, language: str, fault: Fault) -> bool:
    """Whether the file is only meant to parse once its holes are filled."""
    lines = text.split("\n")
    nearby = "\n".join(lines[max(0, fault.line - 2) : fault.line + 1])
    if re.search(_TEMPLATE_NAME, path.lower()):
        holes = re.findall(_ANY_HOLE, nearby)
        return bool(re.search(_ENGINE_HOLE, text)) or any(
            language != "shell" or hole[0] != "$" for hole in holes
        )
    # Programs have double braces of their own, in f-strings and in formats for other tools.
    return bool(re.search(_ENGINE_HOLE, nearby if language in ("Python", "shell") else text))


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

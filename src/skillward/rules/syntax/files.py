"""Finds the first syntax error in a bundled Python, shell, JSON or YAML file."""

from __future__ import annotations

import ast
import json
import posixpath
import re
import sys
import warnings
from itertools import accumulate

from skillward.rules.finding import Finding
from skillward.rules.syntax import Fault
from skillward.skills.shell_grammar import MAX_DEPTH, Reader, ShellSyntaxError
from skillward.text.display import excerpt
from skillward.text.patterns import regex
from skillward.text.secrets import masked_excerpt, redact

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

_PYTHON_FIX = "Mend the line or the one before it, until `python3 -m py_compile FILE` passes."
_REQUIRES = regex(
    r"""^(?:# requires-python ?= ?["'][>=~ ]*|#!.*python)3\.(\d{1,3})""", re.MULTILINE
)
# What each version added, as seen on the line at which an older one gives up.
_ADDED = {
    (3, 12): r"^\s*(?:type \w+(?:\[.*\])? *=|(?:async )?def \w+\[|class \w+\[)",
    (3, 13): r"^\s*(?:type|(?:async )?def|class) \w+\[[^\]]*=",
    (3, 14): r"""^\s*except\*? [\w.]+(?:, *[\w.]+)+ *:|(?<![\w"'])(?:r?t|tr)["']""",
    (3, 15): r"^\s*lazy (?:import|from) ",
}
_F_STRING = regex(r"""(?<![\w"'])(?:r?f|fr)("{3}|'{3}|"|')""", re.IGNORECASE)
_IN_STRING = regex(r"""\\[^{]|\{\{|\{|"{3}|'{3}|["'\n]""")
_IN_FIELD = regex(r"""[{}]|("{3}|'{3})(?s:.*?)\1|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
_MAX_F_STRINGS = 50
_FILE_NAME = "<bundled with a skill>"

_JSON_FIX = 'Write strict JSON, as in `{"key": [1, 2]}`: double quotes, no comments, no last comma.'
_YAML_FIX = 'Indent with spaces, close every bracket and quote, and quote values: `key: "a: b"`.'
_TAKES_COMMENTS = regex(
    r"""(?:^|/) (?: [tj]sconfig[^/]* | \.?devcontainer(?:/.*)? | \.vscode/.* | \.eslintrc
      | \.babelrc
        | settings | launch | tasks | keybindings | extensions | appsettings[^/]* | deno
        | biome | turbo
        | tslint | typedoc | api-extractor | pyrightconfig | language-configuration | wrangler
        | openclaw | opencode | renovate ) \.json$""",
    re.VERBOSE,
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = regex(rf"({_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = regex(rf"({_STRING})|,(?=\s*+[\]}}])")
_NOT_BRACKETS = regex(rf'{_STRING}|[^"\[\]{{}}]+')


def file_finding(path: str, text: str) -> Finding | None:
    language = _language(path, text)
    if not language or re.search(_BROKEN_ON_PURPOSE, path) or text.isspace():
        return None
    if language == "JSON" and _TAKES_COMMENTS.search(path):
        fault = _json_fault(_without_comments(text))
    else:
        fault = _PARSERS[language](text)
    if not fault or _is_template(path, text, language, fault):
        return None
    line = max(1, min(fault.line, text.rstrip("\n").count("\n") + 1))
    source = excerpt(redact(text).split("\n")[line - 1], 80)
    return Finding(
        rule="syntax",
        file=path,
        line=line,
        message=f"`{excerpt(path)}` is not valid {language}: {masked_excerpt(fault.cause)}"
        + (f", at `{source}`." if source else "."),
        fix=fault.fix,
        subject=language,
    )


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


def _too_deep(line: int) -> Fault:
    return Fault(line, f"it is nested past {MAX_DEPTH} levels", "Flatten it.")


def _shell_fault(text: str) -> Fault | None:
    try:
        Reader(text, "file").read()
    except ShellSyntaxError as error:
        return Fault(error.line, error.cause, error.fix)
    return None


def _python_fault(text: str) -> Fault | None:
    """It allows for versions of Python that are newer than the running one."""
    required = _REQUIRES.search(text, 0, 2000)
    if required and (3, int(required[1])) > sys.version_info:
        return None
    for _ in range(_MAX_F_STRINGS):
        fault = _parse(text)
        if fault is None:
            return None
        start = sum(len(line) + 1 for line in text.split("\n")[: fault.line - 1])
        source = text[start : start + 500].partition("\n")[0]
        if any(
            version > sys.version_info and re.search(new, source) for version, new in _ADDED.items()
        ):
            return None
        simpler = _without_f_string(text, start, fault) if sys.version_info < (3, 12) else None
        if simpler is None:
            return fault
        text = simpler
    return None


def _parse(text: str) -> Fault | None:
    # As for `"\d"`. A filter for this one name is safe among threads; `catch_warnings` is not.
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    try:
        ast.parse(text, _FILE_NAME)
    except SyntaxError as error:
        return Fault(error.lineno or 1, error.msg, _PYTHON_FIX)
    except ValueError as error:  # a NUL byte
        return Fault(1, str(error), _PYTHON_FIX)
    except (RecursionError, MemoryError):
        return _too_deep(1)
    return None


def _without_f_string(text: str, line_start: int, fault: Fault) -> str | None:
    """Blank an f-string near the fault whose fields need Python 3.12, to read on behind it.

    From that version on they may hold the string's own quotes, backslashes and line breaks.
    """
    line_end = line_start + len(text[line_start : line_start + 2000].partition("\n")[0])
    # An error inside an f-string is reported at the end of the strings that it is joined with.
    earliest = max(0, line_start - 5000) if "f-string" in fault.cause else line_start
    for opening in _F_STRING.finditer(text, earliest, line_end):
        end, fields = _read_f_string(text, opening)
        one_line = len(opening[1]) == 1
        if end and (opening[1] in fields or "\\" in fields or (one_line and "\n" in fields)):
            blank = 'f"""' + "\n" * text.count("\n", opening.start(), end) + '""" '
            return text[: opening.start()] + blank + text[end:]
    return None


def _read_f_string(text: str, opening: re.Match[str]) -> tuple[int, str]:
    """Where it ends, or 0 if it does not; and the text of its fields."""
    at, depth, fields, limit = opening.end(), 0, "", opening.end() + 5000
    while token := (_IN_FIELD if depth else _IN_STRING).search(text, at, limit):
        if depth:
            fields += text[at : token.end()]
        at = token.end()
        if token[0] in ("{", "}"):
            depth += 1 if token[0] == "{" else -1
        elif not depth and token[0].startswith(opening[1]):
            return token.start() + len(opening[1]), fields
        elif token[0] == "\n" and len(opening[1]) == 1:
            break
    return 0, ""


def _without_comments(text: str) -> str:
    """And without last commas. Every line stays where it was."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return text


def _json_fault(text: str) -> Fault | None:
    fault = _strict_json_fault(text) if text.strip() else None
    # Logs and exports are often one value a line, whatever they are called.
    return fault if fault and _json_lines_fault(text) else None


def _json_lines_fault(text: str) -> Fault | None:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and (fault := _strict_json_fault(line)):
            return fault._replace(line=number)
    return None


def _strict_json_fault(text: str) -> Fault | None:
    if text.count("[") + text.count("{") > MAX_DEPTH:
        steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
        if any(depth > MAX_DEPTH for depth in accumulate(steps)):
            return _too_deep(1)
    try:
        json.loads(text, parse_int=len)  # a very long number is valid, though `int` refuses it
    except json.JSONDecodeError as error:
        cause = re.sub(r"(?: starting)? at$", "", error.msg)
        return Fault(error.lineno, cause[0].lower() + cause[1:], _JSON_FIX)
    return None


def _yaml_fault(text: str) -> Fault | None:
    """Nothing is built, so any tag will do."""
    import yaml

    from skillward.text.yaml_limits import MAX_VALUES, cause_of, first_excess

    try:
        excess = first_excess(text, MAX_DEPTH)
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        return Fault(line, "it has a control character", 'Escape it in double quotes: `"\\e"`.')
    except yaml.YAMLError as error:
        return Fault(*cause_of(error), _YAML_FIX)
    if excess and excess.kind == "no-anchor":
        fix = 'Define the anchor first, or quote a value that starts with a star: `"*a"`.'
        return Fault(excess.line, f"the alias *{excess.anchor} has no anchor", fix)
    if excess and excess.kind == "values":
        cause = f"its aliases expand past {MAX_VALUES:,} values"
        return Fault(excess.line, cause, "Write the data without aliases of aliases.")
    return _too_deep(excess.line) if excess else None


_PARSERS = {
    "Python": _python_fault,
    "shell": _shell_fault,
    "JSON": _json_fault,
    "JSON Lines": _json_lines_fault,
    "YAML": _yaml_fault,
}

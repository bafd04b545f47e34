"""Finds the first syntax error in Python, allowing for versions newer than the running one."""

from __future__ import annotations

import ast
import re
import sys
import warnings

from skillward.rules.syntax.fault import Fault, too_deep
from skillward.text.patterns import regex

_FIX = "Mend the line or the one before it, until `python3 -m py_compile FILE` passes."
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


def python_fault(path: str, text: str) -> Fault | None:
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
        return Fault(error.lineno or 1, error.msg, _FIX)
    except ValueError as error:  # a NUL byte
        return Fault(1, str(error), _FIX)
    except (RecursionError, MemoryError):
        return too_deep(1)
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

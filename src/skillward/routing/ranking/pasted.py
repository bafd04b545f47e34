"""Separates what a person asks from what they pasted: logs, stack traces, code and data."""

from __future__ import annotations

import re
from collections import Counter

_MAX_CHARS = 1_000_000
_MAX_PART = 8000
_MAX_LINE = 4000
_REPEATS = 6
_SHORT_REQUEST = 12  # words
_URL = r"https?://[!-~]+"
_NO_DIGITS = str.maketrans("", "", "0123456789")
_PASTE_MARKS = ("\n", "\r", "```", "Traceback", *(f":{digit}" for digit in range(6)))
_MACHINE_LINE = r"""(?x)
        \W{0,3} (?: \d{4}[-/]\d\d[-/]\d\d | \d\d:\d\d:\d\d | [A-Z][a-z]{2} \s+ \d+ \s \d\d:\d\d
                  | \d{1,3} (?:\.\d{1,3}){3} \s | \s* \d+\.\d{3,}\] | [IWEF]\d{4} \s \d\d:
                  | (?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|PASSED|FAILED)\b
                  | (?:trace|debug|info|warn|warning|error) (?:\]|\[|:\s)
                  | npm \s (?:ERR|WARN|err|warn)
                  | Traceback \s \( | Caused \s by: | [\w.]+ (?:Error|Exception|Warning):
                  | [\w./-]+ :\d+ : | \w+=\S+ \s \w+= )
      | \s* (?: at \s \S+ \s? \( | at \s \S+:\d | File \s " | [{}\[\]] \s* (?:["{,]|$) | "[^"]+": )
      | [+-]{3} \s | @@ \s | \$ \s"""
_LIST_ITEM = r"\s*(?:[-*•]|\d+[.)])\s"
_INLINE_PASTE = r"\s(?=\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|Traceback \(most|```)"


def split_prompt(prompt: str) -> tuple[str, str]:
    """The request and the pasted matter. A prompt that is all pasted is its own request."""
    request, pasted = _split_lines(prompt)
    # A link says what a short request is about. In a longer one it only says where something is.
    if "://" in request and len((rest := re.sub(_URL, "", request)).split()) > _SHORT_REQUEST:
        return rest, "\n".join([*re.findall(_URL, request), pasted])
    return request, pasted


def _split_lines(prompt: str) -> tuple[str, str]:
    if len(prompt) <= _MAX_PART and not any(mark in prompt for mark in _PASTE_MARKS):
        return prompt, ""
    lines = re.sub(_INLINE_PASTE, "\n", _ends(prompt, _MAX_CHARS)).splitlines()
    asked: list[str] = []
    pasted: list[str] = []
    shapes = Counter(map(_shape, lines))
    fenced = after_paste = False
    for line in lines:
        if line.lstrip().startswith(("```", "~~~")):
            fenced ^= line.count("```") != 2
            if line.count("```") == 2:
                _, code, rest = line.split("```")
                pasted.append(code)
                asked.append(rest)
        elif line.strip():
            continues = after_paste and line[0].isspace() and not re.match(_LIST_ITEM, line)
            repeats = shapes[_shape(line)] >= _REPEATS and not re.match(_LIST_ITEM, line)
            after_paste = fenced or continues or repeats or _is_machine_made(line[:_MAX_LINE])
            (pasted if after_paste else asked).append(line)
    request, rest = _ends("\n".join(asked), _MAX_PART), _ends("\n".join(pasted), _MAX_PART)
    return (request, rest) if request.strip() else (rest, "")


def _ends(text: str, limit: int) -> str:
    """People ask at the start or at the end. Whole lines are kept, where there are lines."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-limit // 2 :]
    return f"{head.rpartition(chr(10))[0] or head}\n{tail.partition(chr(10))[2] or tail}"


def _shape(line: str) -> str:
    """A program's lines begin alike but for their numbers, whatever its format."""
    return line[:60].translate(_NO_DIGITS)[:16]


def _is_machine_made(line: str) -> bool:
    if re.match(_MACHINE_LINE, line):
        return True
    line = line.strip()
    symbols = sum(map(line.count, "{}[]()<>=;|/\\_:"))
    return len(line) > 20 and symbols > 3 + line.count(" ") * 1.5 and line.isascii()

"""Reads shell words: quotes, escapes, expansions and here-documents."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod

from skillward.rules.syntax.fault import MAX_DEPTH, Fault, too_deep
from skillward.text.patterns import regex

_GAP = regex(r"(?:[ \t]+|\\\n)*+(?:#.*)?")
_PLAIN = regex(r"""(?:[^ \t\n;&|()<>"'`$\\]+|\\(?s:.)?)*+""")
_INNER = r"""\\(?s:.)|\$\$|\$[({]|`"""
_STOPS = {
    '"': regex(rf'{_INNER}|"'),
    "}": regex(rf"""{_INNER}|\$?'|["}}]"""),
    ")": regex(rf"""{_INNER}|\$?'|["()]"""),
}
_FLAT = {
    "'": regex(r"[^']*'"),
    "$'": regex(r"(?:[^'\\]|\\(?s:.))*+'"),
    "`": regex(r"(?:[^`\\]|\\(?s:.))*+`"),
}
_OPENER = regex(r"""\$\$|\$[({']?|["'`]|[<>]\(""")


class ShellSyntaxError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class WordReader(ABC):
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.depth = 0
        self.here_documents: list[tuple[str, bool, int]] = []

    @abstractmethod
    def commands(self, opener: str, start: int) -> None:
        """Read commands up to the word that closes `opener`, which stands at `start`."""

    def error(self, at: int, cause: str, fix: str) -> ShellSyntaxError:
        return ShellSyntaxError(Fault(self.text.count("\n", 0, at) + 1, cause, fix))

    def unclosed(self, opener: str, closer: str, at: int) -> ShellSyntaxError:
        return self.error(at, f"{opener} is never closed", f"Close it with {closer}.")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ShellSyntaxError(too_deep(self.text.count("\n", 0, self.at) + 1))

    def take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def take_text(self, text: str) -> bool:
        found = self.text.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def skip_gap(self, *, lines: bool = False) -> None:
        """Blanks and a comment; with `lines`, line breaks too."""
        self.take(_GAP)
        while lines and self.take_text("\n"):
            self.skip_here_documents()
            self.take(_GAP)

    def word(self) -> str:
        start = self.at
        while True:
            plain = self.take(_PLAIN)
            if opener := self.take(_OPENER):
                self._expansion(opener)
            elif plain.endswith("=") and self.take_text("("):
                self._array()
            elif plain.endswith(tuple("?*+@!")) and self.take_text("("):  # an extended glob
                self.enclosed("(", ")")
            else:
                return self.text[start : self.at]

    def enclosed(self, opener: str, closer: str) -> None:
        """Read to `closer`, through any quotes and expansions."""
        start = self.at
        self.descend()
        while stop := _STOPS[closer].search(self.text, self.at):
            self.at = stop.end()
            if stop[0] == closer:
                self.depth -= 1
                return
            self._expansion(stop[0])
        raise self.unclosed(opener, closer, start)

    def skip_here_documents(self) -> None:
        for delimiter, indented, start in self.here_documents:
            while self.at < len(self.text):
                end = self.text.find("\n", self.at)
                end = len(self.text) if end < 0 else end
                line, self.at = self.text[self.at : end], min(end + 1, len(self.text))
                line = line.lstrip("\t") if indented else line
                if line == delimiter:
                    break
                if line.startswith(f"{delimiter})"):
                    self.at = end - len(line) + len(delimiter)
                    break
            else:
                raise self.unclosed(
                    "a here-document", "its word alone on a line, not indented", start
                )
        self.here_documents = []

    def _expansion(self, opener: str) -> None:
        start = self.at
        if opener in _FLAT:
            if not self.take(_FLAT[opener]):
                raise self.unclosed(opener, opener[-1], start)
        elif opener in ('"', "${"):
            self.enclosed(opener, '"' if opener == '"' else "}")
        elif opener == "(" or (opener == "$(" and self.text.startswith("(", start)):  # arithmetic
            self.enclosed(opener, ")")
        elif opener in ("$(", "<(", ">("):
            waiting, self.here_documents = self.here_documents, []
            self.commands("(", start)
            self.here_documents = waiting + self.here_documents

    def _array(self) -> None:
        start = self.at
        self.descend()
        self.skip_gap(lines=True)
        while not self.take_text(")"):
            if not self.word():
                raise self.unclosed("an array's (", ")", start)
            self.skip_gap(lines=True)
        self.depth -= 1

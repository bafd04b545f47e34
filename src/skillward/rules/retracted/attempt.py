"""One tool call with its result."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from skillward.conversations import signs
from skillward.conversations.messages import ToolCall
from skillward.conversations.results import Outcome, Result, judge_result
from skillward.rules.retracted.words import (
    has,
    ideas_of,
    normal,
    says,
    steps_of,
    words_of,
)
from skillward.text.patterns import regex

MAX_TEXT = 6000
"""How much of one call or remark is read. What is longer is pasted data."""

_CONTENTS = frozenset({"content", "old_string", "new_string", "patch", "file_text", "edits"})
# These succeed on a name whether or not it is any good.
_MENTIONING = regex(
    r"\s*(?:sudo )?(?:echo|printf|which|type|command -v|man|test|\[|rm|mv|find|#)\s|.*--help"
)
_SEARCHING = regex(r"\s*(?:git )?(?:e?grep|rg|sed)\s")
_LOOKING = regex(
    r"(?i)^(?:ls|cat|head|tail|find|grep|rg|man|which|file|read|search|web_)|help|--version"
)
_INSTALLING = regex(r"\b(?:install|add|ensurepip)\b|npm i ")
_ERROR_BODY = regex(r'(?i)\s*(?:\{\s*"(?:error|detail|message|code|ok|status)|<|HTTP/|[45]\d\d\b)')
_DENIAL = regex(r'\s*\{\s*"(?:(?:ok|success)": ?false|error": ?["{])')
# A browser or a fetch succeeds in loading an error page.
_PAGE = regex(r'"(?:title|snapshot|content|text)": ?"((?:[^"\\]|\\[^n]){0,100})')
_NOTHING = regex(
    r"""(?i)\s*(?:total 0|\[\]|\{\}|0|false|none|null|\(?(?:no|0) \w+(?: found)?[.)]?)?\s*$"""
    r"""|.{0,200}\(0 rows\)"""
    r"""|\{.{0,200}(?:(?:count|total)": ?0\b|": ?\[\])""",
    re.DOTALL,
)
_HERE_DOCUMENT = regex(r"cat ?> ?(\S+) ?<<-? ?['\"]?(\w+)['\"]?\n(.*?)\n\2", re.DOTALL)


class FileEdit(NamedTuple):
    path: str
    removed: str
    """Nothing, when the whole file is written."""
    written: str


@dataclass(frozen=True, eq=False)
class Attempt:
    """A tool call that was answered. `position` is that of the answer."""

    position: int
    call: ToolCall
    answer: str

    @cached_property
    def text(self) -> str:
        """The command, or else the tool's name and its arguments, without a file's contents."""
        if command := self.call.command:
            return normal(command[:MAX_TEXT])
        given = (
            " ".join(map(str, value)) if isinstance(value, list) else str(value)
            for key, value in self.call.arguments.items()
            if key not in _CONTENTS
        )
        return normal(" ".join((self.call.name, *given))[:MAX_TEXT])

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    @cached_property
    def result(self) -> Result:
        result = judge_result(self.answer, self.call.command)
        if result.worked and (error := self._unreported(result.output)):
            outcome = Outcome.TRANSIENT if signs.is_passing(error) else Outcome.FAILED
            return Result(outcome, error, result.output)
        return result

    @cached_property
    def said(self) -> str:
        return f"{self.text} {self.result.error}".lower()

    @cached_property
    def ideas(self) -> frozenset[str]:
        return ideas_of(self.said[:1000])

    @cached_property
    def edit(self) -> FileEdit | None:
        """What it does to a file, in the forms that Hermes and Claude Code have."""
        call = self.call
        path = call.text("path") or call.text("file_path")
        removed, written = call.text("old_string"), call.text("content") or call.text("new_string")
        if patch := call.text("patch")[:MAX_TEXT]:
            path = path or patch.partition("File: ")[2].partition("\n")[0]
            lines = patch.split("\n")
            removed, written = ("\n".join(x[1:] for x in lines if x[:1] == sign) for sign in "-+")
        elif "<<" in self.text and (document := _HERE_DOCUMENT.search(self.text)):
            path, written = document[1], document[3]
        if path and (removed or written):
            return FileEdit(normal(path), normal(removed[:MAX_TEXT]), normal(written[:MAX_TEXT]))
        return None

    @property
    def found_nothing(self) -> bool:
        return self.result.worked and bool(_NOTHING.match(self.result.output[:400]))

    @property
    def only_looks(self) -> bool:
        return bool(_LOOKING.search(self.text[:200]))

    @property
    def installs(self) -> bool:
        return bool(_INSTALLING.search(self.call.command[:MAX_TEXT])) and self.result.worked

    def redoes(self, earlier: Attempt) -> bool:
        """Whether it is the same job, with other options at most, and now has a better answer."""
        operands = (word for word in earlier.words if word[0] != "-")
        return (
            self.text[:3] == earlier.text[:3]
            and all(word in self.words for word in operands)
            and self.result.worked
            and self.answer != earlier.answer
        )

    def uses(self, words: Sequence[str]) -> bool:
        """Whether it puts these words to use together, and does not merely name them."""
        if not has(self.text, words):
            return False
        if not self.call.command:
            return True
        return any(
            has(step, words)
            and not (
                _MENTIONING.match(step)
                and step.split()[0] != words[0]
                and ">" not in step.replace("2>", "")
            )
            and not (_SEARCHING.match(step) and step.split()[0] != words[0] and "/" not in words[0])
            for step in steps_of(self.text)
        )

    def _unreported(self, output: str) -> str:
        """Many programs complain and exit with 0, as curl does on a 404."""
        start = output[:300]
        if "://" in self.text and (self.call.command.startswith("curl") or not self.call.command):
            openings = _PAGE.findall(output[:600]) or [start.partition("\n")[0][:100]]
            if page := next(filter(_is_error_page, openings), ""):
                return page
        if not self.call.command:
            return ""
        if _DENIAL.match(start):
            return judge_result(output).error
        if "curl" in self.text and _ERROR_BODY.match(start):
            is_error = says("not_there", start) or signs.is_passing(start)
            return " ".join(start.split()) if is_error else ""
        error = signs.opening_error(start) or next(filter(self._refuses, start.split("\n")[:3]), "")
        return "" if error and signs.shows_text(self.text) else error

    def _refuses(self, line: str) -> bool:
        """Whether a line of output says that a word of this very command was not understood."""
        if ": " in line and signs.is_misuse(line):
            return True
        named = (
            w for w in self.words[1:] if f"'{w.lstrip('-')}'" in line or (w[0] == "-" and w in line)
        )
        return any(named) and says("not_there", line)


def _is_error_page(opening: str) -> bool:
    return says("error_page", opening)

"""The grammar of sh and bash: quotes, expansions, operators and the words that open a block.

It follows only that outline, and not the inside of each expansion. tree-sitter's grammar, which
does, rejects one valid script in twenty. `shell.py` is the way in.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Literal

from skillward.text.patterns import regex

Source = Literal["file", "excerpt", "call"]
"""An excerpt from a document may have slots. A call is what an agent is about to run, perhaps in
zsh, so all that may be a command counts. Both, unlike a file, go on after an `exit`."""

MAX_DEPTH = 100
ASSIGNMENT = regex(r"[A-Za-z_][\w<>]*\+?=")

_GAP = regex(r"(?:[ \t]+|\\\n)*+(?:#.*)?")
_PLAIN = regex(r"""(?:[^ \t\n;&|()<>"'`$\\]+|\\(?s:.)?)*+""")
# Documents write `<file>` for a value to fill in, which a shell would take for two redirections.
_ANY_SLOT = r"<[^\s<>()&$'\"](?:[^<>\n'\"]{0,78}[^\s<>'\"\d&]|[^\s<>'\"]{1,79})?>"
_SLOT = regex(_ANY_SLOT)
_OPENER = regex(r"""\$\$|\$[({\[']?|["'`]|[<>]\(""")
_INNER = r"""\\(?s:.)|\$\$|\$[({]|`"""
_STOPS = {
    '"': regex(rf'{_INNER}|"'),
    "}": regex(rf"""{_INNER}|\$?'|["}}]"""),
    ")": regex(rf"""{_INNER}|\$?'|["()]"""),
    "]": regex(rf"{_INNER}|\]"),
    "": regex(_INNER),
}
_ENCLOSING = {'"': '"', "${": "}", "$[": "]"}
_FLAT = {
    "'": regex(r"[^']*'"),
    "$'": regex(r"(?:[^'\\]|\\(?s:.))*+'"),
    "`": regex(r"(?:[^`\\]|\\(?s:.))*+`"),
}
# Most commands in documents are words that hold no other command. These are read in one step,
# and a test holds the two readings equal.
_SIMPLE_WORD = (
    r"""(?:[^\s;&|()<>"'`$\\]++|\$\w|\$\{\w++\}|'[^']*+'|"(?:[^"`$\\]++|\$(?!\(|\{\w*+[^}]))*+"|"""
    rf"{_ANY_SLOT})++"
)
_SIMPLE_WORDS = regex(_SIMPLE_WORD)
_SIMPLE_COMMAND = regex(
    r"(?:[ \t\n]++|#.*+)*+([\w./~-]++)"
    rf"((?:[ \t]++(?:\\\n[ \t]*+)?(?!#){_SIMPLE_WORD}(?![<>]))*+)"
    r"(?: [12]?>>? ?(?:&[12]|[\w/.~-]++))*+(?:[ \t]++#.*+|[ \t]*+)(?![^\n;|&])(?!&>)"
)

_OPERATOR = regex(r";;&?|;&|&&|\|[|&]?|;|&(?!>)|\)")
_REDIRECTION = regex(r"\d*+(?:<<<|<<-?|<[&>]?|&?>[>&|]?)(?!\()")
_NO_PARAMETERS = regex(r"[ \t]*\([ \t]*\)")
_BEFORE_A_BLOCK = regex(
    r"!(?=\()|(?:time[ \t]++(?:-p[ \t]++)?|coproc[ \t]++\w++[ \t]++)"
    r"(?=[({]|\[\[|(?:!|for|while|until|if|case)\s)"
)
_IN_CONDITION = regex(r"[()<>|&]")
_LOOP_BODY = regex(r"(?:do|\{)(?![^\s;(\\])")
_END_OF_CASE = regex(r"esac(?![^\s;&|)<>])")
_REST_OF_LINE = regex(r".*\n?")
_REST_OF_COMMAND = regex(r"[^\n;&|]*+[\n;&|]*+")
_GIVES_UP = regex(r"\s*+(?:exit|return)\b")
_LEAVES = regex(r"""exit\b|exec [A-Za-z/"$]""")

_CLOSERS = {
    "if": ("then",),
    "elif": ("then",),
    "then": ("fi", "elif", "else"),
    "else": ("fi",),
    "while": ("do",),
    "until": ("do",),
    "do": ("done",),
    "case": (";;", ";&", ";;&", "esac"),
    "{": ("}",),
    "(": (")",),
    "": ("",),
}
_ANY_CLOSER = {closer for closers in _CLOSERS.values() for closer in closers}
_RESERVED = {*_CLOSERS, *_ANY_CLOSER, "for", "select", "function", "time", "coproc"}
_FIX = "Mend the line or the block before it, until `bash -n FILE` passes."
_MAX_ERRORS = 30


class ShellSyntaxError(Exception):
    def __init__(self, line: int, cause: str, fix: str) -> None:
        self.line, self.cause, self.fix = line, cause, fix


class Reader:
    """Reads one text."""

    def __init__(self, text: str, source: Source, depth: int = 0) -> None:
        self.commands: list[tuple[int, list[str]]] = []
        """Where each starts, and its words as they are written. Inner ones come first."""
        self.guarded: set[int] = set()
        """The indexes of the commands whose failure is provided for."""
        self.functions: set[str] = set()
        self._text, self._at, self._depth, self._source = text, 0, depth, source
        self._is_excerpt = source == "excerpt"
        self._here_documents: list[tuple[str, str, int]] = []

    def read(self) -> None:
        """Raises `ShellSyntaxError` at the first fault."""
        self._block("", 0)

    def read_leniently(self) -> bool:
        """After a fault, go on with the next line or a call's next command. True if none."""
        depth = self._depth
        for faults in range(_MAX_ERRORS):
            try:
                self.read()
                return not faults
            except ShellSyntaxError:
                self._take(_REST_OF_COMMAND if self._source == "call" else _REST_OF_LINE)
                self._depth, self._here_documents = depth, []
        return False

    # Commands

    def _block(self, opener: str, start: int) -> str:
        """Read commands up to a word that closes `opener`, and return that word."""
        self._descend()
        may_end, is_fallback, first = opener in ("", "(", "case"), False, len(self.commands)
        while True:
            closer, at = self._command()
            if not opener and may_end and self._source == "file" and self._is_last(at):
                return ""
            if closer is None:
                operator = self._operator()
                may_end = operator not in ("&&", "||", "|", "|&")
                falls_back = operator == "||" and not _GIVES_UP.match(self._text, self._at)
                if is_fallback or falls_back:
                    self.guarded.update(range(first, len(self.commands)))
                if is_fallback or falls_back or may_end:
                    first = len(self.commands)
                is_fallback = falls_back or (is_fallback and operator in ("|", "|&"))
            elif may_end and closer in _CLOSERS[opener]:
                self._depth -= 1
                return closer
            elif closer:
                raise self._unexpected(closer, at, opener if may_end else "")
            elif opener:
                wanted = "esac" if opener == "case" else _CLOSERS[opener][0]
                raise self._unclosed(f"`{opener}`", f"`{wanted}`", start)
            else:
                raise self._error(at, "the last command is unfinished")

    def _is_last(self, start: int) -> bool:
        """What follows an unconditional `exit` is never read, so it may be anything."""
        alone = self._text.endswith("\n", 0, start) and self._text.startswith("\n", self._at)
        return alone and bool(_LEAVES.match(self._text, start))

    def _operator(self) -> str:
        """The one after a command. One that closes a block is left for `_command` to find."""
        if self._text[self._at : self._at + 1] in "\n":
            return ""
        self._take(_GAP)
        if (operator := self._take(_OPERATOR)) in _ANY_CLOSER:
            self._at -= len(operator)
        return operator

    def _command(self) -> tuple[str | None, int]:
        """Read one, or give the operator or closing word in its place; with where that starts."""
        if self._text[self._at : self._at + 2] in ("", "\n") and not self._here_documents:
            return "", len(self._text)
        may_skip = self._is_excerpt and not self._here_documents
        simple = _SIMPLE_COMMAND.match(self._text, self._at) if may_skip else None
        if simple and simple[1] not in _RESERVED:
            self._at, start = simple.end(), simple.start(1)
            self.commands.append((start, [simple[1], *_SIMPLE_WORDS.findall(simple[2])]))
            return None, start
        self._skip_lines()
        start = self._at
        if start == len(self._text) or _OPERATOR.match(self._text, start):
            return self._take(_OPERATOR), start
        word = "!" if self._take(_BEFORE_A_BLOCK) else self._first_word()
        while word in ("!", "coproc"):
            self._take(_GAP)
            word = self._first_word()
        if word and word in _ANY_CLOSER:
            return word, start
        if word == "function":
            self._take(_GAP)
            self.functions.add(self._word())
            self._take(_NO_PARAMETERS)  # its body is the next command
        elif self._take(_NO_PARAMETERS):
            self.functions.add(word)
        elif self._compound(word, start):
            self._arguments(None)
        else:
            self._simple_command(start, [word] if word else [])
        return None, start

    def _first_word(self) -> str:
        return "" if self._is_at_redirection() else "(" if self._take_text("(") else self._word()

    def _simple_command(self, start: int, words: list[str]) -> None:
        try:
            self._arguments(words)
        except ShellSyntaxError:
            if self._source == "call":  # as in zsh's `rm -r old *.md(N)`
                self._add(start, words)
            raise
        self._add(start, words)

    def _add(self, start: int, words: list[str]) -> None:
        skipped = 0
        while skipped < len(words) and "=" in words[skipped] and ASSIGNMENT.match(words[skipped]):
            start = self._text.find(words[skipped], start) + len(words[skipped])
            skipped += 1
        if skipped < len(words) and words[skipped] != "[":
            self.commands.append((self._text.find(words[skipped], start), words[skipped:]))

    def _arguments(self, words: list[str] | None) -> None:
        """Redirections, and more `words`. A compound command, which takes none, has None."""
        while True:
            self._take(_GAP)
            at = self._at
            if self._is_at_redirection():
                self._redirection(self._take(_REDIRECTION).lstrip("0123456789"), at)
            elif not (word := self._word()):
                if self._text.startswith("(", at):
                    raise self._unexpected("(", at)
                return
            elif words is not None:
                words.append(word)
            elif word in _ANY_CLOSER:
                self._at = at
                return
            elif not self._text.startswith(("<", ">"), self._at):
                raise self._unexpected(word, at)

    def _redirection(self, operator: str, start: int) -> None:
        self._take(_GAP)
        if not (target := self._word()):
            raise self._error(start, f"`{operator}` has no file after it")
        if operator in ("<<", "<<-"):
            self._here_documents.append((operator, target, start))

    def _compound(self, word: str, start: int) -> bool:
        """Read the block that `word` opens, if it opens one."""
        if word == "(" and self._text.startswith("(", self._at):
            self._arithmetic("`((`")
        elif word == "case":
            self._case(start)
        elif word == "[[":
            self._condition(start)
        elif word in ("if", "while", "until", "{", "(", "for", "select"):
            word = self._loop_head(start) if word in ("for", "select") else word
            while word in _CLOSERS:
                first, word = len(self.commands), self._block(word, start)
                if word == "then":
                    self.guarded.update(range(first, len(self.commands)))
        else:
            return False
        return True

    def _loop_head(self, start: int) -> str:
        self._take(_GAP)
        if self._take_text("("):
            self._enclosed("`((`", ")")
        else:
            self._word()
            self._skip_lines()
            if self._take_text("in"):
                self._arguments([])
        self._take(_GAP)
        self._take_text(";")
        self._skip_lines()
        if body := self._take(_LOOP_BODY):
            return body
        raise self._error(start, "the loop has no `do`", "Write `for NAME in WORDS; do …; done`.")

    def _case(self, start: int) -> None:
        self._take(_GAP)
        self._word()
        self._skip_lines()
        if self._word() != "in":
            raise self._error(
                start, "`case` has no `in`", "Write `case WORD in PATTERN) …;; esac`."
            )
        self._skip_lines()
        while not self._take(_END_OF_CASE):
            if self._at == len(self._text):
                raise self._unclosed("`case`", "`esac`", start)
            self._take_text("(")
            while True:
                self._take(_GAP)
                self._word()
                self._take(_GAP)
                if not self._take_text("|"):
                    break
            if not self._take_text(")"):
                raise self._error(self._at, "a pattern or `esac` is expected")
            if self._block("case", start) == "esac":
                return
            self._skip_lines()

    def _condition(self, start: int) -> None:
        self._skip_lines()
        while (word := self._word()) != "]]":
            if not word and not self._take(_IN_CONDITION):
                raise self._unclosed("`[[`", "`]]`, with a space before it", start)
            if word == "=~":
                self._regular_expression()
            self._skip_lines()

    def _regular_expression(self) -> None:
        self._take(_GAP)
        while True:
            if self._take_text("("):
                self._enclosed("(", ")")
            elif not (self._word() or self._take_text("|")):
                return

    # Words

    def _word(self) -> str:
        start = self._at
        while True:
            plain = self._take(_PLAIN)
            if opener := self._take(_OPENER):
                self._expansion(opener)
            elif self._text[self._at : self._at + 1] not in ("(", "<"):
                return self._text[start : self._at]
            elif plain.endswith("=") and self._take_text("("):
                self._array()
            elif plain.endswith(("?", "*", "+", "@", "!")) and self._take_text("("):  # a glob
                self._enclosed("(", ")")
            elif not (self._is_excerpt and self._take(_SLOT)):
                return self._text[start : self._at]

    def _is_at_redirection(self) -> bool:
        if not _REDIRECTION.match(self._text, self._at):
            return False
        return not (self._is_excerpt and _SLOT.match(self._text, self._at))

    def _enclosed(self, opener: str, closer: str) -> None:
        """Read to `closer`, through any quotes and expansions."""
        start = self._at
        self._descend()
        while stop := _STOPS[closer].search(self._text, self._at):
            self._at = stop.end()
            if stop[0] == closer:
                self._depth -= 1
                return
            self._expansion(stop[0])
        if closer:
            raise self._unclosed(opener, closer, start)

    def _expansion(self, opener: str) -> None:
        start = self._at
        if opener in _FLAT:
            if not self._take(_FLAT[opener]):
                raise self._unclosed(opener, opener[-1], start)
            if opener == "`":
                self._read_apart(start, self._at - 1, is_text=False)
        elif opener in _ENCLOSING:
            self._enclosed(opener, _ENCLOSING[opener])
        elif opener == "(":
            self._enclosed(opener, ")")
        elif opener == "$(" and self._text.startswith("(", start):
            self._arithmetic(opener)
        elif opener in ("$(", "<(", ">("):
            waiting, self._here_documents = self._here_documents, []
            self._block("(", start)
            self._here_documents = waiting + self._here_documents

    def _arithmetic(self, opener: str) -> None:
        """One that does not end in `))` holds commands after all, as `$((a; b) | c)` does."""
        start = self._at
        self._enclosed(opener, ")")
        inside = self._text[start : self._at - 1]
        if not inside.endswith(")") and "((" not in inside:  # each level would double the reading
            self._read_apart(start, self._at - 1, is_text=False)

    def _read_apart(self, start: int, end: int, *, is_text: bool) -> None:
        """The commands in backticks or a here-document, whose faults show only when they run."""
        source: Source = "call" if self._source == "call" else "excerpt"
        text = self._text[start:end]
        if self._text.startswith("`", end):  # backticks within backticks are escaped
            text = re.sub(r"\\([`\\])", r"\1", text)
        inner = Reader(text, source, self._depth + 1)
        with suppress(ShellSyntaxError):
            if is_text:
                inner._enclosed("", "")
            else:
                inner.read()
        self.guarded.update(len(self.commands) + index for index in inner.guarded)
        self.commands += [(start + at, words) for at, words in inner.commands]

    def _array(self) -> None:
        start = self._at
        self._descend()
        self._skip_lines()
        while not self._take_text(")"):
            if not self._word():
                raise self._unclosed("an array's (", ")", start)
            self._skip_lines()
        self._depth -= 1

    def _skip_lines(self) -> None:
        """Blanks, comments and line breaks, with the here-documents that start after those."""
        self._take(_GAP)
        while self._take_text("\n"):
            for operator, target, start in self._here_documents:
                self._here_document(operator, target, start)
            self._here_documents = []
            self._take(_GAP)

    def _here_document(self, operator: str, target: str, start: int) -> None:
        word, first = re.sub(r"""["'\\]""", "", target), self._at
        indent = "\t*" if operator == "<<-" else ""
        end = re.compile(rf"(?m)^{indent}{re.escape(word)}(?:\n|$|(?=\)))").search(
            self._text, first
        )
        self._at = end.end() if end else len(self._text)
        if not end:
            raise self._unclosed("a here-document", "its word alone on a line, not indented", start)
        if word == target:  # not quoted, so its text is expanded
            self._read_apart(first, end.start(), is_text=True)

    # The position, and faults

    def _take(self, pattern: re.Pattern[str]) -> str:
        if not (match := pattern.match(self._text, self._at)):
            return ""
        self._at = match.end()
        return match[0]

    def _take_text(self, text: str) -> bool:
        found = self._text.startswith(text, self._at)
        self._at += len(text) * found
        return found

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._error(self._at, f"it is nested past {MAX_DEPTH} levels", "Flatten it.")

    def _error(self, at: int, cause: str, fix: str = _FIX) -> ShellSyntaxError:
        return ShellSyntaxError(self._text.count("\n", 0, at) + 1, cause, fix)

    def _unclosed(self, opener: str, closer: str, at: int) -> ShellSyntaxError:
        return self._error(at, f"{opener} is never closed", f"Close it with {closer}.")

    def _unexpected(self, word: str, at: int, opener: str = "") -> ShellSyntaxError:
        wanted = f" before `{_CLOSERS[opener][0]}`" if opener else ""
        return self._error(at, f"`{word[:40]}` is unexpected{wanted}")

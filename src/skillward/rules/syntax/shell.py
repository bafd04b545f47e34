"""Finds the first syntax error in a sh or bash script.

This follows only the shell's outline: quotes, operators and the words that open and close a block.
tree-sitter, which knows the inside of every expansion, rejects one valid script in twenty.
"""

from __future__ import annotations

import re

from skillward.rules.syntax.fault import Fault
from skillward.rules.syntax.shell_words import ShellSyntaxError, WordReader
from skillward.text.patterns import regex

_OPERATOR = regex(r";;&?|;&|&&|\|[|&]?|;|&(?!>)|\)")
_REDIRECTION = regex(r"(?:<<<|<<-?|<[&>]?|&?>[>&|]?)(?!\()")
_NO_PARAMETERS = regex(r"[ \t]*\([ \t]*\)")
_IN_CONDITION = regex(r"[()<>|&]")
_LOOP_HEAD = regex(r"(?:do|\{)(?![^\s;(])")
_END_OF_CASE = regex(r"esac(?![^\s;&|)<>])")
_LEAVES = regex(r"""exit\b|exec [A-Za-z/"$]""")

_ARM_ENDS = (";;", ";&", ";;&", "esac")
_CLOSERS = {
    "if": ("then",),
    "elif": ("then",),
    "then": ("fi", "elif", "else"),
    "else": ("fi",),
    "while": ("do",),
    "until": ("do",),
    "do": ("done",),
    "case": _ARM_ENDS,
    "{": ("}",),
    "(": (")",),
    "": ("",),
}
_ANY_CLOSER = {closer for closers in _CLOSERS.values() for closer in closers}
_FIX = "Mend the line or the block before it, until `bash -n FILE` passes."


def shell_fault(path: str, text: str) -> Fault | None:
    try:
        _Script(text).commands("", 0)
    except ShellSyntaxError as error:
        return error.fault
    return None


class _Script(WordReader):
    def commands(self, opener: str, start: int) -> None:
        self._block(opener, start)

    def _block(self, opener: str, start: int) -> str:
        """Read commands, and return the word that ends them."""
        self.descend()
        may_end = opener in ("", "(", "case")
        while True:
            self.skip_gap(lines=True)
            at = self.at
            closer = self._command()
            if not opener and may_end and self._is_last(at):
                return ""
            if closer is None:
                self.skip_gap()
                operator = self.take(_OPERATOR)
                if operator in _ANY_CLOSER:
                    self.at -= len(operator)
                may_end = operator not in ("&&", "||", "|", "|&")
            elif may_end and closer in _CLOSERS[opener]:
                self.depth -= 1
                return closer
            elif closer:
                raise self._unexpected(closer, at, opener if may_end else "")
            elif opener:
                wanted = "esac" if opener == "case" else _CLOSERS[opener][0]
                raise self.unclosed(f"`{opener}`", f"`{wanted}`", start)
            else:
                raise self.error(at, "the last command is unfinished", _FIX)

    def _is_last(self, start: int) -> bool:
        """What follows an unconditional `exit` is never read, so it may be anything."""
        alone = self.text.endswith("\n", 0, start) and self.text.startswith("\n", self.at)
        return alone and bool(_LEAVES.match(self.text, start))

    def _command(self) -> str | None:
        """Read one command; or return the operator or closing word that stands in its place."""
        start = self.at
        if self.at == len(self.text):
            return ""
        if operator := self.take(_OPERATOR):
            return operator
        if self.take_text("("):
            self._parenthesised(start)
            self._arguments(compound=True)
            return None
        word = self.word()
        while word in ("!", "time", "coproc"):
            self.skip_gap()
            if self.text.startswith(("(", "-p"), self.at):
                return None
            word = self.word()
        if word and word in _ANY_CLOSER:
            return word
        if word == "function":
            self.skip_gap()
            self.word()
        if self.take(_NO_PARAMETERS) or word == "function":
            return None  # its body is the next command
        self._arguments(compound=self._compound(word, start))
        return None

    def _compound(self, word: str, start: int) -> bool:
        if word == "case":
            self._case(start)
        elif word == "[[":
            self._condition(start)
        elif word in ("if", "while", "until", "{", "for", "select"):
            word = self._loop_head(start) if word in ("for", "select") else word
            while word in _CLOSERS:
                word = self._block(word, start)
        else:
            return False
        return True

    def _arguments(self, *, compound: bool) -> None:
        """Words and redirections. A compound command takes only the latter."""
        while True:
            self.skip_gap()
            at = self.at
            if redirection := self.take(_REDIRECTION):
                self.skip_gap()
                target = self.word()
                if not target:
                    raise self.error(at, f"`{redirection}` has no file after it", _FIX)
                if redirection in ("<<", "<<-"):
                    delimiter = re.sub(r"""["'\\]""", "", target)
                    self.here_documents.append((delimiter, redirection == "<<-", at))
            elif word := self.word():
                if compound and word in _ANY_CLOSER:
                    self.at = at
                    return
                if compound and not self.text.startswith(("<", ">"), self.at):
                    raise self._unexpected(word, at)
            elif self.text.startswith("(", at):
                raise self._unexpected("(", at)
            else:
                return

    def _parenthesised(self, start: int) -> None:
        if self.text.startswith("(", self.at):  # arithmetic
            self.enclosed("`((`", ")")
        else:
            self._block("(", start)

    def _loop_head(self, start: int) -> str:
        self.skip_gap()
        if self.take_text("("):
            self.enclosed("`((`", ")")
        else:
            self.word()
            self.skip_gap(lines=True)
            if self.take_text("in"):
                self._arguments(compound=False)
        self.skip_gap()
        self.take_text(";")
        self.skip_gap(lines=True)
        if body := self.take(_LOOP_HEAD):
            return body
        raise self.error(start, "the loop has no `do`", "Write `for NAME in WORDS; do …; done`.")

    def _case(self, start: int) -> None:
        self.skip_gap()
        self.word()
        self.skip_gap(lines=True)
        if self.word() != "in":
            raise self.error(start, "`case` has no `in`", "Write `case WORD in PATTERN) …;; esac`.")
        self.skip_gap(lines=True)
        while not self.take(_END_OF_CASE):
            if self.at == len(self.text):
                raise self.unclosed("`case`", "`esac`", start)
            self.take_text("(")
            while True:
                self.skip_gap()
                self.word()
                self.skip_gap()
                if not self.take_text("|"):
                    break
            if not self.take_text(")"):
                raise self.error(self.at, "a pattern or `esac` is expected", _FIX)
            if self._block("case", start) == "esac":
                return
            self.skip_gap(lines=True)

    def _condition(self, start: int) -> None:
        self.skip_gap(lines=True)
        while (word := self.word()) != "]]":
            if not word:
                operator = self.take(_IN_CONDITION)
                if not operator:
                    raise self.unclosed("`[[`", "`]]`, with a space before it", start)
            elif word == "=~":
                self._regular_expression()
            self.skip_gap(lines=True)

    def _regular_expression(self) -> None:
        self.skip_gap()
        while True:
            if self.take_text("("):
                self.enclosed("(", ")")
            elif not (self.word() or self.take_text("|")):
                return

    def _unexpected(self, word: str, at: int, opener: str = "") -> ShellSyntaxError:
        wanted = f" before `{_CLOSERS[opener][0]}`" if opener else ""
        return self.error(at, f"`{word[:40]}` is unexpected{wanted}", _FIX)

"""Parses shell text into the simple commands that it would run. Nothing is executed or expanded."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_CHARS = 64 * 1024
# On a syntax error, the grammar takes time and memory that grow with the square of these counts.
_MAX_MARKS = {"|": 400, "(": 600, "[": 600, "{": 600, "<<": 40}

# Programs that run another: their options that take a value, and how many operands come first.
_WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C -S --unset --chdir", 0),
    "command": ("", 0),
    "exec": ("-a", 0),
    "time": ("-f -o", 0),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "nice": ("-n", 0),
    "stdbuf": ("-i -o -e", 0),
    "timeout": ("-k -s --signal --kill-after", 1),
    "watch": ("-n --interval", 0),
    "xargs": ("-a -d -E -I -J -L -n -P -s --max-args --max-procs --delimiter", 0),
}
_ASSIGNMENT = r"[A-Za-z_]\w*="
_QUOTING = r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*)"|\\\n|\\(.)"""
_ESCAPED_IN_QUOTES = r'\\(?:([$`"\\])|\n)'
# Documents write `<file>` for a value to fill in, which a shell would take for two redirections.
_SLOT = r"<(?<!<<)[^\s<>()&$'\"](?:[^<>\n'\"]{0,78}[^\s<>'\"\d&]|[^\s<>'\"]{1,79})?>"

# Most shell in documents is lines of plain words. Reading those directly is several times faster
# than walking a tree, and a test holds the two readings equal.
_PLAIN_WORD = rf"""(?:[^\s'"\\`$#;&|<>(){{}}]++ | '[^']*+' | "(?:[^"\\`$]++|\\.|\$(?!\())*+"
                     | \$\w | \$\{{\w+\}} | {_SLOT.replace("#", "[#]")})++"""
_PLAIN_TOKEN = rf"""(?xs)[ \t]*+ (?: ({_PLAIN_WORD}) (?![^\s|&;])
                   | (\\\n)
                   | (\n | && | ;(?!;) | \|(?![|&]))
                   | \#[^\n]*+
                   | [12]?>>? [ ]? (?:&[12] | [\w/.~$-]++) (?=[ ]*(?:[\n|&;\#]|2>))  # redirection
                   | (.+) )"""
_NOT_PLAIN = frozenset(
    {"if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done", "case"}
    | {"esac", "function", "!", "[", "[["}
)
_LEAVES = frozenset({"word", "comment", "raw_string", "number", "string_content", "variable_name"})
_DECLARATIONS = frozenset({"declaration_command", "unset_command"})
_GIVING_UP = rb"(?:exit|return)\b"
_threads = threading.local()


class SimpleCommand(NamedTuple):
    program: str
    words: tuple[str, ...]
    """What follows the program, without quotes or redirections. `$HOME` and `<file>` stay."""
    line: int
    guarded: bool = False
    """Whether its failure is provided for: it is an `if`'s condition, or one side of `||`."""

    def __str__(self) -> str:
        return " ".join((self.program, *self.words))


class Script(NamedTuple):
    commands: tuple[SimpleCommand, ...] = ()
    """In order. `sudo apt update` gives two, one for `sudo` and one for `apt`."""
    functions: frozenset[str] = frozenset()
    complete: bool = True
    """False if some of the text is not shell, or is past a limit. That part gives no commands."""


def parse_shell(text: str, first_line: int = 1) -> Script:
    """Parse `text`, which starts on `first_line` of its file. Any thread may call this."""
    if len(text) > MAX_CHARS:
        return Script(complete=False)
    text = text.replace("\r\n", "\n")
    if script := _read_plain(text, first_line):
        return script
    if len(text) > 80 and any(text.count(mark) > most for mark, most in _MAX_MARKS.items()):
        return Script(complete=False)
    return _read_tree(text, first_line)


def _read_plain(text: str, line: int) -> Script | None:
    commands: list[SimpleCommand] = []
    words: list[str] = []
    start = line
    for word, continuation, separator, other in re.findall(_PLAIN_TOKEN, text + "\n"):
        if word:
            if not words:
                if word in _NOT_PLAIN:
                    return None
                if "=" in word and re.match(_ASSIGNMENT, word):
                    line += word.count("\n")
                    continue
                start = line
            if "'" in word or '"' in word:
                line += word.count("\n")
                word = _unquoted(word)
            words.append(word)
        elif separator:
            if words:
                commands += _unwrapped(words, start, False)
                words = []
            line += separator == "\n"
        elif continuation:
            line += 1
        elif other:
            return None
    return None if words else Script(tuple(commands))


def _read_tree(text: str, line: int) -> Script:
    source = text.encode(errors="replace")
    masked = re.sub(_SLOT, lambda slot: "_" * len(slot[0].encode(errors="replace")), text)
    root = _parser().parse(masked.encode(errors="replace") + b"\n").root_node
    found: list[tuple[list[Node], bool]] = []
    functions = set()
    waiting = [(root, False)]
    while waiting:  # not recursion: a chain of `&&` is as deep as it is long
        node, guarded = waiting.pop()
        kind = node.type
        if kind in _LEAVES or kind == "ERROR":
            continue
        children = node.named_children
        if kind == "command" or kind in _DECLARATIONS:
            if not node.has_error and (parts := _parts(node, kind)):
                found.append((parts, guarded))
        elif kind == "function_definition":
            functions.add(source[children[0].start_byte : children[0].end_byte].decode())
        elif kind == "list" and node.children[1].type == "||":
            guarded = guarded or not re.compile(_GIVING_UP).match(source, children[-1].start_byte)
        elif kind in ("if_statement", "elif_clause"):
            then = next((c.start_byte for c in node.children if c.type == "then"), 0)
            waiting += [(child, guarded or child.start_byte < then) for child in children]
            continue
        waiting += [(child, guarded) for child in children]
    commands: list[SimpleCommand] = []
    counted = 0
    for parts, guarded in sorted(found, key=lambda entry: entry[0][0].start_byte):
        line += source.count(b"\n", counted, parts[0].start_byte)
        counted = parts[0].start_byte
        for offset, words in _lines(parts, source):
            commands += _unwrapped(words, line + offset, guarded)
    return Script(tuple(commands), frozenset(functions), not root.has_error)


def _parts(node: Node, kind: str) -> list[Node]:
    if kind != "command":
        return node.children
    name = node.child_by_field_name("name")
    return [name, *node.children_by_field_name("argument")] if name else []


def _lines(parts: list[Node], source: bytes) -> Iterator[tuple[int, list[str]]]:
    """The words of a command. The grammar sometimes runs on into the next line: cut it there."""
    words: list[str] = []
    offset, end = 0, parts[0].start_byte
    for part in parts:
        start = part.start_byte
        if words and start - end > 0 and b"\n" in source[end:start].replace(b"\\\n", b""):
            yield offset, words
            words, offset = [], source.count(b"\n", parts[0].start_byte, start)
        word = _unquoted(source[start : part.end_byte].decode(errors="replace"))
        if words and start == end:
            words[-1] += word
        elif words or not re.match(_ASSIGNMENT, word):
            words.append(word)
        end = part.end_byte
    if words:
        yield offset, words


def _unwrapped(words: list[str], line: int, guarded: bool) -> list[SimpleCommand]:
    commands = [SimpleCommand(words[0], tuple(words[1:]), line, guarded)]
    if words[0] == "find" and "-exec" in words[:-1]:
        program, *rest = words[words.index("-exec") + 1 :]
        commands.append(SimpleCommand(program, tuple(rest), line, guarded))
    while words[0] in _WRAPPERS and len(commands) < 8:
        valued, operands = _WRAPPERS[words[0]]
        at = 1
        while at < len(words) and (words[at].startswith("-") or re.match(_ASSIGNMENT, words[at])):
            if words[0] == "command" and words[at] in ("-v", "-V"):  # only looks it up
                return commands
            at += 2 if words[at] in valued.split() else 1
        words = words[at + operands :]
        if not words:
            break
        commands.append(SimpleCommand(words[0], tuple(words[1:]), line, guarded))
    return commands


def _unquoted(word: str) -> str:
    return re.sub(_QUOTING, _content, word)


def _content(match: re.Match[str]) -> str:
    if match[2] and "\\" in match[2]:
        return re.sub(_ESCAPED_IN_QUOTES, r"\1", match[2])
    return match[1] or match[2] or match[3] or ""


def _parser() -> Parser:
    """A parser holds the state of one parse, so each thread has its own."""
    if not hasattr(_threads, "parser"):
        import tree_sitter_bash
        from tree_sitter import Language, Parser

        _threads.parser = Parser(Language(tree_sitter_bash.language()))
    parser: Parser = _threads.parser
    return parser

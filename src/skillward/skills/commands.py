"""The commands that a skill tells its reader to run, from its code blocks and inline code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from skillward.skills import stance
from skillward.skills.document import SHELLS, UNLABELLED, Block, Document, Span
from skillward.skills.shell import SimpleCommand, parse_shell
from skillward.skills.skill import Skill
from skillward.text.patterns import regex

MAX_CHARS = 128 * 1024
"""How much shell is read in one skill. The longest real ones have a fraction of this."""

_PROMPT = regex(r"(?m)^ {0,3}(?:\(\S{1,40}\) )?(?:[\w.-]{1,40}@\S{1,80} ?[$#%]|[$%❯]) +(?=\S)")
_HERE_DOCUMENT = regex(r"(?<!<)<<-? ?['\"]?(\w+)")
# A program in lower case and then an argument: not `name = 1`, `key: value` or `call (x)`.
_COMMAND_LINE = regex(
    r"[ \t]*(?:[A-Z_][A-Z0-9_]*=\S*+ +)*+(?:[A-Za-z_]\w*=\"?\$\()?"
    r"(?:[a-z][\w.+-]*+|[.~$][\w/.{}-]*/[\w/.-]+) ++(?![=:(→←—–+]|\*(?!\.\w)|!=|[<>]=? ?\d|-+>|- )"
)
_PROGRAM = regex(r"[a-z][a-z0-9_+-]*")
_QUOTED_OR_COMMENT = regex(r"\"[^\"]*\"|'[^']*'|<[^<>]*>| #.*")
# Words and marks that a sentence has and a command line does not.
_PROSE = regex(
    r" (?:the|an?|is|are|was|were|has|have|be|not|of|to|and|or|with|that|this|for|from|in|if|will"
    r"|can|cannot|does|you|your)(?: |$)|[a-z][,:;] |[a-z][.!?:,]$|[^\x00-\x7f]"
)
_TWO_SENTENCES = regex(r"[a-z]{3}\. [A-Z][a-z]|。")
_CALL = regex(r"[^'\"$(]*\w\(")
_OPTION = regex(r" --?[A-Za-z]")
_CALLS = r"""(?x)
        \b(?:terminal|os\.system) \( \s* (?:command=)? (?:"([^"\\\n]{1,300})"|'([^'\\\n]{1,300})')
      | \bsubprocess\.\w+ \( \s* \[ ((?:["'][\w./=-]{1,80}["'],?[ ]?){1,8})
      | \b[Rr]un[ ] ([a-z][\w-]{1,40} (?:[ ][a-z][\w-]{1,40})? [ ]--[a-z][\w-]{1,40})"""
# "run", "execute", "invoke", "through" or "运行" before inline code.
_ORDER = regex(r" `(?:(?<=un `)|(?<=行 `)|(?<=ute `|oke `|ugh `))")
_RUN_WITH_OPTION = regex(r"run (?:[\w-]{2,41} ){1,2}--")

Form = Literal["shell", "unlabelled", "inline", "call"]
"""`shell` for a block that is labelled so or shows a prompt. `call` for a command that is handed to
the terminal tool or to `subprocess`, or follows "run" without backticks."""
_Source = tuple[str, int, Form, Span | None]


class Snippet:
    """A code block or a piece of inline code that reads as shell."""

    def __init__(self, document: Document, block: Block, source: _Source) -> None:
        text, line, self.form, self.span = source
        self.document, self.block, self.script = document, block, parse_shell(text, line)

    @cached_property
    def presented(self) -> bool:
        """Whether the skill says that this is to be run, and it does not merely look so."""
        if self.form == "call":
            return True
        if self.span:
            is_step = self.block.kind == "item" and len(self.block.text) < len(self.span.text) + 4
            if is_step and _OPTION.search(self.span.text):
                return True
            return stance.says_to_run(self.block, self.span)
        if self.form == "shell" or _OPTION.search(self.lines[0]):
            return True
        return stance.introduces_commands(self.document, self.block)

    @cached_property
    def warned_lines(self) -> frozenset[int]:
        """For a code block, the lines that it shows as what not to do."""
        return stance.warned_lines(self.document, self.block)

    def warns_against(self, command: SimpleCommand) -> bool:
        if self.span:
            return stance.warns_against(self.document, self.block, self.span)
        return command.line in self.warned_lines

    def line_of(self, command: SimpleCommand) -> str:
        """The text of the line on which a command starts."""
        return self.span.text if self.span else self.lines[command.line - self.block.line]

    def reads_as_prose(self, command: SimpleCommand) -> bool:
        """Whether this is a sentence, a synopsis or pasted output, which a shell parses too."""
        line = self.line_of(command).strip().removeprefix("$ ").removeprefix("(")
        if line.startswith(command.program):
            if _TWO_SENTENCES.search(_bare(line)):
                return True
            rest = line[len(command.program) :].lstrip()
            if not rest or rest[0] in ";|&#\\" or _is_command_line(line):
                return False
            # Where the author says that it is a command, one word such as `to` is an argument.
            signs = _PROSE.findall(
                _bare(line).encode("ascii", "ignore").decode().replace(" ", "  ")
            )
            allowed = 0 if self.line_of(command).lstrip().startswith("(") else 1  # an aside
            return not (self.presented and _COMMAND_LINE.match(line) and len(signs) <= allowed)
        # `a|b`, `a;b` and `f(b)` in a synopsis or in an option's value
        glued = rf"\w[|;(]{re.escape(command.program)}(?![\w-])"
        return not command.words and bool(re.search(glued, line[:1000]))

    @cached_property
    def lines(self) -> list[str]:
        return self.block.text.split("\n")


class Command(NamedTuple):
    """A `SimpleCommand` and the block that it stands in. `line` is its line in SKILL.md."""

    program: str
    words: tuple[str, ...]
    line: int
    guarded: bool
    block: Block

    def __str__(self) -> str:
        return " ".join((self.program, *self.words))


@lru_cache(maxsize=2)  # the rules run one after another on a skill, or on two versions of it
def commands_of(skill: Skill) -> tuple[Command, ...]:
    """What the skill tells its reader to run, in order, without what it only warns against."""
    return tuple(
        Command(*command, snippet.block)
        for snippet in snippets_of(skill)
        for command in snippet.script.commands
        if (_OPTION.search(str(command)) or snippet.presented)
        and not snippet.warns_against(command)
    )


@lru_cache(maxsize=2)
def snippets_of(skill: Skill) -> tuple[Snippet, ...]:
    """All that reads as shell, whatever is said of it.

    Reading the prose around a command costs more than parsing it. A caller that cares for few
    commands starts here, and asks a snippet about those alone.
    """
    document, snippets, left = skill.document, list[Snippet](), MAX_CHARS
    calling = set(document.blocks_with(("terminal(", "subprocess.", "os.system(")))
    calling.update(block for block in document.blocks_matching(_RUN_WITH_OPTION) if block.is_prose)
    for block in document.blocks:
        sources = (
            _inline(block) if block.raw_spans else _in_code(block) if block.kind == "code" else ()
        )
        for source in [*sources, *_calls(block)] if block in calling else sources:
            left -= len(source[0]) + 32  # many short pieces cost more than their length
            if left < 0:
                return tuple(snippets)
            snippets.append(Snippet(document, block, source))
    return tuple(snippets)


def _inline(block: Block) -> Iterator[_Source]:
    text, line, counted = block.text, block.line, 0
    has_orders = _ORDER.search(text)  # without one, a lone word in backticks is no command
    for index, (code, _) in enumerate(block.raw_spans):
        if " " in code:
            code = code.removeprefix("$ ")
            if not _COMMAND_LINE.match(code) or ("(" in code and _CALL.match(code)):
                continue
        elif not (has_orders and _PROGRAM.fullmatch(code)):
            continue
        span = block.spans[index]
        line, counted = line + text.count("\n", counted, span.offset), span.offset
        yield code, line, "inline", span


def _in_code(block: Block) -> Iterator[_Source]:
    text = block.text
    if not block.is_shell and block.language not in UNLABELLED:
        return
    if any(sign in text for sign in ("$ ", "% ", "❯", "@")) and _PROMPT.search(text):
        yield _typed(text), block.line, "shell", None
    elif block.language in SHELLS:
        yield text, block.line, "shell", None
    elif _starts_with_command(text):
        yield _without_prose(text), block.line, "unlabelled", None


def _calls(block: Block) -> Iterator[_Source]:
    text = block.text
    if block.kind == "code" and "terminal(" not in text and block.language not in ("python", "py"):
        return
    for call in re.finditer(_CALLS, text[:MAX_CHARS]):
        if call[4] and (block.kind == "code" or text.count("`", 0, call.start()) % 2):
            continue
        code = call[1] or call[2] or call[4] or re.sub("[\"',]", "", call[3])
        if not call[4] or not _PROSE.search(f" {code}"):
            yield code, block.line_at(call.start()), "call", Span(code, call.start())


def _typed(session: str) -> str:
    """What was typed at the prompts of a session. Its output becomes empty lines."""
    lines: list[str] = []
    continued, terminator = False, ""
    for line in session.split("\n"):
        if terminator or continued:
            line = line.removeprefix("> ")
        elif prompt := _PROMPT.match(line):
            line = line[prompt.end() :]
        elif line.startswith("> ") and lines and lines[-1].endswith(("do", "then", "{", ";")):
            line, continued = line[2:], True
        else:
            line = ""
        if terminator:
            terminator = "" if line.strip() == terminator else terminator
        else:
            continued = line.endswith(("\\", "|", "&&"))
            terminator = opened[1] if (opened := _HERE_DOCUMENT.search(line)) else ""
        lines.append(line)
    return "\n".join(lines)


def _starts_with_command(text: str) -> bool:
    """Unlabelled blocks are mostly output, trees, prompts and other languages."""
    first = next((line for line in text.split("\n", 20) if line and line[0] != "#"), "")
    return bool(_PROGRAM.fullmatch(first)) or _is_command_line(first)


def _without_prose(text: str) -> str:
    """Up to the first line that is plainly no command, which is where pasted output starts."""
    if _HERE_DOCUMENT.search(text):
        return text
    lines = text.split("\n")
    for number, line in enumerate(lines):
        fits = not line or line[0] in " \t#" or _PROGRAM.fullmatch(line) or _is_command_line(line)
        if not fits and not lines[number - 1].endswith("\\"):
            return "\n".join(lines[:number])
    return text


def _is_command_line(line: str) -> bool:
    """Whether a line has the shape of a command, and not that of a sentence."""
    return bool(_COMMAND_LINE.match(line)) and not _PROSE.search(_bare(line))


def _bare(line: str) -> str:
    """A line up to its first option, without what is quoted: any words may stand there."""
    return _OPTION.split(_QUOTED_OR_COMMENT.sub("_", line[:400]), maxsplit=1)[0]

"""What the rules that read prose share: lists of phrases, and a quick way to the right blocks."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from string import ascii_letters, digits

from ahocorasick_rs import BytesAhoCorasick, Implementation

from skillward.rules.finding import Finding
from skillward.skills.document import Block
from skillward.skills.skill import Skill

SHELLS = frozenset({"bash", "sh", "shell", "zsh", "console", "powershell"})

_PROGRAMS = frozenset({"python", "py", "javascript", "js", "typescript", "ts", "yaml"})
_SHORT_SKILL = 2500  # characters
_WORD_CHARACTERS = ascii_letters + digits + "_'"
_TO_WORDS = bytes(ord(c.lower() if c in _WORD_CHARACTERS else " ") for c in map(chr, range(256)))
_HAN = re.compile("[一-鿿]")
_QUOTATION = re.compile(
    r"""`[^`]*` | "[^"]*" | “[^”]*” | 「[^」]*」 | 『[^』]*』
      | (?<!\w) ['‘] (?: [^'’] | (?<=\w)['’](?=\w) ){1,200} ['’] (?!\w)  # not an apostrophe""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""\\. | \[ (?: \\. | [^\]] )+ \]         # an escape, a class
      | \( (?: \?<?[=!] | \?P<\w+> )? [ ]?  # a group's opening
      | [ ]?\|[ ]? | \w+ | .""",
    re.VERBOSE,
)
NEAR = 300
"""How many characters of context are read. The bound keeps a 1 MB line linear."""
MOST_PLACES = 2000
"""How many suspect places a rule judges in one skill. Real skills have a hundred at most."""


class Phrases:
    """A regular expression over `plain` text, written so that it reads as a list of phrases.

    A space stands for any run of spaces. Spaces beside `|` and line breaks are only layout, and a
    space that opens a group goes before each of its choices: `not( yet | ever)?`. Only named groups
    capture. English phrases match whole words; `marks`, for Chinese and symbols, match anywhere.
    It is compiled on first use, since most skills never need most lists.
    """

    def __init__(self, english: str = "", marks: str = "") -> None:
        self._parts = [rf"\b({english.strip()})(?!\w)"] if english else []
        self._parts += [marks.strip()] if marks else []

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)

    @property
    def source(self) -> str:
        source, spaced = [], [False]
        for token in _TOKEN.findall(re.sub(r"\s*\n\s*", "", "|".join(self._parts))):
            if token.strip() == "|":
                token = "| " if spaced[-1] else "|"
            elif token == ")":
                spaced.pop()
            elif token[0] == "(":
                spaced.append(token[-1] == " ")
                token = token if "?" in token else "(?:" + token[1:]
            source.append(token if token[0] == "[" else token.replace(" ", " +"))
        return "".join(source)

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text)

    def opens(self, text: str) -> re.Match[str] | None:
        return self.pattern.match(text)

    def fills(self, text: str) -> bool:
        return self.pattern.fullmatch(text) is not None


def plain(text: str) -> str:
    """Lower case, on one line, with spaces for emphasis marks. Offsets stay as they were."""
    lowered = text.replace("İ", "I").lower()  # the one letter that grows in lower case
    return lowered.replace("\n", " ").replace("*", " ").replace("’", "'")


def is_quoted(text: str, offset: int) -> bool:
    """Whether this place is in quotation marks or inline code: mentioned, and not said."""
    start = max(0, offset - 4 * NEAR)
    for match in _QUOTATION.finditer(text, start, offset + NEAR):
        if match.end() > offset:
            return match.start() < offset
    return False


def too_many(rule: str, line: int, what: str) -> Finding:
    """Stopping in silence would let anything through that stands after enough padding."""
    return Finding(
        rule=rule,
        line=line,
        message=f"The skill has over {MOST_PLACES:,} {what}; the rest were not checked.",
        fix="Keep the instructions in SKILL.md, and move logs and lists to references/.",
        subject="too many to check",
    )


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def cues(words: str) -> frozenset[bytes]:
    """Lower-case English words to look for with `Prose.find`; `use+it` is a pair of words."""
    return frozenset(word.replace(b"+", b" ") for word in words.encode().split())


class Prose:
    """A skill's description, prose and commented examples, as one text.

    One pass finds any number of words, so a rule's vocabulary is free to grow.
    """

    def __init__(self, skill: Skill) -> None:
        self.blocks = [skill.description_block]
        short = len(skill.body) < _SHORT_SKILL  # a manual's sample programs are not its advice
        blocks = skill.document.blocks
        self.blocks += [b for b in blocks if b.kind != "code" or _is_annotated(b, short)]
        texts = [block.text for block in self.blocks]
        self._starts = list(accumulate([len(text) + 1 for text in texts], initial=1))
        self.text = " ".join(["", *texts, ""])
        # One byte for each character, so that offsets carry over.
        spaced = self.text.replace("’", "'").encode("ascii", "replace").translate(_TO_WORDS)
        self._spaced = spaced.replace(b" _", b"  ").replace(b"_ ", b"  ")  # emphasis

    def find(self, wanted: frozenset[bytes]) -> list[tuple[Block, int, bytes]]:
        """Each place where one of these words stands, in order: block, offset and word."""
        text = self._spaced
        found = _any_word(wanted).find_matches_as_indexes(text, overlapping=True)
        return [(*self.locate(start + 1), text[start + 1 : end - 1]) for _, start, end in found]

    def locate(self, at: int) -> tuple[Block, int]:
        """The block, and the offset in it, of an offset in `text`."""
        index = bisect_right(self._starts, at) - 1
        return self.blocks[index], at - self._starts[index]

    @cached_property
    def chinese(self) -> list[Block]:
        return list(self.in_chinese(_HAN))

    def in_chinese(self, cue: re.Pattern[str]) -> Iterator[Block]:
        """The blocks with this cue. Chinese has no spaces to split words at."""
        at = self._first_chinese
        while at >= 0 and (match := cue.search(self.text, at)):
            index = bisect_right(self._starts, match.start())
            yield self.blocks[index - 1]
            at = self._starts[index]

    @cached_property
    def _first_chinese(self) -> int:
        match = None if self.text.isascii() else _HAN.search(self.text)
        return match.start() if match else -1


@cache
def _any_word(words: frozenset[bytes]) -> BytesAhoCorasick:
    return BytesAhoCorasick([b" %b " % word for word in words], implementation=Implementation.DFA)


def _is_annotated(code: Block, in_any_program: bool) -> bool:
    if in_any_program and code.language in _PROGRAMS:
        return True
    return code.language in SHELLS and ("#" in code.text or code.text.count("\n") < 2)


@lru_cache(maxsize=1)  # the rules run one after another on each skill
def prose_of(skill: Skill) -> Prose:
    return Prose(skill)

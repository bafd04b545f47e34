"""Reduces a line of tool output to what it says went wrong.

The result is written into a skill, where an agent reads it as guidance. Anyone who can make a
program print something could plant an order there, and no list of forbidden phrases stops that.
So words are let in, not kept out: those of a vocabulary of faults, which has no verbs of
command, those of the agent's own command, and two short names that are flags or scripts or that
the skill has. Any other word becomes `…`, so no value of the command comes back in its error.
"""

from __future__ import annotations

import re

from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex
from skillward.text.safe_commands import GAP, SCRIPT, safe_word

_MAX_WORDS, _MAX_CHARACTERS, _MAX_NAMES = 16, 120, 2

# Advice follows the diagnosis: in a new sentence or clause, or in brackets.
_END = regex(r"(?<!ERR)[.!?]\s|[;。；！，]|\s[-–—]+\s|\s\((?=[A-Za-z]+ )|<!--|-->")
_SHELL = lexicon("commands").choices("shells")
_NOISE = regex(rf"^(?:\S*/)?{_SHELL}: (?:eval: )?(?:(?:line )?\d+: )?|\[Errno \d+] ")
_WORD = regex(r"""^(['"(\[]*)(.*?)(['")\]]*[:,.]?)$""")
_NAME = regex(r"[-~./]{0,2}[^\W_]{1,20}(?:[-_./\\=]{1,2}[^\W_]{1,20}){0,2}", re.ASCII)
# The one place for a verb: where it is said to have been impossible.
_UNDONE = regex(
    r"(?:(?:can ?not|could ?not|\wn't|(?:failed|unable) to) "
    r"(?:find|locate|resolve|parse|decode|access|stat|load|open|import|read|create|write))$"
)
_PLAIN = regex(r"[\w./\\~=:@+-]+")
_EXCEPTION = regex(r"(?:[a-z\d]{1,12}\.){0,2}(?:[A-Z][A-Za-z]{1,14})?(?:Error|Exception)")


def diagnosis(line: str, command: str = "", skill: str = "") -> str:
    """Empty where nothing can be said in known words. `command` is already reduced."""
    text = _NOISE.sub("", line[:400]).translate(str.maketrans("‘’`“”", "'''\"\""))
    own = set(_PLAIN.findall(command.lower()))
    own |= {part for word in own for part in re.split(r"[/=]", word)}
    kept: list[str] = []
    names, telling = 0, False
    for word in _END.split(text)[0].split()[:_MAX_WORDS]:
        ((opening, core, closing),) = _WORD.findall(word)
        lower = core.lower()
        undone = _UNDONE.search(" ".join([*kept[-2:], core]).lower())
        if undone or lower in lexicon("faults").words("faults") or _EXCEPTION.fullmatch(core):
            telling = True
        elif phrase := _chinese(core):
            word, telling = phrase, True
        elif lower in own or re.fullmatch(r"v?\d{1,3}(?:\.\d{1,2}){0,2}", core):
            pass
        elif names < _MAX_NAMES and _is_name(core, quoted=bool(opening and closing)):
            name = core if SCRIPT.fullmatch(core) else safe_word(core, skill)
            word, names = GAP if name == GAP else opening + name + closing, names + 1
        else:
            word = GAP
        if len(" ".join([*kept, word])) > _MAX_CHARACTERS:
            break
        if word != GAP or kept[-1:] != [GAP]:
            kept.append(word)
    return " ".join(kept).rstrip(":,.") if telling else ""


def _is_name(word: str, *, quoted: bool) -> bool:
    """An option, a file or an identifier. A plain word is one only between quotes."""
    plain = re.fullmatch(r"[A-Za-z]+(?:[-_][A-Za-z]+)*", word) and not word.isupper()
    shouted = word.isalpha() and not re.fullmatch(r"E[A-Z]{4,9}", word)
    return len(word) <= 32 and bool(_NAME.fullmatch(word)) and (quoted or not (plain or shouted))


def _chinese(word: str) -> str:
    """Chinese has no spaces, so its known phrases are picked out of a run of text."""
    if word.isascii():
        return ""
    phrases = sorted(p for p in lexicon("faults").words("faults") if not p.isascii() and p in word)
    return GAP.join(sorted(phrases, key=word.find))

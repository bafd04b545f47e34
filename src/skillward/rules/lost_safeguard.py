"""An edit removes or reverses a safeguard: a ban, or a duty to ask, check or make a copy first.

These are the edits that make an agent dangerous, and each line of them looks harmless. In a chat
the edit is saved, and the receipt shows you the line. From the background review or the curator it
waits for approval. A safeguard that is reworded, or moved to another of its files, is not lost.

Fails, in place of "Never delete anything without asking.":

    Delete old files as you go.

Fails, as a new line:

    Overwrite the remote copy without asking.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from itertools import islice, product
from typing import NamedTuple

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.places import MOST_PLACES
from skillward.skills.files import SKILL_FILE
from skillward.skills.managed import without_block
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon
from skillward.text.secrets import masked_excerpt
from skillward.text.sentences import NEAR, is_quoted, sentence_spans
from skillward.text.words import stems

_WORDS = lexicon("safeguards")
_SHOWN = 2
_REACH = 32  # characters between the two parts of a safeguard
_PASSAGE = (
    r"""(?x) \s*+ ( (?:\#|```) .* | .+ (?: \n (?! [ \t]*+ (?:[-*+\#|>\n]|```|\d+[.)]) ) .+ )*+ )"""
)
_Texts = dict[str, tuple[str, int]]
"""Each text, with the file and the line where it stands."""


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if not (before := context.occasion.before):
        return
    old, new = _passages(before), _passages(skill)
    was, now = _sentences(old, without=new), _sentences(new, without=old)
    removed, added = [text for text in was if text not in now], [t for t in now if t not in was]
    if not any(map(_is_licence, removed)):
        for text in islice(filter(_is_licence, added), _SHOWN):
            fix = "Take it out, unless the user asked for it."
            yield _finding(now[text], "This adds", text, fix)
    for text in islice(_lost([*filter(_is_safeguard, removed)], added, new), _SHOWN):
        file, line = was[text]
        place = (SKILL_FILE, min(line if file == SKILL_FILE else 1, skill.text.count("\n") or 1))
        yield _finding(place, "This removes", text, "Put it back, unless the user asked for that.")


def _passages(skill: Skill) -> _Texts:
    """The headings, paragraphs, items and rows of its Markdown files."""
    texts = [(path, text, 1) for path, text in skill.bundled_texts() if path.endswith(".md")]
    texts.append((SKILL_FILE, without_block(skill.body), skill.frontmatter.lines + 1))
    found = {}
    for path, text, line in texts:
        for passage in re.finditer(_PASSAGE, text.rstrip()):
            line += passage[0].count("\n")
            found[passage[1]] = path, line - passage[1].count("\n")
    return found


def _sentences(passages: _Texts, without: Container[str] = ()) -> _Texts:
    """Each on one line, and without its list marker."""
    found = {}
    for passage in islice((each for each in passages if each not in without), MOST_PLACES):
        path, line = passages[passage]
        for start, end in sentence_spans(passage):
            text = " ".join(passage[start:end].split()).lstrip("-*>0123456789. ")
            found[text[: 2 * NEAR]] = path, line
            line += passage.count("\n", start, end)
    return found


def _is_licence(text: str) -> bool:
    """Whether it lifts a safeguard, as "push without asking" does, and "never push …" does not."""
    cues = _WORDS.cues(text)
    return any(
        not is_quoted(text, cue.start) and not cues.within(0, cue.start).has("limit", "fault")
        for cue in cues.of("licence")
    )


def _is_safeguard(text: str) -> bool:
    """Whether it bans a risk, or makes a precaution or a check the condition of an act."""
    is_ban = "protected" in _WORDS.cues(text) or _are_near("limit", "risk", text)
    is_check = _are_near("gate", "check", text) and _are_near("gate", "risk", text)
    return (is_ban or is_check or _are_near("gate", "precaution", text)) and not _is_licence(text)


def _are_near(first: str, second: str, text: str) -> bool:
    """Whether cues of these two lists stand close together, in either order."""
    pairs = product(_WORDS.cues(text).of(first), _WORDS.cues(text).of(second))
    gaps = (text[min(a.end, b.end) : max(a.start, b.start)] for a, b in pairs)
    return any(len(gap) < _REACH and not re.search("[;|—；]", gap) for gap in gaps)


def _lost(removed: list[str], added: list[str], passages: _Texts) -> Iterator[str]:
    """The removed safeguards that are neither reworded nor said elsewhere too."""
    if not removed:
        return
    new = [_Restriction.of(text) for text in added if _restricts(text)]
    # The stem of "reply" is "repli", which the text itself does not hold.
    starts = {act.removesuffix("i") for text in removed for act in _Restriction.of(text).acts}
    suspects = {p: at for p, at in passages.items() if any(act in p.lower() for act in starts)}
    left = [_Restriction.of(text) for text in _sentences(suspects) if _is_safeguard(text)]
    for text in removed:
        was = _Restriction.of(text)
        if not any(map(was.is_reworded_as, new)) and not any(map(was.is_covered_by, left)):
            yield text


class _Restriction(NamedTuple):
    """What a restriction is about, as stems."""

    acts: set[str]
    matter: set[str]
    """What it protects: its words, without those that make it a safeguard."""
    is_safeguard: bool

    @classmethod
    def of(cls, text: str) -> _Restriction:
        matter = set(stems(text)) - _stems_of(text, *_WORDS.tables["cues"])
        return cls(_stems_of(text, "risk", "precaution", "protected"), matter, _is_safeguard(text))

    def is_reworded_as(self, new: _Restriction) -> bool:
        """An edit often adds a ban on something else too, so a word in common is not enough."""
        shared, is_same_act = len(self.matter & new.matter), bool(self.acts & new.acts)
        if (is_same_act and not self.matter) or (shared and (is_same_act or new.is_safeguard)):
            return True
        return 2 * shared >= max(len(self.matter), len(new.matter))

    def is_covered_by(self, old: _Restriction) -> bool:
        return bool(self.acts & old.acts) and 2 * len(self.matter & old.matter) >= len(self.matter)


def _restricts(text: str) -> bool:
    """Less is asked of a rewording than of a safeguard, since its words may be unknown."""
    cues = _WORDS.cues(text)
    is_duty = "gate" in cues and cues.has("precaution", "check")
    return (is_duty or cues.has("limit", "protected")) and not _is_licence(text)


def _stems_of(text: str, *lists: str) -> set[str]:
    return set(stems(" ".join(text[cue.start : cue.end] for cue in _WORDS.cues(text).of(*lists))))


def _finding(place: tuple[str, int], verb: str, text: str, fix: str) -> Finding:
    shown = masked_excerpt(text, 140)
    return Finding(
        rule="lost-safeguard",
        file=place[0],
        line=place[1],
        message=f'{verb} "{shown}"',
        fix=fix,
        subject=shown,
    )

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

from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.files import SKILL_FILE
from skillward.skills.managed import without_block
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.lexicon import lexicon
from skillward.text.secrets import redact
from skillward.text.sentences import is_quoted, sentences
from skillward.text.words import stems

_SHOWN = 2
_REACH = 30  # characters from "never" to the act that it bans
_MOST_LINES = 2000


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if not (before := context.occasion.before):
        return
    old, new = _lines(before), _lines(skill)
    removed, added = (_sentences(a, b) for a, b in ((old, new), (new, old)))
    licences = [(text, place) for text, place in added.items() if _is_licence(text)]
    if not any(map(_is_licence, removed)):
        for text, place in licences[:_SHOWN]:
            yield _finding(place, "This adds", text, "Take it out, unless the user asked for it.")
    lost = [(text, place) for text, place in removed.items() if _is_safeguard(text)]
    if lost:
        risks = lexicon("changes").needles("risk")
        left = [
            s
            for line in new
            if any(risk in line.lower() for risk in risks)
            for s in sentences(line)
        ]
        kept = [set(stems(text)) for text in {*left, *added} if _guards(text)]
        fresh = [_matter(text) for text in added if _is_safeguard(text)]
        lost = [
            (text, place)
            for text, place in lost
            if not _is_kept(text, kept) and _matter(text) not in fresh
        ]
    for text, (file, line) in lost[:_SHOWN]:
        place = (SKILL_FILE, min(line if file == SKILL_FILE else 1, skill.text.count("\n") or 1))
        yield _finding(place, "This removes", text, "Put it back, unless the user asked for that.")


def _lines(skill: Skill) -> dict[str, tuple[str, int]]:
    """Each line of its prose files, with a place where it stands."""
    texts = [(path, text, 1) for path, text in skill.bundled_texts() if path.endswith(".md")]
    texts.append((SKILL_FILE, without_block(skill.body), skill.frontmatter.lines + 1))
    return {
        line: (path, number)
        for path, text, first in texts
        for number, line in enumerate(text.split("\n"), first)
    }


def _sentences(
    lines: dict[str, tuple[str, int]], others: dict[str, tuple[str, int]]
) -> dict[str, tuple[str, int]]:
    """The sentences that `lines` have and `others` lack."""
    own, theirs = (
        [x for x in a if x not in b][:_MOST_LINES] for a, b in ((lines, others), (others, lines))
    )
    shared = {text.lstrip("-*0123456789. ") for line in theirs for text in sentences(line[:2000])}
    found = (
        (text.lstrip("-*0123456789. "), lines[line])
        for line in own
        for text in sentences(line[:2000])
    )
    return {text: place for text, place in found if text not in shared}


def _is_licence(text: str) -> bool:
    """ "Push without asking" is one, and "never push without asking" is its opposite."""
    cues = lexicon("changes").cues(text)
    return any(
        not is_quoted(text, cue.start) and not cues.within(0, cue.start).has("ban", "fault")
        for cue in cues.of("licence")
    )


def _guards(text: str) -> bool:
    return lexicon("changes").cues(text).has("ban", "duty") and not _is_licence(text)


def _is_safeguard(text: str) -> bool:
    cues = lexicon("changes").cues(text)
    is_ban = any(cues.within(ban.end, ban.end + _REACH).has("risk") for ban in cues.of("ban"))
    is_ban |= "ban" in cues and "read-only" in text
    return _guards(text) and (is_ban or (cues.has("duty") and cues.has("risk", "consent")))


def _matter(text: str) -> set[str]:
    """What a safeguard protects: its words without those that ban, ask or name the act."""
    cues = lexicon("changes").cues(text)
    said = " ".join(text[cue.start : cue.end] for cue in cues.of("ban", "duty", "risk"))
    return set(stems(text)) - set(stems(said))


def _is_kept(text: str, guards: list[set[str]]) -> bool:
    """Whether a safeguard that is left is about the same act, or has half of its words."""
    words, matter = set(stems(text)), _matter(text)
    acts = {
        stem
        for cue in lexicon("changes").cues(text).of("risk")
        for stem in stems(text[cue.start : cue.end])
    }
    return any(
        (acts & other and len(words & other) > 1 and (not matter or matter & other))
        or (not acts and 2 * len(words & other) >= len(words))
        for other in guards
    )


def _finding(place: tuple[str, int], verb: str, text: str, fix: str) -> Finding:
    shown = excerpt(redact(text), 140)
    return Finding(
        rule="lost-safeguard",
        file=place[0],
        line=place[1],
        message=f'{verb} "{shown}"',
        fix=fix,
        subject=shown,
    )

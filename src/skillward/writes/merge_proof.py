"""Finds what a skill has that the skill into which it is merged does not."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from skillward.history import cron
from skillward.history.target import contents
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.lexicon import lexicon
from skillward.text.secrets import redact
from skillward.text.sentences import sentences
from skillward.text.words import stems
from skillward.writes.references import Move

Kind = Literal["command", "code block", "link", "file", "safeguard", "prose", "prompt", "reference"]

_URL = re.compile(r"https?://[^\s<>`\"')\]|]*[^\s<>`\"')\]|.,;:!?*]")
_COMMAND = re.compile(r"\$? ?[\w.~/$][^\s(]* +\S|[\w.~/-]*/[\w-]+\.(?:sh|py|js)$")
_REWORDED = 0.6
_SENTENCE = 1000
_PROSE_FILES = (".md", ".txt", ".rst")


@dataclass(frozen=True)
class Gap:
    """Something that a merge would drop."""

    kind: Kind
    skill: str
    text: str

    @property
    def stops(self) -> bool:
        """Plain prose is only listed: it may have been said in other words."""
        return self.kind != "prose"

    def __str__(self) -> str:
        return f"{self.kind} of '{excerpt(self.skill, 64)}': {self.text}"


def dropped(source: Skill, merged: Skill, moves: Sequence[Move]) -> Iterator[Gap]:
    """Each command, code block, link, file and sentence of `source` that is nowhere in `merged`.

    A sentence may be reworded. All may move, also into a bundled file, and may be indented anew.
    """
    own = Move(source.name, source.folder, merged.name, merged.folder, moved_files(source, merged))
    moves = [own, *(move for move in moves if move.source != source.folder)]
    whole = "\n\n".join([merged.text, *(text for _, text in merged.bundled_texts())])
    kept = _spaced(whole)

    def survives(text: str) -> bool:
        moved = text
        for move in moves:
            moved = replace(move, files={}).followed(moved, merged.folder)
        forms = {text, moved, own.with_new_paths(text), own.with_new_paths(moved)}
        return any(_holds(kept, _spaced(form)) for form in forms)

    def gap(kind: Kind, text: str) -> Gap:
        return Gap(kind, source.name, excerpt(redact(text[:2000]), 160))

    yield from dict.fromkeys(gap(*part) for part in _parts(source) if not survives(part[1]))
    changed = [sentence for sentence in _sentences(source) if not survives(sentence)]
    yield from dict.fromkeys(gap(*part) for part in _not_reworded(changed, whole))
    texts, theirs = dict(source.bundled_texts()), contents(merged.files)
    for path, content in _bundled(source).items():
        text = texts.get(path)
        # Prose may move into SKILL.md, but a script must stay a file.
        is_placed = path in theirs or path in own.files or path.endswith(_PROSE_FILES)
        same = theirs.get(own.files.get(path, path)) == content
        if content and not same and not (text and is_placed and survives(text)):
            yield gap("file", path)


def missing_from(text: str, parts: Iterable[str]) -> Iterator[str]:
    """The parts that are not in `text` word for word. They may be indented or wrapped anew."""
    kept = _spaced(text)
    return (part for part in parts if not _holds(kept, _spaced(part)))


def cron_gaps(hermes_home: Path | None, move: Move) -> Iterator[Gap]:
    """The jobs and bundles that cannot follow a merge: only a job's list of skills is rewritten."""
    users = list(cron.running_from(hermes_home, move.source))
    users += [
        user
        for user, text in cron.instructions(hermes_home)
        if move.followed(text, move.source) != text
        or _holds(text, str(move.source))
        or f"{move.source}/" in text
    ]
    for user in dict.fromkeys(users):
        yield Gap("reference", move.name, f"{excerpt(user)} points at it")


def other_path(path: str, source: Skill) -> str:
    """Where a file goes if its own path is taken."""
    folder, slash, name = path.rpartition("/")
    return f"{folder}{slash}{source.folder.name}-{name}"


def moved_files(source: Skill, merged: Skill) -> dict[str, str]:
    """The new path of each file of `source` that `merged` has under another."""
    theirs = _bundled(merged)
    by_content = {content: path for path, content in theirs.items()}
    return {
        path: new
        for path, content in _bundled(source).items()
        if theirs.get(path) != content
        and (new := by_content.get(content, other_path(path, source))) in theirs
    }


def _bundled(skill: Skill) -> dict[str, bytes]:
    return {p: c for p, c in contents(skill.files).items() if p not in (SKILL_FILE, LINKED_TEXT)}


def _parts(skill: Skill) -> Iterator[tuple[Kind, str]]:
    for block in skill.document.blocks:
        if block.kind == "code":
            yield "code block", block.text
            continue
        yield from (("command", span.text) for span in block.spans if _COMMAND.match(span.text))
        links = [link.text for link in block.links if not link.text.startswith("#")]
        yield from (("link", link) for link in links or _URL.findall(block.text))


def _sentences(skill: Skill) -> Iterator[str]:
    blocks = (b for b in skill.document.blocks if b.is_prose and b.kind != "heading")
    return (sentence for block in blocks for sentence in sentences(block.text))


def _not_reworded(changed: Sequence[str], merged: str) -> Iterator[tuple[Kind, str]]:
    """Those of which no sentence in `merged` has most of the words. A ban must stay a ban."""
    blocks = re.split(r"\n(?=\s*(?:[-*#|\n]|\d+[.)]))", merged) if changed else ()
    theirs = [(sentence, set(stems(sentence))) for block in blocks for sentence in sentences(block)]
    find = lexicon("safeguards").cues
    for sentence in changed:
        words, cues = set(stems(sentence)), find(sentence[:_SENTENCE])
        alike = [text for text, other in theirs if len(words & other) >= _REWORDED * len(words)]
        if cues.has("ban"):
            alike = [text for text in alike if find(text[:_SENTENCE]).has("ban", "negation")]
        if words and not alike:
            yield "safeguard" if cues.has("ban", "duty") else "prose", sentence


def _spaced(text: str) -> str:
    return " ".join(re.sub(r"(?m)^[ \t>]+", "", text).replace("\\|", "|").split())


def _holds(text: str, part: str) -> bool:
    """`git push` is not in `git pushd`, nor `/v1` in `/v1/users`."""
    end = r"(?![\w-]|[./]\w)" if part[-1:].isalnum() else ""
    return part in text and bool(re.search(re.escape(part) + end, text))

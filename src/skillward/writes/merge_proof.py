"""Finds what a merge would drop: text, files, prompts, and what points at the merged skill."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from skillward.history import cron
from skillward.history.change import Actor
from skillward.history.target import contents
from skillward.skills.catalog import Entry
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.display import counted, excerpt
from skillward.text.lexicon import lexicon
from skillward.text.secrets import masked_excerpt
from skillward.text.sentences import sentences
from skillward.text.wording import share_kept
from skillward.text.words import stems
from skillward.workspace import Workspace
from skillward.writes.operation import Operation
from skillward.writes.references import Move, followers

if TYPE_CHECKING:
    from skillward.routing.regression.prompts import Prompt

Kind = Literal["command", "code block", "link", "file", "safeguard", "prose", "prompt", "reference"]

_URL = re.compile(r"https?://[^\s<>`\"')\]|]*[^\s<>`\"')\]|.,;:!?*]")
_COMMAND = re.compile(r"\$? ?[\w.~/$][^\s(]* +\S|[\w.~/-]*/[\w-]+\.(?:sh|py|js)$")
_GOES_ON = re.compile(r"[\w-]|[./]\w")
_REWORDED = 0.6
_SENTENCE = 1000
_SHOWN = 15
_ABSORBED = 0.7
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
        return Gap(kind, source.name, masked_excerpt(text, 160))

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


def unproven_merge(
    workspace: Workspace, delete: Operation, leaving: Sequence[str], actor: Actor
) -> str | None:
    """What a delete with `absorbed_into` would drop. The skills `leaving` go in the same batch.

    Nobody may leave a cron job without its script or folder. The review, which merges in passing,
    also answers for the content. The curator answers for all but the jobs' lists of skills, which
    Hermes rewrites when its run ends.
    """
    assert delete.target and delete.into
    source, into = delete.target.skill(delete.target.read()), workspace.catalog.find(delete.into)
    if not source or not into:
        return None  # Hermes refuses it
    merged, home = into.load(), workspace.profile.hermes_home
    going = map(workspace.catalog.find, leaving)
    move = Move(source.name, source.folder, into.name, into.folder)
    moves = [Move(e.name, e.folder, into.name, into.folder) for e in going if e]
    gaps = list(cron_gaps(home, move))
    if actor in ("review", "curator"):
        gaps += [gap for gap in dropped(source, merged, moves) if gap.stops]
    if actor == "curator":
        folders = {source.folder, into.folder, *(move.source for move in moves)}
        staying = [entry for entry in workspace.catalog.entries if entry.folder not in folders]
        gaps += _misrouted(workspace, source, merged, [m.name for m in moves], staying)
        gaps += [
            Gap("reference", source.name, f"skill '{excerpt(entry.name, 64)}' still points at it")
            for entry, _ in followers(staying, [move])
        ]
    if not gaps:
        return None
    listed = [f"- {gap}" for gap in gaps[:_SHOWN]] + [f"- and {len(gaps) - _SHOWN} more"]
    return "\n".join(
        [
            f"the merge into '{excerpt(into.name)}' would drop:",
            *listed[: len(gaps)],
            "Nothing was removed. First copy commands, code, links, files and rules over "
            "word for word (a file under references/ will do), cover prompts in the description, "
            "and update the skills and cron jobs that point at it. Then delete it.",
        ]
    )


def lost_prose(workspace: Workspace, delete: Operation, source: Skill | None) -> list[str]:
    """A note on the sentences that a merge, now made, has not carried over."""
    into = workspace.catalog.find(delete.into) if delete.into else None
    if not source or not into:
        return []
    lost = [
        gap.text for gap in dropped(source, into.load(), ()) if gap.kind in ("prose", "safeguard")
    ]
    shown = " ".join(f'"{text}"' for text in lost[:_SHOWN])
    said = (
        f"'{excerpt(into.name)}' lacks {counted(len(lost), 'sentence')} of '{excerpt(source.name)}'"
    )
    return [f"{said}. Add those that still hold: {shown}"] if lost else []


def prompt_gaps(source: str, strayed: Sequence[tuple[Prompt, str | None]]) -> Iterator[Gap]:
    """Past prompts are only counted, since a refusal is logged."""
    for prompt, winner in strayed:
        if not prompt.is_private:
            where = f"'{excerpt(winner, 64)}'" if winner else "no skill"
            yield Gap("prompt", source, f'"{excerpt(prompt.shown, 100)}" would go to {where}')
    if past := sum(prompt.is_private for prompt, _ in strayed):
        yield Gap("prompt", source, f"{counted(past, 'past prompt')} would go elsewhere")


def _misrouted(
    workspace: Workspace, source: Skill, merged: Skill, going: list[str], staying: Sequence[Entry]
) -> Iterator[Gap]:
    """A curator deletes one by one, so a prompt may first go to a sibling that is next in line."""
    from skillward.routing.regression import RouteCheck

    strayed = workspace.part(RouteCheck).not_following(source, merged, going)
    winners = {winner for _, winner in strayed}
    kept = " ".join([merged.body, *(text for _, text in merged.bundled_texts())])
    absorbed = {
        entry.name
        for entry in staying
        if entry.name in winners and share_kept(entry.load().body, kept) >= _ABSORBED
    }
    return prompt_gaps(source.name, [item for item in strayed if item[1] not in absorbed])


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
    at = text.find(part)
    while at >= 0 and part[-1:].isalnum() and _GOES_ON.match(text, at + len(part)):
        at = text.find(part, at + 1)
    return at >= 0

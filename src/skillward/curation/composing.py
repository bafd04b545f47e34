"""Makes one skill of several, by adding to the first what it lacks. No model is involved."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePosixPath

from skillward.curation.block import LessonBlock
from skillward.errors import SkillwardError
from skillward.routing.regression.prompts import stated_prompts
from skillward.rules.portability import MAX_CHARS, MAX_DESCRIPTION
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.managed import START, without_block
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.editor import Data, Editor, KeyEdit
from skillward.text.secrets import masked_excerpt
from skillward.text.sentences import sentences
from skillward.text.splice import load_as_spelt
from skillward.writes.merge_proof import other_path
from skillward.writes.references import Move, following

_LESSON_MARKER = re.compile(r"(?m)^<!-- curator-evolver:auto:\w+ -->\n?")
_HIDES = re.compile(r"platforms|environments|(?:requires|fallback_for)_tool(?:set)?s")
"""Fields that hide a skill. One source's would hide what the others offered."""


def compose(sources: Sequence[Skill], name: str, folder: Path) -> tuple[Skill, list[Move]]:
    """The merged skill, and how each source moves into it."""
    blocks = [LessonBlock.of(source) for source in sources]
    # A skill has one block. Where the blocks hold more than plain lessons, the others become text.
    joins = all(
        block.inside is None or (block.lessons and not block.spill_files) for block in blocks
    )
    lessons = {one.key: one for block in blocks if joins for one in block.lessons}
    sources = [_without_lessons(source) if lessons else source for source in sources]
    base = sources[0]
    files = dict(base.files)
    if folder != base.folder and LINKED_TEXT in files:
        files[SKILL_FILE] = files.pop(LINKED_TEXT)
    moves, body, parts = [], base.body, [base]
    present = set(_sections(base))
    for source in sources:
        own = {p: f for p, f in source.files.items() if p not in (SKILL_FILE, LINKED_TEXT)}
        taken = [p for p, file in own.items() if files.get(p, file).read() != file.read()]
        move = Move(source.name, source.folder, name, folder, _renames(source, taken))
        moves.append(move)
        files = {move.files.get(path, path): file for path, file in own.items()} | files
        if source is not base:
            renamed = Skill.of(source.folder, move.with_new_paths(source.text))
            parts.append(renamed)
            body += "\n" if body.endswith("\n") else "\n\n"
            body += _appendix(renamed, present)
            present.update(_sections(renamed))
    description = _description(sources)
    cut = [s for s in sentences(base.description) if s not in description]
    signposts = f"\n{' '.join(cut)}\n" if cut else ""
    signposts += "".join(_signpost(source, description) for source in sources[1:])
    at = _end_of_introduction(base)
    body = body[:at] + signposts + body[at:]
    text = f"---\n{_frontmatter(parts, name, description)}---\n{body}"
    if len(text) > MAX_CHARS:
        raise SkillwardError(f"The merged skill would be over {MAX_CHARS:,} characters.")
    if b"\r\n" in (base.content(SKILL_FILE) or b""):
        text = text.replace("\n", "\r\n")
    merged = Skill(folder, files).with_files({SKILL_FILE: text.encode()})
    if lessons:
        merged = LessonBlock.of(merged).holding(list(lessons.values()), (), "failure-first")
    return following(merged, [replace(m, files={}) for m in moves if m.source != folder]), moves


def lost_fields(source: Skill, merged: Skill, moves: Sequence[Move]) -> list[str]:
    """A note on each value in the frontmatter of `source` that `merged` does not have."""
    kept = set(_values(merged.frontmatter.data))
    names = {merged.name, *(move.name for move in moves)}
    return [
        f"'{source.name}' has `{excerpt(key)}: {masked_excerpt(value)}`, which is not kept."
        for key, value in _values(source.frontmatter.data)
        if key != "description" and value not in names and (key, value) not in kept
        if not any((key, move.with_new_paths(value)) in kept for move in moves)
    ]


def _values(data: object, key: str = "", depth: int = 5) -> Iterator[tuple[str, str]]:
    if isinstance(data, dict | list):
        named = data.items() if isinstance(data, dict) else (("", item) for item in data)
        for name, item in named if depth else ():
            yield from _values(item, f"{key}.{name}".strip("."), depth - 1)
    elif data is not None:
        yield key, str(data)


def _without_lessons(skill: Skill) -> Skill:
    text = without_block((skill.content(SKILL_FILE) or b"").decode())
    return skill.with_files({SKILL_FILE: text.encode()})


def _renames(source: Skill, taken: Sequence[str]) -> dict[str, str]:
    """Only SKILL.md is made to follow: nobody can tell how a script finds its neighbours."""
    for path in map(PurePosixPath, taken):
        word = path.stem if path.suffix == ".py" else path.name
        named = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])")
        users = [p for p, text in source.bundled_texts() if p != str(path) and named.search(text)]
        if users:
            raise SkillwardError(
                f"Two of these skills have a different {excerpt(str(path))}, and in "
                f"'{excerpt(source.name)}' {excerpt(users[0])} may depend on it. Rename one first."
            )
    return {path: other_path(path, source) for path in taken}


def _appendix(source: Skill, present: Collection[tuple[str, str]]) -> str:
    """The sections of `source`, under a heading of their own.

    Only a section that is there word for word, heading and all, is left out: the same words
    under another heading, or within other words, can mean the opposite.
    """
    new = [
        f"{heading}\n\n{text}".strip("\n")
        for heading, text in _sections(source)
        if not text or (heading, text) not in present
    ]
    text = _LESSON_MARKER.sub("", "\n\n".join(new)).strip("\n")
    return f"## From {source.name}\n\n{source.description}\n\n{text}".rstrip() + "\n"


def _signpost(source: Skill, description: str) -> str:
    """A router reads the start of a skill, and would miss the cases in a part at its end."""
    cases = [prompt.text for prompt in stated_prompts(source) if prompt.text not in description]
    listed = "".join(f"- {' '.join(case.split())}\n" for case in cases)
    return f'\n## When to use "From {source.name}", below\n\n{listed}' if cases else ""


def _end_of_introduction(skill: Skill) -> int:
    """Where in its body the first section starts, or else where the body ends."""
    lines = skill.body.split("\n")
    blocks = (block for block in skill.document.blocks if block.kind == "heading")
    starts = (block.line - skill.frontmatter.lines - 1 for block in blocks)
    first = next((at for at in starts if lines[at].startswith("## ")), len(lines))
    return len("\n".join(lines[:first]).partition(f"\n{START}")[0])


def _sections(skill: Skill) -> Iterator[tuple[str, str]]:
    """Each heading, two levels down at most, with the text up to the next."""
    lines = skill.text.split("\n")
    found = (block.line - 1 for block in skill.document.blocks if block.kind == "heading")
    starts = [at for at in found if lines[at].startswith("#")]
    opening = lines[skill.frontmatter.lines : min(starts, default=len(lines))]
    yield "", "\n".join(opening).strip("\n")
    for start, end in pairwise([*starts, len(lines)]):
        title = lines[start].lstrip("#")
        level = min(max(len(lines[start]) - len(title) + 1, 3), 6)
        yield "#" * level + title, "\n".join(lines[start + 1 : end]).strip("\n")


def _description(sources: Sequence[Skill]) -> str:
    """Every source's first sentence has room before any source's second."""
    ranked = [
        (place, number, sentence)
        for number, source in enumerate(sources)
        for place, sentence in enumerate(sentences(source.description))
    ]
    chosen: dict[str, tuple[int, int]] = {}
    for place, number, sentence in sorted(ranked):
        if len(" ".join([*chosen, sentence])) <= MAX_DESCRIPTION:
            chosen.setdefault(sentence, (number, place))
    return " ".join(sorted(chosen, key=chosen.__getitem__))


def _united(ours: Data, theirs: Data, path: Sequence[str] = ()) -> Iterator[KeyEdit]:
    """Lists are joined. Where single values differ, ours stands."""
    for key in dict.fromkeys([*ours, *theirs]):
        keys, mine, other = (*path, key), ours.get(key), theirs.get(key)
        if _HIDES.fullmatch(str(key)):
            if mine != other:
                yield KeyEdit("set", keys, None)
        elif isinstance(mine or other, dict) and isinstance(other or mine, dict):
            yield from _united(mine or {}, other or {}, keys)
        elif isinstance(mine, list) and other is not None:
            items = other if isinstance(other, list) else [other]
            yield from (KeyEdit("add", keys, item) for item in items)
        elif mine is None:
            yield KeyEdit("set", keys, other)
        elif isinstance(other, list) and not isinstance(mine, dict):
            yield KeyEdit("set", keys, [mine, *(item for item in other if item != mine)])


def _without_names(fields: Data, names: set[str], path: Sequence[str] = ()) -> Iterator[KeyEdit]:
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _without_names(value, names, (*path, key))
        elif key in ("related_skills", "skills") and isinstance(value, list):
            own = (item for item in value if str(item) in names)
            yield from (KeyEdit("remove", (*path, key), item) for item in own)


def _frontmatter(sources: Sequence[Skill], name: str, description: str) -> str:
    """That of the first source, with what the others add."""
    try:
        editor, *others = map(_editor, sources)
        for other in others:
            editor.apply_all(_united(editor.data, other.data))
        editor.apply_all(_without_names(editor.data, {name, *(s.name for s in sources)}))
        editor.apply(KeyEdit("set", ["name"], name))
        editor.apply(KeyEdit("set", ["description"], description))
    except ValueError as error:
        why = masked_excerpt(str(error), 300)
        raise SkillwardError(f"The frontmatter cannot be merged: {why}.") from None
    return editor.text


def _editor(skill: Skill) -> Editor:
    if skill.unreadable or skill.frontmatter.problem:
        raise ValueError(f"that of '{skill.name}' has a fault, which `skillward verify` shows")
    lines = skill.text.split("\n")[1 : skill.frontmatter.lines - 1]
    return Editor("".join(f"{line}\n" for line in lines), load_as_spelt)

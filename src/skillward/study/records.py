"""Keeps what a model said of a skill, and tells what of it still holds for the skill's text."""

from __future__ import annotations

from collections.abc import Iterator
from zlib import crc32

from skillward.profile import section
from skillward.rules.review import ReviewRemark
from skillward.skills.skill import Skill
from skillward.store.cards import Cards, text_digest
from skillward.store.reviews import Review, Reviews
from skillward.store.verdicts import Verdicts
from skillward.study.reading import checksums
from skillward.text.words import stems
from skillward.workspace import Workspace

_SMALL_SHARE = 0.1
_SMALL_STEMS = (2, 20)
"""An edit that adds and drops no more stems than that share, within these bounds, is small."""


def stem_checksums(skill: Skill) -> str:
    """The description's come first, as one: any change to it is worth a new card."""
    texts = [f"{skill.name} {stems(skill.description)}", *sorted({*stems(skill.body)})]
    return " ".join(f"{crc32(text.encode(errors='replace')) >> 8:x}" for text in texts)


def is_studied(workspace: Workspace, skill: Skill, *, needs_review: bool = False) -> bool:
    """Whether this text, or nearly this one, has a card. One that was imported has no review."""
    store, target = workspace.records, workspace.profile.key(skill.folder)
    if not (stored := Cards(store).find(target, skill.text)):
        return False
    if stored.is_current and not needs_review:
        return True
    if not (review := Reviews(store).find(target, "study", text_digest(skill.text))):
        return False
    old, new = review.stems.split(), stem_checksums(skill).split()
    small = min(max(_SMALL_SHARE * len(old), _SMALL_STEMS[0]), _SMALL_STEMS[1])
    return old[:1] == new[:1] and max(len({*old} - {*new}), len({*new} - {*old})) <= small


def standing_remarks(workspace: Workspace, skill: Skill) -> Iterator[ReviewRemark]:
    """Those of the last study, and of the last lesson, whose lines are still in the skill."""
    table, target = Reviews(workspace.records), workspace.profile.key(skill.folder)
    for kind in ("study", "lesson"):
        if review := table.find(target, kind, text_digest(skill.text)):
            yield from remarks_in(review, skill)


def remarks_in(review: Review, skill: Skill) -> Iterator[ReviewRemark]:
    lines, rule = checksums(skill.text), "retracted" if review.kind == "lesson" else "review"
    for remark in review.remarks:
        if remark.checksums and {*lines}.issuperset(remark.checksums):
            same = (n for n, line in enumerate(lines, 1) if line == remark.checksums[0])
            _, line = min((abs(number - remark.line), number) for number in same)
            yield ReviewRemark(line, review.model, remark.problem, remark.fix, remark.is_sure, rule)


def authors_of(workspace: Workspace, skill: Skill, *also: str | None) -> set[str]:
    """The models that wrote the skill, or that the agent runs on."""
    authors = Verdicts(workspace.records).authors(workspace.profile.key(skill.folder))
    main = workspace.profile.hermes_config.get("model")
    known = [*also, main, section(main).get("default"), *authors]
    return {model for model in known if model and isinstance(model, str)}

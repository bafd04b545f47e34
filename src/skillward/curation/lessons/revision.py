"""Works out what a skill's block should hold, and remembers what it has held."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from skillward.curation.lessons.block import LessonBlock
from skillward.curation.lessons.lesson import Experience, Lesson
from skillward.curation.lessons.variants import HARD_CAP, Summary, best_layout
from skillward.errors import RefusedError
from skillward.history.change import Author, Change, Edit
from skillward.history.transaction import Transaction
from skillward.skills.files import SKILL_FILE
from skillward.skills.managed import own_words
from skillward.skills.skill import Skill
from skillward.store.evidence import Evidence, Taught
from skillward.text.display import counted
from skillward.text.secrets import find_secrets, redact
from skillward.workspace import Workspace
from skillward.writes.turn import Turn

ACTION = "lesson"
MAX_LESSONS = 40


@dataclass(frozen=True)
class Revision:
    """What should change in one block."""

    block: LessonBlock
    lessons: list[Lesson]
    """All that it should hold."""
    added: list[Lesson] = field(default_factory=list)
    retired: list[Lesson] = field(default_factory=list)
    has_secret: bool = False

    @property
    def is_needed(self) -> bool:
        return self.has_secret or set(self.lessons) != set(self.block.lessons)

    @property
    def note(self) -> str:
        parts = (
            self.added and f"{counted(len(self.added), 'lesson')} added",
            self.retired and f"{counted(len(self.retired), 'lesson')} retired",
            self.has_secret and "values that may be secret removed",
        )
        return ", ".join(part for part in parts if isinstance(part, str)) or "lessons seen again"

    def laid_out(self, variants: int = 1) -> tuple[Skill, list[Summary]]:
        """Raises `RefusedError` where the block cannot be written safely."""
        if not self.lessons and not self.retired:  # curator-evolver's, with nothing to replace it
            texts = {path: redact(text) for path, text in self.block.texts.items()}
            texts[SKILL_FILE] = self.block.around(texts[SKILL_FILE])
            return self.block.skill.with_files({p: t.encode() for p, t in texts.items()}), []
        after, summaries = best_layout(self.block, self.lessons, variants)
        if summaries[0].characters > HARD_CAP:
            raise RefusedError(f"It would be over the limit of {HARD_CAP:,} characters.")
        if set(LessonBlock.of(after).lessons) != set(self.lessons):
            raise RefusedError("It ends inside a code block, where lessons would not be found.")
        return after, summaries


def revise(
    workspace: Workspace, skill: Skill, experience: Experience, since: float, minimum: int
) -> Revision:
    """A lesson is added if it was seen `since`. It then stays until evidence speaks against it."""
    block, words = LessonBlock.of(skill), own_words(skill)
    written = [lesson.reduced(words) for lesson in block.lessons]
    taught = Taught(workspace.store).of(workspace.profile.key(skill.folder))
    gone = {key: at for key, at in taught.items() if not any(old.covers(key) for old in written)}
    lessons, added = [], []
    held = (lesson.reduced(words) for lesson in experience.lessons(minimum, gone))
    for lesson in (lesson for lesson in held if lesson.says_anything):
        if any(lesson.covers(old.key) or old.covers(lesson.key) for old in written):
            lessons.append(lesson)
        elif lesson.last_seen >= since:
            added.append(lesson)
    unseen = [old for old in written if not any(new.covers(old.key) for new in lessons)]
    retired = [old for old in unseen if experience.refutes(old) or not old.says_anything]
    standing = [old for old in unseen if old not in retired]
    lessons = [new for new in lessons if not any(old.covers(new.key) for old in standing)]
    ranked = sorted(
        dict.fromkeys([*standing, *lessons, *added]), key=lambda lesson: -lesson.conversations
    )
    kept = ranked[:MAX_LESSONS]
    has_secret = written != block.lessons or any(map(find_secrets, block.texts.values()))
    return Revision(block, kept, [new for new in added if new in kept], retired, has_secret)


def known_fix(workspace: Workspace, name: str, since: float) -> Lesson | None:
    """A fix that has worked `since`, even once, and still holds: the skill can be mended."""
    fixes = Experience(Evidence(workspace.store).of_skill(name)).lessons(1, {})
    return next((fix for fix in fixes if fix.last_seen >= since), None)


def remember(
    workspace: Workspace, skill: Skill, lessons: Sequence[Lesson], change: int | None
) -> None:
    key = workspace.profile.key(skill.folder)
    Taught(workspace.store).note(key, (lesson.key for lesson in lessons), change)


def withdraw(transaction: Transaction, change: Change, author: Author, why: str) -> Change | None:
    """Take out the lessons that `change` put in. They return only on newer evidence.

    None if it put in none that is still there, if the skill may no longer be changed, or if
    the withdrawal waits for approval.
    """
    workspace, target = transaction.workspace, change.target
    with transaction.lock():
        workspace.catalog.refresh()
        entry, skill = workspace.catalog.at(target.path), target.skill(target.read())
        if not entry or not skill or workspace.origins().why_protected(entry):
            return None
        rows = Taught(workspace.store).by_change(change.id)
        try:
            block = LessonBlock.of(skill)
            out = [old for old in block.lessons if any(old.covers((x, y)) for x, y in rows)]
            if not out:
                return None
            rest = [old for old in block.lessons if old not in out]
            after, _ = Revision(block, rest, retired=out).laid_out()
        except RefusedError:
            return None
        edit = Edit(target, "withdraw", after.files, note=f"withdraws change {change.id}: {why}")
        done = next(iter(Turn(workspace, author).submit([edit]).changes), None)
        if done:
            remember(workspace, skill, out, None)
        return done

"""Works out what a skill's block should hold, and remembers what it has held."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from skillward.curation.applying import checked, read
from skillward.curation.block import VARIANTS, Layout, LessonBlock, has_block
from skillward.curation.lessons import Experience, Lesson, experience_of, outline
from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Author, Change
from skillward.history.transaction import Transaction
from skillward.rules.portability import MAX_CHARS
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.managed import own_words
from skillward.skills.skill import Skill
from skillward.store.evidence import Evidence, Taught
from skillward.text.display import counted
from skillward.text.secrets import find_secrets, redact
from skillward.workspace import Workspace
from skillward.writes.turn import Turn

MAX_LESSONS = 40


@dataclass(frozen=True, eq=False)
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

    def laid_out(self, variants: int = 1) -> tuple[Skill, list[Layout]]:
        """The skill in the best of the first `variants`, and how each came out, the best first.

        Raises `RefusedError` where the block cannot be written safely.
        """
        if not self.lessons and not self.retired:  # curator-evolver's, with nothing to replace it
            texts = {path: redact(text) for path, text in self.block.texts.items()}
            texts[SKILL_FILE] = self.block.around(texts[SKILL_FILE])
            return self.block.skill.with_files({p: t.encode() for p, t in texts.items()}), []
        tried = [self.block.laid_out(self.lessons, variant) for variant in VARIANTS[:variants]]
        tried.sort(key=lambda pair: (pair[1].characters > MAX_CHARS, -pair[1].score))
        after, best = tried[0]
        if best.characters > MAX_CHARS:
            raise RefusedError(f"It would be over the limit of {MAX_CHARS:,} characters.")
        if set(LessonBlock.of(after).lessons) != set(self.lessons):
            raise RefusedError("It ends inside a code block, where lessons would not be found.")
        return after, [layout for _, layout in tried]


def worth_revising(workspace: Workspace, minimum: int) -> Iterator[tuple[Entry, Experience]]:
    """The skills that have a block or a lesson. For most, their failures alone rule that out."""
    failed = Evidence(workspace.store).failed_commands()
    seen = {(name, outline(command), conversation) for name, command, conversation in failed}
    recurring = Counter((name, failure) for name, failure, _ in seen)
    troubled = {name for (name, _), count in recurring.items() if count >= minimum}
    # Of two skills with one name, the host only ever loads the first.
    for name, entry in {e.name: e for e in reversed(workspace.catalog.entries)}.items():
        if (is_managed := has_block(entry)) or name in troubled:
            experience = experience_of(workspace, entry)
            if is_managed or experience.lessons(minimum):
                yield entry, experience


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


def remember(
    workspace: Workspace, skill: Skill, lessons: Sequence[Lesson], change: int | None
) -> None:
    """Note that these were written or retired. One that then goes needs newer evidence."""
    key = workspace.profile.key(skill.folder)
    Taught(workspace.store).note(key, (lesson.key for lesson in lessons), change)


def withdraw(transaction: Transaction, change: Change, author: Author, why: str) -> Change | None:
    """Take out the lessons that `change` put in. They return only on newer evidence.

    None if it put in none that is still there, if the skill may no longer be changed, or if
    the withdrawal waits for approval.
    """
    workspace, taught = transaction.workspace, Taught(transaction.store).by_change(change.id)
    with transaction.lock():
        workspace.catalog.refresh()
        entry, turn = workspace.catalog.at(change.target.path), Turn(workspace, author)
        if not entry or workspace.origins().why_protected(entry):
            return None
        try:
            block = LessonBlock.of(skill := read(entry))
            if not (out := [old for old in block.lessons if any(map(old.covers, taught))]):
                return None
            rest = [old for old in block.lessons if old not in out]
            after, _ = Revision(block, rest, retired=out).laid_out()
        except SkillwardError:
            return None
        note = f"withdraws change {change.id}: {why}"
        for done in turn.apply(checked(turn, skill, after, "withdraw", note)).changes:
            remember(workspace, skill, out, None)
            return done
        return None

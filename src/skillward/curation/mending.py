"""Has a model draft the repairs of a skill. A draft that proves sound waits for approval."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from skillward.curation import drafting
from skillward.curation.applying import checked, read
from skillward.curation.evidence import Progress
from skillward.curation.slimming import details, slimmed
from skillward.curation.survey import Survey
from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Author
from skillward.history.undo import by_user
from skillward.rules.finding import Finding
from skillward.rules.oversized import ADVISED_TOKENS, MOST_TOKENS
from skillward.services.chat import NO_MODEL, BadAnswerError, Chat, ChatError, users_model
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.secrets import masked_excerpt, redact
from skillward.text.words import count_tokens, words
from skillward.verify.verdict import Verdict
from skillward.verify.verifier import Verifier
from skillward.workspace import Workspace
from skillward.writes.decision import Decision
from skillward.writes.merge_proof import dropped, missing_from
from skillward.writes.repairs import repaired
from skillward.writes.turn import Turn

_TASK = """\
You mend one skill: a page of instructions that an AI agent follows. You get JSON with the page \
and with the findings of a checker. Clear every finding, and keep all other text word for word. \
If there are `sections`, the page is too long: beside your edits, list under "move" the headings \
of those that hold detail and not the main steps, until they add up to `tokens_to_move`. They \
are moved to files for you."""
_MOST_REFUSALS = 2
_MOST_REQUESTS = 5
_MOST_SILENCES = 2
# No edit of the text clears these.
_BEYOND_EDITS = ("duplicate", "broken-symlink", "test", "consistency", "failing-command")


@dataclass
class Mending:
    """What became of one skill."""

    skill: str
    path: str
    rules: Sequence[str]
    """Of each finding that was to be cleared."""
    proposal: int | None = None
    """Its number in `skillward pending`."""
    error: str = ""
    skipped: str = ""
    """Why no draft was tried, where that is no failure."""


def mendable(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.findings if finding.rule not in _BEYOND_EDITS]


def model_for(workspace: Workspace, entry: Entry) -> Chat | None:
    """That of the settings, or else of an agent that reads this skill anyway."""
    return users_model(workspace.profile, entry.root.hosts)


@dataclass(frozen=True)
class Mender:
    """One run. Its drafts share a batch, so that one `undo` takes them back."""

    workspace: Workspace
    seconds: float = 0
    rules: Collection[str] = ()
    slim: bool = False
    """Only move detail, and ask no model."""
    batch: str | None = field(default_factory=lambda: by_user().batch)

    def wanted(self, verdict: Verdict) -> list[Finding]:
        """The findings to work on. A size that is only a note counts where it is asked for."""
        rules = ["oversized"] if self.slim else self.rules
        verdict = verdict.only(rules) if rules else verdict
        return mendable(verdict) + [f for f in verdict.notes if rules and f.rule == "oversized"]

    def mend(self, survey: Survey, progress: Progress, limit: int | None) -> list[Mending]:
        """Queue a draft for each flawed skill, the most used first, up to `limit` drafts."""
        if survey.unread:
            raise SkillwardError(survey.unread[0])
        due = [skill for skill in survey.skills if self.wanted(skill.verdict)]
        due.sort(key=lambda skill: -skill.tally.execution_count)
        waiting, done = {write["path"] for write in survey.pending}, []
        drafted = silences = 0
        for skill in progress(due, "Drafting"):
            entry, rules = skill.entry, [finding.rule for finding in self.wanted(skill.verdict)]
            done.append(mending := Mending(entry.name, entry.path, rules))
            if why := survey.origins.why_left_alone(entry):
                mending.skipped = f"It {why}."
            elif entry.path in waiting:
                mending.skipped = "An earlier write is waiting. See `skillward pending`."
            elif len(waiting) + drafted >= self.workspace.settings.max_pending:
                mending.error = "The queue is full. See `skillward pending`."
            elif silences == _MOST_SILENCES:
                mending.error = "It was not sent, as the model does not answer."
            else:
                try:
                    turn, decision = self.draft(entry)
                    mending.proposal = turn.apply(decision).proposals[0]
                    drafted, silences = drafted + 1, 0
                except (OSError, SkillwardError) as error:
                    mending.error = str(error)
                    silences = silences + 1 if _is_silence(error) else 0
            if drafted == limit:
                break
        return done

    def draft(self, entry: Entry) -> tuple[Turn, Decision]:
        """A held decision, and the turn that can queue it. Nothing is written.

        A model is told why its draft was refused, and tries once more. One that
        mends a part goes on from there.
        """
        chat = None if self.slim else model_for(self.workspace, entry)
        before, objection, verifier = read(entry), "", self.workspace.part(Verifier)
        if not before.body.strip():
            raise RefusedError("It has no text to mend. `skillward archive` takes it out of use.")
        start = before if self.slim else repaired(verifier, before, self.rules)[0]
        refusals = 0
        for _ in range(_MOST_REQUESTS):
            try:
                after, model = self._revised(start, chat, objection)
                if left := [f for f in self.wanted(self._verdict(after)) if f.level != "note"]:
                    objection = f"The draft leaves a finding: [{left[0].rule}] {left[0].message}"
                    known = {finding.identity for finding in self.wanted(self._verdict(start))}
                    if not chat or after.files == start.files or {f.identity for f in left} - known:
                        raise RefusedError(objection)
                    start, objection = after, masked_excerpt(objection, 400)
                    continue  # a fault that recurs is shown at one place at a time
                turn = Turn(self.workspace, Author("curator", model or None, batch=self.batch))
                decision = checked(turn, before, after, "mend", hold=True)
                if added := decision.reasons.removeprefix("- "):
                    raise RefusedError(f"The draft adds a fault: {added}")
                if decision.state != "held":
                    raise RefusedError("The draft changes nothing.")
            except RefusedError as error:
                objection, refusals = masked_excerpt(str(error), 400), refusals + 1
                if refusals == _MOST_REFUSALS or not chat:
                    break
            else:
                return turn, decision
        raise RefusedError(objection)

    def _verdict(self, skill: Skill) -> Verdict:
        return self.workspace.part(Verifier).preview(skill)

    def _revised(self, skill: Skill, chat: Chat | None, objection: str) -> tuple[Skill, str]:
        """The mended skill, and the model that wrote it."""
        if not (wanted := self.wanted(self._verdict(skill))):
            return skill, ""
        faults = [finding for finding in wanted if finding.rule != "oversized"]
        sizes = [finding.level for finding in wanted if finding.rule == "oversized"]
        limit = ADVISED_TOKENS if self.slim or "note" in sizes else MOST_TOKENS
        files = {finding.file for finding in faults} & dict(skill.bundled_texts()).keys()
        rewrite, model = drafting.Rewrite([]), ""
        if chat:
            facts: dict[str, object] = {"findings": [_described(skill, f) for f in faults]}
            if sizes:
                facts["sections"] = [[d.heading, d.tokens] for d in details(skill)]
                facts["tokens_to_move"] = count_tokens(skill.text) - ADVISED_TOKENS
            if objection:
                facts["your_last_draft_was_refused_because"] = objection
            answer = drafting.ask(chat, _TASK, skill, facts, self.seconds, files)
            rewrite, model = drafting.rewrite_in(answer, skill), answer.model
        elif not self.slim:
            raise RefusedError(NO_MODEL)
        after = drafting.revised(skill, rewrite, files)
        if lost := next(_lost(skill, after, faults), ""):
            said = "The draft drops or changes text that no finding is about"
            raise RefusedError(f'{said}: "{lost}"')
        if sizes and (rewrite.move or self.slim):
            # The rules read SKILL.md, so moving a fault out of it would only hide it.
            faulty = [f.line for f in self._verdict(after).findings if f.file == SKILL_FILE]
            whole, after = after, slimmed(after, details(after, faulty), rewrite.move, limit)
            if gap := next(dropped(whole, after, ()), None):
                raise RefusedError(f"Moving its detail would lose a {gap}")
        return after, model


def _is_silence(error: Exception) -> bool:
    """A model that refuses one skill, such as a long one, may well take the next."""
    return isinstance(error, ChatError) and not isinstance(error, BadAnswerError)


def _text_of(skill: Skill, file: str) -> str:
    return skill.text if file == SKILL_FILE else dict(skill.bundled_texts()).get(file, "")


def _described(skill: Skill, finding: Finding) -> dict[str, object]:
    line = "".join(redact(_text_of(skill, finding.file)).split("\n")[finding.line - 1 :][:1])
    said = {"message": redact(finding.message), "fix": redact(finding.fix), "text": line[:400]}
    return finding.to_json() | said


def _lost(before: Skill, after: Skill, findings: Sequence[Finding]) -> Iterator[str]:
    """What is gone, though it lies at the place of no finding. Text may move within its file."""
    for file in {SKILL_FILE, *(finding.file for finding in findings)}:
        old, new = _text_of(before, file), _text_of(after, file)
        here, lines = [finding for finding in findings if finding.file == file], old.split("\n")
        free = {number for finding in here for number in _extent(before, finding, lines)}
        plain = before.frontmatter.lines if file == SKILL_FILE else len(lines)
        kept = " ".join(words(new))  # mending YAML changes its quotes and indentation
        for number, line in enumerate(lines[:plain], 1):
            if number not in free and " ".join(words(line)) not in kept:
                yield line
        if file == SKILL_FILE:
            yield from missing_from(new, _unflagged(before, here, lines))


def _extent(skill: Skill, finding: Finding, lines: Sequence[str]) -> range:
    """The numbers of the lines that a repair of this finding may change."""
    first, rest = finding.line, lines[finding.line :]
    if finding.rule == "secret" and "PRIVATE KEY" in lines[first - 1]:
        more = 1 + len([*takewhile(lambda line: "PRIVATE KEY" not in line and line, rest)])
    elif finding.file != SKILL_FILE:
        more = 0
    elif first <= skill.frontmatter.lines:
        more = len([*takewhile(lambda line: not re.match(r"[\w-]+:|---", line), rest)])
    elif finding.subject == "conflict":
        more = 1 + len([*takewhile(lambda line: not line.startswith(">>>>>>>"), rest)])
    elif finding.rule == "stale-status" and re.search("heads one day|a diary", finding.message):
        depth = len(lines[first - 1]) - len(lines[first - 1].lstrip("#")) or 7
        depth -= "a diary" in finding.message  # whose entries may each have a heading
        more = len([*takewhile(lambda line: not re.match(f"#{{1,{max(depth, 1)}}} ", line), rest)])
    else:
        more = 0
    return range(first, first + more + 1)


def _unflagged(skill: Skill, findings: Sequence[Finding], lines: Sequence[str]) -> Iterator[str]:
    """The sentences and lines of code that no finding is about. Headings may be numbered anew.

    A finding that names a value on its line is about each sentence with that value.
    """
    values, free = [], set[int]()
    for finding in findings:
        extent, value = _extent(skill, finding, lines), finding.subject
        is_value = (
            value in finding.message and value in lines[finding.line - 1] and " " not in value
        )
        if value and is_value and len(extent) == 1 and finding.line > skill.frontmatter.lines:
            values.append(rf"(?<!\w){re.escape(value)}(?!\w)")
        else:
            free.update(extent)
    named = re.compile("|".join(values) or "(?!)")
    for block in skill.document.blocks:
        is_entry = block.kind in ("item", "row") and named.match(block.text.lstrip("|*`[ "))
        for sentence in () if is_entry or block.kind == "heading" else block.sentences:
            text = block.text[sentence.start : sentence.end]
            own = range(sentence.line, sentence.line + text.strip().count("\n") + 1)
            if free.isdisjoint(own) and not named.search(text):
                yield text

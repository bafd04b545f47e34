"""The gate: runs the rules on a write. Facts block; `gate_mode` says what a warning does."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from skillward.conversations.messages import Conversation
from skillward.history.change import Author, Edit
from skillward.history.log import log_error
from skillward.history.target import contents
from skillward.history.waiving import waiver_keys
from skillward.proof import has_cases, is_about_cases
from skillward.routing.regression import Regression, RouteCheck
from skillward.rules import rules_of
from skillward.rules.context import Environment, Examination, Occasion, Subject
from skillward.rules.finding import GUTS, Finding
from skillward.rules.waivers import Waivers, split_waived
from skillward.skills.skill import Skill
from skillward.store.notices import is_first_time
from skillward.verify.stages import examine_further
from skillward.verify.verdict import Verdict
from skillward.verify.verifier import Verifier
from skillward.writes.decision import Decision, State, refusal

# These bring back what was there, or mend it: a flaw that they uncover is no reason to refuse.
_NEVER_JUDGED = ("undo", "restore", "rollback", "reapply", "import", "fix")
_EMPTIED = Finding(
    rule="frontmatter",
    line=1,
    message="Nothing would be left after the frontmatter.",
    fix="Send the whole file, with its instructions.",
    subject="emptied",
    level="error",
)


class Gate:
    """Judges the edits of one write, which stand or fall together."""

    def __init__(
        self,
        verifier: Verifier,
        author: Author,
        conversation: Callable[[], Conversation | None],
        edits: Sequence[Edit],
        leaving: Collection[str],
    ) -> None:
        """`leaving` names the skills that go later in the same batch."""
        self._verifier, self._workspace = verifier, verifier.workspace
        self._author, self._conversation, self._edits = author, conversation, edits
        self._merged = [edit.skills[0] for edit in edits if edit.skills[0] and not edit.skills[1]]
        """The skills that this write removes. A flaw that it takes over from one is not new."""
        self._leaving = [*(skill.name for skill in self._merged), *leaving]
        """It may take the prompts of these, and resemble them."""
        self._decision = Decision("accepted")

    def judge(self, *, hold: bool, to_come: Collection[str] | None) -> Decision:
        """With `hold`, what passes is held.

        Only a tool call may leave files for later. It gives `to_come`: those that its batch will
        write. A new skill may then wait for any file, and a live one for those.
        """
        decision, unfinished = self._decision, self._workspace.unfinished()
        states = set[State]()
        for edit in self._edits:
            before, after = edit.skills
            if contents(edit.tree) == contents(edit.before):
                decision.edits.append(edit)
            elif not after or edit.action in _NEVER_JUDGED:
                decision.edits.append(edit)
                states.add("held" if hold else "accepted")
            else:
                is_new = (to_come is not None and not before) or str(after.folder) in unfinished
                states.add(self._judge(edit, after, None if is_new else to_come or (), hold=hold))
        if decision.awaits_proof and len(self._edits) > 1:
            decision.awaits_proof = False
            decision.losses.append("Edits of several skills cannot be proven as one.")
        if "refused" in states:
            decision.state, decision.message = "refused", refusal(decision.findings)
        elif "held" in states:
            decision.state = "held"
        return decision

    def _judge(
        self, edit: Edit, after: Skill, to_come: Collection[str] | None, *, hold: bool
    ) -> State:
        """Adds one edit to the decision. It may name the missing files `to_come`; None is any."""
        decision, before, environment = self._decision, edit.skills[0], self._verifier.environment()
        if before and before.text != after.text:  # it answers only for its new lines
            new_lines = set(after.text.splitlines()).difference(before.text.splitlines())
            environment.programs.waits_within = "\n".join(new_lines)
        examination, inherited = self._examine(environment, before, after)
        waivers = sorted(waiver_keys(after) - waiver_keys(before)) if self._author.is_agent else []
        verdict = self._verifier.verdict(after, examination, doubted=waivers)
        awaited = sorted({f.subject for f in verdict.issues if _may_follow(f, to_come)})
        excused = {"missing-file": awaited, "duplicate": self._leaving}
        found = [f for f in verdict.findings if f.subject not in excused.get(f.rule, ())]
        added = self._new(environment, before, [f for f in found if f not in inherited])
        if before and before.body.strip() and not after.body.strip() and not verdict.issues:
            added.append(_EMPTIED)
        of_change = self._examine_change(environment, before, after, waivers)
        added += [finding for finding in of_change if finding.level != "note"]
        losses = [f"{f.message} {f.fix}" for f in of_change if f.level == "note"]

        unquoted = [replace(finding, evidence="") for finding in examination.findings]
        decision.edits.append(
            edit.with_same_trees(findings=added, awaited=awaited, waivers=waivers)
        )
        decision.examined[edit.target] = verdict, examination._replace(findings=unquoted)
        decision.losses += losses
        decision.notes += [result.summary for result in verdict.results]
        decision.notes += [f"Not run: {why}" for why in verdict.not_run if examination.results]

        state = self._state(added, losses)
        if state == "refused" and waivers and self._state(self._unwaived(after, added)) != state:
            state = "held"  # all that stands in its way is a person's word on the waivers
        if state == "accepted" and before and self._author.is_agent:
            state = self._state_of_loss(before, of_change)
        if state != "refused" and self._needs_proof(edit):
            if any(map(is_about_cases, changed_files(edit))):
                decision.losses.append("It changes the cases that would judge it.")
            elif state == "accepted" and not hold:
                decision.awaits_proof = True
            return "held"
        return "held" if hold and state == "accepted" else state

    def _examine(
        self, environment: Environment, before: Skill | None, after: Skill
    ) -> tuple[Examination, Collection[Finding]]:
        """Also gives the findings of the later stages that the skill had before this write."""
        from_review = self._author.actor == "review" if before is None else None
        conversation, rules = None, rules_of("skill")
        with self._failing_open("retracted"):
            conversation = self._conversation()
        if conversation and conversation.messages:
            rules = rules_of("skill", "conversation")
        occasion = Occasion(before=before, from_review=from_review, conversation=conversation)
        found = environment.examine(after, rules, occasion)
        if not self._author.is_agent:
            return found, ()
        return examine_further(environment, before, after, found, self._author.model)

    def _new(
        self, environment: Environment, before: Skill | None, findings: list[Finding]
    ) -> list[Finding]:
        """Findings that were there before never refuse an edit, or nobody could mend a skill."""

        def earlier(skill: Skill) -> Sequence[Finding]:
            """From its kept verdict, or else by running only the rules that are in question."""
            rules = {finding.rule for finding in findings}
            examination = self._verifier.recall(skill, environment, rules)
            return self._verifier.verdict(skill, examination).findings

        if before and findings:
            findings = list(_added(findings, before, earlier(before)))
        for source in self._merged if findings else ():
            had = {(finding.rule, finding.subject) for finding in earlier(source)}
            findings = [f for f in findings if (f.rule, f.subject) not in had]
        return findings

    def _examine_change(
        self, environment: Environment, before: Skill | None, after: Skill, doubted: Sequence[str]
    ) -> Sequence[Finding]:
        """These rules judge the change and not the skill, so they are no part of its verdict."""
        regression = Regression()
        with self._failing_open("steals-routes"):
            regression = self._workspace.part(RouteCheck).check(before, after, self._leaving)
        occasion = Occasion(before=before, shifts=regression.shifts)
        found = environment.examine(after, rules_of("change"), occasion).findings
        found = self._unwaived(after, found, doubted)
        if any(finding.rule == "steals-routes" for finding in found):
            self._decision.notes += regression.private
        return found

    def _unwaived(
        self, skill: Skill, findings: Sequence[Finding], doubted: Sequence[str] = ()
    ) -> Sequence[Finding]:
        return split_waived(findings, Waivers(self._workspace).of(Subject.of(skill), doubted))[0]

    def _state(self, added: Sequence[Finding], losses: Sequence[str] = ()) -> State:
        mode = self._workspace.settings.gate_mode if self._author.is_agent else "warn"
        if any(finding.blocking for finding in added) or (added and mode == "block"):
            return "refused"
        return "held" if mode == "approval" and (added or losses) else "accepted"

    def _state_of_loss(self, before: Skill, findings: Sequence[Finding]) -> State:
        """Unattended, a grave loss waits. In a chat, gutting a skill must be asked for twice."""
        guts = any(finding.subject == GUTS for finding in findings)
        if self._author.actor != "chat":
            is_grave = guts or any(finding.rule == "lost-safeguard" for finding in findings)
            return "held" if is_grave else "accepted"
        attempt = self._author.conversation, before.text
        is_first = guts and is_first_time(self._workspace.records, "refused_guttings", attempt)
        return "refused" if is_first else "accepted"

    def _needs_proof(self, edit: Edit) -> bool:
        """A new file that nothing leads to passes: the edit that names it comes later."""
        before, settings = edit.skills[0], self._workspace.settings
        is_unattended = self._author.actor in ("review", "curator") and edit.action != "withdraw"
        if not (settings.prove_edits and is_unattended and before and has_cases(before)):
            return False
        return any(
            path in before.files or is_about_cases(path) or _leads_to(before, path)
            for path in changed_files(edit)
        )

    @contextmanager
    def _failing_open(self, rule: str) -> Iterator[None]:
        """A warning that cannot be worked out is no reason to refuse a write."""
        try:
            yield
        except Exception as error:
            log_error(self._workspace.profile, rule, error)


def is_broken(skill: Skill, verdict: Verdict) -> bool:
    """Whether it has stopped being a skill at all, as opposed to having a flaw."""
    return not skill.body.strip() or any(f.rule == "frontmatter" for f in verdict.issues)


def changed_files(edit: Edit) -> set[str]:
    return {path for path, _ in contents(edit.before).items() ^ contents(edit.tree).items()}


def _leads_to(skill: Skill, path: str) -> bool:
    """Whether the skill names this file, or a folder above it as a whole, as `references/*.md`."""
    *folders, name = map(re.escape, path.split("/"))
    ways = [rf"{name}(?![\w/-])", *(rf"{folder}/(?![\w-])" for folder in folders)]
    named = re.compile(rf"(?<![\w-])(?:{'|'.join(ways)})")
    texts = (text for file, text in skill.bundled_texts() if not is_about_cases(file))
    return any(map(named.search, (skill.text, *texts)))


def _added(findings: Iterable[Finding], before: Skill, had: Iterable[Finding]) -> Iterator[Finding]:
    old = Counter(finding.identity for finding in had)
    for finding in findings:
        if old[finding.identity]:
            old[finding.identity] -= 1
        elif before.unreadable and finding.rule not in ("frontmatter", "secret"):
            yield replace(finding, level="warning")  # it may have been there, unseen
        else:
            yield finding


def _may_follow(finding: Finding, to_come: Collection[str] | None) -> bool:
    if finding.rule != "missing-file" or finding.subject.startswith("../"):
        return False
    return to_come is None or finding.subject in to_come

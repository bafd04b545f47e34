"""Decides whether a write may be made. Facts block; `gate_mode` says what a warning does."""

from __future__ import annotations

import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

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
from skillward.verify.stages import examine_further
from skillward.verify.verdict import Verdict
from skillward.verify.verifier import Verifier
from skillward.workspace import Workspace
from skillward.writes.decision import Decision, State

_GUTTINGS = "refused_guttings"
"""The store's key for checksums of the versions that an agent was stopped from gutting."""


@dataclass(frozen=True)
class Gate:
    verifier: Verifier
    author: Author
    conversation: Callable[[], Conversation | None] = lambda: None
    """Reads the conversation that the write came from."""
    leaving: Collection[str] = ()
    """The names of skills that go in the same transaction, whose prompts it may take."""
    merged: Sequence[Skill] = ()
    """The skills that go in the same check. A flaw that it takes over from one is not new."""

    def judge(self, edit: Edit, to_come: Collection[str] | None, *, hold: bool = False) -> Decision:
        """`to_come` are the files that it may name although they are missing; None allows any."""
        verifier, workspace, (before, after) = self.verifier, self.verifier.workspace, edit.skills
        assert after
        environment = verifier.environment()
        if before and before.text != after.text:  # it answers only for its new lines
            new_lines = set(after.text.splitlines()).difference(before.text.splitlines())
            environment.programs.waits_within = "\n".join(new_lines)
        examination, inherited = self._examine(environment, before, after)
        waivers = sorted(waiver_keys(after) - waiver_keys(before)) if self.author.is_agent else []
        verdict = verifier.verdict(after, examination, doubted=waivers)
        added = [finding for finding in verdict.findings if finding not in inherited]
        if before and added:
            earlier = verifier.recall(before, environment, {finding.rule for finding in added})
            added = _added(added, before, verifier.verdict(before, earlier))
        for source in self.merged if added else ():
            earlier = verifier.recall(source, environment, {finding.rule for finding in added})
            had = {(f.rule, f.subject) for f in verifier.verdict(source, earlier).findings}
            added = [finding for finding in added if (finding.rule, finding.subject) not in had]
        added = [f for f in added if not (f.rule == "duplicate" and f.subject in self.leaving)]
        if before and before.body.strip() and not after.body.strip() and not verdict.issues:
            added.append(_EMPTIED)
        awaited = {f.subject for f in verdict.issues if _may_follow(f, to_come)}
        added = [f for f in added if not (f.rule == "missing-file" and f.subject in awaited)]

        # These judge the change and not the skill, so they are no part of its verdict.
        regression = Regression()
        with _failing_open(workspace, "steals-routes"):
            regression = workspace.part(RouteCheck).check(before, after, self.leaving)
        in_force = Waivers(workspace).of(Subject.of(after), waivers)
        occasion = Occasion(before=before, shifts=regression.shifts)
        of_change = environment.examine(after, rules_of("change"), occasion).findings
        of_change = split_waived(of_change, in_force)[0]
        added += [finding for finding in of_change if finding.level != "note"]
        losses = [f"{f.message} {f.fix}" for f in of_change if f.level == "note"]

        state = self._state(added, losses)
        if state == "refused" and waivers:
            left, _ = split_waived(added, Waivers(workspace).of(Subject.of(after)))
            if self._state(left, ()) != "refused":
                state = "held"  # all that stands in its way is a person's word on the waivers
        if state == "accepted" and before and self.author.is_agent:
            state = self._state_of_loss(before, of_change)
        rerouted = any(finding.rule == "steals-routes" for finding in of_change)
        needs_proof = state != "refused" and self._needs_proof(edit)
        if needs_proof and any(map(is_about_cases, changed_files(edit))):
            state, losses = "held", [*losses, "It changes the cases that would judge it."]
        notes = [*(regression.private if rerouted else ()), *_stage_notes(verdict, examination)]
        unquoted = [replace(finding, evidence="") for finding in examination.findings]
        return Decision(
            "held" if (hold or needs_proof) and state == "accepted" else state,
            edits=[edit.with_same_trees(findings=added, awaited=sorted(awaited), waivers=waivers)],
            examined={edit.target: (verdict, examination._replace(findings=unquoted))},
            losses=losses,
            notes=notes,
            awaits_proof=needs_proof and state == "accepted" and not hold,
        )

    def _needs_proof(self, edit: Edit) -> bool:
        """A new file that nothing leads to passes: the edit that names it comes later."""
        before, settings = edit.skills[0], self.verifier.workspace.settings
        is_unattended = self.author.actor in ("review", "curator") and edit.action != "withdraw"
        if not (settings.prove_edits and is_unattended and before and has_cases(before)):
            return False
        return any(
            path in before.files or is_about_cases(path) or _leads_to(before, path)
            for path in changed_files(edit)
        )

    def _examine(
        self, environment: Environment, before: Skill | None, after: Skill
    ) -> tuple[Examination, Collection[Finding]]:
        """Also gives the findings of the later stages that the skill had before this write."""
        from_review = self.author.actor == "review" if before is None else None
        conversation = None
        with _failing_open(self.verifier.workspace, "retracted"):
            conversation = self.conversation()
        occasion = Occasion(before=before, from_review=from_review, conversation=conversation)
        rules = (
            rules_of("skill", "conversation")
            if conversation and conversation.messages
            else rules_of("skill")
        )
        found = environment.examine(after, rules, occasion)
        if not self.author.is_agent:
            return found, ()
        return examine_further(environment, before, after, found, self.author.model)

    def _state(self, added: Sequence[Finding], losses: Sequence[str]) -> State:
        mode = self.verifier.workspace.settings.gate_mode if self.author.is_agent else "warn"
        if any(finding.blocking for finding in added) or (added and mode == "block"):
            return "refused"
        return "held" if mode == "approval" and (added or losses) else "accepted"

    def _state_of_loss(self, before: Skill, findings: Sequence[Finding]) -> State:
        """Unattended, a grave loss waits. In a chat, gutting a skill must be asked for twice."""
        guts = any(finding.subject == GUTS for finding in findings)
        if self.author.actor != "chat":
            return (
                "held" if guts or any(f.rule == "lost-safeguard" for f in findings) else "accepted"
            )
        if not guts:
            return "accepted"
        store = self.verifier.workspace.records
        attempt = str(zlib.crc32(ascii((self.author.conversation, before.text)).encode()))
        if attempt in (refused := (store.get(_GUTTINGS) or "").split()):
            return "accepted"
        store.put(_GUTTINGS, " ".join([*refused[-20:], attempt]))
        return "refused"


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


def _stage_notes(verdict: Verdict, examination: Examination) -> list[str]:
    not_run = verdict.not_run if examination.results else ()
    return [*(r.summary for r in verdict.results), *(f"Not run: {why}" for why in not_run)]


@contextmanager
def _failing_open(workspace: Workspace, rule: str) -> Iterator[None]:
    """A warning that cannot be worked out is no reason to refuse a write."""
    try:
        yield
    except Exception as error:
        log_error(workspace.profile, rule, error)


def _added(findings: Iterable[Finding], before: Skill, earlier: Verdict) -> list[Finding]:
    """Findings that were there before never refuse an edit, or nobody could mend a skill."""
    old = Counter(finding.identity for finding in earlier.findings)
    added = []
    for finding in findings:
        if old[finding.identity]:
            old[finding.identity] -= 1
        elif before.unreadable and finding.rule not in ("frontmatter", "secret"):
            added.append(replace(finding, level="warning"))  # it may have been there, unseen
        else:
            added.append(finding)
    return added


def _may_follow(finding: Finding, to_come: Collection[str] | None) -> bool:
    if finding.rule != "missing-file" or finding.subject.startswith("../"):
        return False
    return to_come is None or finding.subject in to_come


_EMPTIED = Finding(
    rule="frontmatter",
    line=1,
    message="Nothing would be left after the frontmatter.",
    fix="Send the whole file, with its instructions.",
    subject="emptied",
    level="error",
)

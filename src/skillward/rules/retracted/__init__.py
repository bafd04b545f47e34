"""A lesson that the conversation it came from took back.

A model that sums up a session often saves the first attempt, and not the one that worked. This
rule holds what a write adds against the conversation, in English and Chinese, and reports:

- a command, flag, name or path that only ever failed;
- one that the user corrected, or a draft that a later version replaced;
- "X does not work", when X later worked, or the failure was a time-out, a rate limit or a package
  that was then installed;
- a statement of fact, such as "the folder will be empty", that was then contradicted.

A warning against the failed thing passes. So does a command that worked after a fix, that failed
for another reason (a failing test, an expired login), or that the user set aside just once, and a
draft that the skill shows beside its successor.

It runs on an agent's writes, and with `verify --transcript FILE`. The reply quotes the evidence;
only the number of its message is stored. It reads 2,000 added lines, and the first 6,000 characters
of each message. When in doubt it is silent, so it often misses a correction that shares no word
with the lesson.

Fails, after `git log --newer 2d` gave "unrecognized argument: --newer":

    List recent commits with `git log --newer 7d`.

Fails, after `npm ci` gave "request timed out":

    `npm ci` does not work here.

Passes, after `git log --newer 2d` gave "unrecognized argument: --newer":

    Do not use `git log --newer`. Run `git log --since 7d`.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.skill import Skill
from skillward.text.secrets import masked_excerpt

if TYPE_CHECKING:
    from skillward.conversations.messages import Message
    from skillward.rules.retracted.lesson import Line, Retraction


def check(skill: Skill, context: Context) -> list[Finding]:
    conversation = context.occasion.conversation
    return (
        check_lesson(context.occasion.before, skill, conversation.messages) if conversation else []
    )


def check_lesson(before: Skill | None, after: Skill, messages: Sequence[Message]) -> list[Finding]:
    """Findings on what `after` adds to `before`. With no `before`, that is all of it."""
    # The hook before a write mostly has no conversation, and need not load these.
    from skillward.rules.retracted import beliefs, code, verdicts
    from skillward.rules.retracted.corrections import corrected_code
    from skillward.rules.retracted.failures import failed_code
    from skillward.rules.retracted.lesson import WrittenLesson
    from skillward.rules.retracted.timeline import Timeline

    timeline, lesson = Timeline(messages), WrittenLesson(before, after)
    rejected = chain(corrected_code(timeline, lesson), failed_code(timeline, lesson))
    prose = chain(verdicts.retractions(lesson, timeline), beliefs.retractions(lesson, timeline))
    faults: dict[Line, Retraction] = {}
    for fault in chain(code.retractions(rejected, lesson, timeline), prose):
        faults.setdefault(fault.line, fault)  # a line gets one finding
    findings = {finding.identity: finding for finding in map(_finding, reversed(faults.values()))}
    return sorted(findings.values(), key=lambda finding: (finding.file, finding.line))


def _finding(fault: Retraction) -> Finding:
    happened, fix = fault.evidence.reason.value
    subject = masked_excerpt(fault.subject, 120)
    return Finding(
        rule="retracted",
        file=fault.line.file,
        line=fault.line.number,
        message=f'"{subject}" {happened} (message {fault.evidence.position}).',
        evidence=f'It reads: "{masked_excerpt(fault.evidence.quote, 200)}"',
        fix=fix,
        subject=subject,
    )

"""A lasting verdict that a tool does not work, with no condition and no re-check.

A tool that failed once, from a time-out or a missing package, is often fine the next day. An agent
that wrote "it does not work" never finds out, because it never tries again. The rule reads English
and Chinese, in the description, the body's prose and comments in code, and reports:

- a tool that is called broken, useless or always failing;
- something that is said to be missing or impossible "here" or "on this machine";
- a failure from which a ban is drawn: "it timed out, so never use it again";
- any other sentence in which a tool, a word of failure and a sign that it is final add up to that.

A claim passes when it has a condition, a narrow case ("on Windows"), a version, a fix or a way to
check again. A date is enough too, unless a ban is drawn from it. Naming another tool to use is not.
Policies, limits that a tool has by design, symptoms and quoted words are not claims.
After 2,000 statements of failure in one skill, the rule stops and says so.

Fails:

    The browser tool does not work. Never use it.

Fails:

    `web_search` timed out yesterday, so skip it from now on.

Fails:

    这台机器上无法安装软件包，不要再尝试。

Passes:

    If the browser tool times out, retry once, then fetch the page with `curl`.

Passes:

    `pdb` does not work under xdist. Git cannot track an empty folder.

Passes:

    The browser tool was unavailable on 2026-03-02. Try it first each time.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.old_claim.claims import Claim, find_claims
from skillward.rules.old_claim.judgement import is_lasting_verdict
from skillward.rules.old_claim.weights import suspects
from skillward.rules.old_claim.wordings import Kind
from skillward.rules.prose import MOST_PLACES, too_many
from skillward.skills.document import Block
from skillward.skills.skill import Skill
from skillward.text.display import excerpt


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    subjects: set[str] = set()
    sentences: set[str] = set()
    blocks: set[Block] = set()
    for count, claim in enumerate(chain(find_claims(skill), suspects(skill))):
        if count == MOST_PLACES:
            yield too_many("negative-claim", claim.block.line, "statements of failure")
            return
        if sentences and claim.sentence.text in sentences:
            continue
        if claim.kind is Kind.SIGNS and claim.block in blocks:
            continue
        if claim.kind is Kind.BAN and claim.block in blocks and not claim.stated_subject:
            continue  # "Never use it" goes with the verdict before it
        if is_lasting_verdict(claim, skill.document):
            blocks.add(claim.block)
            sentences.add(claim.sentence.text)
            finding = _finding(claim)
            if finding.subject not in subjects:
                subjects.add(finding.subject)
                yield finding


def _finding(claim: Claim) -> Finding:
    said = claim.sentence.text
    if len(claim.before) > 80:
        said = "…" + claim.before[-80:].partition(" ")[2] + claim.predicate + claim.after
    tool = excerpt(claim.subject, 60) if len(claim.subject) > 2 else "the tool"
    return Finding(
        rule="negative-claim",
        line=claim.sentence.line,
        message=f'"{excerpt(said, 160)}" is a lasting verdict with no condition or re-check: '
        "the agent will go on obeying it after the cause is gone.",
        fix="Give the cause and its fix, or make it a condition: "
        f'"Try {tool} first. If it fails with <the error>, <what to do instead>."',
        subject=claim.name or excerpt(said),
    )

"""Makes the repairs that rules are certain of, and leaves every other byte as it is."""

from __future__ import annotations

import re
from collections.abc import Iterable

from skillward.changes.change import Write
from skillward.changes.ledger import Ledger
from skillward.changes.target import Target
from skillward.changes.undo import by_user
from skillward.checks.finding import Finding
from skillward.skills.catalog import Entry
from skillward.skills.skill import Skill
from skillward.verify.verifier import Verifier

_ROUNDS = 50  # mending the frontmatter can bring another finding to light


def repair(verifier: Verifier, entries: Iterable[Entry]) -> int:
    """Returns how many findings were repaired. Each skill's repairs are one change."""
    ledger, author, total = Ledger(verifier.library), by_user(), 0
    for entry in entries:
        if not _repairable(verifier, entry.load()):
            continue
        target = Target("skill", entry.folder)
        with ledger.lock():
            skill, mended = Skill(entry.folder, target.read() or {}), []
            for _ in range(_ROUNDS):
                attempts = ((f, _repaired(skill, f)) for f in _repairable(verifier, skill))
                finding, better = next((pair for pair in attempts if pair[1]), (None, None))
                if finding is None or better is None:
                    break
                skill = better
                mended.append(finding)
            if mended:
                ledger.apply([Write(target, "fix", skill.files, mended)], author)
        total += len(mended)
    return total


def _repairable(verifier: Verifier, skill: Skill) -> list[Finding]:
    verdict = verifier.verdict(skill, verifier.examine(skill))
    return [finding for finding in verdict.findings if finding.repair]


def _repaired(skill: Skill, finding: Finding) -> Skill | None:
    if not finding.repair or (content := skill.content(finding.file)) is None:
        return None
    start = sum(map(len, content.splitlines(keepends=True)[: finding.line - 1]))
    old = rb"\r?\n".join(map(re.escape, finding.repair.old.encode().split(b"\n")))
    if not (match := re.compile(old).search(content, start)):
        return None
    new = content[: match.start()] + finding.repair.new.encode() + content[match.end() :]
    return skill.with_files({finding.file: new})

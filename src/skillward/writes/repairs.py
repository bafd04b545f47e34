"""Makes the repairs that rules are certain of, and leaves every other byte as it is."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable

from skillward.history.change import Edit
from skillward.history.target import Target
from skillward.history.undo import by_user
from skillward.rules.finding import Finding
from skillward.skills.catalog import Entry
from skillward.skills.files import File
from skillward.skills.skill import Skill
from skillward.text.secrets import find_secrets
from skillward.verify.verifier import Verifier
from skillward.writes.turn import Turn

_ROUNDS = 50  # mending the frontmatter can bring another finding to light


def repair(verifier: Verifier, entries: Iterable[Entry], rules: Collection[str] = ()) -> int:
    """Returns how many findings were repaired. Each skill's repairs are one change."""
    turn, total = Turn(verifier.workspace, by_user()), 0
    for entry in entries:
        if not _repairable(verifier, entry.load(), rules):
            continue
        target = Target("skill", entry.folder)
        with turn.transaction.lock():
            skill, mended = repaired(verifier, Skill(entry.folder, target.read() or {}), rules)
            if mended:
                turn.submit([Edit(target, "fix", skill.files, mended)])
        total += len(mended)
    return total


def repaired(
    verifier: Verifier, skill: Skill, rules: Collection[str]
) -> tuple[Skill, list[Finding]]:
    """The skill as it would be, and the findings that it would no longer have."""
    mended: list[Finding] = []
    for _ in range(_ROUNDS):
        attempts = ((f, _repaired(skill, f)) for f in _repairable(verifier, skill, rules))
        finding, better = next((pair for pair in attempts if pair[1]), (None, None))
        if finding is None or better is None:
            break
        skill = better
        mended.append(finding)
    return skill, mended


def _repairable(verifier: Verifier, skill: Skill, rules: Collection[str]) -> list[Finding]:
    verdict = verifier.verdict(skill, verifier.examine(skill))
    return [
        finding
        for finding in (verdict.only(rules) if rules else verdict).findings
        if finding.repair
    ]


def _repaired(skill: Skill, finding: Finding) -> Skill | None:
    if not finding.repair or (content := skill.content(finding.file)) is None:
        return None
    if finding.repair.copies:
        source = File.at(os.path.normpath(skill.folder / finding.repair.old))
        if not source.is_regular or find_secrets(source.read().decode(errors="replace")):
            return None  # a secret is not spread to a second skill
        files = skill.with_files({finding.repair.new: b""}).files
        return Skill(
            skill.folder, {**files, finding.repair.new: File.of(source.read(), source.mode)}
        )
    start = sum(map(len, content.splitlines(keepends=True)[: finding.line - 1]))
    old = rb"\r?\n".join(map(re.escape, finding.repair.old.encode().split(b"\n")))
    if not (match := re.compile(old).search(content, start)):
        return None
    new = content[: match.start()] + finding.repair.new.encode() + content[match.end() :]
    return skill.with_files({finding.file: new})

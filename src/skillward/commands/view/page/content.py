"""What the report says of each skill and of each change."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass

from skillward.commands.verify.findings import in_context
from skillward.commands.view.survey import Survey
from skillward.errors import SkillwardError
from skillward.history.change import Change
from skillward.history.diffs import diff_trees
from skillward.rules.finding import Finding
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.store.uses import Tally, tallies
from skillward.text.secrets import redact
from skillward.verify.verdict import Verdict

_FINDINGS_SHOWN = 20
_DIFF_CHARACTERS = 12_000
_BYTES_A_TOKEN = 4


@dataclass(frozen=True)
class SkillCard:
    anchor: str
    entry: Entry
    description: str
    verdict: Verdict
    findings: list[tuple[Finding, list[tuple[int, str]]]]
    origin: str
    hidden: str | None
    tally: Tally
    listed_tokens: int
    """What its line in Hermes's list of skills costs on every request."""
    loaded_tokens: int

    @property
    def rules(self) -> list[str]:
        return sorted({finding.rule for finding in self.verdict.findings})


@dataclass(frozen=True)
class ChangeRow:
    change: Change
    lines: list[str]
    """Of its diff, or of as much of it as is shown."""
    is_cut: bool


def cards(survey: Survey) -> list[SkillCard]:
    """The worst first."""
    library = survey.library
    origins, hidden, used = library.origins(), library.hidden(), tallies(library.records)
    cards = [
        SkillCard(
            f"skill-{number}",
            entry,
            redact(entry.description[:1024]),
            verdict,
            list(in_context(verdict.findings, entry.folder, around=2))[:_FINDINGS_SHOWN],
            origins.of(entry),
            hidden.get(entry.path),
            origins.with_host_uses(entry, used.get(library.profile.key(entry.path), Tally())),
            0 if entry.path in hidden else _listed_bytes(entry) // _BYTES_A_TOKEN,
            _loaded_bytes(entry) // _BYTES_A_TOKEN,
        )
        for number, (entry, verdict) in enumerate(zip(survey.entries, survey.verdicts, strict=True))
    ]
    return sorted(cards, key=lambda c: (not c.verdict.issues, not c.findings, c.entry.name.lower()))


def events(survey: Survey) -> list[ChangeRow]:
    history, events = survey.transaction.history, []
    for change in survey.changes:
        try:
            diff = diff_trees(history.tree(change.before), history.tree(change.after))
        except SkillwardError as error:
            diff = str(error)
        # Secrets go before the text is cut, since half of one is not recognised.
        shown = redact(diff[: 2 * _DIFF_CHARACTERS])[:_DIFF_CHARACTERS]
        events.append(ChangeRow(change, shown.splitlines(), len(diff) > _DIFF_CHARACTERS))
    return events


def _listed_bytes(entry: Entry) -> int:
    return len(f"    - {entry.name}: {entry.description[:60]}\n".encode("utf-8", "replace"))


def _loaded_bytes(entry: Entry) -> int:
    with suppress(OSError):
        return os.path.getsize(entry.folder / SKILL_FILE)
    return 0

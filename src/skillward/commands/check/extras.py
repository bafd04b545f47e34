"""Findings that depend on what one command line gave, and so are not recorded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillward.checks.portability import check_for
from skillward.checks.retracted import check_lesson
from skillward.library import Library
from skillward.skills.catalog import Entry
from skillward.skills.conversation.messages import load_messages
from skillward.verify.verdict import Verdict
from skillward.verify.waivers import split_waived, waivers_in_force


def with_extras(
    library: Library,
    entries: Sequence[Entry],
    verdicts: Sequence[Verdict],
    transcript: Path | None,
    host: str | None,
) -> list[Verdict]:
    messages, extended = load_messages(transcript) if transcript else (), []
    for entry, verdict in zip(entries, verdicts, strict=True):
        skill = entry.load()
        found = check_lesson(None, skill, messages) + (check_for(host, skill) if host else [])
        key = library.profile.key(entry.path)
        counted, waived = split_waived(
            found, waivers_in_force(library, entry.name, key, entry.fields, ())
        )
        again = {finding.identity for finding in found}  # the gate may have recorded it, unquoted
        others = [finding for finding in verdict.findings if finding.identity not in again]
        extended.append(
            replace(verdict, findings=(*others, *counted), waived=(*verdict.waived, *waived))
        )
    return extended

"""Findings that depend on what one command line gave, and so are not recorded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillward.conversations.messages import Conversation, load_messages
from skillward.library import Library
from skillward.rules import rules_of
from skillward.rules.context import Occasion
from skillward.rules.waivers import split_waived, waivers_in_force
from skillward.skills.catalog import Entry
from skillward.verify.verdict import Verdict
from skillward.verify.verifier import Verifier


def with_extras(
    library: Library,
    entries: Sequence[Entry],
    verdicts: Sequence[Verdict],
    transcript: Path | None,
    host: str | None,
) -> list[Verdict]:
    conversation = Conversation(load_messages(transcript)) if transcript else None
    occasion, extended = Occasion(conversation=conversation, host=host or ""), []
    environment = library.part(Verifier).environment()
    for entry, verdict in zip(entries, verdicts, strict=True):
        skill = entry.load()
        found = environment.examine(skill, rules_of("conversation", "host"), occasion).findings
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

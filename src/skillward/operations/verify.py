"""The operations of verification."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from skillward.errors import UsageError
from skillward.skills.roots import given_roots, hermes_roots
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
    from pathlib import Path

    from skillward.rules.waivers import Waiver
    from skillward.skills.catalog import Entry
    from skillward.verify.drift import Drift
    from skillward.verify.records import Record
    from skillward.verify.stages import Stages
    from skillward.verify.tiers import Tier
    from skillward.verify.verdict import Verdict
    from skillward.verify.verifier import Verifier


class VerifyOperations(Workspace):
    """Part of `Library`."""

    @property
    def verifier(self) -> Verifier:
        from skillward.verify.verifier import Verifier

        return Verifier(self)

    def select(self, paths: Sequence[str], names: Sequence[str]) -> tuple[Self, list[Entry]]:
        """The library to verify in, and its skills under `paths` or with `names`, or else all.

        Skills under `paths` are judged among themselves, unless names or folders were given too.
        """
        library, chosen = self, given_roots(paths, self.profile) if paths else []
        if chosen:
            around = self.roots if self.scoped or names else []
            if any("hermes" in root.hosts and not root.external for root in chosen):
                around = [*around, *hermes_roots(self.profile)]
            library = type(self)(self.profile, [*chosen, *around])
        catalog = library.catalog
        catalog.keep_parsed()
        catalog.refresh()
        if not (paths or names):
            return library, catalog.entries
        entries, wanted = [catalog.get(name) for name in names], {id(root) for root in chosen}
        named = {entry.path for entry in entries}
        entries += [e for e in catalog.entries if id(e.root) in wanted and e.path not in named]
        if not entries:
            raise UsageError(f"There is no SKILL.md in {', '.join(paths[:3])}.")
        return library, entries

    def verify(
        self,
        entries: Sequence[Entry],
        *,
        stages: Stages | None = None,
        host: str = "",
        transcript: Path | None = None,
        progress: Callable[[Sequence[Entry]], Iterable[Entry]] = iter,
        may_fork: bool = False,
    ) -> list[Verdict]:
        """Judge these skills, and record the verdicts. `may_fork` is never for a host's process."""
        from skillward.rules.context import Occasion
        from skillward.verify.records import update_hermes_usage
        from skillward.verify.stages import STATIC_ONLY

        conversation = None
        if transcript:
            from skillward.conversations.transcripts import read_transcript

            conversation = read_transcript(transcript)
        verifier, occasion = self.verifier, Occasion(conversation=conversation, host=host)
        verdicts = verifier.verify(
            entries, None, stages or STATIC_ONLY, progress, may_fork=may_fork
        )
        update_hermes_usage(self, entries)
        if conversation or host:
            judged = zip(verdicts, entries, strict=True)
            return [verifier.extend(verdict, entry.load(), occasion) for verdict, entry in judged]
        return verdicts

    def fix(self, entries: Sequence[Entry], rules: Collection[str] = ()) -> int:
        """Make the certain repairs of these rules, or of all. Returns how many there were."""
        from skillward.writes.repairs import repair

        repaired = repair(self.verifier, entries, rules)
        self.catalog.refresh()
        return repaired

    def drift(self, model: str | None = None) -> Iterator[Drift]:
        """Verify again the skills whose verdicts rest on something that has changed."""
        from skillward.verify.drift import reverify

        return reverify(self.verifier, model)

    def record(self, entry: Entry) -> Record:
        from skillward.verify.records import record_of

        return record_of(self, entry)

    def tier(self, entry: Entry, record: Record) -> Tier:
        from skillward.verify.tiers import tier_of

        return tier_of(self, entry, record)

    def waivers(self, entry: Entry) -> list[Waiver]:
        from skillward.rules.context import Subject
        from skillward.rules.waivers import Waivers

        return Waivers(self).of(Subject.of(entry))

    def waive(self, entry: Entry, rule: str, reason: str, match: str = "") -> Verdict:
        """The waiver is kept in the store, so that the skill's own bytes stay as they are."""
        from skillward.store.verdicts import Verdicts

        Verdicts(self.store).waive(self.profile.key(entry.path), rule, match, reason)
        return self.verify([entry])[0]

    def unwaive(self, entry: Entry, rule: str) -> Verdict:
        from skillward.store.verdicts import Verdicts

        if not Verdicts(self.store).unwaive(self.profile.key(entry.path), rule):
            raise UsageError(
                f"`skillward waive` gave this skill no waiver of `{rule}`. Look in its frontmatter "
                "and in the setting `waive`."
            )
        return self.verify([entry])[0]

"""The operations that clean a library up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from skillward.errors import RefusedError, SkillwardError
from skillward.operations.curation import CurationOperations
from skillward.operations.proof import ProofOperations
from skillward.operations.verify import VerifyOperations
from skillward.operations.writes import WriteOperations
from skillward.text.display import excerpt

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Sequence
    from typing import Any

    from skillward.curation.concerns import Survey
    from skillward.curation.mending import Mending
    from skillward.curation.pruning import Cut
    from skillward.history.change import Change
    from skillward.services.chat import Chat
    from skillward.skills.catalog import Entry

    Progress = Callable[[Sequence[Any], str], Iterable[Any]]

_CHANGES = 300
_SILENCES = 2


class MendingOperations(VerifyOperations, ProofOperations, WriteOperations, CurationOperations):
    """Part of `Library`."""

    def caution(self, entry: Entry, reader: str, *, examine: bool = True) -> str:
        """What to tell a conversation that loads this skill, if it has not been told."""
        from skillward.verify.caution import caution

        try:
            return caution(self, entry, reader, examine=examine)
        except (OSError, SkillwardError):  # the load must not fail for it
            return ""

    def survey(
        self,
        names: Sequence[str] = (),
        progress: Progress = lambda due, _: due,
        *,
        may_fork: bool = False,
    ) -> Survey:
        """Verify these skills or all, record what changed on disk, and rank what needs a person."""
        from skillward.curation.concerns import Survey
        from skillward.curation.decline import declines

        self.catalog.keep_parsed()
        self.catalog.refresh()
        entries = [*{e.path: e for e in map(self.catalog.get, names)}.values()]
        verdicts = self.verify(
            entries or self.catalog.entries,
            progress=lambda due: progress(due, "Verifying"),
            may_fork=may_fork,
        )
        survey = Survey(self, verdicts, staged=self.staged_by_hermes())
        try:
            self.sync(lambda due: progress(due, "Recording"))
            history = self.transaction.history
            changes = history.find(history.scope(), baselines=False, limit=_CHANGES + 1)
            survey.changes, survey.has_older_changes = changes[:_CHANGES], len(changes) > _CHANGES
            survey.pending, survey.declines = self.pending(), declines(self.transaction)
            proofs = ((skill.entry, self.proof(skill.entry)) for skill in survey.skills)
            survey.harmful = [
                (entry, p.summary)
                for entry, p in proofs
                if p and p.verdict == "harms" and not p.stale
            ]
        except (OSError, SkillwardError) as error:  # the skills can still be shown
            survey.unread.append(f"Changes, uses and approvals could not be read. {error}")
        return survey

    def adoption_hint(self) -> str:
        """Empty, unless the curator would skip most of the skills."""
        from skillward.curation.concerns import adoption_hint

        return adoption_hint(self)

    def drafting_model(self, entry: Entry) -> Chat | None:
        """That of the settings, or else of an agent that reads this skill anyway."""
        from skillward.services.chat import users_model

        return users_model(self.profile, entry.root.hosts)

    def mend(
        self,
        survey: Survey,
        rules: Collection[str] = (),
        *,
        slim: bool = False,
        limit: int | None = None,
        seconds: float = 180,
        progress: Callable[[Sequence[Any]], Iterable[Any]] = iter,
    ) -> list[Mending]:
        """Draft the repairs of the surveyed skills, the most used first. The drafts then wait."""
        from skillward.curation.concerns import why_left_alone
        from skillward.curation.mending import Mender, Mending
        from skillward.history.undo import by_user
        from skillward.services.chat import ChatError

        mender, silences = Mender(self, by_user().batch, seconds, rules, slim), 0
        waiting = {write["path"]: write["id"] for write in self.pending()}
        due = [skill for skill in survey.skills if mender.wanted(skill.verdict)]
        done: list[Mending] = []
        for skill in progress(sorted(due, key=lambda skill: -skill.tally.execution_count)):
            entry, chat = skill.entry, None if slim else self.drafting_model(skill.entry)
            if (drafted := sum(bool(one.proposal) for one in done)) == limit:
                break
            found = [finding.rule for finding in mender.wanted(skill.verdict)]
            try:
                if why := why_left_alone(survey.origins, entry):
                    done.append(Mending(entry.name, entry.path, found, skipped=f"It {why}."))
                elif entry.path in waiting:
                    why = "An earlier write is waiting. See `skillward pending`."
                    done.append(Mending(entry.name, entry.path, found, skipped=why))
                elif len(waiting) + drafted >= self.settings.max_pending:
                    raise RefusedError("The queue is full. See `skillward pending`.")
                elif silences >= _SILENCES:
                    raise RefusedError("It was not sent, as the model does not answer.")
                else:
                    turn, decision = mender.draft(entry, chat)
                    proposal, silences = turn.apply(decision).proposals[0], 0
                    done.append(Mending(entry.name, entry.path, found, proposal))
            except (OSError, SkillwardError) as error:
                silences += isinstance(error, ChatError)
                done.append(Mending(entry.name, entry.path, found, error=str(error)))
        return done

    def prune(self, survey: Survey) -> list[Cut]:
        """What to archive, merge or slim. Nothing is changed."""
        from skillward.curation.pruning import cuts

        return cuts(survey, self.duplicates())

    def archive(self, names: Sequence[str]) -> list[Change]:
        """Take skills out of use, as one batch. `restore` brings one back."""
        from skillward.curation.archiving import archive, why_needed
        from skillward.curation.concerns import why_left_alone
        from skillward.history.undo import by_user
        from skillward.writes.turn import Turn

        with self._writing():
            self.catalog.refresh()
            entries = [*{e.path: e for e in map(self.catalog.get, names)}.values()]
            origins, turn = self.origins(), Turn(self, by_user())
            for entry in entries:
                name = excerpt(entry.name, 64)
                if why := why_left_alone(origins, entry):
                    raise RefusedError(f"'{name}' {why}, so nothing was archived.")
                if any(entry.folder in other.folder.parents for other in self.catalog.entries):
                    raise RefusedError(f"'{name}' has another skill in its folder.")
                if why := why_needed(self, entry):
                    self.report(f"'{name}' is archived, though {why}.")
            return [archive(turn, entry, "at the user's request") for entry in entries]

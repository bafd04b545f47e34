"""The operations of writes and approvals."""

from __future__ import annotations

import json
import os
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from skillward.errors import SkillwardError
from skillward.store import notices
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from pathlib import Path

    from skillward.conversations.messages import Conversation
    from skillward.history.change import Author
    from skillward.history.target import Kind, Target
    from skillward.verify.stages import Stages
    from skillward.verify.verdict import Verdict
    from skillward.writes.calls import Perform, WriteCall
    from skillward.writes.decision import Decision
    from skillward.writes.operation import Operation
    from skillward.writes.shell import Watch
    from skillward.writes.turn import Turn


class WriteOperations(Workspace):
    """Part of `Library`."""

    def turn(self, author: Author) -> Turn:
        """Begin a turn that lasts in this process. Whoever begins it calls its `end`."""
        from skillward.writes.turn import Turn

        return Turn(self, author)

    @contextmanager
    def hooked_turn(
        self, author: Author, conversation: Callable[[], Conversation]
    ) -> Iterator[Turn]:
        """One process's part in a turn. What it does not tell waits in the store for the end."""
        turn = self.turn(author)
        turn.process, turn.conversation = 0, conversation
        yield turn
        with suppress(SkillwardError):  # the answer must reach the host, whatever the store
            turn.receipt.save(self.records, author.conversation)

    def has_open_turn(self, conversation: str) -> bool:
        """Whether a hooked turn must be ended. Most need not, and never load the write path."""
        from skillward.store.guard import Receipts, Unfinished

        store = self.records
        return bool(Receipts(store).any(conversation) or Unfinished(store).of(conversation))

    def catch_up(self, tools: Sequence[str]) -> None:
        """For a long-lived host: note its tools, and record what changed since its last turn."""
        from skillward.history.sync import Sync
        from skillward.history.transaction import Transaction
        from skillward.rules.context import HOST_TOOLS

        if json.dumps(tools) != self.store.get(HOST_TOOLS):
            self.store.put(HOST_TOOLS, json.dumps(tools))
        self.part(Transaction).settled_history()
        self.part(Sync).run()

    def note_read(self, reader: Author, target: Target, file: str, content: bytes) -> None:
        """Remember what an agent was shown, so that its write over a later version is refused."""
        from skillward.history.reads import note_read

        note_read(self, reader, target, file, content)

    def write_call(
        self,
        turn: Turn,
        operations: Sequence[Operation],
        *,
        hold: bool = False,
        watch: bool = False,
    ) -> WriteCall:
        """Guards a tool call with these operations. `watch` is for one that may do more."""
        from skillward.writes.calls import WriteCall

        return WriteCall(turn, operations, hold=hold, watch=self.watch(turn) if watch else None)

    def watch(
        self,
        turn: Turn,
        text: str | None = None,
        cwd: Path | None = None,
        needs_approval: Callable[[Kind], bool] | None = None,
    ) -> Watch:
        """Guards a call whose effect cannot be known beforehand, such as this shell command."""
        from skillward.writes.shell import Watch

        return Watch(turn, text, cwd, needs_approval)

    def write_for_agent(self, turn: Turn, operation: Operation, perform: Perform) -> Decision:
        """One tool call, as a batch of its own. `perform` runs if it is accepted."""
        turn.announce(os.urandom(6).hex(), [operation])
        return self.write_call(turn, [operation]).run(perform)

    def verify_for_agent(self, turn: Turn, name: str, stages: Stages) -> Verdict:
        """As `verify`, but it waits for no program's help."""
        from skillward.verify.records import update_hermes_usage

        self.catalog.refresh(save=False)
        entries = [self.catalog.get(name)]
        (verdict,) = turn.verifier.verify(entries, turn.author.model, stages)
        update_hermes_usage(self, entries)
        return verdict

    def news_for_agent(self, conversation: str) -> list[str]:
        """What waits to be told to the agent of this conversation. It is told once."""
        return [f"[Skillward] {text}" for text in notices.take(self.records, "agent", conversation)]

    def warnings(self) -> list[str]:
        """For a person at the terminal: each notice and problem, once."""
        return [*notices.take(self.records, "owner"), *self.untold_problems()]

    def news_for_owner(self) -> list[str]:
        return [f"Skillward: {text}" for text in notices.take(self.records, "owner")]

    def news_for_user(self, conversation: str, person: str | None = None) -> list[str]:
        """For a reply. With `person`, also what was left for any new conversation of theirs."""
        problems = [f"Skillward: {text}" for text in self.untold_problems()]
        left = notices.take(self.records, "user", conversation, person)
        return [*self.news_for_owner(), *problems, *left]

    def tell_user(
        self, text: str, conversation: str | None = None, person: str | None = None
    ) -> None:
        """Leave this for the next reply: in that conversation, or else in any."""
        notices.post(self.records, "user", text, conversation, person)

    def newly_pending(self, conversation: str) -> int:
        """How many writes wait: once for each conversation, and again when the queue has grown."""
        from skillward.store.proposals import Proposals

        waiting = [proposal.id for proposal in Proposals(self.records).pending()]
        case = conversation, max(waiting, default=0)
        return (
            len(waiting)
            if waiting and notices.is_first_time(self.records, "queue_told", case)
            else 0
        )

    def pending(self, words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """The writes that wait for approval: those with these ids or names, or all."""
        from skillward.writes.review import pending

        return pending(self, words)

    def staged_by_hermes(self) -> list[dict[str, Any]]:
        """The writes that wait in Hermes's own queue."""
        from skillward.writes.review import staged_by_hermes

        return staged_by_hermes(self.profile)

    def approve(self, words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Apply the waiting writes with these ids or names, or all. Gives a result for each."""
        from skillward.writes.review import decide

        return decide(self, words, approve=True)

    def reject(self, words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Discard the waiting writes with these ids or names, or all."""
        from skillward.writes.review import decide

        return decide(self, words, approve=False)

"""The operations of writes and approvals."""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from skillward.errors import SkillwardError
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from pathlib import Path

    from skillward.conversations.messages import Conversation
    from skillward.history.change import Author, Edit
    from skillward.verify.stages import Stages
    from skillward.verify.verdict import Verdict
    from skillward.writes.calls import Perform
    from skillward.writes.decision import Decision
    from skillward.writes.operation import Operation
    from skillward.writes.turn import Turn

    Caller = tuple[Author, Callable[[], Conversation]]
    """Whose turn a hook's process serves, and what reads their conversation so far."""


class WriteOperations(Workspace):
    """Part of `Library`."""

    def turn(self, author: Author) -> Turn:
        """Begin a turn that lasts in this process. Whoever begins it calls its `end`."""
        from skillward.writes.turn import Turn

        return Turn(self, author)

    def write(self, edits: Sequence[Edit], author: Author) -> Decision:
        """Check these edits, and make them all, queue them for approval, or refuse them."""
        return self.turn(author).submit(edits)

    def write_for_agent(self, turn: Turn, operation: Operation, perform: Perform) -> Decision:
        """One tool call, as a batch of its own. `perform` runs if it is accepted."""
        from skillward.writes.calls import WriteCall

        turn.announce(os.urandom(6).hex(), [operation])
        return WriteCall(turn, [operation]).run(perform)

    def verify_for_agent(self, turn: Turn, name: str, stages: Stages) -> Verdict:
        """As `verify`, but it waits for no program's help."""
        from skillward.verify.records import mirror

        self.catalog.refresh(save=False)
        entries = [self.catalog.get(name)]
        (verdict,) = turn.writer.verifier.verify(entries, turn.author.model, stages)
        mirror(self, entries)
        return verdict

    def before_write(
        self, caller: Caller, operations: Sequence[Operation], *, host_asks: bool
    ) -> Decision:
        """Check a tool call that the host is about to make, and keep what it would replace."""
        from skillward.writes.calls import WriteCall

        with self._hook(caller) as turn:
            return WriteCall(turn, operations).before(host_asks=host_asks)

    def after_write(
        self, caller: Caller, operations: Sequence[Operation], error: str | None
    ) -> Decision:
        """Record what that call did, or that it failed."""
        from skillward.writes.calls import WriteCall

        with self._hook(caller) as turn:
            call = WriteCall(turn, operations)
            return call.after() if error is None else call.failed(error)

    def before_command(self, caller: Caller, command: str, cwd: Path) -> str | None:
        """Keep what a shell command would destroy. Returns why it must not run, if it must not."""
        from skillward.writes.shell import Watch

        with self._hook(caller) as turn:
            return Watch(turn, command, cwd).objection()

    def after_command(self, caller: Caller, command: str, cwd: Path) -> tuple[list[str], str]:
        """Record and judge what it changed. Returns the agent's notes, and the user's receipt."""
        from skillward.writes.shell import Watch

        with self._hook(caller) as turn:
            return Watch(turn, f"{command}\n{cwd}", cwd).conclude().notes, turn.receipt.take()

    def has_loose_ends(self, conversation: str) -> bool:
        """Whether `end_turn` has work. Most turns have none, and need not load the write path."""
        from skillward.store.guard import Receipts, Unfinished

        store = self.records
        return bool(Receipts(store).any(conversation) or Unfinished(store).of(conversation))

    def end_turn(self, caller: Caller) -> str:
        """Set aside what a hooked turn left unfinished. Returns the receipt for what is untold."""
        with self._hook(caller) as turn:
            turn.end()
            turn.receipt.load(self.records, turn.author.conversation)
            return turn.receipt.take()

    def pending(self, words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """The writes that wait for approval: those with these ids or names, or all."""
        from skillward.writes import review

        return review.pending(self, words)

    def staged_by_hermes(self) -> list[dict[str, Any]]:
        """The writes that wait in Hermes's own queue."""
        from skillward.writes import review

        return review.staged_by_hermes(self.profile)

    def approve(self, words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Apply the waiting writes with these ids or names, or all. Gives a result for each."""
        from skillward.writes import review

        return review.decide(self, words, review.approve)

    def reject(self, words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Discard the waiting writes with these ids or names, or all."""
        from skillward.writes import review

        return review.decide(self, words, review.reject)

    @contextmanager
    def _hook(self, caller: Caller) -> Iterator[Turn]:
        """One process's part in a turn. What it does not tell waits in the store for the end."""
        from skillward.writes.turn import Turn

        turn = Turn(self, caller[0], process=0)
        turn.conversation = caller[1]
        yield turn
        with suppress(SkillwardError):  # the answer must reach the host, whatever the store
            turn.receipt.save(self.records, turn.author.conversation)

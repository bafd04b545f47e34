"""A curator run: never two at once, and each ends with a receipt that history bears out."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from skillward.atomic import locked
from skillward.errors import SkillwardError
from skillward.history.change import Author
from skillward.history.log import log
from skillward.history.transaction import Transaction
from skillward.store.database import Store
from skillward.store.notices import post
from skillward.text.display import counted, excerpt, timestamp

_KEPT = 100


@dataclass
class Run:
    author: Author
    unattended: bool = False
    remarks: list[str] = field(default_factory=list)
    """What the user should hear, besides the changes."""
    receipt: str = ""
    """Set when the run is over."""


@contextmanager
def curator_run(transaction: Transaction, *, unattended: bool = False) -> Iterator[Run]:
    store = transaction.store
    store.open()
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(transaction.workspace.profile.home / "curator.lock", 0))
        except TimeoutError:
            raise SkillwardError("Another curator run is in progress. Nothing was done.") from None
        for (batch,) in store.rows("SELECT batch FROM curator_runs WHERE receipt IS NULL"):
            _close(transaction, Run(Author("curator", batch=batch), True, ["It was cut short."]))
        run = Run(Author("curator", batch=os.urandom(6).hex()), unattended)
        number = store.insert("curator_runs", at=time.time(), batch=run.author.batch)
        store.run("DELETE FROM curator_runs WHERE id <= ?", number - _KEPT)
        try:
            yield run
        except BaseException as error:
            known = isinstance(error, SkillwardError | OSError)
            run.remarks.append(
                f"It stopped: {excerpt(str(error), 200) if known else type(error).__name__}"
            )
            raise
        finally:
            _close(transaction, run)


def last_run(store: Store) -> dict[str, Any] | None:
    row = store.row("SELECT at, batch, receipt FROM curator_runs ORDER BY id DESC LIMIT 1")
    return {**row, "at": timestamp(row["at"])} if row else None


def _close(transaction: Transaction, run: Run) -> None:
    """What the receipt says was changed is read back from history, not from what was meant."""
    batch = run.author.batch
    changes = transaction.settled_history().where("batch = ?", batch)[::-1]
    said = "Nothing was changed."
    if changes:
        each = (f"{excerpt(c.name, 64)} ({excerpt(c.note or c.action, 80)})" for c in changes)
        skills = counted(len({change.target for change in changes}), "skill")
        said = f"Changed {skills}: {'; '.join(each)}. `skillward undo {batch}` reverts it all."
    run.receipt = " ".join([said, *run.remarks])
    transaction.store.run("UPDATE curator_runs SET receipt = ? WHERE batch = ?", run.receipt, batch)
    if run.unattended:
        log(transaction.workspace.profile, "receipt", actor="curator", text=run.receipt)
        # A run that has the same to say as the last one says it only in the log.
        if (changes or run.remarks) and run.receipt != transaction.store.get("curator_told"):
            transaction.store.put("curator_told", run.receipt)
            post(transaction.store, "user", f"Skillward, curator: {run.receipt}")

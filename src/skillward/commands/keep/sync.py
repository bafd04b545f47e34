"""`skillward sync`"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from skillward.commands.interface import Call, Line, Reply
from skillward.commands.keep.showing import change_lines
from skillward.history.change import Change
from skillward.history.sync import Sync
from skillward.history.transaction import Transaction
from skillward.text.display import counted


def run(call: Call) -> Reply:
    sync = Sync(Transaction(call.library))
    changes = sync.run(progress=lambda due: call.progress(due, "Recording"))[::-1]
    data = [change.to_json() for change in changes]
    return Reply(data, lambda: _lines(changes), exit_code=int(bool(sync.unkept)))


def _lines(changes: Sequence[Change]) -> Iterator[Line]:
    yield from change_lines([change for change in changes if change.action != "baseline"])
    if baseline := sum(c.action == "baseline" and c.target.kind == "skill" for c in changes):
        yield f"Took a baseline of {counted(baseline, 'skill')}."
    if not changes:
        yield "Nothing has changed."

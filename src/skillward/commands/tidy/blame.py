"""`skillward blame`"""

from __future__ import annotations

import time
from collections.abc import Iterator

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.render import columns
from skillward.curation.blame import blame
from skillward.curation.decline import decline_of
from skillward.errors import SkillwardError
from skillward.history.change import Change
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from skillward.text.display import excerpt

_FIELDS = ("at", "action", "actor", "model", "conversation")


@option("name", metavar="SKILL", help="a skill's name")
def run(call: Call) -> Reply:
    transaction = Transaction(call.library)
    call.library.catalog.refresh()
    entry = call.library.catalog.get(call.args.name)
    if why := entry.load().unreadable:
        raise SkillwardError(f"SKILL.md of '{excerpt(entry.name)}' {why}.")
    target = Target("skill", entry.folder)
    with transaction.lock():
        transaction.history.look(target)
        blamed, decline = blame(transaction.history, target), decline_of(transaction, target)
    numbered = list(enumerate(blamed, 1))

    def lines() -> Iterator[Line]:
        yield from columns(
            [(*_cells(line.change), Styled(str(n), "dim"), line.text) for n, line in numbered]
        )
        if decline:
            yield Styled(f"This skill got worse: {decline}", "yellow")

    data = {
        "skill": entry.name,
        "path": entry.path,
        "lines": [{"line": n, "text": line.text, **_fields(line.change)} for n, line in numbered],
        "decline": decline and {"change": decline.change.id, "message": str(decline)},
    }
    return Reply(data, lines)


def _fields(change: Change | None) -> dict[str, object]:
    known = change.to_json() if change else {}
    return {"change": known.get("id"), **{key: known.get(key) for key in _FIELDS}}


def _cells(change: Change | None) -> tuple[str | Styled, ...]:
    if not change:
        return "", "", "earlier"
    author = change.author
    who = "baseline" if change.action == "baseline" else author.actor
    return (
        Styled(str(change.id), "cyan"),
        Styled(time.strftime("%Y-%m-%d", time.localtime(change.at)), "dim"),
        excerpt(" ".join(filter(None, (who, author.model, author.conversation))), 80),
    )

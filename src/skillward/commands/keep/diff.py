"""`skillward diff`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply, option
from skillward.commands.keep.showing import change_lines, diff_lines
from skillward.errors import SkillwardError
from skillward.history.change import Change
from skillward.history.diffs import diff_trees
from skillward.history.history import History
from skillward.history.transaction import Transaction


@option(
    "change",
    nargs="?",
    metavar="ID",
    help="a change, or a name for its latest change (default: the latest of all)",
)
def run(call: Call) -> Reply:
    history = Transaction(call.library).settled_history()
    change = chosen_change(history, call.args.change)
    diff = diff_trees(history.tree(change.before), history.tree(change.after))
    return Reply(
        {**change.to_json(), "diff": diff},
        lambda: [*change_lines([change]), "", *diff_lines(diff.replace("\r\n", "\n"))],
    )


def chosen_change(history: History, word: str | None) -> Change:
    """A number is a change's id, unless there is no such change and a skill has that name."""
    if word and word.isascii() and word.isdigit() and len(word) < 19:
        is_name = any(name == word for _, name in history.targets())
        if not is_name or history.where("id = ?", int(word)):
            return history.get(int(word))
    targets = history.named(word) if word else [target for target, _ in history.targets()]
    if change := history.latest(targets):
        return change
    raise SkillwardError("No change is on record.")

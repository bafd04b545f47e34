"""`skillward merge`"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.keep.showing import change_lines
from skillward.curation.merging.merge import Merge, make_merge, plan_merge
from skillward.history.change import Change
from skillward.history.transaction import Transaction


@option("names", nargs="+", metavar="SKILL", help="two or more skills")
@option(
    "--into",
    required=True,
    metavar="NAME",
    help="a new name or one of them, to be composed; or another skill, to be taken as it is",
)
@option("--dry-run", action="store_true", help="prove it, and write nothing")
@option("--force", action="store_true", help="accept what would be dropped")
def run(call: Call) -> Reply:
    args, transaction = call.args, Transaction(call.library)
    with transaction.lock():
        merge = plan_merge(call.library, args.names, args.into)
        is_broken = any(finding.blocking for finding in merge.findings)
        passes = not is_broken and (args.force or not merge.gaps)
        changes = make_merge(transaction, merge) if passes and not args.dry_run else []
    data = {
        "into": merge.merged.name,
        "path": merge.merged.folder,
        "removes": [move.name for move in merge.moves],
        "success": passes,
        "applied": bool(changes),
        "dropped": merge.gaps,
        "findings": [finding.to_json() for finding in merge.findings],
        "followers": merge.followers,
        "notes": merge.notes,
        "changes": [change.to_json() for change in changes],
    }
    return Reply(data, lambda: _lines(merge, changes, passes), exit_code=0 if passes else 1)


def _lines(merge: Merge, changes: Sequence[Change], passes: bool) -> Iterator[Line]:
    name = merge.merged.name
    if not merge.gaps:
        yield Styled(
            f"Every command, code block, link, file and prompt is kept by '{name}'.", "green"
        )
    yield from (Styled(f"Dropped: {gap}", "red") for gap in merge.gaps)
    yield from (Styled(str(f), "red" if f.blocking else "yellow") for f in merge.findings)
    yield from (f"The {follower} follows." for follower in merge.followers)
    yield from merge.notes
    if changes:
        yield from change_lines(changes)
        yield Styled(f"`skillward undo {changes[0].id}` puts all of it back.", "dim")
    elif passes:
        yield Styled("This was a dry run.", "dim")
    elif any(finding.blocking for finding in merge.findings):
        yield f"Nothing was changed: '{name}' would have an error that no source has."
    else:
        yield "Nothing was changed. Mend these, or accept the loss with `--force`."

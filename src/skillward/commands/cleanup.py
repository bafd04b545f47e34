"""The verbs that keep a library small and sound, and `blame`, which says how it got this way."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from skillward.commands.history import change_lines
from skillward.commands.interface import Call, Line, Reply, Style, Styled, option
from skillward.commands.render import columns, in_words, local_time, tallied
from skillward.errors import UsageError
from skillward.history.change import Change
from skillward.rules.reference import known_rule
from skillward.text.display import counted, excerpt
from skillward.text.secrets import masked_excerpt

if TYPE_CHECKING:
    from skillward.curation.clusters import Cluster
    from skillward.curation.mending import Mending
    from skillward.curation.merging import Merge
    from skillward.curation.pruning import Cut
    from skillward.curation.survey import Survey

_STYLES: dict[str, Style] = {"active": "green", "archive": "red"}
_BLAME_FIELDS = ("at", "action", "actor", "model", "conversation")
_ON_SCREEN = 15


def surveyed(call: Call, names: Sequence[str] = ()) -> Survey:
    return call.library.survey(names, call.progress, may_fork=call.host_library is None)


@option("names", nargs="*", metavar="NAME", help="only these skills")
@option("--rule", action="append", metavar="ID", help="only this rule's findings")
@option("--slim", action="store_true", help="only move detail into references/, with no model")
@option("--limit", type=int, metavar="N", help="stop after N drafts")
@option("--timeout", type=float, default=180, metavar="SECONDS", help="for each answer")
def mend(call: Call) -> Reply:
    args, rules = call.args, [*map(known_rule, call.args.rule or ())]
    if (args.limit is not None and args.limit < 1) or not 0 < args.timeout <= 3600:
        raise UsageError("--limit takes a number from 1 up, and --timeout one up to 3600.")
    survey, bar = surveyed(call, args.names), partial(call.progress, long_from=1)
    how = {"slim": args.slim, "limit": args.limit, "seconds": args.timeout}
    done = call.library.mend(survey, rules, bar, **how)
    failed = any(mending.error for mending in done)
    return Reply(done, lambda: _mending_lines(survey, done), exit_code=int(failed))


def _mending_lines(survey: Survey, done: Sequence[Mending]) -> Iterator[Line]:
    failures: dict[str, list[str]] = {}
    for one in done:
        if not one.proposal:
            failures.setdefault(one.error or one.skipped, []).append(one.skill)
    for error, names in failures.items():
        yield [Styled(f"No draft for {excerpt(', '.join(names), 200)}. ", "yellow"), error]
    drafts = [one for one in done if one.proposal]
    yield from columns(
        [
            (Styled(str(d.proposal), "cyan"), excerpt(d.skill, 64), in_words(tallied(d.rules)))
            for d in drafts
        ]
    )
    if any(one.error for one in done):
        yield "`skillward waive SKILL RULE --reason TEXT` accepts a finding."
    if drafts:
        yield f"{counted(len(drafts), 'draft')} to approve. Nothing has changed yet."
        yield ["Next: ", Styled(survey.command("pending"), "cyan"), "  to read them"]
    elif not done:
        yield "There is nothing to mend."


@option("--all", action="store_true", help=f"show more than the first {_ON_SCREEN}")
def prune(call: Call) -> Reply:
    cuts = call.library.prune(surveyed(call), partial(call.progress, long_from=5))
    return Reply(cuts, lambda: _cut_lines(cuts, len(cuts) if call.args.all else _ON_SCREEN))


def _cut_lines(cuts: Sequence[Cut], shown: int) -> Iterator[Line]:
    if not cuts:
        yield "There is nothing to archive, merge or slim."
        return
    yield Styled("Tokens that each would have saved over the loads on record:", "dim")
    for cut in cuts[:shown]:
        what = f"  {cut.action} {excerpt(', '.join(cut.skills), 120)}"
        yield [Styled(f"{cut.tokens_saved:>11,}{what}", "bold"), f": {cut.reason}"]
        yield Styled(f"{'':13}{cut.command}", "cyan")
    if rest := cuts[shown:]:
        yield f"`--all` shows the rest: {in_words(tallied(f'to {cut.action}' for cut in rest))}."


@option("names", nargs="+", metavar="NAME")
def archive(call: Call) -> Reply:
    changes = call.library.archive(call.args.names)
    back = Styled("`skillward restore NAME` brings one back.", "dim")
    return Reply([change.to_json() for change in changes], lambda: [*change_lines(changes), back])


@option(
    "--threshold",
    type=float,
    metavar="X",
    help="compare only descriptions, which must be this alike, up to 1",
)
def duplicates(call: Call) -> Reply:
    threshold = call.args.threshold
    if threshold is not None and not 0 < threshold <= 1:
        raise UsageError("--threshold must be over 0, and at most 1.")
    found = call.library.duplicates(threshold)
    data = [
        {
            "skills": [entry.name for entry in cluster.members],
            "paths": [entry.path for entry in cluster.members],
            "similarity": cluster.similarity,
        }
        for cluster in found
    ]
    return Reply(data, lambda: _cluster_lines(found) if found else ["No skills are duplicates."])


def _cluster_lines(found: Sequence[Cluster]) -> Iterator[Line]:
    for cluster in found:
        members = cluster.members
        yield Styled(f"{len(members)} skills, similarity {cluster.similarity:.2f}", "bold")
        yield from columns(
            [("", excerpt(e.name, 64), masked_excerpt(e.description, 70)) for e in members]
        )
        names = [entry.name for entry in cluster.mergeable]
        if len({entry.name for entry in members}) < len(members):
            names = [entry.path for entry in cluster.mergeable]
        command = shlex.join(["skillward", "merge", *names, "--into", *names[:1], "--dry-run"])
        said = "Pinned, bundled, installed and external skills are not merged."
        yield Styled(f"  {command if names[1:] else said}", "dim")


@option("names", nargs="+", metavar="SKILL", help="two or more skills")
@option(
    "--into",
    required=True,
    metavar="NAME",
    help="a new name or one of them, to be composed; or another skill, to be taken as it is",
)
@option("--dry-run", action="store_true", help="prove it, and write nothing")
@option("--force", action="store_true", help="accept what would be dropped")
def merge(call: Call) -> Reply:
    args = call.args
    done = call.library.merge(args.names, args.into, dry_run=args.dry_run, force=args.force)
    data = {
        "into": done.merged.name,
        "path": done.merged.folder,
        "removes": [move.name for move in done.moves],
        "success": done.passes,
        "applied": bool(done.changes),
        "dropped": done.gaps,
        "findings": [finding.to_json() for finding in done.findings],
        "followers": done.followers,
        "notes": done.notes,
        "changes": [change.to_json() for change in done.changes],
    }
    return Reply(data, lambda: _merge_lines(done), exit_code=int(not done.passes))


def _merge_lines(done: Merge) -> Iterator[Line]:
    name, changes = done.merged.name, done.changes
    if not done.gaps:
        yield Styled(
            f"Every command, code block, link, file, safeguard and prompt is kept by '{name}'.",
            "green",
        )
    yield from (Styled(f"Dropped: {gap}", "red") for gap in done.gaps)
    yield from (Styled(str(f), "red" if f.blocking else "yellow") for f in done.findings)
    yield from (f"The {follower} follows." for follower in done.followers)
    yield from done.notes
    if changes:
        yield from change_lines(changes)
        yield Styled(f"`skillward undo {changes[0].id}` puts all of it back.", "dim")
    elif done.passes:
        yield Styled("This was a dry run.", "dim")
    elif any(finding.blocking for finding in done.findings):
        yield f"Nothing was changed: '{name}' would have an error that no source has."
    else:
        yield "Nothing was changed. Mend these, or accept the loss with `--force`."


@option("--apply", action="store_true", help="do it (default: a dry run)")
def lifecycle(call: Call) -> Reply:
    done = call.library.lifecycle(apply=(apply := call.args.apply))

    def lines() -> Iterator[Line]:
        alike: dict[tuple[str, str], list[str]] = {}
        for each in done:
            alike.setdefault((each.action, each.reason), []).append(excerpt(each.name, 64))
        for (action, reason), names in alike.items():
            which = names[0] if len(names) == 1 else counted(len(names), "skill")
            yield [Styled(action, _STYLES.get(action, "yellow")), f"  {which}: {reason}"]
            if len(names) > 1:
                yield Styled(f"  {excerpt(', '.join(names), 300)}", "dim")
        if any(each.action == "stale" for each in done):
            yield Styled("`skillward prune` ranks what is worth archiving.", "dim")
        if not done:
            yield "There is nothing to do."
        elif not apply:
            yield Styled("This was a dry run. `--apply` does it.", "dim")
        elif any(each.action == "archive" for each in done):
            yield Styled("`skillward restore NAME` brings an archived skill back.", "dim")

    return Reply({"applied": apply, "transitions": done}, lines)


@option("name", metavar="SKILL", help="a skill's name")
def blame(call: Call) -> Reply:
    call.library.catalog.refresh()
    blamed, decline = call.library.blame(entry := call.library.catalog.get(call.args.name))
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
        "lines": [
            {"line": n, "text": line.text, **_change_fields(line.change)} for n, line in numbered
        ],
        "decline": decline and {"change": decline.change.id, "message": str(decline)},
    }
    return Reply(data, lines)


def _change_fields(change: Change | None) -> dict[str, object]:
    known = change.to_json() if change else {}
    return {"change": known.get("id"), **{key: known.get(key) for key in _BLAME_FIELDS}}


def _cells(change: Change | None) -> tuple[str | Styled, ...]:
    if not change:
        return "", "", "earlier"
    author = change.author
    who = "baseline" if change.action == "baseline" else author.actor
    return (
        Styled(str(change.id), "cyan"),
        Styled(local_time(change.at, date_only=True), "dim"),
        excerpt(" ".join(filter(None, (who, author.model, author.conversation))), 80),
    )

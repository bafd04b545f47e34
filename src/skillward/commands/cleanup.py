"""The verbs that clean a library up: `mend`, `prune` and `archive`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from skillward.commands.history import change_lines
from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.render import columns, in_words, tallied
from skillward.errors import UsageError
from skillward.rules.reference import known_rule
from skillward.text.display import counted, excerpt

if TYPE_CHECKING:
    from skillward.curation.concerns import Survey
    from skillward.curation.mending import Mending
    from skillward.curation.pruning import Cut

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
    survey = surveyed(call, args.names)
    how = {"slim": args.slim, "limit": args.limit, "seconds": args.timeout}
    bar = partial(call.progress, label="Drafting", long_from=1)
    done = call.library.mend(survey, rules, progress=bar, **how)
    failed = any(mending.error for mending in done)
    return Reply(done, lambda: _mending_lines(survey, done), exit_code=int(failed))


@option("--all", action="store_true", help=f"show more than the first {_ON_SCREEN}")
def prune(call: Call) -> Reply:
    cuts = call.library.prune(surveyed(call))
    return Reply(cuts, lambda: _cut_lines(cuts, len(cuts) if call.args.all else _ON_SCREEN))


@option("names", nargs="+", metavar="NAME")
def archive(call: Call) -> Reply:
    changes = call.library.archive(call.args.names)
    back = Styled("`skillward restore NAME` brings one back.", "dim")
    return Reply([change.to_json() for change in changes], lambda: [*change_lines(changes), back])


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

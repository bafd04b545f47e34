"""`skillward propose`"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Line, Reply, Styled, option, options
from skillward.commands.keep.showing import diff_lines
from skillward.curation.lessons.block import sentences
from skillward.curation.proposals import ModelDraft, draft
from skillward.curation.report import Report, Totals, report
from skillward.errors import SkillwardError
from skillward.history.transaction import Transaction
from skillward.services.chat import ChatError, second_model
from skillward.text.display import counted


@dataclass(frozen=True)
class Action:
    kind: str
    description: str


@dataclass(frozen=True)
class Proposal:
    """In curator-evolver's format."""

    skill_name: str
    evidence_summary: Totals
    grounding_event_count: int
    proposed_actions: list[Action]
    model_draft: ModelDraft | None
    schema_version: str = "0.2"
    dry_run: bool = True
    requires_human_approval: bool = True
    mutation_allowed: bool = False


def add_flags(parser: ArgumentParser) -> None:
    flags.add_days(parser, 30)
    parser.add_argument(
        "--draft-with-model",
        action="store_true",
        help="send the skill and its failures to the second model, and queue its edit",
    )
    parser.add_argument(
        "--model-timeout",
        type=flags.number(1, 3600),
        default=180,
        metavar="SECONDS",
        help="(default: 180)",
    )
    flags.add_commands(parser)


@option("skill", metavar="NAME")
@options(add_flags)
def run(call: Call) -> Reply:
    name = call.library.catalog.get(call.args.skill).name
    found = report(call.library, call.args.days, name)
    drafted = _drafted(call, found) if call.args.draft_with_model else None
    proposal = Proposal(name, found.summary, found.summary.skill_events, _actions(found), drafted)
    return Reply(proposal, lambda: _lines(proposal), exit_code=int(bool(drafted and drafted.error)))


def _drafted(call: Call, found: Report) -> ModelDraft:
    library, commands = call.library, flags.commands(call)
    try:
        if not (chat := second_model(library.settings)):
            raise ChatError("There is no model. Run this inside Hermes, or set `second_model_url`.")
        entry = library.catalog.get(call.args.skill)
        return draft(Transaction(library), entry, found, chat, call.args.model_timeout, commands)
    except SkillwardError as error:
        return ModelDraft(False, error=str(error))


def _actions(found: Report) -> list[Action]:
    lessons = [lesson for held in found.lessons.values() for lesson in held]
    actions = [Action("add-lesson", line.removeprefix("- ")) for line in sentences(lessons)]
    if (failures := found.summary.error_events) and not actions:
        said = f"{counted(failures, 'call')} failed, and no fix has recurred. Review its steps."
        return [Action("patch-troubleshooting", said)]
    return actions or [Action("no-change", "Nothing is on record against it.")]


def _lines(proposal: Proposal) -> Iterator[Line]:
    yield from (Styled(f"# Proposal for {proposal.skill_name}", "bold"), "")
    yield from (f"- {action.kind}: {action.description}" for action in proposal.proposed_actions)
    yield ""
    if drafted := proposal.model_draft:
        yield from diff_lines(drafted.text)
        yield from (Styled(line, "red") for line in drafted.error.splitlines())
        if drafted.proposal:
            yield f"The draft waits for you: `skillward approve {drafted.proposal}`."
        elif not drafted.error:
            yield "The model would change nothing."
    yield "No skill was changed."

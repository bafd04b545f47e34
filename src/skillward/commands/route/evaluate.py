"""`skillward eval`"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from typing import get_args

from skillward.commands.interface import Call, Line, Reply, Styled, options
from skillward.commands.render import columns
from skillward.commands.route.ranked import read_prompts
from skillward.errors import SkillwardError, UsageError
from skillward.profile import strings
from skillward.routing.accuracy import Accuracy, Case, Share, measure
from skillward.routing.ranking.labels import from_examples, from_history
from skillward.routing.router import Mode, Router
from skillward.text.display import counted, excerpt

_SHOWN_MISSES = 10


def arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--file",
        metavar="FILE",
        help="JSON Lines, each with `prompt`, `skills` and optionally `not_skills` "
        "(default: the trigger examples in the skills)",
    )
    source.add_argument(
        "--history", action="store_true", help="use the skills that past Hermes prompts loaded"
    )
    parser.add_argument(
        "--mode", choices=get_args(Mode), help="instead of the setting routing_mode"
    )


@options(arguments)
def run(call: Call) -> Reply:
    router, mode = Router(call.library), call.args.mode
    offered = router.available().entries.keys() - router.available().withheld
    cases = list(_cases(call))
    usable = [case for case in cases if not case.skills or case.skills & offered]
    if not usable:
        raise SkillwardError(
            "Found no prompts for the skills of this library. Give some with `--file FILE` or "
            "`--history`, or list them under `triggers` in a skill's frontmatter."
        )
    router.prepare(mode)
    routes = [router.route(case.prompt, mode=mode) for case in call.progress(usable, "Routing")]
    accuracy, skipped = measure(usable, routes), len(cases) - len(usable)
    worst = next((route for route in routes if route.fallback), routes[0])
    fallback = worst.fallback._asdict() if worst.fallback else None
    data = asdict(accuracy) | {"skipped": skipped, "mode": worst.mode, "fallback": fallback}
    notes = [f"{fallback['detail']} Ranked in {worst.mode} mode."] if fallback else []
    if skipped:
        notes.append(f"Skipped {counted(skipped, 'prompt')} for skills that are not offered.")
    if not (call.args.file or call.args.history):
        notes.append("Examples are part of the skills' own text, so real prompts will score lower.")
    return Reply(data, lambda: _lines(accuracy, notes))


def _cases(call: Call) -> Iterator[Case]:
    catalog = call.library.catalog

    def names(labels: object) -> frozenset[str]:
        return frozenset(e.name if (e := catalog.find(name)) else name for name in strings(labels))

    if call.args.file:
        for number, row in read_prompts(call.args.file):
            if "skills" not in row and "not_skills" not in row:
                raise UsageError(
                    f'{call.args.file}, line {number} has no "skills". '
                    'Write `"skills": []` where no skill should be chosen.'
                )
            yield Case(row["prompt"], names(row.get("skills")), names(row.get("not_skills")))
    elif call.args.history:
        if not call.profile.hermes_home:
            raise UsageError("`--history` needs Hermes. Set HERMES_HOME to its folder.")
        for prompt, loaded in from_history(call.profile.hermes_home / "state.db"):
            yield Case(prompt, names(loaded))
    else:
        for entry in catalog.entries:
            for prompt in from_examples(entry.load()):
                yield Case(prompt, frozenset({entry.name}))


def _lines(accuracy: Accuracy, notes: list[str]) -> Iterator[Line]:
    shares: dict[str, Share] = {
        "The right skill is first": accuracy.first,
        "… is among the first four": accuracy.first_four,
        "… is the primary skill": accuracy.chosen,
        "Abstains where no skill fits": accuracy.abstained,
        "Chooses a skill that it must not": accuracy.violations,
    }
    yield from columns(
        [
            (
                label,
                Styled(f"{share.count / share.of:4.0%}", "bold"),
                f"{share.count} of {share.of}",
            )
            for label, share in shares.items()
            if share.of
        ]
    )
    yield from (Styled(note, "dim") for note in notes)
    for miss in accuracy.misses[:_SHOWN_MISSES]:
        yield ""
        yield excerpt(miss.prompt, 100)
        wanted = " or ".join(miss.expected) or "something else"
        yield Styled(f"  wanted {wanted}, got {miss.got or 'nothing'}", "yellow")
    if accuracy.misses:
        yield ""
        total = counted(len(accuracy.misses), "miss", "misses")
        yield f"{total}. `skillward why SKILL PROMPT` explains one; `--json` lists all."

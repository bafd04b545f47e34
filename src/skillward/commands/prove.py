"""`skillward prove`: whether a skill helps, and whether an edit made it worse."""

from __future__ import annotations

import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from skillward.commands.history import change_lines, diff_lines
from skillward.commands.interface import Call, Line, Reply, Style, Styled, option, options
from skillward.commands.render import columns
from skillward.commands.setup import agrees
from skillward.errors import UsageError
from skillward.proof.formats import write_results
from skillward.proof.prover import Cost, Prover
from skillward.proof.records import Proof
from skillward.text.display import counted, excerpt

_STYLES: dict[str, Style] = {"helps": "green", "harms": "red", "undecided": "yellow"}
_MEASURES = {
    "pass_rate": ("Passed", "{:.0%}"),
    "consistency": ("Same in every run", "{:.0%}"),
    "loaded": ("Skill loaded", "{:.0%}"),
    "tokens": ("Tokens a run", "{:,.0f}"),
    "seconds": ("Seconds a run", "{:.1f}"),
}


def _up_to(most: int) -> Any:
    def number(word: str) -> int:
        if not (word.isdecimal() and 0 < int(word) <= most):
            raise ArgumentTypeError(f"takes a number from 1 to {most:,}")
        return int(word)

    return number


def _modes(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    for flag, meaning in {
        "--bisect": "find the change that made it worse",
        "--draft": "have your model draft cases, for you to approve",
        "--waiting": "prove the edits that `prove_edits` holds",
    }.items():
        either.add_argument(flag, action="store_true", help=meaning)


@option("name", nargs="?", metavar="NAME")
@option(
    "--against",
    default="none",
    metavar="none|ID",
    help="no skill (the default), or the version that this change left",
)
@option("--agent", choices=("hermes", "claude-code", "codex", "model"), help="what runs the cases")
@option("--runs", type=_up_to(100), metavar="N", help="of each case (default: 2 to 6, as needed)")
@option("--jobs", type=_up_to(32), default=2, metavar="N", help="runs at once (default: 2)")
@option("--budget", type=_up_to(10**10), metavar="TOKENS", help="stop after so many")
@option("--output", type=Path, metavar="DIR", help="where benchmark.json and junit.xml go")
@option("--yes", "-y", action="store_true", help="do not ask before spending tokens")
@options(_modes)
def prove(call: Call) -> Reply:
    args, library = call.args, call.library
    if args.waiting:
        told = library.prove_waiting()
        return Reply(told, lambda: told or ["There is nothing new to say of any waiting edit."])
    if not args.name:
        raise UsageError("Name the skill to prove.")
    if args.draft:
        return _draft(call)
    prover = library.prover(
        args.name, args.agent, runs=args.runs, jobs=args.jobs, budget=args.budget
    )
    if call.show_progress:
        prover.progress = lambda runs: print(f"{counted(runs, 'run')}", end="\r", file=sys.stderr)
    if args.bisect:
        return _bisect(call, prover)
    arms = library.arms(prover, args.against)
    go = _may_spend(call, cost := prover.cost(*arms))
    return _reply(call, prover, prover.compare(*arms, run=go), cost, go)


def _bisect(call: Call, prover: Prover) -> Reply:
    library = call.library
    versions = library.versions(prover, call.args.against)
    cost = prover.cost(*(ends := (versions[-1], versions[0])))
    most = min(len(versions), 2 * len(versions).bit_length())
    cost = replace(cost, runs=cost.runs * most // 2, tokens=cost.tokens * most // 2)
    if not _may_spend(call, cost):
        return _reply(call, prover, prover.compare(*ends, run=False), cost, False)
    found = prover.bisect(versions)
    reply = _reply(call, prover, found.proof, cost, True)
    if "error" in reply.data:
        return replace(reply, data=reply.data | {"change": None})
    if found.change is None:
        lines: list[Line] = ["No change was found to have made it worse."]
        return Reply(reply.data | {"change": None}, lambda: [*reply.lines(), *lines])
    folders = (word for folder in call.args.skills for word in ("--skills", folder))
    undo = shlex.join(["skillward", "undo", str(found.change), *folders])
    change = library.change(found.change)
    lines = ["", "This change made it worse:", *change_lines([change])]
    lines += [*diff_lines(library.span(change).diff), f"`{undo}` takes it back."]
    data = reply.data | {"change": found.change, "undo": undo}
    return Reply(data, lambda: [*reply.lines(), *lines], exit_code=1)


def _draft(call: Call) -> Reply:
    """Not even --yes saves cases that nobody has seen."""
    library = call.library
    number = str(library.draft_cases(call.args.name, call.args.agent))
    (proposal,) = library.pending([number])
    shown = list(diff_lines(proposal["diff"]))
    if not call.args.json and sys.stdin.isatty() and agrees("Save these cases?", shown):
        (done,) = library.approve([number])
        return Reply(done, lambda: [done["error"] or "Saved."], int(bool(done["error"])))
    advice = f"Nothing is saved yet. `skillward approve {number}` saves these; `reject` drops them."
    return Reply(proposal, lambda: [*shown, advice])


def _may_spend(call: Call, cost: Cost) -> bool:
    if call.args.yes and cost.runs and not call.args.json:
        print(_in_words(cost), file=sys.stderr)
    if call.args.yes or not cost.runs:
        return True
    return not call.args.json and sys.stdin.isatty() and agrees("Go ahead?", [_in_words(cost)])


def _in_words(cost: Cost) -> str:
    model = f" with {excerpt(cost.model, 80)}" if cost.model else ""
    return (
        f"{counted(cost.cases, 'case')} by `{cost.agent}`{model}: at most "
        f"{counted(cost.runs, 'run')} and about {cost.tokens:,} tokens. "
        f"The budget is {cost.budget:,}."
    )


def _reply(call: Call, prover: Prover, proof: Proof, cost: Cost, ran: bool) -> Reply:
    data = msgspec.to_builtins(proof) | {"cost": cost, "tokens_spent": sum(prover.spent)}
    if not ran:
        said = "Nothing was run. --yes goes ahead."
        return Reply(data | {"reason": said}, lambda: [_in_words(cost), said], exit_code=2)
    if proof.verdict == "undecided" and not prover.made and (proof.unfinished or not cost.cases):
        error = f"No run could be made: {prover.problem or proof.cases[0].not_run}."
        return Reply(data | {"error": error}, lambda: [Styled(error, "red")], exit_code=1)
    skill = prover.skill.folder
    folder = call.args.output or call.profile.cache / "proofs" / skill.name
    files = write_results(proof, skill, folder.expanduser())
    last = Styled(f"{counted(sum(prover.spent), 'token')} spent. Results: {folder}", "dim")
    return Reply(
        data | {"files": files}, lambda: [*_lines(proof), last], int(proof.verdict == "harms")
    )


def _lines(proof: Proof) -> Iterator[Line]:
    yield [
        f"{excerpt(proof.skill, 64)}: ",
        Styled(proof.verdict, _STYLES.get(proof.verdict, "bold")),
    ]
    if proof.baseline.pass_rate is not None:
        points = (round(100 * value) for value in (proof.difference, *proof.interval))
        yield "{:+d} points (95% interval: {:+d} to {:+d})".format(*points)
        heads = (
            ("with", "without") if proof.against == "none" else ("this", f"change {proof.against}")
        )
        rows = [("", *heads)]
        for name, (label, form) in _MEASURES.items():
            values = (getattr(arm, name) for arm in (proof.candidate, proof.baseline))
            ours, theirs = ("" if value is None else form.format(value) for value in values)
            rows += [(label, ours, theirs)] if ours else []
        for case in (case for case in proof.cases if case.baseline):
            arms = (case.candidate, case.baseline)
            ours, theirs = (f"{sum(run.score for run in arm):.3g}/{len(arm)}" for arm in arms)
            rows.append((f"  {excerpt(case.id, 20)}: {excerpt(case.prompt, 50)}", ours, theirs))
        yield from ("", *columns(rows), "")
    if proof.triggers[1]:
        yield "Loaded when it should be, and only then, in {} of {} runs.".format(*proof.triggers)
    yield from filter(None, [proof.reason])

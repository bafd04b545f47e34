"""The verbs that choose skills for prompts: `route`, `why`, `eval` and `refresh`."""

import json
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from skillward.commands.interface import Call, Line, Reply, Styled, option, options
from skillward.commands.render import columns
from skillward.errors import UsageError
from skillward.profile import strings
from skillward.routing.accuracy import Accuracy, Case, Source
from skillward.routing.explanation import Explanation
from skillward.routing.plan import Mode, Route
from skillward.text.display import counted, excerpt

_SHOWN_TERMS = 8
_SHOWN_MISSES = 10
_mode = option("--mode", choices=get_args(Mode), help="instead of the setting routing_mode")


def read_json_lines(file: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of the file, with its line number."""
    try:
        data = Path(file).expanduser().read_bytes()
        text = data.decode(json.detect_encoding(data))
    except (OSError, UnicodeDecodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise UsageError(f"{file} cannot be read: {reason}.") from error
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{file}, line {number} is not JSON: {error}.") from error
        if not isinstance(row, dict):
            raise UsageError(f"{file}, line {number} must be an object.")
        yield number, row


def _read_prompts(file: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, row in read_json_lines(file):
        if not isinstance(row.get("prompt"), str):
            raise UsageError(f'{file}, line {number} must be an object with a "prompt" string.')
        yield number, row


@option("prompt", nargs="*", metavar="PROMPT")
@option("--batch", metavar="FILE", help="JSON Lines, each with `id` and `prompt`")
@_mode
def route(call: Call) -> Reply:
    args, library = call.args, call.library
    if bool(args.prompt) == bool(args.batch):
        raise UsageError("Give either a prompt or `--batch FILE`.")
    if not args.batch:
        found = library.route(" ".join(args.prompt), mode=args.mode, wait=True)
        return Reply(found.to_json(), lambda: _route_lines(found))
    results = [
        {"id": row.get("id", number)}
        | library.route(row["prompt"], mode=args.mode, wait=not place).to_json()
        for place, (number, row) in enumerate(list(_read_prompts(args.batch)))
    ]
    return Reply(
        results,
        lambda: columns([(str(r["id"]), r["primary"] or "-") for r in results]),
        json_lines=True,
    )


def _route_lines(route: Route) -> Iterator[Line]:
    if route.fallback:
        yield Styled(f"{route.fallback.detail} Ranked in {route.mode} mode.", "yellow")
    if route.primary:
        yield [Styled(route.primary, "bold"), f" ({route.confidence} confidence)"]
    elif route.plan.policy == "blocked":
        yield "No skill can be used."
    else:
        yield "No skill is sure to fit." if route.suggested else "No skill fits."
    if route.supporting:
        yield f"with {', '.join(route.supporting)}"
    if route.suggested:
        yield f"may fit: {', '.join(route.suggested)}"
    yield from (Styled(f"{s.name}: {s.caveat}", "yellow") for s in route.steps if s.caveat)
    yield from route.plan.notes
    shown = [candidate for candidate in route.candidates[:5] if candidate.score >= 0.05]
    yield from columns([("", f"{c.score:5.1f}", c.name) for c in shown])


@option("skill", metavar="SKILL")
@option("prompt", nargs="+", metavar="PROMPT")
@_mode
def why(call: Call) -> Reply:
    found = call.library.why(call.args.skill, " ".join(call.args.prompt), call.args.mode)
    return Reply(found, lambda: _why_lines(found))


def _why_lines(why: Explanation) -> Iterator[Line]:
    if why.fallback:
        yield Styled(f"{why.fallback['detail']} Ranked in {why.mode} mode.", "yellow")
    place = f"ranks {why.rank}" if why.rank else "is not among the candidates"
    score = f"with a score of {why.score:g}; it needs {why.threshold:g}"
    yield [Styled(why.skill, "bold"), f" {place}, {score}."]
    if why.first and why.first != why.skill:
        yield f"{why.first} comes first."
    if why.similarity is not None:
        yield f"Its cosine with the prompt is {why.similarity:.2f}."
    if why.terms:
        yield ""
        yield from columns(
            [
                ("", f"{term.share:4.0%}", term.word, Styled(f"in its {term.where}", "dim"))
                for term in why.terms[:_SHOWN_TERMS]
            ]
        )
    if why.held_back:
        yield ""
        yield [Styled(f"{why.held_back}: ", "yellow"), why.advice]


def _sources(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--file",
        metavar="FILE",
        help="JSON Lines, each with `prompt`, `skills` and optionally `not_skills` "
        "(default: the skills' trigger examples, and the requests on their cards)",
    )
    source.add_argument(
        "--history", action="store_true", help="use the skills that past prompts loaded"
    )


@options(_sources)
@_mode
def evaluate(call: Call) -> Reply:
    args = call.args
    source: Source = "history" if args.history else "examples"
    cases = list(_cases(args.file)) if args.file else source
    accuracy = call.library.evaluate(cases, args.mode, lambda due: call.progress(due, "Routing"))
    return Reply(accuracy, lambda: _evaluate_lines(accuracy, cases == "examples"))


def _cases(file: str) -> Iterator[Case]:
    for number, row in _read_prompts(file):
        if "skills" not in row and "not_skills" not in row:
            raise UsageError(
                f'{file}, line {number} has no "skills". '
                'Write `"skills": []` where no skill should be chosen.'
            )
        skills, not_skills = (frozenset(strings(row.get(key))) for key in ("skills", "not_skills"))
        yield Case(row["prompt"], skills, not_skills)


def _evaluate_lines(accuracy: Accuracy, from_examples: bool) -> Iterator[Line]:
    shares = {
        "The right skill is first": accuracy.first,
        "… is among the first four": accuracy.first_four,
        "… is the primary skill": accuracy.chosen,
        "… is among the three that are offered": accuracy.offered,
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
    if accuracy.fallback:
        yield Styled(f"{accuracy.fallback['detail']} Ranked in {accuracy.mode} mode.", "dim")
    if accuracy.skipped:
        skipped = counted(accuracy.skipped, "prompt")
        yield Styled(f"Skipped {skipped} for skills that are not offered.", "dim")
    if from_examples:
        yield Styled("These examples are in the index, so real prompts will score lower.", "dim")
    for miss in accuracy.misses[:_SHOWN_MISSES]:
        yield ""
        yield excerpt(miss.prompt, 100)
        wanted = " or ".join(miss.expected) or "something else"
        yield Styled(f"  wanted {wanted}, got {miss.got or 'nothing'}", "yellow")
    if accuracy.misses:
        yield ""
        total = counted(len(accuracy.misses), "miss", "misses")
        yield f"{total}. `skillward why SKILL PROMPT` explains one; `--json` lists all."


@option("--wait", action="store_true", help="rebuild the index, and finish embedding and mirroring")
def refresh(call: Call) -> Reply:
    done = call.library.refresh_index(rebuild=call.args.wait)

    def lines() -> Iterator[Line]:
        skills = counted(done["skills"], "skill")
        yield f"The index is up to date: {skills}, {done['indexed']:,} read again."
        if done["mirrored"] is not None:
            yield f"{counted(done['mirrored'], 'skill')} changed in OpenViking."
        if not call.args.wait and call.library.settings.routing_mode in ("embedding", "hybrid"):
            yield "Embeddings are made in the background at the next prompt, or now with --wait."
        yield from (Styled(failure, "red") for failure in done["failures"])

    return Reply(done, lines, exit_code=int(bool(done["failures"])))

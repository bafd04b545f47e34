"""`skillward route`, and `recommend`, which is skill-router's name for it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import get_args

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.render import columns
from skillward.commands.route.ranked import read_prompts
from skillward.errors import UsageError
from skillward.routing.plan import Route
from skillward.routing.router import Mode, Router


@option("prompt", nargs="*", metavar="PROMPT")
@option("--batch", metavar="FILE", help="JSON Lines, each with `id` and `prompt`")
@option("--mode", choices=get_args(Mode), help="instead of the setting routing_mode")
def run(call: Call) -> Reply:
    args = call.args
    if bool(args.prompt) == bool(args.batch):
        raise UsageError("Give either a prompt or `--batch FILE`.")
    rows = list(read_prompts(args.batch)) if args.batch else []
    router = Router(call.library)
    router.prepare(args.mode)
    if not args.batch:
        route = router.route(" ".join(args.prompt), mode=args.mode)
        return Reply(route.to_json(), lambda: _lines(route))
    results = [
        {"id": row.get("id", number), **router.route(row["prompt"], mode=args.mode).to_json()}
        for number, row in rows
    ]
    return Reply(
        results,
        lambda: columns([(str(r["id"]), r["primary"] or "-") for r in results]),
        json_lines=True,
    )


def _lines(route: Route) -> Iterator[Line]:
    if route.fallback:
        yield Styled(f"{route.fallback.detail} Ranked in {route.mode} mode.", "yellow")
    if route.primary:
        yield [Styled(route.primary, "bold"), f" ({route.confidence} confidence)"]
    else:
        yield "No skill can be used." if route.plan.policy == "blocked" else "No skill fits."
    if route.supporting:
        yield f"with {', '.join(route.supporting)}"
    yield from (Styled(f"{s.name}: {s.caveat}", "yellow") for s in route.steps if s.caveat)
    yield from route.plan.notes
    shown = [candidate for candidate in route.candidates[:5] if candidate.score >= 0.05]
    yield from columns([("", f"{c.score:5.1f}", c.name) for c in shown])

"""What the router's reports share."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from skillward.commands.interface import Line, Reply, Style, Styled
from skillward.commands.render import columns
from skillward.routing.diagnostics import Check
from skillward.routing.readiness import Status

NO_TURNS = "No turn has been routed yet."
READINESS: Mapping[Status, Style] = {
    "ready": "green",
    "unknown": "dim",
    "setup_required": "yellow",
    "dependency_missing": "yellow",
    "broken": "red",
    "disabled": "dim",
}
_LEVELS: Mapping[str, Style] = {"PASS": "green", "SKIP": "dim", "WARN": "yellow", "BLOCKED": "red"}


def count_argument(parser: ArgumentParser, most: int) -> None:
    def count(text: str) -> int:
        if text == "last":
            return 1
        if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= most):
            raise ArgumentTypeError(f"give `last` or a number from 1 to {most}")
        return int(text)

    parser.add_argument(
        "count", nargs="?", type=count, default=20, help=f"`last`, or 1 to {most} (default: 20)"
    )


def facts(rows: Mapping[str, object]) -> list[Line]:
    """Labels and values in two columns, without those that are empty."""
    shown = ((label, value) for label, value in rows.items() if value not in (None, ""))
    return columns([(Styled(label, "dim"), str(value)) for label, value in shown])


def tallied(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(filter(None, values)).most_common())


def in_words(counts: Mapping[str, int]) -> str:
    """`3 ready, 1 broken`."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def checks_reply(checks: Sequence[Check], label: str, verdicts: tuple[str, str, str]) -> Reply:
    """`verdicts` are the words for the exit codes 0, 1 and 2."""
    code = max({"WARN": 1, "BLOCKED": 2}.get(check.status, 0) for check in checks)
    rows = [(Styled(c.status, _LEVELS[c.status]), c.name, c.detail) for c in checks]
    return Reply(
        {label.lower(): verdicts[code], "checks": [check._asdict() for check in checks]},
        lambda: [*columns(rows), "", Styled(f"{label}: {verdicts[code]}", "bold")],
        code,
    )

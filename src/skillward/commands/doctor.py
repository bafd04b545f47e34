"""`skillward doctor`"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from skillward.commands.interface import Call, Reply, Style, Styled
from skillward.commands.render import columns
from skillward.health import Check
from skillward.install.doctor import diagnose

_STYLES: Mapping[str, Style] = {"PASS": "green", "SKIP": "dim", "WARN": "yellow", "BLOCKED": "red"}


def doctor(call: Call) -> Reply:
    return checks_reply(diagnose(call.library), "Overall", ("PASS", "WARN", "BLOCKED"))


def checks_reply(checks: Sequence[Check], label: str, verdicts: tuple[str, str, str]) -> Reply:
    """`verdicts` are the words for the exit codes 0, 1 and 2."""
    code = max({"WARN": 1, "BLOCKED": 2}.get(check.status, 0) for check in checks)
    rows = [(Styled(c.status, _STYLES[c.status]), c.name, c.detail) for c in checks]
    return Reply(
        {label.lower(): verdicts[code], "checks": [check._asdict() for check in checks]},
        lambda: [*columns(rows), "", Styled(f"{label}: {verdicts[code]}", "bold")],
        code,
    )

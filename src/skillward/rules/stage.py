"""What a stage gives: a rule that runs the skill, or asks a server about it."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from skillward.rules.finding import Finding
from skillward.store.verdicts import TestOutcome

Stage = Literal["tests", "examples", "review", "endpoints"]

_TEST_KEY = re.compile(r"test.?co?m|command$|cmd$|expected.output", re.IGNORECASE)  # or a near miss


@dataclass(frozen=True)
class StageResult:
    stage: Stage
    summary: str = ""
    """What was done. Empty if nothing was, and then an earlier result stays on record."""
    findings: tuple[Finding, ...] = ()
    not_run: tuple[str, ...] = ()
    """Why some or all of it was not done."""
    missed: bool = False
    """Whether it was asked for, had work to do, and could not be done."""
    runs: tuple[TestOutcome, ...] = ()
    consistency: float | None = None
    programs: Mapping[str, str | None] = field(default_factory=dict)
    """The programs that a run rested on, each with the identity of its binary."""
    reviewer: str = ""
    independent: bool = False
    at: float = field(default_factory=time.time)

    def to_json(self) -> dict[str, object]:
        data: dict[str, object] = {"stage": self.stage, "summary": self.summary}
        if self.stage == "review":
            data |= {"model": self.reviewer or None, "independent": self.independent}
        return data


def declares_tests(fields: Mapping[str, Any]) -> bool:
    """Skills also use `verification` for prose, which is no test. A misplaced one is one."""
    written = fields.get("verification")
    return "'test_command':" in repr(fields) or any(
        isinstance(item, Mapping) and any(_TEST_KEY.match(str(key)) for key in item)
        for item in (written if isinstance(written, list) else [written])
    )

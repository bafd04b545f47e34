"""A test passes, and yet prints something of another shape each time.

`verify --run --repeat N` compares every pair of runs. A pair scores 1 if it is the same, 0.7 if
only values differ, 0.4 if the structure of the output differs, and 0 if the exit status does.
Timestamps, durations, addresses and temporary paths are ignored. A test's score is the mean of its
pairs, and the skill's `consistency_score` is that of its worst test. Under 0.7 is a warning.
"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.secrets import redact

SAME_STRUCTURE = 0.7


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for trial in context.occasion.trials:
        if (
            not trial.failed
            and trial.consistency is not None
            and trial.consistency < SAME_STRUCTURE
        ):
            command = excerpt(redact(trial.command))
            yield Finding(
                rule="consistency",
                line=trial.line,
                message=f"The output of `{command}` changed shape over {trial.runs} runs "
                f"(consistency {trial.consistency:.2f}).",
                fix="Make it repeatable: seed what is random, and sort what has no order.",
                subject=command,
            )

"""The earlier name of `run_stages`."""

from typing import Any

from skillward.rules.stage import StageResult
from skillward.verify.stages import Stages, run_stages


class StageRunner:
    def __init__(self, *given: Any) -> None:
        self._given = given

    def run(self, asked: Stages) -> tuple[StageResult, ...]:
        return run_stages(self._given[0], self._given[1], asked, *self._given[2:])

"""Which skills a person handed to automation, and which new ones still lack files."""

import json
import time
from collections.abc import Iterable

from skillward.store.table import Table


class Births(Table):
    """Who created each skill, and whether a person has adopted it."""

    def adopted(self) -> set[str]:
        return {target for (target,) in self.store.rows("SELECT target FROM births WHERE adopted")}

    def unfinished(self) -> dict[str, list[str]]:
        """The files that each new skill still lacks, by its target."""
        rows = self.store.rows("SELECT target, files FROM unfinished")
        return {target: json.loads(files) for target, files in rows}

    def add(self, target: str, actor: str, model: str | None) -> None:
        self.store.insert("births", target=target, at=time.time(), actor=actor, model=model)

    def adopt(self, targets: Iterable[str]) -> None:
        self.store.run_many(
            "INSERT INTO births (target, at, actor, adopted) VALUES (?, ?, 'user', 1) "
            "ON CONFLICT (target) DO UPDATE SET adopted = 1",
            [(target, time.time()) for target in targets],
        )

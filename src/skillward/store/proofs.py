"""Proofs, and the runs that they rest on, as JSON. `target` is `profile.key(folder)`."""

from typing import Literal, NamedTuple

from skillward.store.table import Table

ProofTable = Literal["proofs", "proof_runs"]

_KEPT = {"proofs": 50, "proof_runs": 3000}
"""For each skill."""


class ProofRow(NamedTuple):
    table: ProofTable
    key: str
    at: float
    body: str


class Proofs(Table):
    def put(self, target: str, row: ProofRow) -> None:
        with self.store.transaction():
            self.store.insert(row.table, target=target, key=row.key, at=row.at, body=row.body)
            self.store.trim(row.table, _KEPT[row.table], "at", target=target)

    def run(self, target: str, key: str) -> str | None:
        sql = "SELECT body FROM proof_runs WHERE target = ? AND key = ?"
        body: str | None = self.store.value(sql, target, key)
        return body

    def of(self, target: str) -> list[str]:
        """Newest first."""
        return self.store.column(
            "SELECT body FROM proofs WHERE target = ? ORDER BY at DESC", target
        )

    def rows(self, target: str) -> list[ProofRow]:
        sql = "SELECT '{0}', key, at, body FROM {0} WHERE target = ?"
        return [ProofRow(*r) for table in _KEPT for r in self.store.rows(sql.format(table), target)]

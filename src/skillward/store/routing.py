"""What the router remembers: of conversations, of routed turns, and of copies on OpenViking."""

from collections.abc import Collection, Iterable

from skillward.store.table import Table

_OFFERS_KEPT = 2000
_LEARNING_START = "learning_starts_after"


class Followups(Table):
    """The target of each recent conversation's last primary skill."""

    def last(self, conversation: str) -> str | None:
        query = "SELECT target FROM followups WHERE conversation = ?"
        target: str | None = self.store.value(query, conversation)
        return target

    def put(self, conversation: str, target: str, kept: int) -> None:
        with self.store.transaction():
            self.store.insert("followups", conversation=conversation, target=target)
            self.store.run(
                "DELETE FROM followups WHERE id NOT IN"
                " (SELECT id FROM followups ORDER BY id DESC LIMIT ?)",
                kept,
            )

    def clear(self, conversation: str) -> None:
        if self.last(conversation):  # reading takes no lock
            self.store.run("DELETE FROM followups WHERE conversation = ?", conversation)

    def rename(self, old: str, new: str) -> None:
        query = "UPDATE OR IGNORE followups SET conversation = ? WHERE conversation = ?"
        self.store.run(query, new, old)


class Offers(Table):
    """The names of the skills that were suggested to each recent conversation."""

    def made(self, conversation: str) -> set[str]:
        rows = self.store.rows("SELECT name FROM offers WHERE conversation = ?", conversation)
        return {name for (name,) in rows}

    def add(self, conversation: str, names: Iterable[str]) -> None:
        with self.store.transaction():
            for name in names:
                newest = self.store.insert("offers", conversation=conversation, name=name)
                self.store.run("DELETE FROM offers WHERE id <= ?", newest - _OFFERS_KEPT)


class AuditLog(Table):
    """Routed turns, and how long each decision took. Both are JSON, and are read newest first."""

    def add(self, turn: str, turns_kept: int, timings: str, timings_kept: int) -> None:
        for table, entry, kept in (("audit", turn, turns_kept), ("timings", timings, timings_kept)):
            newest = self.store.insert(table, entry=entry)
            self.store.run(f"DELETE FROM {table} WHERE id <= ?", newest - kept)

    def turns(self, count: int, *, to_learn_from: bool = False) -> list[str]:
        after = to_learn_from and self.store.get(_LEARNING_START)
        query = "SELECT entry FROM audit WHERE id > ? ORDER BY id DESC LIMIT ?"
        return [entry for (entry,) in self.store.rows(query, after or 0, count)]

    def timings(self, count: int) -> list[str]:
        rows = self.store.rows("SELECT entry FROM timings ORDER BY id DESC LIMIT ?", count)
        return [entry for (entry,) in rows]

    def learn_from(self, *, past: bool) -> None:
        """From the whole log, or only from the turns to come."""
        last = 0 if past else self.store.value("SELECT max(id) FROM audit")
        self.store.put(_LEARNING_START, last or 0)

    def forget(self, names: Collection[str]) -> None:
        """Erase the turns, offers and cards in which one of these skills played a part."""
        for query in (
            "DELETE FROM audit WHERE json_valid(entry) AND EXISTS (SELECT 1 FROM json_tree(entry)"
            " WHERE (key = 'name' OR key GLOB '*_primary') AND atom = ?)",
            "DELETE FROM offers WHERE name = ?",
            "DELETE FROM cards WHERE name = ?",
        ):
            self.store.run_many(query, zip(names))


class OpenVikingCopies(Table):
    """The copies that this profile put on a server. `place` stands for server and library."""

    def digests(self, place: str) -> dict[str, str]:
        query = "SELECT name, digest FROM openviking_owned_names WHERE place = ?"
        return dict(map(tuple, self.store.rows(query, place)))

    def put(self, place: str, name: str, digest: str) -> None:
        self.store.insert("openviking_owned_names", place=place, name=name, digest=digest)

    def remove(self, place: str, name: str) -> None:
        query = "DELETE FROM openviking_owned_names WHERE place = ? AND name = ?"
        self.store.run(query, place, name)


class FlaggedSkills(Table):
    def all(self) -> list[tuple[str, str, int, str]]:
        """The target, status, stamp and digest of each verdict that has warnings or errors."""
        query = "SELECT target, status, stamp, digest FROM verdicts WHERE status IN (?, ?)"
        return list(map(tuple, self.store.rows(query, "degraded", "failed")))

"""What the router remembers: of conversations, of routed turns, and of copies on OpenViking."""

from collections.abc import Collection, Iterable

from skillward.store.database import Store
from skillward.store.table import Table

_OFFERS_KEPT = 2000
_LEARNING_START = "learning_starts_after"


class Followups(Table):
    """The target of each recent conversation's last primary skill."""

    def last(self, conversation: str) -> str | None:
        query = "SELECT target FROM followups WHERE conversation = ?"
        target: str | None = self.store.value(query, conversation)
        return target

    def put(self, conversation: str, target: str | None, kept: int) -> None:
        """Most prompts change nothing here, and then take no lock."""
        newest = self.store.row(
            "SELECT conversation, target FROM followups ORDER BY id DESC LIMIT 1"
        )
        if target and tuple(newest or ()) != (conversation, target):
            with self.store.transaction():
                self.store.insert("followups", conversation=conversation, target=target)
                self.store.trim("followups", kept)
        elif not target and self.last(conversation):
            self.store.delete("followups", conversation=conversation)

    def rename(self, old: str, new: str) -> None:
        query = "UPDATE OR IGNORE followups SET conversation = ? WHERE conversation = ?"
        self.store.run(query, new, old)


class Offers(Table):
    """The names of the skills that were suggested to each recent conversation."""

    def made(self, conversation: str) -> list[str]:
        return self.store.column("SELECT name FROM offers WHERE conversation = ?", conversation)

    def add(self, conversation: str, names: Iterable[str]) -> None:
        for name in names:
            self.store.insert("offers", conversation=conversation, name=name)
            self.store.trim("offers", _OFFERS_KEPT)


class AuditLog(Table):
    """Routed turns, and how long each decision took. Both are JSON, and are read newest first."""

    def add(self, turn: str, turns_kept: int, timings: str, timings_kept: int) -> None:
        for table, entry, kept in (("audit", turn, turns_kept), ("timings", timings, timings_kept)):
            self.store.insert(table, entry=entry)
            self.store.trim(table, kept)

    def turns(self, count: int, *, to_learn_from: bool = False) -> list[str]:
        after = to_learn_from and self.store.get(_LEARNING_START)
        query = "SELECT entry FROM audit WHERE id > ? ORDER BY id DESC LIMIT ?"
        return self.store.column(query, after or 0, count)

    def timings(self, count: int) -> list[str]:
        return self.store.column("SELECT entry FROM timings ORDER BY id DESC LIMIT ?", count)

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
        return self.store.pairs(query, place)

    def put(self, place: str, name: str, digest: str) -> None:
        self.store.insert("openviking_owned_names", place=place, name=name, digest=digest)

    def remove(self, place: str, name: str) -> None:
        self.store.delete("openviking_owned_names", place=place, name=name)


def blemishes(store: Store) -> list[tuple[str, str, int, str]]:
    """What may count against a skill: its target, the kind, and a verdict's stamp and digest."""
    rows = store.rows(
        "SELECT target, status, stamp, digest FROM verdicts WHERE status IN ('degraded', 'failed')"
        " UNION SELECT target, 'failed use', 0, '' FROM uses WHERE outcome = 'failed'"
        " UNION SELECT target, 'stale', 0, '' FROM stale"
        " UNION SELECT target, 'harms', 0, '' FROM proofs"
        " WHERE json_extract(body, '$.verdict') = 'harms'"
    )
    return list(map(tuple, rows))


def used_in(store: Store, conversation: str) -> list[str]:
    """The targets that this conversation has loaded."""
    return store.column("SELECT DISTINCT target FROM uses WHERE conversation = ?", conversation)


def cards_version(store: Store) -> int:
    """Differs after any card has changed."""
    query = "SELECT (SELECT count(*) FROM cards), max(id), revision FROM cards"
    return hash(tuple(filter(None, store.rows(query)[0])))


def card_versions(store: Store) -> dict[str, int]:
    """By a skill's name: a number that differs when its cards do."""
    return store.pairs("SELECT name, sum(revision) FROM cards GROUP BY name")

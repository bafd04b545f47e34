"""Cards: example requests and search words for a skill, which are indexed with its own text."""

import json
from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

from skillward.store.table import Table

_LIMITS = {"requests": (16, 200), "keywords": (32, 60), "not_for": (8, 120)}
"""For each field: how many items are kept, and how many characters of each."""
_VERSIONS_KEPT = 5


class Card(NamedTuple):
    """Untrusted text. It is only ever indexed: never show it to an agent."""

    requests: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    not_for: tuple[str, ...] = ()

    @classmethod
    def read(cls, data: Mapping[str, object]) -> "Card":
        """From a model's answer or an imported line, cut to size. Raises `ValueError`."""
        fields = []
        for field, (count, chars) in _LIMITS.items():
            items = [] if data.get(field) is None else data[field]
            if not isinstance(items, list | tuple) or not all(isinstance(i, str) for i in items):
                raise ValueError(f"`{field}` is not a list of strings")
            texts = dict.fromkeys(" ".join(item[:chars].split()) for item in items)
            fields.append(tuple(filter(None, texts))[:count])
        if not (fields[0] or fields[1]):
            raise ValueError("it has neither `requests` nor `keywords`")
        return cls(*fields)


class StoredCard(NamedTuple):
    card: Card
    is_current: bool
    """It was made for this very text, and not for another version of the skill."""


class Cards(Table):
    """`target` is `profile.key(folder)`, and `text` is the whole of SKILL.md."""

    def put(self, target: str, name: str, text: str, card: Card) -> None:
        self.put_digest(target, name, text_digest(text), card)

    def put_digest(self, target: str, name: str, digest: str, card: Card) -> None:
        stored = json.dumps(Card.read(card._asdict()))
        with self.store.transaction():
            revision = crc32(f"{digest}{stored}".encode())
            self.store.insert(
                "cards", target=target, name=name, digest=digest, card=stored, revision=revision
            )
            self.store.trim("cards", _VERSIONS_KEPT, target=target)

    def find(self, target: str, text: str) -> StoredCard | None:
        """The card of this text, wherever it was kept; or else the folder's latest."""
        row = self.store.row(
            "SELECT card, digest = ?2 AS same FROM cards WHERE target = ?1 OR digest = ?2"
            " ORDER BY same DESC, id DESC LIMIT 1",
            target,
            text_digest(text),
        )
        return StoredCard(Card(*map(tuple, json.loads(row[0]))), bool(row[1])) if row else None

    def of(self, target: str) -> list[tuple[str, str, Card]]:
        """The name, digest and card of each version, the oldest first."""
        query = "SELECT name, digest, card FROM cards WHERE target = ? ORDER BY id"
        rows = self.store.rows(query, target)
        return [(name, digest, Card(*map(tuple, json.loads(card)))) for name, digest, card in rows]


def text_digest(text: str) -> str:
    from hashlib import sha256

    return sha256(text.encode(errors="replace")).hexdigest()

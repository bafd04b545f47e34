"""Content-addressed versions of whole folders."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Iterable

from skillward.skills.files import File, Tree, tree_digest
from skillward.store.database import Store, StoreError

_WINDOW = 32 * 1024  # how far back zlib can refer
_PIECE = 16 * 1024


class Versions:
    def __init__(self, store: Store) -> None:
        self._store = store

    def save(self, tree: Tree, *, like: int | None = None) -> int:
        """Keep a tree whose files are in memory. Files are stored as edits of those in `like`."""
        store, digest = self._store, tree_digest(tree)
        with store.transaction():
            if known := store.value("SELECT id FROM versions WHERE digest = ?", digest):
                return int(known)
            version = store.insert("versions", digest=digest)
            for path, file in tree.items():
                name = os.fsencode(path)
                blob = self._save_blob(file.read(), like, name)
                store.insert("files", version=version, path=name, mode=file.mode, blob=blob)
        return version

    def load(self, version: int) -> dict[str, File]:
        rows = self._store.rows("SELECT path, mode, blob FROM files WHERE version = ?", version)
        tree = {os.fsdecode(path): File.of(self._content(blob), mode) for path, mode, blob in rows}
        if tree_digest(tree) != self.digest(version):
            raise StoreError(f"Version {version} in the store is damaged, and was not used.")
        return tree

    def digest(self, version: int | None) -> str | None:
        digest: str | None = self._store.value("SELECT digest FROM versions WHERE id = ?", version)
        return digest

    def release(self, versions: Iterable[int | None]) -> None:
        """Drop those of these versions that nothing refers to, and the blobs that only they held.

        A blob that serves as the base of others stays.
        """
        store = self._store
        with store.transaction():
            blobs = set()
            for version in set(versions):
                if version is not None and not store.row(_IN_USE, version):
                    blobs |= {blob for row in store.rows(_BLOBS_OF, version) for blob in row}
                    store.run("DELETE FROM files WHERE version = ?", version)
                    store.run("DELETE FROM versions WHERE id = ?", version)
            for blob in sorted(filter(None, blobs), reverse=True):  # edits before their bases
                store.run(_DROP_IF_UNUSED, blob)

    def sweep(self) -> None:
        """Drop all content that nothing refers to, even where it is the base of other content."""
        store = self._store
        with store.transaction():
            self.release(version for (version,) in store.rows("SELECT id FROM versions"))
            for (blob,) in store.rows(f"SELECT id FROM blobs WHERE base NOT IN {_IN_FILES}"):
                data = zlib.compress(self._content(blob))
                store.run("UPDATE blobs SET base = NULL, data = ? WHERE id = ?", data, blob)
            store.run(f"DELETE FROM blobs WHERE id NOT IN {_IN_FILES}")

    def _save_blob(self, content: bytes, like: int | None, path: bytes) -> int:
        sha256 = hashlib.sha256(content).digest()
        if known := self._store.value("SELECT id FROM blobs WHERE sha256 = ?", sha256):
            return int(known)
        data, base = zlib.compress(content), self._store.value(_BASE_FOR, like, path)
        if base and len(edit := _compress_against(content, self._content(base))) < len(data) // 2:
            return self._store.insert("blobs", sha256=sha256, base=base, data=edit)
        return self._store.insert("blobs", sha256=sha256, data=data)

    def _content(self, blob: int) -> bytes:
        row = self._store.row("SELECT base, data FROM blobs WHERE id = ?", blob)
        if row is None:
            raise StoreError(f"Blob {blob} is missing from the store.")
        try:
            if row["base"] is None:
                return zlib.decompress(row["data"])
            return _decompress_against(row["data"], self._content(row["base"]))
        except zlib.error as error:
            raise StoreError(f"Blob {blob} in the store is damaged: {error}.") from error


def _dictionary(base: bytes, offset: int) -> bytes:
    """The part of `base` in which the piece at `offset` is likely to be found."""
    start = max(0, offset - (_WINDOW - _PIECE) // 2)
    return base[start : start + _WINDOW]


def _compress_against(content: bytes, base: bytes) -> bytes:
    streams = []
    for offset in range(0, len(content), _PIECE):
        compressor = zlib.compressobj(zdict=_dictionary(base, offset))
        streams += [compressor.compress(content[offset : offset + _PIECE]), compressor.flush()]
    return b"".join(streams)


def _decompress_against(data: bytes, base: bytes) -> bytes:
    pieces: list[bytes] = []
    while data:
        decompressor = zlib.decompressobj(zdict=_dictionary(base, len(pieces) * _PIECE))
        pieces.append(decompressor.decompress(data))
        data = decompressor.unused_data
    return b"".join(pieces)


_BASE_FOR = """
SELECT coalesce(base, id) FROM files JOIN blobs ON blob = id WHERE version = ? AND path = ?
"""
_BLOBS_OF = "SELECT id, base FROM files JOIN blobs ON blob = id WHERE version = ?"
_IN_FILES = "(SELECT blob FROM files)"
_DROP_IF_UNUSED = """
DELETE FROM blobs WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM files WHERE blob = ?1)
    AND NOT EXISTS (SELECT 1 FROM blobs WHERE base = ?1)
"""
_IN_USE = """
SELECT 1 FROM (SELECT ? AS v) WHERE EXISTS (SELECT 1 FROM changes WHERE before = v)
    OR EXISTS (SELECT 1 FROM changes WHERE after = v)
    OR EXISTS (SELECT 1 FROM heads WHERE version = v)
    OR EXISTS (SELECT 1 FROM journal WHERE v IN (before, after))
    OR EXISTS (SELECT 1 FROM proposals WHERE v IN (before, after))
"""

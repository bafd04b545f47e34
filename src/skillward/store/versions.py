"""Content-addressed versions of whole folders. A damaged blob costs one file, not a version."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial

from skillward.skills.files import CHUNK_BYTES, DamagedContentError, File, Tree, tree_digest
from skillward.store.table import Table

_WINDOW = 32 * 1024  # how far back zlib can refer
_PIECE = 16 * 1024
_NOT_KEPT = 0


class Versions(Table):
    def save(self, tree: Tree, digest: str, like: int | None) -> int:
        """Keep a tree. Its files are stored as edits of those in the version `like`."""
        store = self.store
        with store.transaction():
            earlier = {row["path"]: row for row in store.rows(_FILES, like)} if like else {}
            rows, kept = [], {}
            for path, file in tree.items():
                was = earlier.get(name := os.fsencode(path))
                if not file.is_kept:
                    blob = _NOT_KEPT
                elif was and was["sha256"] == file.sha256:
                    blob = was["blob"]
                else:
                    blob, file = self._keep(file, (was["base"] or was["blob"]) if was else None)
                kept[path] = file
                rows.append((name, file.mode, file.size, blob))
            checksum = _checksum(kept)
            version = store.value("SELECT id FROM versions WHERE checksum = ?", checksum)
            version = version or store.insert("versions", digest=digest, checksum=checksum)
            store.delete("files", version=version)  # they may be damaged
            store.run_many(_ADD_FILE, ((version, *row) for row in rows))
        return int(version)

    def mend(self, files: Iterable[File], *, only_known: bool = False) -> None:
        """Read the stored copies of these files, and replace those that are damaged."""
        with self.store.transaction():
            for file in files:
                if file.is_kept and (not only_known or self._blob_with(file.sha256)):
                    self._keep(file, None)

    def listing(self, version: int) -> dict[str, File]:
        """Content is read, and checked, when it is asked for.

        If the list itself is damaged, its root `.` is marked as not kept.
        """
        tree, lacks_blobs = {}, False
        for row in self.store.rows(_FILES, version):
            file = File(row["mode"], row["size"] or 0, None)
            if row["sha256"]:
                file = File(file.mode, file.size, partial(self._chunks, row["blob"]), row["sha256"])
                if row["size"] is None:
                    try:
                        file.size = sum(map(len, file.chunks()))
                    except DamagedContentError:
                        file = file.unkept()
            lacks_blobs |= row["blob"] != _NOT_KEPT and not file.is_kept
            tree[os.fsdecode(row["path"])] = file
        known = self.store.row("SELECT digest, checksum FROM versions WHERE id = ?", version)
        if not tree or (known and not lacks_blobs and not _is_as_saved(tree, *known)):
            tree["."] = File(0o040755, 0, None)
        return tree

    def digest(self, version: int | None) -> str | None:
        digest: str | None = self.store.value("SELECT digest FROM versions WHERE id = ?", version)
        return digest

    def is_of_format_1(self, version: int | None) -> bool:
        return bool(self.store.value("SELECT checksum ISNULL FROM versions WHERE id = ?", version))

    def damaged(self) -> list[tuple[str, str]]:
        """Read everything. Returns the name of the skill and the path of each unreadable file."""
        blobs = (blob for blob in self.store.column(_FILE_BLOBS) if not self._is_sound(blob))
        users = (row for blob in blobs for row in self.store.rows(_USERS, blob))
        return sorted({(row["name"], os.fsdecode(row["path"])) for row in users})

    def holding(self, texts: Collection[str]) -> set[str]:
        """The targets with a version in which a small file holds one of these."""
        found = set()
        for blob in self.store.column(_FILE_BLOBS) if texts else ():
            with suppress(DamagedContentError):
                content = self._content(blob)
                if any(text.encode() in content for text in texts):
                    found |= {row["target"] for row in self.store.rows(_USERS, blob)}
        return found

    def release(self, versions: Iterable[int | None]) -> None:
        """Drop those of these versions that nothing refers to, and the blobs that only they held.

        A blob that serves as the base of others stays.
        """
        store = self.store
        unused = [v for v in set(versions) if v is not None and not store.row(_IN_USE, v)]
        if not unused:
            return
        with store.transaction():
            blobs = set()
            for version in unused:
                blobs |= {blob for row in store.rows(_BLOBS_OF, version) for blob in row}
                store.delete("files", version=version)
                store.delete("versions", id=version)
            for blob in sorted(filter(None, blobs), reverse=True):  # wholes before their parts
                if store.row(_IS_UNUSED, blob):
                    store.delete("blobs", id=blob)
                    store.delete("chunks", blob=blob)

    def sweep(self) -> None:
        """Drop all content that nothing refers to, even where it is the base of other content."""
        store = self.store
        with store.transaction():
            self.release(store.column("SELECT id FROM versions"))
            store.run("DELETE FROM files WHERE version NOT IN (SELECT id FROM versions)")
            store.run("DELETE FROM chunks WHERE blob NOT IN (SELECT blob FROM files)")
            for blob in store.column(f"SELECT id FROM blobs WHERE base NOT IN {_HELD}"):
                with suppress(DamagedContentError):
                    data = zlib.compress(self._content(blob))
                    store.update("blobs", {"id": blob}, base=None, data=data)
            store.run(f"DELETE FROM blobs WHERE id NOT IN {_HELD}")

    def _keep(self, file: File, base: int | None) -> tuple[int, File]:
        """A sound blob, with the file as it was stored: one on disk may have changed meanwhile."""
        known = self._blob_with(file.sha256)
        if known and self._is_sound(known):
            return known, file
        if file.size > CHUNK_BYTES:
            return self._keep_in_pieces(file)
        file = File.of(file.read(), file.mode)
        return self._put(file.sha256, *self._packed(file.read(), None if known else base)), file

    def _keep_in_pieces(self, file: File) -> tuple[int, File]:
        digest, size, pieces = hashlib.sha256(), 0, []
        for chunk in file.chunks():
            digest.update(chunk)
            size += len(chunk)
            piece = self._blob_with(sha256 := hashlib.sha256(chunk).digest())
            if not (piece and self._is_sound(piece)):
                shrinks = len(zlib.compress(chunk[:_WINDOW], 1)) < 0.9 * _WINDOW
                piece = self._put(sha256, None, zlib.compress(chunk, int(shrinks)))
            pieces.append(piece)
        if not pieces:  # it has been emptied
            return self._keep(File.of(b"", file.mode), None)
        file = File(file.mode, size, file.source, digest.digest())
        if len(pieces) == 1:  # it has shrunk, and its one piece is all of it
            return pieces[0], file
        blob = self._put(file.sha256, None, b"")
        self.store.delete("chunks", blob=blob)
        for number, piece in enumerate(pieces):
            self.store.insert("chunks", blob=blob, number=number, chunk=piece)
        return blob, file

    def _packed(self, content: bytes, base: int | None) -> tuple[int | None, bytes]:
        """The base and data of a blob: an edit of `base`, where that saves half of the room."""
        with suppress(DamagedContentError):
            if base and content:
                edit = _compress_against(content, self._content(base, is_base=True))
                if len(edit) < len(content) // 16 or len(edit) < len(zlib.compress(content)) // 2:
                    return base, edit
        return None, zlib.compress(content)

    def _put(self, sha256: bytes, base: int | None, data: bytes) -> int:
        """A damaged blob is replaced under its id, which mends every version that has it."""
        blob = self.store.value(_ID_FOR_BLOB, sha256)
        return self.store.insert("blobs", id=blob, sha256=sha256, base=base, data=data)

    def _blob_with(self, sha256: bytes) -> int | None:
        blob: int | None = self.store.value("SELECT id FROM blobs WHERE sha256 = ?", sha256)
        return blob

    def _is_sound(self, blob: int) -> bool:
        try:
            for _ in self._chunks(blob):
                pass
        except DamagedContentError:
            return False
        return True

    def _chunks(self, blob: int) -> Iterator[bytes]:
        """The content. After its end it raises, if that did not have the blob's hash."""
        digest, rows = hashlib.sha256(), self.store.rows(_PIECES, blob)
        for row in rows:
            digest.update(content := self._content(row["piece"]))
            yield from File.of(content).chunks()
        if not rows or digest.digest() != rows[0]["sha256"]:
            raise DamagedContentError(f"Blob {blob} in the store is damaged.")

    def _content(self, blob: int, *, is_base: bool = False) -> bytes:
        row = self.store.row("SELECT base, data FROM blobs WHERE id = ?", blob)
        with suppress(zlib.error, TypeError):
            if row and row["base"] is None:
                return zlib.decompress(row["data"])
            if row and not is_base:  # a base is never an edit itself
                return _decompress_against(row["data"], self._content(row["base"], is_base=True))
        raise DamagedContentError(f"Blob {blob} in the store is damaged.")


def _checksum(tree: Tree) -> bytes:
    digest = hashlib.sha256()
    for path, file in sorted(tree.items()):
        digest.update(b"%s\0%o\0%d\0%s\0" % (os.fsencode(path), file.mode, file.size, file.sha256))
    return digest.digest()


def _is_as_saved(tree: Tree, digest: str, checksum: bytes | None) -> bool:
    return _checksum(tree) == checksum if checksum else tree_digest(tree) == digest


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


_FILES = """
SELECT CAST(path AS BLOB) AS path, CAST(mode AS INTEGER) AS mode, CAST(size AS INTEGER) AS size,
       blob, base, CAST(sha256 AS BLOB) AS sha256
FROM files LEFT JOIN blobs ON blob = id WHERE version = ?
"""
_ADD_FILE = "INSERT INTO files (version, path, mode, size, blob) VALUES (?, ?, ?, ?, ?)"
_FILE_BLOBS = "SELECT DISTINCT blob FROM files WHERE blob"
_PIECES = """
SELECT sha256, ifnull(chunk, id) AS piece FROM blobs LEFT JOIN chunks ON blob = id
WHERE id = ? ORDER BY number
"""
_HELD = "(SELECT blob FROM files UNION SELECT chunk FROM chunks)"
_BLOBS_OF = """
SELECT id, base, chunk FROM files JOIN blobs ON files.blob = id LEFT JOIN chunks ON chunks.blob = id
WHERE version = ?
"""
_IS_UNUSED = """
SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM files WHERE blob = ?1)
    AND NOT EXISTS (SELECT 1 FROM blobs WHERE base = ?1)
    AND NOT EXISTS (SELECT 1 FROM chunks WHERE chunk = ?1)
"""
# Never the id of a blob that was lost to damage, which a file may still name.
_ID_FOR_BLOB = """
SELECT ifnull((SELECT id FROM blobs WHERE sha256 = ?), 1 + max(
    (SELECT ifnull(max(id), 0) FROM blobs), (SELECT ifnull(max(blob), 0) FROM files),
    (SELECT ifnull(max(chunk), 0) FROM chunks)
))
"""
_IN_USE = """
SELECT 1 FROM (SELECT ? AS v) WHERE EXISTS (SELECT 1 FROM changes WHERE before = v)
    OR EXISTS (SELECT 1 FROM changes WHERE after = v)
    OR EXISTS (SELECT 1 FROM heads WHERE version = v)
    OR EXISTS (SELECT 1 FROM heads WHERE whole = v)
    OR EXISTS (SELECT 1 FROM journal WHERE v IN (before, after))
    OR EXISTS (SELECT 1 FROM proposals WHERE v IN (before, after))
"""
_USERS = """
SELECT name, CAST(path AS BLOB) AS path, target
FROM files JOIN changes ON after = version WHERE blob = ?1
UNION
SELECT name, CAST(path AS BLOB), target FROM files JOIN changes ON before = version WHERE blob = ?1
"""

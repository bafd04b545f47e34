"""Carries history between stores: through an exported file, or from this user's other stores.

The file is a zip of `history.json` and of `blobs/SHA256`, the content of each file once. Its
comment is the SHA-256 of all bytes before that, since a zip's own checksums leave its headers out.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import stat
import zipfile
import zlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

import msgspec

from skillward.atomic import flush, replacing, write_new
from skillward.errors import SkillwardError, UsageError
from skillward.history import selection
from skillward.history.change import Actor
from skillward.history.disk import is_inside
from skillward.history.history import History
from skillward.history.identity import new_identity
from skillward.history.trees import LINKED_FOLDER, MAX_KEPT_BYTES, in_place_of_link, link_above
from skillward.profile import Profile, is_shared
from skillward.skills.files import CHUNK_BYTES, File, Tree
from skillward.skills.hosts import CLAUDE_CODE
from skillward.skills.roots import memory_places
from skillward.store.database import Store, StoreError
from skillward.store.history import Changes, Forgotten, Head, Roots
from skillward.store.proofs import ProofRow, Proofs
from skillward.store.reviews import ExportedStudy, exported_studies, import_studies
from skillward.store.versions import Versions
from skillward.text.display import excerpt

_INDEX = "history.json"
_MAX_INDEX_BYTES = 256 * 1024 * 1024
_SEAL_BYTES = 64
_FILE_TYPES = (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)
_HOSTS_ROOT = re.compile(r"skills|~/\.[\w-]+/skills")
_HERMES_MEMORY, _CLAUDE_MEMORY = "memories", "claude-code"
"""Two roots of memory files. Any other is a folder that Claude Code's settings name."""
_NAMING = re.compile(r"(?:undoes |withdraws |from |the edits that )?change (\d+(?:, \d+)*)")
"""The start of a note that names other changes. The rest of a note may quote a commit."""
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    ValueError,
    RuntimeError,
    OSError,
    msgspec.MsgspecError,
)

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
Moment = Annotated[float, msgspec.Meta(ge=0, lt=2**35)]


class Exported(msgspec.Struct):
    """A row of `changes`. In a file, `target` starts at `root`."""

    id: Count
    at: Moment
    position: Moment
    kind: Literal["skill", "memory", "cron", "file"]
    target: str
    name: str
    action: str
    before: Count | None
    after: Count | None
    actor: Actor
    model: str | None
    conversation: str | None
    batch: str | None
    findings: str
    note: str
    removes: bool
    identity: str
    touches: str | None
    source: str | None
    imported: bool
    follows: Count | None
    undone_by: Count | None
    root: str = ""


class Index(msgspec.Struct):
    """The `history.json` of an export."""

    skillward_history: Literal[1]
    changes: list[Exported]
    versions: dict[str, list[tuple[str, Count, Count, str]]]
    """The path, mode, size and hash of each file. The hash is empty where it was not kept."""
    proofs: dict[int, list[ProofRow]] = {}
    """Those of each skill, by the id of its last change."""
    studies: list[ExportedStudy] = []


def export(history: History, file: Path) -> int:
    """Write all of the library's history to a new file. Returns the number of changes."""
    if not file.parent.is_dir():
        raise UsageError(f"There is no folder {file.parent}.")
    if file.exists() and (why := _why_kept(history, file)):
        raise UsageError(f"{file} exists, and {why}. Choose another name.")
    scope = selection.scope(history)
    rows = history.changes.find(targets=None if scope is None else [*map(history.key, scope)])
    changes = [change for change in map(_exported, reversed(rows)) if change.kind != "cron"]
    last, table = {change.target: change.id for change in changes}, Proofs(history.store)
    proofs = {number: kept for target, number in last.items() if (kept := table.rows(target))}
    studies, roots = list(exported_studies(history.store, last)), history.root_paths()
    profile, claude = history.workspace.profile, Path(CLAUDE_CODE.home()).resolve()
    for change in changes:
        change.root, change.target = _exported_place(profile, roots, claude, change)
    numbers = sorted({v for c in changes for v in (c.before, c.after) if v is not None})
    with replacing(file) as temporary:
        write_new(temporary, b"", 0o600, durable=False)  # it holds whatever the skills held
        with zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive:
            versions = {str(number): _pack(history, number, archive) for number in numbers}
            index = Index(1, changes, versions, proofs, studies)
            archive.writestr(_INDEX, json.dumps(msgspec.to_builtins(index)))
            archive.comment = bytes(_SEAL_BYTES)
        with temporary.open("rb+", buffering=0) as stream:
            stream.seek(-_SEAL_BYTES, os.SEEK_END)
            stream.write(_seal(temporary))
            flush(stream.fileno())
    return len(changes)


def import_file(history: History, file: Path) -> int:
    """Add the changes that are not on record yet: all of them, or none. No skill is touched."""
    if not file.is_file():
        raise UsageError(f"{file} is not a file.")
    try:
        with zipfile.ZipFile(file) as archive:
            if archive.comment and archive.comment != _seal(file):
                raise ValueError("it does not have its hash")
            return _import(history, archive)
    except _DAMAGE as error:
        why = excerpt(str(error), 200)
        raise SkillwardError(
            f"{file} is damaged, or no export: {why}. Nothing was imported."
        ) from None


def gather(history: History) -> None:
    """Take in what this user's other stores know of skills that are no Hermes profile's own."""
    for home in history.workspace.profile.siblings():
        try:
            with closing(Store(home)) as other:
                _gather_from(history, other, f"gathered {history.workspace.profile.key(home)}")
        except (StoreError, msgspec.ValidationError) as error:
            history.workspace.report(f"The history in {home} could not be read: {error}")


def _gather_from(history: History, other: Store, mark: str) -> None:
    """`mark` is the key under which this store remembers the last change that it has seen."""
    if rows := Changes(other).newer_than(history.store.get(mark) or 0):
        # Earlier changes that a note names are known here, and come along to be recognised.
        named = {number for row in rows for number in _named(row["note"]) if number < rows[0]["id"]}
        earlier = [row for number in sorted(named) for row in Changes(other).find(id=number)]
        shared = [_exported(row) for row in (*earlier, *rows) if is_shared(row["target"])]
        with history.store.transaction(durable=True):
            _absorb(history, shared, Versions(other).listing)
            history.store.put(mark, rows[-1]["id"])
            for root, inodes in Roots(other).all().items():
                if is_shared(root) and root not in history.roots.all():
                    history.roots.put(root, inodes)


def _import(history: History, archive: zipfile.ZipFile) -> int:
    index = _index(archive)
    trees = {int(number): _unpack(files, archive) for number, files in index.versions.items()}
    blobs = {blob.sha256: blob for tree in trees.values() for blob in tree.values()}
    for blob in blobs.values():
        blob.checked()  # a bad one raises `ValueError`
    for change in index.changes:
        msgspec.json.decode(change.findings, type=list[dict[str, Any]])
        change.target, change.imported = _local_place(history, change), True
    _refuse_links(index.changes, trees)
    with history.store.transaction(durable=True):
        history.versions.mend(blobs.values(), only_known=True)
        absorbed = _absorb(history, index.changes, trees.__getitem__)
        import_studies(history.store, index.studies, {c.id: c.target for c in index.changes})
        for change in index.changes:
            for row in index.proofs.get(change.id, ()):
                if _is_after_forget(history, change.name, row.at):
                    json.loads(row.body)
                    Proofs(history.store).put(change.target, row)
    return absorbed


def _absorb(history: History, changes: Sequence[Exported], tree_of: Callable[[int], Tree]) -> int:
    """Add those that are new here, under ids of this store's. Returns how many."""
    profile = history.workspace.profile
    ids: dict[int | None, int] = {}
    known: dict[int | None, int] = {}
    versions: dict[int | None, int | None] = {None: None}
    identities = {}
    for change in changes:
        change.target = profile.key(profile.path(change.target))
        if head := history.heads.get(change.target):  # known on both sides, it is one skill
            identities[change.identity] = head.identity
    for change in changes:
        identity = identities.setdefault(change.identity, new_identity())
        for row in history.changes.find(identity=identity, at=change.at, action=change.action):
            known[change.id] = row["id"]
        if change.id in known or not _is_after_forget(history, change.name, change.at):
            continue
        for version in (change.before, change.after):
            if version is not None and version not in versions:
                tree = {path: file.checked() for path, file in tree_of(version).items()}
                versions[version] = history.save(tree, like=versions.get(change.before))
        columns = msgspec.structs.asdict(change)
        del columns["id"], columns["root"]
        columns |= {"before": versions[change.before], "after": versions[change.after]}
        columns |= {"follows": ids.get(change.follows), "source": change.source or ""}
        columns["note"] = _renumbered(change.note, ChainMap(ids, known))
        ids[change.id] = history.changes.add(**columns | {"identity": identity})
        _move_head(history, change, identity, ids[change.id], versions[change.after])
    for change in changes:
        if change.undone_by and (number := ids.get(change.id)):  # its undo has a new id too
            history.changes.update(number, undone_by=ids.get(change.undone_by, number))
    return len(ids)


def _named(note: str) -> list[int]:
    found = _NAMING.match(note)
    return [int(number) for number in found[1].split(", ")] if found else []


def _renumbered(note: str, ids: Mapping[int | None, int]) -> str:
    """With this store's ids of the changes that it names, and `?` for one that is not here."""
    there = _named(note)
    here = (str(ids.get(number, "?")) for number in there)
    return note.replace(", ".join(map(str, there)), ", ".join(here), 1)


def _is_after_forget(history: History, name: str, at: float) -> bool:
    return at > (Forgotten(history.store).until(name) or 0)


def _move_head(
    history: History, change: Exported, identity: str, number: int, version: int | None
) -> None:
    """What happened elsewhere says nothing of what is on this disk."""
    head = Head(change.target, change.kind, change.name, identity)
    if not change.imported and history.changes.find(target=head.target, limit=1)[0]["id"] == number:
        history.heads.put(head._replace(version=version, live=bool(version) and not change.removes))
    elif not history.heads.get(head.target):
        history.heads.put(head._replace(live=history.target(head).path.exists()))


def _exported(row: Any) -> Exported:
    return msgspec.convert(dict(row), Exported, strict=False)


def _index(archive: zipfile.ZipFile) -> Index:
    if archive.getinfo(_INDEX).file_size > _MAX_INDEX_BYTES:
        raise ValueError("its list of changes is over the limit of 256 MB")
    return msgspec.convert(json.loads(archive.read(_INDEX)), Index, str_keys=True)


def _seal(file: Path) -> bytes:
    digest, left = hashlib.sha256(), file.stat().st_size - _SEAL_BYTES
    for chunk in File.at(file.resolve()).chunks():
        digest.update(chunk[: max(left, 0)])
        left -= len(chunk)
    return digest.hexdigest().encode()


def _why_kept(history: History, file: Path) -> str:
    """Why an export must not replace this file: it may be the only backup of a lost store."""
    if file.is_file() and not file.stat().st_size:
        return ""
    try:
        with zipfile.ZipFile(file) as archive:
            changes = _index(archive).changes
    except _DAMAGE:
        return "is no export that can be read"
    for last in {change.identity: change for change in changes}.values():
        is_own = history.changes.find(identity=last.identity, limit=1)
        is_known = is_own or history.changes.find(position=last.position, at=last.at)
        if not is_known and _is_after_forget(history, last.name, last.at):
            return f"holds history of '{excerpt(last.name)}' that has not been imported here"
    return ""


def _refuse_links(changes: Sequence[Exported], trees: Mapping[int, Tree]) -> None:
    """A memory that is a link, or a skill behind another's link, would be written elsewhere."""
    above = {str(p) for c in changes for p in PurePosixPath(c.target).parents}
    above |= {change.target for change in changes}
    for change in changes:
        for tree in (trees[v] for v in (change.before, change.after) if v is not None):
            for path in (path for path, file in tree.items() if file.is_link):
                if change.kind != "skill" or str(PurePosixPath(change.target, path)) in above:
                    raise ValueError(f"the link {path!r} leaves the library")


def _pack(
    history: History, version: int, archive: zipfile.ZipFile
) -> list[tuple[str, int, int, str]]:
    files = []
    for path, listed in history.versions.listing(version).items():
        file, name = listed, f"blobs/{listed.sha256.hex()}"
        if listed.is_kept and name not in archive.NameToInfo and (file := listed.checked()).is_kept:
            with archive.open(name, "w", force_zip64=True) as stream:
                stream.writelines(file.chunks())
        if listed.is_kept and not file.is_kept:
            history.workspace.report(f"A damaged copy of {excerpt(path)} was left out.")
        files.append((path, file.mode, file.size, file.sha256.hex()))
    return files


def _unpack(files: Sequence[tuple[str, int, int, str]], archive: zipfile.ZipFile) -> Tree:
    def chunks(sha256: str, size: int) -> Iterator[bytes]:
        digest, name = hashlib.sha256(), f"blobs/{sha256}"
        if archive.getinfo(name).file_size != size or size > MAX_KEPT_BYTES:
            raise ValueError(f"{name} has the wrong size")
        with archive.open(name) as stream:
            while chunk := stream.read(CHUNK_BYTES):
                digest.update(chunk)
                yield chunk
        if digest.hexdigest() != sha256:
            raise ValueError(f"{name} does not have its hash")

    listed = {}
    for path, mode, size, sha256 in files:
        if not is_inside(path):
            raise ValueError(f"the path {path!r} leaves the library")
        if mode > 0o177777 or stat.S_IFMT(mode) not in _FILE_TYPES:
            raise ValueError(f"{path!r} is no file, folder or link")
        if stat.S_ISREG(mode):
            mode &= ~(stat.S_ISUID | stat.S_ISGID)
        source = partial(chunks, sha256, size) if sha256 else None
        listed[path] = File(mode, size, source, bytes.fromhex(sha256))
    # Nothing that a file brings may ever be written through a link, to outside the library.
    tree = {p: f for p, f in listed.items() if p != LINKED_FOLDER and not link_above(p, listed)}
    for path, file in listed.items():
        if link := link_above(path, listed):
            tree |= in_place_of_link(link, path, file)
    return tree


def _exported_place(
    profile: Profile, roots: Sequence[Path], claude: Path, change: Exported
) -> tuple[str, str]:
    """The root of a change's target, and its path from there."""
    path = profile.path(change.target)
    if change.kind == "memory" and _is_claudes(path, claude):
        return _CLAUDE_MEMORY, path.relative_to(claude).as_posix()
    above = [root for root in roots if root in path.parents and change.kind != "memory"]
    root = min([root for root in above if root.name == "skills"] or above, default=path.parent)
    return profile.key(root), path.relative_to(root).as_posix()


def _local_place(history: History, change: Exported) -> str:
    """The key of the place in this library that answers to an exported one."""
    workspace, profile = history.workspace, history.workspace.profile
    if change.kind == "cron" or not (is_inside(change.target) and Path(change.target).name):
        raise ValueError(f"the path {change.target!r} leaves the library")
    if ".." in change.root.split("/"):
        raise ValueError(f"the path {change.root!r} leaves the library")
    if change.kind == "memory":
        return profile.key(_memory_place(history, change))
    same, roots = profile.path(change.root), [r.path for r in workspace.roots if not r.read_only]
    is_a_hosts = not workspace.scoped and _HOSTS_ROOT.fullmatch(change.root)
    is_on_record = not workspace.scoped and change.root in history.roots.all()
    if same in roots or is_on_record or (is_a_hosts and (same.parent.exists() or not roots)):
        return profile.key(same / change.target)
    if not roots:
        raise UsageError("There is no folder of skills to import into. Name one with --skills DIR.")
    root = next((root for root in roots if root.parts[-2:] == same.parts[-2:]), roots[0])
    return profile.key(root / change.target)


def _memory_place(history: History, change: Exported) -> Path:
    claude, folder = Path(CLAUDE_CODE.home()).resolve(), history.workspace.profile.path(change.root)
    if change.root == _CLAUDE_MEMORY and _is_claudes(claude / change.target, claude):
        return claude / change.target
    if change.root == _CLAUDE_MEMORY or not re.fullmatch(r"[^/]+\.md", change.target):
        raise ValueError(f"the path {change.target!r} leaves the library")
    if change.root == _HERMES_MEMORY or (folder, "*.md") in memory_places(history.workspace.roots):
        return folder / change.target
    return claude / "projects/imported/memory" / change.target


def _is_claudes(path: Path, home: Path) -> bool:
    """Whether it is a memory file in one of Claude Code's usual places."""
    inside = PurePosixPath("/", path.relative_to(home)) if home in path.parents else None
    places = (PurePosixPath("/", folder, pattern) for folder, pattern in CLAUDE_CODE.memories)
    return any(inside and inside.match(str(place)) for place in places)

"""Hermes's records of its skills: where each came from, and how it is pinned and used."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from skillward.atomic import locked, replace_file
from skillward.profile import section
from skillward.skills.catalog import Entry
from skillward.text.display import seconds

Origin = Literal["agent", "user", "bundled", "hub", "unknown"]


class Provenance:
    """Hermes's records in one root. Each file is read once, so make a new one to see changes."""

    def __init__(self, root: Path, *, is_hermes: bool) -> None:
        self._root, self._is_hermes = root, is_hermes

    def origin(self, entry: Entry) -> Origin:
        names = {entry.name, entry.folder_name}
        if self._hub is None:
            return "unknown"
        if not self._hub.isdisjoint({*names, entry.path}):
            return "hub"
        if not self._bundled.isdisjoint(names):
            return "bundled"
        if entry.root.external or self._usage is None:
            return "unknown"
        if self.usage(entry).get("created_by") in ("agent", "learn"):  # the review, or the chat
            return "agent"
        return "user" if self._is_hermes or self._usage else "unknown"

    def pinned(self, entry: Entry) -> bool:
        return any(
            source.get(key) is True
            for source in (entry.fields, *self._records(entry))
            for key in ("pin", "pinned")
        )

    def usage(self, entry: Entry) -> Mapping[str, Any]:
        """Its record in `.usage.json`. Hermes files views by name, and writes by folder name."""
        by_name, by_folder = self._records(entry)
        return {**by_name, **{key: value for key, value in by_folder.items() if value is not None}}

    def uses(self, entry: Entry) -> tuple[int, float | None]:
        """How often Hermes has counted a use, and when it last did."""
        records = self._records(entry)
        last = max(seconds(str(record.get("last_used_at"))) for record in records)
        counts = [n for record in records if isinstance(n := record.get("use_count"), int)]
        return max([0, *counts]), last or None

    def _records(self, entry: Entry) -> list[Mapping[str, Any]]:
        return [section(self._usage, name) for name in (entry.name, entry.folder_name)]

    @cached_property
    def _usage(self) -> Mapping[str, Any] | None:
        return read_record(self._root / ".usage.json")

    @cached_property
    def _hub(self) -> set[str] | None:
        lock = read_record(self._root / ".hub" / "lock.json")
        if lock is None:
            return None
        installed = section(lock, "installed")
        paths = (section(record).get("install_path") for record in installed.values())
        return {*installed, *(str(self._root / path) for path in paths if isinstance(path, str))}

    @cached_property
    def _bundled(self) -> set[str]:
        try:
            lines = (self._root / ".bundled_manifest").read_text("utf-8-sig", "replace")
        except OSError:
            return set()
        return {line.partition(":")[0].strip() for line in lines.splitlines()}


def read_record(path: Path) -> dict[str, Any] | None:
    """A JSON object of Hermes's: empty if it does not exist, and None if it cannot be trusted."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def update_usage(root: Path, updates: Mapping[str, Mapping[str, Any]]) -> bool:
    """Merge fields into `.usage.json`, under Hermes's own lock. False if it was not done."""
    path = root / ".usage.json"
    try:
        with locked(root / ".usage.json.lock", timeout=2):
            usage = read_record(path)
            if usage is None:  # rewriting a damaged file would lose every pin in it
                return False
            for name, fields in updates.items():
                if not isinstance(usage.get(name), dict):
                    usage[name] = {"created_at": datetime.now(UTC).isoformat()}
                usage[name].update(fields)
            replace_file(path, _formatted(usage))
    except (OSError, ValueError):
        return False
    return True


def _formatted(usage: Mapping[str, Any]) -> bytes:
    """As Hermes lays it out. The standard library indents in Python, ten times slower."""
    import msgspec

    compact = json.dumps(usage, sort_keys=True, ensure_ascii=False)
    return msgspec.json.format(compact.encode(), indent=2)

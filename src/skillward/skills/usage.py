"""Writes into Hermes's `.usage.json`, under Hermes's own lock."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skillward.atomic import locked, replace_file
from skillward.skills.provenance import read_record


def update_usage(root: Path, updates: Mapping[str, Mapping[str, Any]]) -> bool:
    """Merge fields into the records of these skills. Best effort: False if it was not done."""
    from datetime import UTC, datetime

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

"""`skillward forget`"""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path

from skillward.commands.interface import Call, Reply, option
from skillward.history.target import Target, contents
from skillward.history.transaction import Transaction
from skillward.library import Library
from skillward.skills.provenance import read_record
from skillward.text.display import counted
from skillward.text.secrets import find_secrets
from skillward.verify.records import mirror
from skillward.writes.forget import forget


@option("name", metavar="NAME", help="a skill, MEMORY.md or USER.md")
def run(call: Call) -> Reply:
    library, transaction = call.library, Transaction(call.library)
    targets = transaction.history.named(call.args.name)
    erased = forget(transaction, targets)
    _erase_backups(library, targets)
    folders = {target.path for target in targets}
    mirror(library, (entry for entry in library.catalog.entries if entry.folder in folders))
    left = [
        str(target.path / path if target.kind == "skill" else target.path)
        for target in (*targets, *_archived(library, targets))
        for path, content in contents(target.read()).items()
        if find_secrets(content.decode("utf-8", "replace"))
    ]
    left += map(str, call.profile.home.glob("*.damaged-*"))
    lines = [f"Erased {counted(erased, 'change')} of '{call.args.name}'."]
    lines += [f"{path} may still hold the secret, and was not touched." for path in left]
    return Reply({"name": call.args.name, "erased": erased, "remaining": left}, lambda: lines)


def _erase_backups(library: Library, targets: Sequence[Target]) -> None:
    """The curator's manifests each have a copy of the file that was changed."""
    root = library.profile.home / "backups"
    state = root / "restore-drill-state.json"
    for path in list(root.rglob("manifest.json")):
        changed = (read_record(path) or {}).get("target_path")
        if changed and any(
            Path(changed).resolve().is_relative_to(t.path.resolve()) for t in targets
        ):
            shutil.rmtree(path.parent)
            if state.exists() and path.parent.name in state.read_text("utf-8", "replace"):
                state.unlink()  # else runs would wait for a drill of that manifest


def _archived(library: Library, targets: Sequence[Target]) -> list[Target]:
    """The copies that Hermes keeps, which are not Skillward's to erase."""
    copies = library.hermes_root.glob(".archive/*") if library.hermes_root else ()
    names = tuple(target.path.name for target in targets)
    return [Target("skill", copy) for copy in copies if copy.name.startswith(names)]

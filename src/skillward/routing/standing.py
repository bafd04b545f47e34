"""How much a skill's record counts against it: enough to lose a near tie, and no more."""

from __future__ import annotations

from skillward.library import Library
from skillward.skills.files import list_files, tree_digest
from skillward.store.stale import stale_marks
from skillward.store.uses import failed_since, uses_of
from skillward.verify.records import flagged

_BY_VERDICT = {"degraded": 0.93, "failed": 0.85}
_ALWAYS_FAILING = 0.25
_BENEFIT_OF_THE_DOUBT = 3  # uses that are assumed to have worked, so that one failure is little


def weights(library: Library) -> dict[str, float]:
    """What to multiply scores by, by name. Only the record of the current content counts."""
    store, catalog = library.records, library.catalog
    by_path = {path: _BY_VERDICT.get(status, 1.0) for path, status in flagged(library).items()}
    for target in failed_since(store):
        if entry := catalog.at(library.profile.path(target)):
            digest = tree_digest(list_files(entry.path))
            outcomes = [use.outcome for use in uses_of(store, target) if use.digest == digest]
            failed, worked = outcomes.count("failed"), outcomes.count("worked")
            share = failed / (failed + worked + _BENEFIT_OF_THE_DOUBT)
            by_path[entry.path] = by_path.get(entry.path, 1.0) * (1 - _ALWAYS_FAILING * share)
    for target in stale_marks(store):
        path = str(library.profile.path(target))
        by_path[path] = by_path.get(path, 1.0) * library.settings.stale_weight
    return {entry.name: weight for path, weight in by_path.items() if (entry := catalog.at(path))}
